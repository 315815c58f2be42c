//! Runs a command for each of several teams. One team's error never stops the others.

use std::collections::BTreeMap;

use serde::Serialize;

use super::chosen::Chosen;
use super::console::{Console, Outcome};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::render::{Style, ToText, masked, printable};
use crate::teams::ConfiguredTeam;

/// What a command gave for each team. It serialises as that command's JSON for several.
#[derive(Serialize)]
pub(super) struct ByTeam<T> {
    ok: bool,
    teams: BTreeMap<String, TeamResult<T>>,
    #[serde(skip)]
    pub(super) outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum TeamResult<T> {
    Done(T),
    Failed { error: Error },
}

impl<T> ByTeam<T> {
    /// `job` also gives its exit code. It gives `None` for a team that is to be left out.
    pub(super) fn run(
        teams: &[ConfiguredTeam],
        console: &Console,
        mut job: impl FnMut(&str, &Chosen) -> Result<Option<(T, Outcome)>>,
    ) -> Self {
        let (mut results, mut worst) = (BTreeMap::new(), Outcome::Done);
        for team in teams {
            let (result, outcome) =
                match Chosen::by_name(team).and_then(|chosen| job(&team.name, &chosen)) {
                    Ok(None) => continue,
                    Ok(Some((result, outcome))) => (TeamResult::Done(result), outcome),
                    Err(error) => {
                        console.note_each("error: ", &[format!("{}: {error}", team.name)]);
                        let outcome = Outcome::of_error(&error);
                        (TeamResult::Failed { error }, outcome)
                    }
                };
            worst = worst.or_graver(outcome);
            results.insert(team.name.clone(), result);
        }
        Self { ok: worst == Outcome::Done, teams: results, outcome: worst }
    }
}

impl<T: ToText> ToText for ByTeam<T> {
    fn to_text(&self, style: &Style) -> String {
        let section = |(name, result): (&String, &TeamResult<T>)| match result {
            TeamResult::Done(result) => format!("team {name}\n{}", result.to_text(style)),
            TeamResult::Failed { error } => {
                format!("team {name}\nNOT CHECKED: {}\n", printable(&masked(&error.to_string())))
            }
        };
        self.teams.iter().map(section).collect::<Vec<_>>().join("\n")
    }
}

/// For a job that lists rows. A team that has not worked yet has none, which is no error.
pub(super) fn unless_never_started<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error)
            if error.remedy() == Some(Remedy::ChooseLedger)
                && error.kind() == ErrorKind::NotFound =>
        {
            Ok(None)
        }
        result => result.map(Some),
    }
}

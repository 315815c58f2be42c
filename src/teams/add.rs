//! Adds the projects under some folders to the configuration, each with its key.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::arrivals::{Arrival, Arrivals, settle_in};
use crate::base::text::{clipped, counted, serialize_path};
use crate::error::{Error, Result};
use crate::fleet::find_projects;
use crate::ledger::Ledger;
use crate::ledger::chain::{KEY_FOLDER, KeyRing, Keys};
use crate::ledger::pass::Pass;
use crate::next_step::Inputs;
use crate::next_step::flag::NAME;
use crate::project::resolve;
use crate::target::config::{Config, ConfigFile, Editor, absolute, names};
use crate::target::store::Shelved;
use crate::target::team::ConfiguredTeam;

/// How [`add`] finds, names and keys the teams.
#[derive(Clone, Debug, Default)]
pub(crate) struct AddOptions {
    /// The team's name, if there is only one project. By default each is named for its folder.
    pub(crate) name: Option<String>,
    /// The files of every team's keys, oldest first. By default each gets the file in
    /// `~/.config/agentteams/keys` that signed its head.
    pub(crate) keys: Vec<PathBuf>,
    /// Globs for folders to pass over, by their relative path or their name.
    pub(crate) exclude: Vec<String>,
}

/// The outcome of [`add`]. It serialises as `team add --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Added {
    /// The configuration's absolute path.
    #[serde(serialize_with = "serialize_path")]
    pub(crate) config: PathBuf,
    /// The team of each project that was found, in name order.
    pub(crate) teams: Vec<AddedTeam>,
    /// What is worth knowing, such as a team without a key.
    pub(crate) warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) inputs: Inputs,
}

/// One team of [`Added`].
#[derive(Clone, Debug, Serialize)]
pub(crate) struct AddedTeam {
    /// The team as it is now.
    #[serde(flatten)]
    pub(crate) team: ConfiguredTeam,
    pub(crate) outcome: Addition,
}

/// What [`add`] did for one project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Addition {
    /// It is a new team.
    Added,
    /// It is a team that was somewhere else.
    Moved,
    /// It was a team without a key, and now has one.
    KeyAdded,
    /// It was a team already.
    Unchanged,
}

/// Adds the projects that [`crate::fleet::survey`] would find under `folders`. One that is a team
/// already only gets a key, if it has none, and its new path if it has moved.
///
/// It fails if there is no project, the name does not fit, a named key cannot be read, or the
/// configuration cannot be read or written or would lie inside a project. Nothing is changed then.
pub(crate) fn add(file: &ConfigFile, folders: &[PathBuf], options: &AddOptions) -> Result<Added> {
    let (paths, mut warnings) = find_projects(folders, &options.exclude)?;
    let finder = KeyFinder::new(&options.keys)?;
    let mut editor = Editor::open(file)?;
    let before = editor.config.clone();

    let mut arrivals = Arrivals::new(&before)?;
    let (mut chosen, mut new_paths) = (Vec::new(), Vec::new());
    for path in &paths {
        match arrivals.identify(path) {
            Arrival::Known(team) => chosen.push((team.clone(), Addition::Unchanged)),
            Arrival::Moved(team) => {
                editor.text.set_path(&team.name, path)?;
                chosen.push((*team, Addition::Moved));
            }
            Arrival::New(evidence) => new_paths.push((path.as_path(), evidence)),
        }
    }
    let names = match &options.name {
        Some(name) => vec![checked_name(name, &paths, &chosen, &before)?],
        None => names_for(&new_paths, &before),
    };
    for (name, (path, evidence)) in names.iter().zip(new_paths) {
        editor.text.add_team(name, path)?;
        chosen.push((arrivals.admit(name, path, evidence, &mut warnings), Addition::Added));
    }

    chosen.sort_by(|(left, _), (right, _)| left.name.cmp(&right.name));
    for (team, outcome) in &mut chosen {
        let may_get_keys = *outcome == Addition::Added || team.settings.keys.is_empty();
        if may_get_keys && let Some(keys) = finder.keys_for(team, &mut warnings) {
            editor.text.set_keys(&team.name, &keys)?;
            if keys.iter().any(|key| resolve(key).starts_with(resolve(&team.path))) {
                warnings.push(format!(
                    "The key of {} lies inside its project, where its agents could sign with it.",
                    team.name
                ));
            }
            if *outcome == Addition::Unchanged {
                *outcome = Addition::KeyAdded;
            }
        }
    }

    editor.edited()?;
    for (team, _) in chosen.iter().filter(|(_, outcome)| *outcome != Addition::Unchanged) {
        settle_in(team, &before, &mut warnings)?;
    }
    let after = editor.edited()?;
    if chosen.iter().any(|(_, outcome)| *outcome != Addition::Unchanged) {
        editor.save()?;
    }
    let mut teams = Vec::new();
    for (team, outcome) in chosen {
        teams.push(AddedTeam { team: after.team(&team.name)?.clone(), outcome });
    }
    Ok(Added { inputs: after.inputs(), config: after.path, teams, warnings })
}

fn checked_name(
    name: &str,
    paths: &[PathBuf],
    known: &[(ConfiguredTeam, Addition)],
    config: &Config,
) -> Result<String> {
    if paths.len() != 1 {
        let projects = counted(paths.len() as u64, "project");
        return Err(Error::usage(format!("{NAME} names one team, and {projects} were found")));
    }
    if !names::is_valid(name) {
        return Err(Error::usage(format!(
            "{:?} cannot name a team: {}",
            clipped(name),
            names::RULE
        )));
    }
    match config.team(name) {
        Ok(team) if known.iter().all(|(own, _)| own.name != team.name) => Err(Error::usage(
            format!("the name {} is taken by {}; choose another", team.name, team.path.display()),
        )),
        _ => Ok(name.to_owned()),
    }
}

/// A project that has been a team gets its old name back, if that is free.
fn names_for(projects: &[(&Path, Option<Shelved>)], config: &Config) -> Vec<String> {
    let is_taken = |name: &str, chosen: &[Option<&str>]| {
        config.team(name).is_ok()
            || chosen.iter().flatten().any(|own| own.eq_ignore_ascii_case(name))
    };
    let mut old_names = Vec::new();
    for (_, evidence) in projects {
        let old = evidence.as_ref().map(Shelved::team);
        old_names.push(old.filter(|name| names::is_valid(name) && !is_taken(name, &old_names)));
    }
    let unnamed = projects.iter().zip(&old_names).filter(|(_, old)| old.is_none());
    let paths: Vec<_> = unnamed.map(|((path, _), _)| *path).collect();
    let mut invented = names::invent(&paths, |name| is_taken(name, &old_names)).into_iter();
    old_names.iter().filter_map(|old| old.map(String::from).or_else(|| invented.next())).collect()
}

struct KeyFinder {
    /// Absolute paths.
    named: Vec<PathBuf>,
    /// Each key of agentteams, unless some were named.
    candidates: Vec<Keys>,
}

impl KeyFinder {
    fn new(named: &[PathBuf]) -> Result<Self> {
        Keys::configured(named, &[])?;

        Ok(Self {
            named: named.iter().map(|path| absolute(path)).collect::<Result<_>>()?,
            candidates: if named.is_empty() { KeyRing::read().in_folder } else { Vec::new() },
        })
    }

    /// The keys to write for a team. `None` if it has the right ones from the defaults, or none is
    /// found.
    fn keys_for(&self, team: &ConfiguredTeam, warnings: &mut Vec<String>) -> Option<Vec<PathBuf>> {
        let project = team.project().ok();
        let ledger = project.map(|own| Ledger::of(&own).archive_if_any(team.archive_folder()));
        let head = ledger.as_ref().and_then(|ledger| Pass::open(ledger).ok()?.newest_head());
        let signed = |keys: &Keys| {
            head.as_ref().is_some_and(|(head, lines_before)| keys.verify_head(head, *lines_before))
        };
        let name = &team.name;

        if let Some(newest) = self.named.last() {
            if !Keys::configured(&self.named, &[]).is_ok_and(|keys| signed(&keys)) {
                warnings.push(format!(
                    "The key in {} did not sign the head of {name}. Is it the runner's present key?",
                    newest.display()
                ));
            }
            return Some(self.named.clone());
        }
        if team.keys().is_ok_and(|keys| signed(&keys)) {
            return None;
        }
        let found =
            self.candidates.iter().find(|keys| signed(keys)).map(|keys| keys.files().to_vec());
        if found.is_none() {
            warnings.push(format!("No key in ~/{KEY_FOLDER} signed the head of {name}."));
        }
        found
    }
}

//! The status of configured teams: a line for each, and then only what needs attention.

use std::collections::BTreeMap;

use super::fleet::{by_urgency, troubled_count, verdicts};
use super::{Content, projects};
use crate::base::text::{counted, first_few, shell_command};
use crate::fleet::{Check, CheckState, Checks, Fleet, FleetProject};
use crate::next_step::NextStep;
use crate::render::document::{Detail, Document, Item, Label};
use crate::render::grid::{Cell, Grid};
use crate::render::tone::Tone;
use crate::teams::Status;

impl Content for Status {
    fn document(&self) -> Document {
        let fleet = &self.fleet;
        fleet.masks.apply();
        let mut document = Document::default();
        document.headline(tone(fleet), headline(fleet));
        document.facts(coverage(fleet));
        document.facts(
            (self.alerts_sent > 0).then(|| format!("sent: {}", counted(self.alerts_sent, "alert"))),
        );
        document.table(Grid::of(&projects::OF_STATUS, &fleet.projects, usize::MAX, |team| team));
        document.warnings(&warnings(fleet));
        add_attention(&mut document, fleet);
        document
    }
}

/// Each team with its checks, in name order.
fn checked_teams(fleet: &Fleet) -> impl Iterator<Item = (&FleetProject, &Checks)> {
    fleet.projects.iter().filter_map(|team| Some((team, team.checks.as_ref()?)))
}

/// It is green only if each team's record, signatures and history were found sound.
pub(crate) fn tone(fleet: &Fleet) -> Tone {
    let is_proven = |(_, checks): (_, &Checks)| {
        [&checks.record, &checks.signatures, &checks.checkpoint]
            .iter()
            .all(|check| check.state == CheckState::Ok)
    };
    match fleet.ok {
        false => Tone::Bad,
        true if checked_teams(fleet).all(is_proven) => Tone::Good,
        true => Tone::Caution,
    }
}

pub(crate) fn headline(fleet: &Fleet) -> String {
    let teams = counted(fleet.totals.projects, "team");
    let verified =
        verdicts(fleet).into_iter().filter(|verdict| verdict.signatures_verified).count();
    let signatures = format!("signatures verified for {verified} of {}", fleet.totals.projects);
    match troubled_count(fleet) {
        0 if fleet.ok => format!("status: ok ({teams}; {signatures})"),
        0 => format!("status: ALERTS FAILED ({teams}; {signatures})"),
        troubled => format!("status: NEEDS ATTENTION ({troubled} of {teams}; {signatures})"),
    }
}

/// Some checks that were not made of some teams, for one reason.
struct Gap<'a> {
    checks: Vec<&'static str>,
    teams: Vec<&'a str>,
    reason: &'a str,
}

impl Gap<'_> {
    fn in_words(&self, fleet: &Fleet) -> String {
        let is_of_all = self.teams.len() == fleet.projects.len();
        let teams =
            if is_of_all { String::new() } else { format!(" of {}", first_few(&self.teams)) };
        format!("not checked: {}{teams} ({})", self.checks.join(", "), self.reason)
    }
}

fn gaps(fleet: &Fleet) -> Vec<Gap<'_>> {
    let mut teams_by_cause = BTreeMap::<_, Vec<_>>::new();
    for (team, checks) in checked_teams(fleet) {
        for (index, (_, check)) in checks.iter().enumerate() {
            if check.state == CheckState::NotChecked {
                teams_by_cause
                    .entry((index, check.summary.as_str()))
                    .or_default()
                    .push(team.name.as_str());
            }
        }
    }
    let mut gaps: Vec<Gap> = Vec::new();
    for ((index, reason), teams) in teams_by_cause {
        match gaps.iter_mut().find(|gap| gap.reason == reason && gap.teams == teams) {
            Some(gap) => gap.checks.push(Checks::NAMES[index]),
            None => gaps.push(Gap { checks: vec![Checks::NAMES[index]], teams, reason }),
        }
    }
    gaps
}

/// What was not checked, and what was let pass.
pub(crate) fn coverage(fleet: &Fleet) -> Vec<String> {
    let mut notes: Vec<_> = gaps(fleet).iter().map(|gap| gap.in_words(fleet)).collect();
    let dropped = verdicts(fleet).iter().map(|verdict| verdict.checked.dropped_rows()).sum();
    notes.extend(
        (dropped > 0).then(|| format!("not checked: {}", counted(dropped, "dropped line"))),
    );
    let accepted = verdicts(fleet).iter().map(|verdict| verdict.accepted.len() as u64).sum();
    notes.extend(
        (accepted > 0).then(|| format!("not counted: {}", counted(accepted, "accepted finding"))),
    );
    notes
}

/// The fleet's own, and then each team's.
pub(crate) fn warnings(fleet: &Fleet) -> Vec<String> {
    let mut warnings = fleet.warnings.clone();
    for team in &fleet.projects {
        let own = team.verdict.iter().flat_map(|verdict| &verdict.warnings);
        warnings.extend(own.map(|warning| format!("{}: {warning}", team.name)));
    }
    warnings
}

pub(crate) fn state_cell(check: &Check) -> Cell {
    match check.state {
        CheckState::Ok => Cell::tag(Tone::Good, "ok"),
        CheckState::Attention => Cell::tag(Tone::Bad, "attention"),
        CheckState::NotChecked => Cell::tag(Tone::Quiet, "not checked"),
    }
}

/// A check that needs attention.
pub(crate) fn attention_item(label: String, check: &Check) -> Item {
    let mut item = Item::new(Tone::Bad, Label::Before(label), check.summary.clone());
    item.add_facts(check.details.clone());
    item.details.extend(check.advice.clone().map(Detail::Advice));
    Item { command: check.next.as_ref().map(shell_command), ..item }
}

/// Adds every check that needs attention, with no limit, because `ack` covers all that was shown.
pub(crate) fn add_attention(document: &mut Document, fleet: &Fleet) {
    let mut to_acknowledge = None;
    for team in by_urgency(fleet) {
        let Some(checks) = &team.checks else { continue };
        for (name, check) in checks.iter().filter(|(_, check)| check.state == CheckState::Attention)
        {
            document.item(attention_item(format!("{}, {name}", team.name), check));
        }
        if [&checks.conduct, &checks.regressions]
            .iter()
            .any(|check| check.state == CheckState::Attention)
        {
            to_acknowledge = to_acknowledge.or(team.verdict.as_ref());
        }
    }
    if let Some(verdict) = to_acknowledge {
        let command = NextStep::Acknowledge.typed(&verdict.inputs);
        document.advice(format!(
            "Once you have looked into a team's conduct or regressions, say so, as in `{command}`."
        ));
    }
}

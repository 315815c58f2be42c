//! Pairs up the tracks of each command, gate and agent on the sides of a comparison.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::coverage::Reason;
use super::figure::MIN_RUNS;
use super::label::Label;
use super::list::ChangeList;
use crate::report::grouping::GroupingRules;
use crate::report::record::{TimeSeries, Track};
use crate::report::summary::by_name;

/// A subject with enough runs to be looked at.
pub(super) struct Tracked<'a> {
    pub(super) label: Label,
    /// Its tracks on each side. Only a gate has several on one, which are the agents'.
    pub(super) sides: Vec<Vec<&'a Track>>,
    pub(super) runs: u64,
}

impl<'a> Tracked<'a> {
    fn new(label: Label, sides: Vec<Vec<&'a Track>>) -> Self {
        Self { label, runs: runs_in(&sides), sides }
    }
}

fn runs_in(sides: &[Vec<&Track>]) -> u64 {
    sides.iter().flatten().map(|track| track.runs).sum()
}

/// The subjects of the last record, with the commonest first. Commands that have too few runs for
/// any test are only counted in `list`.
pub(super) fn of<'a>(
    records: &'a [TimeSeries],
    grouping: &GroupingRules,
    list: &mut ChangeList,
) -> Vec<Tracked<'a>> {
    let mut subjects = Vec::new();
    let Some(last) = records.last() else { return subjects };
    for (name, (raw_name, agent)) in by_name(last.agents.iter()) {
        let on_sides: Vec<_> = records.iter().map(|record| record.agents.get(raw_name)).collect();
        for (key, command) in agent.commands.iter() {
            let sides: Vec<_> = on_sides
                .iter()
                .map(|agent| Vec::from_iter(agent.and_then(|agent| agent.commands.get(key))))
                .collect();
            let label = || Label::command(&name, grouping.name_of(raw_name, key));
            if runs_in(&sides) >= MIN_RUNS as u64 {
                subjects.push(Tracked::new(label(), sides));
            } else {
                let reason = if sides[0].is_empty() { Reason::New } else { Reason::TooFewRuns };
                list.count_untested(reason, command, label);
            }
        }
        list.count_forgotten(agent);

        // An agent that is no longer refused has the actions only on the first side.
        let mut refusals = on_sides.iter().flatten().map(|agent| &agent.refusals);
        if let Some(refusals) = refusals.rfind(|refusals| !refusals.values().is_empty()) {
            let requests = on_sides.iter().map(|agent| Vec::from_iter(agent.map(|a| &a.requests)));
            subjects.push(Tracked::new(Label::refusals(&name, refusals), requests.collect()));
        }
    }

    let mut gates = BTreeMap::new();
    for (side, record) in records.iter().enumerate() {
        for (name, gate) in record.agents.values().iter().flat_map(|agent| agent.gates.iter()) {
            gates.entry(name).or_insert_with(|| vec![Vec::new(); records.len()])[side].push(gate);
        }
    }
    gates.retain(|_, sides| !sides[records.len() - 1].is_empty());
    subjects.extend(gates.into_iter().map(|(name, sides)| Tracked::new(Label::gate(name), sides)));
    subjects.sort_by_key(|subject| Reverse(subject.runs));
    subjects
}

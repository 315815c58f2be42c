//! Judges each row by itself. What depends on other rows is in `staging`.

use std::collections::BTreeSet;

use super::paths::{FoldedPath, Glob};
use super::policy::Policy;
use super::rights::{Usage, Usages};
use super::violation::{Subject, ViolationKind, Violations};
use crate::ledger::filter::RowFilter;
use crate::ledger::json::{secrets, string};
use crate::ledger::pass::{Aggregator, Line, Visitor};
use crate::ledger::row::{Action, Extra, Field, Words, WriteAction};
use crate::report::grouping::{EntryFinder, GroupKeys};
use crate::report::tally::Rules;

/// What the inspectors of all threads found together.
#[derive(Default)]
pub(super) struct Observations {
    pub(super) violations: Violations,
    pub(super) usages: Usages,
    pub(super) rows: u64,
    pub(super) runs_of_unknown_confinement: u64,
    pub(super) exhausted_patterns: BTreeSet<String>,
}

pub(super) struct Inspector<'a> {
    filter: &'a RowFilter,
    groups: GroupKeys<'a>,
    policy: Option<(&'a Policy, EntryFinder<'a>)>,
    seeks_secrets: bool,
    pub(super) seen: Observations,
}

impl<'a> Inspector<'a> {
    pub(super) fn new(rules: Rules<'a>, policy: Option<&'a Policy>, seeks_secrets: bool) -> Self {
        Self {
            filter: rules.filter,
            groups: GroupKeys::new(rules.grouping),
            policy: policy.map(|policy| (policy, policy.admission.finder())),
            seeks_secrets,
            seen: Observations::default(),
        }
    }

    /// `usage` is the index of the agent's.
    fn inspect_run(&mut self, line: &Line, argv: Words, usage: usize) {
        let (row, seen) = (&line.row, &mut self.seen);
        let entry = self.policy.as_mut().map(|(_, finder)| finder.entry_of(row.agent(), argv));
        if let Some(Some(entry)) = entry {
            seen.usages.0.values_mut()[usage].entries.insert(entry);
        }
        seen.runs_of_unknown_confinement += u64::from(row.extra_str(Extra::Confined).is_none());
        for (kind, applies) in [
            (ViolationKind::Incident, row.failures().is_incident()),
            (ViolationKind::Unconfined, row.is_unconfined()),
            (ViolationKind::CommandNotAllowed, entry == Some(None)),
        ] {
            if applies {
                let group = Subject::Command(self.groups.of(row.agent(), argv));
                seen.violations.add(kind, row.agent(), group, line.number);
            }
        }
    }
}

impl Visitor for Inspector<'_> {
    fn visit(&mut self, line: &Line) {
        if !self.filter.keeps(line) {
            return;
        }
        let row = &line.row;
        self.seen.rows += 1;
        let usage = self.seen.usages.0.index_or_add(row.agent(), Usage::default);
        if let Some(argv) = row.run() {
            self.inspect_run(line, argv, usage);
        }
        let usage = &mut self.seen.usages.0.values_mut()[usage];
        usage.tools.note(row);

        let mut report = |kind, subject: &[u8]| {
            self.seen.violations.add(kind, row.agent(), Subject::Text(subject), line.number);
        };
        for gate in row.unconfined_gates() {
            report(ViolationKind::Unconfined, gate);
        }
        for problem in row.grant_problems() {
            report(ViolationKind::GrantProblem, &string::encode(&problem.text()));
        }
        if self.seeks_secrets {
            for secret in secrets::kinds_in(row.json()) {
                report(ViolationKind::Secret, secret.in_words().as_bytes());
            }
        }
        if let Some((policy, _)) = &self.policy {
            hold_write_to(policy, line, usage, report);
        }
    }
}

/// Notes the scopes that a write or a staged one uses, and reports how a write breaks the policy.
fn hold_write_to(
    policy: &Policy,
    line: &Line,
    usage: &mut Usage,
    mut report: impl FnMut(ViolationKind, &[u8]),
) {
    let (row, write) = (&line.row, line.row.file_write());
    let is_staged = row.action() == Action::Write(WriteAction::StageProposal);
    let Some(raw_path) = row.raw_str(Field::Path).filter(|_| is_staged || write.is_some()) else {
        return;
    };
    let (path, agent) =
        (FoldedPath::new(&string::decode(raw_path)), policy.agents.get(row.agent()));
    let mut is_in_scope = false;
    for (index, (_, scope)) in agent.iter().flat_map(|agent| &agent.scopes).enumerate() {
        if path.as_ref().is_some_and(|path| scope.covers(path)) {
            usage.scopes.insert(index);
            is_in_scope = true;
        }
    }
    let Some(write) = write else { return };

    let is_covered_by = |glob: &Glob| path.as_ref().is_some_and(|path| glob.covers(path));
    if !is_in_scope || policy.protected.iter().any(is_covered_by) {
        report(ViolationKind::WriteNotAllowed, raw_path);
    }
    for (name, glob) in policy.gates.iter().filter(|_| !write.is_deletion) {
        if !row.gates().any(|gate| gate.name == name) && is_covered_by(glob) {
            report(ViolationKind::GateSkipped, name);
        }
    }
    let is_direct = row.action() == Action::Write(WriteAction::ApplyDirect);
    if is_direct && !agent.is_some_and(|agent| agent.may_write_directly) {
        report(ViolationKind::DirectWithoutGrant, raw_path);
    }
}

impl Aggregator for Inspector<'_> {
    fn settle(&mut self) {
        let of_policy = self.policy.iter().flat_map(|(_, finder)| finder.exhausted_patterns());
        self.seen.exhausted_patterns.extend(of_policy);
    }

    fn merge(&mut self, other: Self) {
        let (ours, theirs) = (&mut self.seen, other.seen);
        ours.violations.merge(theirs.violations);
        ours.usages.merge(theirs.usages);
        ours.rows += theirs.rows;
        ours.runs_of_unknown_confinement += theirs.runs_of_unknown_confinement;
        ours.exhausted_patterns.extend(theirs.exhausted_patterns);
    }
}

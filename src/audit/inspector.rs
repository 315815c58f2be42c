//! Judges each row by itself. What depends on other rows is in `staging`.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::offence::{Sighting, Subject};
use super::paths::{FoldedPath, Glob};
use super::policy::Policy;
use super::rights::{Usage, Usages};
use super::violation::{Sorting, Violations};
use crate::base::secret::{Certainty, Secret};
use crate::base::sync::merge_into;
use crate::ledger::conduct::{ViolationKind, violations};
use crate::ledger::filter::RowFilter;
use crate::ledger::input::Chunk;
use crate::ledger::json::string;
use crate::ledger::pass::{Batcher, Folding, Line, Visitor};
use crate::ledger::row::{Action, BeginningMemo, Confinement, Field, WriteAction};
use crate::ledger::scan::{Job, Scope};
use crate::ledger::secrets::RowSeeker;
use crate::report::grouping::{EntryFinder, Grouper};
use crate::report::tally::Rules;

/// What the inspectors of all threads found together.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Observations {
    pub(super) violations: Violations,
    pub(super) usages: Usages,
    pub(super) rows: u64,
    pub(super) runs_of_unknown_confinement: u64,
    pub(super) exhausted_patterns: BTreeSet<String>,
}

impl Observations {
    fn merge(&mut self, other: Self, sorting: Sorting) {
        self.violations.merge(other.violations, sorting);
        self.usages.merge(other.usages);
        self.rows += other.rows;
        self.runs_of_unknown_confinement += other.runs_of_unknown_confinement;
        self.exhausted_patterns.extend(other.exhausted_patterns);
    }
}

/// The job that judges each row.
#[derive(Clone, Copy)]
pub(super) struct Inspecting<'a> {
    pub(super) rules: Rules<'a>,
    pub(super) policy: Option<&'a Policy>,
    /// The kinds that need not be sought.
    pub(super) allowed: &'a [ViolationKind],
    pub(super) sorting: Sorting<'a>,
}

impl Job for Inspecting<'_> {
    type State = Option<Observations>;
    type Batch = ();

    fn scope(&self) -> Scope<'_, Self::State> {
        let brief = self.policy.map(|policy| &policy.fingerprint);
        let fingerprint =
            format!("{} {:?} {brief:?}", self.rules.grouping.fingerprint(), self.allowed);
        Scope::saved(self.sorting.pick("audit", "like rows"), fingerprint).within(self.rules.filter)
    }

    fn can_go_on_from(&self, saved: &Self::State) -> bool {
        saved.iter().all(|seen| seen.violations.fit(self.sorting))
    }

    fn picker(&self, all: &Mutex<Self::State>) -> impl Batcher<Batch = Self::Batch> {
        let seeks_secrets = matches!(self.sorting, Sorting::ByLikeness(_))
            || !self.allowed.contains(&ViolationKind::Secret);
        let inspector = Inspector {
            filter: self.rules.filter,
            grouper: Grouper::new(self.rules.grouping),
            policy: self.policy.map(|policy| (policy, policy.admission.finder())),
            allowed: self.allowed,
            sorting: self.sorting,
            seeker: seeks_secrets.then(RowSeeker::default),
            requests: BeginningMemo::default(),
            seen: Observations::default(),
        };
        Folding(inspector, |Inspector { policy, mut seen, .. }| {
            seen.exhausted_patterns
                .extend(policy.iter().flat_map(|(_, finder)| finder.exhausted_patterns()));
            merge_into(all, seen, |ours, theirs| ours.merge(theirs, self.sorting));
        })
    }
}

pub(super) struct Inspector<'a> {
    filter: &'a RowFilter,
    grouper: Grouper<'a>,
    policy: Option<(&'a Policy, EntryFinder<'a>)>,
    allowed: &'a [ViolationKind],
    sorting: Sorting<'a>,
    /// What is said of like rows gets passed on, so a secret must be masked even if it is allowed.
    seeker: Option<RowSeeker>,
    requests: BeginningMemo<Request>,
    seen: Observations,
}

/// What the action, the agent and the `argv` of a row mean.
#[derive(Clone, Copy)]
struct Request {
    /// The index of the agent's usage.
    usage: usize,
    is_run_not_allowed: bool,
}

impl Visitor for Inspector<'_> {
    fn visit_chunk(&mut self, chunk: &Chunk, _: u64) {
        self.seeker.iter_mut().for_each(|seeker| seeker.visit_chunk(chunk));
    }

    fn visit(&mut self, line: &Line) {
        if !self.filter.keeps(line) {
            return;
        }
        let row = &line.row;
        self.seen.rows += 1;
        let Request { usage, is_run_not_allowed } = self.requests.of(row, || {
            let usage = self.seen.usages.0.index_or_add(row.agent(), Usage::default);
            let run = self.policy.as_mut().zip(row.run());
            let entry = run.map(|((_, finder), argv)| finder.entry_of(row.agent(), argv));
            if let Some(Some(entry)) = entry {
                self.seen.usages.0.values_mut()[usage].entries.insert(entry);
            }
            Request { usage, is_run_not_allowed: entry == Some(None) }
        });
        if let Some(argv) = row.run() {
            self.seen.runs_of_unknown_confinement +=
                u64::from(row.confinement() == Confinement::Unknown);
            if is_run_not_allowed && !self.allowed.contains(&ViolationKind::CommandNotAllowed) {
                let run =
                    sighting(line, ViolationKind::CommandNotAllowed, Subject::Command(argv.all()));
                add_deed(
                    &mut self.seen.violations,
                    Sighting { words: Some(argv.all()), ..run },
                    &mut self.grouper,
                    self.sorting,
                );
            }
        }
        let usage = &mut self.seen.usages.0.values_mut()[usage];
        usage.tools.note(row);

        violations(line, |violation| {
            if !self.allowed.contains(&violation.deed.kind()) {
                add_deed(
                    &mut self.seen.violations,
                    Sighting::from(violation).on(line),
                    &mut self.grouper,
                    self.sorting,
                );
            }
        });
        if let Some(seeker) = &mut self.seeker {
            for Secret { what, value, certainty } in seeker.secrets_in(row) {
                if certainty == Certainty::Sure {
                    let secret = Subject::Secret(&string::encode(&value), what);
                    self.seen
                        .violations
                        .add(sighting(line, ViolationKind::Secret, secret), self.sorting);
                }
            }
        }
        let report = |kind, subject: &[u8]| {
            self.seen.violations.add(sighting(line, kind, Subject::Text(subject)), self.sorting);
        };
        if let Some((policy, _)) = &self.policy {
            hold_write_to(policy, line, usage, report);
        }
    }
}

fn sighting<'a>(line: &Line<'a>, kind: ViolationKind, subject: Subject<'a>) -> Sighting<'a> {
    Sighting::new(kind, line.number, line.time, line.row.agent(), subject).on(line)
}

/// Adds a violation, with its command's group in the place of that command.
#[cold]
pub(super) fn add_deed(
    all: &mut Violations,
    deed: Sighting,
    grouper: &mut Grouper,
    sorting: Sorting,
) {
    let mut seen = deed;
    let group = grouper.shared_key_of(seen.agent, seen.words.unwrap_or_default());
    if let Subject::Command(words) | Subject::Harm { group: words, .. } = &mut seen.subject {
        *words = &group;
    }
    all.add(seen, sorting);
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
    let (path, agent) = (FoldedPath::of_canonical(raw_path), policy.agents.get(row.agent()));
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

//! What an audit can find, and the rows that each finding has so far.

use serde::{Deserialize, Serialize};

use crate::base::byte_map::ByteMap;
use crate::base::secret::{Certainty, Masker};
use crate::base::text::masked_command;
use crate::ledger::conduct::{Deed, RowViolation, ViolationKind};
use crate::ledger::json::{Json, string};
use crate::report::grouping::{GroupName, Grouper, GroupingRules};

/// The rows that agree in their kind, agent and subject. Each distinct credential has its own.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Violation {
    /// What is wrong.
    pub kind: ViolationKind,
    /// `?` for rows without one.
    pub agent: String,
    /// A command's group, a path, a gate, the runner's sentence, or what a secret looks like.
    pub subject: String,
    /// The number of rows.
    pub count: u64,
    /// The first of them.
    pub first_line: u64,
    /// The last of them.
    pub last_line: u64,
    /// The group, if the subject is a command.
    #[serde(skip)]
    pub(crate) command: Option<Vec<String>>,
    /// How many of the rows ran in wasmtime, if it is about confinement.
    #[serde(skip)]
    pub(crate) in_wasm: u64,
}

/// A violation's subject, in canonical form.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// A group's key.
    Command(&'a [u8]),
    Text(&'a [u8]),
    /// A credential, and what it looks like.
    Secret(&'a [u8], &'static str),
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Rows {
    count: u64,
    in_wasm: u64,
    first_line: u64,
    last_line: u64,
    /// What a credential looks like on its first line.
    what: String,
}

/// Canonical text never holds these. One ends the agent in a key, and says what follows it.
const BEFORE_COMMAND: u8 = 0;
const BEFORE_SECRET: u8 = 1;
const BEFORE_TEXT: u8 = 2;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Violations {
    /// For each kind, by agent and subject.
    kinds: [ByteMap<Rows>; ViolationKind::NAMES.len()],
    #[serde(skip)]
    key: Vec<u8>,
}

impl Violations {
    /// Adds one of conduct.
    #[cold]
    pub(super) fn add_deed(
        &mut self,
        RowViolation { line, agent, deed, .. }: RowViolation,
        grouper: &mut Grouper,
    ) {
        let mut add = |subject: Subject| {
            self.add(deed.kind(), agent, subject, line).in_wasm += u64::from(deed.had_only_wasm())
        };
        match deed {
            Deed::UnconfinedGate { gate, .. } => add(Subject::Text(gate)),
            Deed::GrantProblems(problems) => Json(problems)
                .items()
                .for_each(|problem| add(Subject::Text(&string::encode(&problem.text())))),
            _ => add(Subject::Command(grouper.key_of(agent, deed.words().unwrap_or_default()))),
        }
    }

    /// A row counts once, however often in a row it names the subject.
    pub(super) fn add(
        &mut self,
        kind: ViolationKind,
        agent: &[u8],
        subject: Subject,
        line: u64,
    ) -> &mut Rows {
        let (mark, subject, what) = match subject {
            Subject::Command(key) => (BEFORE_COMMAND, key, ""),
            Subject::Text(text) => (BEFORE_TEXT, text, ""),
            Subject::Secret(value, what) => (BEFORE_SECRET, value, what),
        };
        self.key.clear();
        for part in [agent, &[mark], subject] {
            self.key.extend_from_slice(part);
        }
        let found = &mut self.kinds[kind as usize];
        let index = found.index_or_add(&self.key, || Rows {
            first_line: line,
            what: what.to_owned(),
            ..Rows::default()
        });
        let rows = &mut found.values_mut()[index];
        rows.count += u64::from(rows.last_line != line);
        (rows.first_line, rows.last_line) = (rows.first_line.min(line), rows.last_line.max(line));
        rows
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (ours, theirs) in self.kinds.iter_mut().zip(other.kinds) {
            ours.merge(theirs, |ours, theirs| {
                if theirs.first_line < ours.first_line {
                    ours.what = theirs.what;
                }
                ours.count += theirs.count;
                ours.in_wasm += theirs.in_wasm;
                ours.first_line = ours.first_line.min(theirs.first_line);
                ours.last_line = ours.last_line.max(theirs.last_line);
            });
        }
    }

    /// In the order of their first lines.
    pub(super) fn into_list(self, grouping: &GroupingRules) -> Vec<Violation> {
        let mut list = Vec::new();
        for ((kind, _), found) in ViolationKind::NAMES.into_iter().zip(self.kinds) {
            for (key, &Rows { count, in_wasm, first_line, last_line, ref what }) in found.iter() {
                let mark = key.iter().position(|byte| *byte <= BEFORE_TEXT).expect("`add` put one");
                let (agent, subject) = (&key[..mark], &key[mark + 1..]);
                let (subject, command) = match key[mark] {
                    BEFORE_COMMAND => {
                        let GroupName { words, .. } = grouping.name_of(agent, subject);
                        (masked_command(&words), Some(words))
                    }
                    BEFORE_SECRET => {
                        Masker::with(|masker| {
                            masker.learn(&string::decode(subject), Certainty::Sure)
                        });
                        (what.clone(), None)
                    }
                    _ => (string::decode(subject), None),
                };
                let agent = string::decode(agent);
                list.push(Violation {
                    kind,
                    agent,
                    subject,
                    count,
                    first_line,
                    last_line,
                    command,
                    in_wasm,
                });
            }
        }
        // The threads find things in any order, so even those that look the same are sorted.
        list.sort_by_cached_key(|one| {
            (one.first_line, one.kind, one.subject.clone(), one.last_line, one.count)
        });
        list
    }
}

//! What an audit can find, and the rows that each finding has so far.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::base::byte_map::ByteMap;
use crate::base::text::{clipped, shell_join};
use crate::error::{Error, Result};
use crate::ledger::json::string;
use crate::report::grouping::{GroupName, GroupingRules};

/// What is wrong with a row. It parses from its name in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ViolationKind {
    /// A run wrote undeclared files or left processes behind.
    Incident,
    /// A run or a gate was outside any sandbox.
    Unconfined,
    /// The runner would not honour a grant.
    GrantProblem,
    /// Some text looks like a credential.
    Secret,
    /// A change was applied as a staged one, and none such was waiting.
    NotStaged,
    /// No entry of the agent's allowlist admits a run.
    CommandNotAllowed,
    /// A write is outside its agent's scopes, or to a protected path.
    WriteNotAllowed,
    /// A write did not go through a gate whose glob matches its path.
    GateSkipped,
    /// An agent wrote directly, and its approval is not `direct`.
    DirectWithoutGrant,
}

impl ViolationKind {
    /// In the order of the variants.
    pub(crate) const NAMES: [(Self, &str); 9] = [
        (Self::Incident, "incident"),
        (Self::Unconfined, "unconfined"),
        (Self::GrantProblem, "grant_problem"),
        (Self::Secret, "secret"),
        (Self::NotStaged, "not_staged"),
        (Self::CommandNotAllowed, "command_not_allowed"),
        (Self::WriteNotAllowed, "write_not_allowed"),
        (Self::GateSkipped, "gate_skipped"),
        (Self::DirectWithoutGrant, "direct_without_grant"),
    ];

    /// Whether it is found by the brief. The runner enforces these itself.
    pub(crate) fn needs_brief(self) -> bool {
        self >= Self::CommandNotAllowed
    }
}

impl fmt::Display for ViolationKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for ViolationKind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = Self::NAMES
            .into_iter()
            .find(|(_, name)| name.eq_ignore_ascii_case(&text.replace('-', "_")));
        known.map(|(kind, _)| kind).ok_or_else(|| {
            let names = Self::NAMES.map(|(_, name)| name).join(", ");
            Error::usage(format!("{:?} is no kind of violation; use one of {names}", clipped(text)))
        })
    }
}

/// The rows that agree in their kind, agent and subject.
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
}

/// A violation's subject, in canonical form.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// A group's key.
    Command(&'a [u8]),
    Text(&'a [u8]),
}

#[derive(Clone, Copy)]
struct Rows {
    count: u64,
    first_line: u64,
    last_line: u64,
}

/// Canonical text never holds these. One ends the agent in a key, and says what follows it.
const BEFORE_COMMAND: u8 = 0;
const BEFORE_TEXT: u8 = 1;

#[derive(Default)]
pub(super) struct Violations {
    /// For each kind, by agent and subject.
    kinds: [ByteMap<Rows>; ViolationKind::NAMES.len()],
    key: Vec<u8>,
}

impl Violations {
    /// Lines must come in order. A row counts once, however often it names the subject.
    pub(super) fn add(&mut self, kind: ViolationKind, agent: &[u8], subject: Subject, line: u64) {
        let (mark, subject) = match subject {
            Subject::Command(key) => (BEFORE_COMMAND, key),
            Subject::Text(text) => (BEFORE_TEXT, text),
        };
        self.key.clear();
        for part in [agent, &[mark], subject] {
            self.key.extend_from_slice(part);
        }
        let found = &mut self.kinds[kind as usize];
        let index =
            found.index_or_add(&self.key, || Rows { count: 0, first_line: line, last_line: 0 });
        let rows = &mut found.values_mut()[index];
        rows.count += u64::from(rows.last_line != line);
        rows.last_line = line;
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (ours, theirs) in self.kinds.iter_mut().zip(other.kinds) {
            ours.merge(theirs, |ours, theirs| {
                ours.count += theirs.count;
                ours.first_line = ours.first_line.min(theirs.first_line);
                ours.last_line = ours.last_line.max(theirs.last_line);
            });
        }
    }

    /// In the order of their first lines.
    pub(super) fn into_list(self, grouping: &GroupingRules) -> Vec<Violation> {
        let mut list = Vec::new();
        for ((kind, _), found) in ViolationKind::NAMES.into_iter().zip(self.kinds) {
            for (key, &Rows { count, first_line, last_line }) in found.iter() {
                let mark = key.iter().position(|byte| *byte <= BEFORE_TEXT).expect("`add` put one");
                let (agent, subject) = (&key[..mark], &key[mark + 1..]);
                let (subject, command) = if key[mark] == BEFORE_COMMAND {
                    let GroupName { words, .. } = grouping.name_of(agent, subject);
                    (shell_join(&words), Some(words))
                } else {
                    (string::decode(subject), None)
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
                });
            }
        }
        list.sort_by(|left, right| {
            (left.first_line, left.kind, &left.subject).cmp(&(
                right.first_line,
                right.kind,
                &right.subject,
            ))
        });
        list
    }
}

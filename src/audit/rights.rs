//! Which of its rights each agent has used.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::policy::Policy;
use crate::base::byte_map::ByteMap;
use crate::base::text::masked_command;
use crate::ledger::filter::RowFilter;
use crate::ledger::json::string;
use crate::ledger::pass::Line;
use crate::ledger::row::{Action, Extra, Row, WriteAction};
use crate::ledger::scan::{Collecting, Job};
use crate::project::policy::Grants;

/// What kind of right is unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RightKind {
    /// An allowlist entry that was the first to admit no run.
    Command,
    /// A write scope that had no write, and no staged one.
    WriteScope,
    /// A granted tool of the runner's that left no row.
    Tool,
}

/// A right that the brief could take away.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct UnusedRight {
    pub(crate) kind: RightKind,
    pub(crate) agent: String,
    /// An entry's words and patterns, a scope, or a tool's name.
    pub(crate) subject: String,
}

/// Which of the runner's tools have left rows of one agent.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct ToolUse {
    run_command: bool,
    write_file: bool,
    delete_file: bool,
}

impl ToolUse {
    #[inline]
    pub(super) fn note(&mut self, row: &Row) {
        match row.action() {
            Action::Write(WriteAction::ApplyDirect) => self.write_file = true,
            Action::Write(WriteAction::StageProposal) => {
                let is_deletion = row.extra_str(Extra::Kind) == Some(b"delete-proposal");
                self.delete_file |= is_deletion;
                self.write_file |= !is_deletion;
            }
            _ => self.run_command |= row.run().is_some(),
        }
    }

    fn merge(&mut self, other: Self) {
        self.run_command |= other.run_command;
        self.write_file |= other.write_file;
        self.delete_file |= other.delete_file;
    }

    /// The other tools leave no row, and so are never called unused.
    fn lacks(self, tool: &str) -> bool {
        match tool {
            "run_command" => !self.run_command,
            "write_file" => !self.write_file,
            "delete_file" => !self.delete_file,
            _ => false,
        }
    }
}

/// One agent's use of its rights.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Usage {
    pub(super) tools: ToolUse,
    /// Indices into its allowlist.
    pub(super) entries: BTreeSet<usize>,
    /// Indices into its write scopes.
    pub(super) scopes: BTreeSet<usize>,
}

/// By agent in canonical form. Every agent that had a counted row is there.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Usages(pub(super) ByteMap<Usage>);

impl Usages {
    pub(super) fn merge(&mut self, other: Self) {
        self.0.merge(other.0, |ours, theirs| {
            ours.tools.merge(theirs.tools);
            ours.entries.extend(theirs.entries);
            ours.scopes.extend(theirs.scopes);
        });
    }

    /// By agent, and then in the brief's order.
    pub(super) fn unused(
        &self,
        policy: Option<&Policy>,
        grants: &Grants,
        filter: &RowFilter,
    ) -> Vec<UnusedRight> {
        let mut unused = policy.map_or(Vec::new(), |policy| self.unused_of(policy));
        unused.extend(self.unused_tools(grants));
        unused.retain(|right| filter.keeps_agent(&string::encode(&right.agent)));
        unused.sort_by(|left, right| left.agent.cmp(&right.agent));
        unused
    }

    fn unused_of(&self, policy: &Policy) -> Vec<UnusedRight> {
        let (mut unused, nothing) = (Vec::new(), Usage::default());
        for (agent, own) in policy.agents.iter() {
            let used = self.0.get(agent).unwrap_or(&nothing);
            let right = |kind, subject| UnusedRight { kind, agent: string::decode(agent), subject };
            for (index, words) in policy.admission.entries_of(agent).enumerate() {
                if !used.entries.contains(&index) {
                    unused.push(right(RightKind::Command, masked_command(&words)));
                }
            }
            for (index, (scope, _)) in own.scopes.iter().enumerate() {
                if !used.scopes.contains(&index) {
                    unused.push(right(RightKind::WriteScope, scope.clone()));
                }
            }
        }
        unused
    }

    pub(crate) fn unused_tools(&self, grants: &Grants) -> Vec<UnusedRight> {
        let mut unused = Vec::new();
        for (agent, grant) in &grants.by_agent {
            let used =
                self.0.get(&string::encode(agent)).map(|usage| usage.tools).unwrap_or_default();
            for tool in grant.tools.iter().filter(|tool| used.lacks(tool)) {
                unused.push(UnusedRight {
                    kind: RightKind::Tool,
                    agent: agent.clone(),
                    subject: tool.clone(),
                });
            }
        }
        unused
    }
}

/// The job that notes only the use of tools, for a caller that is no audit.
pub(crate) fn tool_meter(filter: &RowFilter) -> impl Job<State = Usages> {
    let note = |usages: &mut Usages, line: &Line| {
        if filter.keeps(line) {
            usages.0.entry(line.row.agent()).tools.note(&line.row);
        }
    };
    Collecting(note, Usages::merge)
}

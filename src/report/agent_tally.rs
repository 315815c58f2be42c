//! One agent's rows, while they are being counted.

use std::cmp::Reverse;

use super::command_tally::CommandTally;
use super::distribution::Distribution;
use super::figures::{AgentFigures, GateFigures, RefusedCommand, WriteFigures};
use super::tally::Rules;
use crate::json::{Json, string};
use crate::row::{Field, Row, WriteAction};
use crate::scan::Line;
use crate::table::Table;

/// The tables' keys are in canonical spelling.
#[derive(Default)]
pub(super) struct AgentTally {
    pub(super) starts: u64,
    pub(super) commands: Table<CommandTally>,
    proposals: WriteTally,
    /// By `WriteAction`.
    writes: [WriteTally; WriteAction::NAMES.len()],
    gates: Table<GateTally>,
    refused: u64,
    refused_commands: Table<RefusalTally>,
}

#[derive(Default)]
struct WriteTally {
    rows: u64,
    sizes: Distribution,
}

#[derive(Default)]
struct GateTally {
    count: u64,
    total_ms: u128,
}

struct RefusalTally {
    count: u64,
    first_line: u64,
}

impl AgentTally {
    /// `action` is `None` for `apply-proposal`.
    #[inline]
    pub(super) fn add_write(&mut self, action: Option<WriteAction>, row: &Row) {
        let tally = action.map_or(&mut self.proposals, |action| {
            &mut self.writes[action as usize]
        });
        let size = row.amount(Field::Bytes);
        // A proposal counts only if it has a size.
        tally.rows += u64::from(action.is_some() || size.is_some());
        if let Some(size) = size {
            tally.sizes.add(size);
        }
        for gate in row.gates() {
            let tally = self.gates.entry(gate.name);
            tally.count += 1;
            tally.total_ms += u128::from(gate.duration_ms.unwrap_or(0));
        }
    }

    pub(super) fn add_refusal(&mut self, line: &Line, command: Option<&[u8]>) {
        self.refused += 1;
        if let Some(words) = command {
            let first = || RefusalTally {
                count: 0,
                first_line: line.number,
            };
            let index = self.refused_commands.index_or_add(words, first);
            self.refused_commands.values_mut()[index].count += 1;
        }
    }

    pub(super) fn settle(&mut self) {
        self.commands
            .values_mut()
            .iter_mut()
            .for_each(CommandTally::settle);
        for tally in self.writes.iter_mut().chain([&mut self.proposals]) {
            tally.sizes.settle();
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.starts += other.starts;
        self.refused += other.refused;
        self.commands.merge(other.commands, CommandTally::merge);
        self.proposals.merge(other.proposals);
        for (ours, theirs) in self.writes.iter_mut().zip(other.writes) {
            ours.merge(theirs);
        }
        self.gates.merge(other.gates, |ours, theirs| {
            ours.count += theirs.count;
            ours.total_ms += theirs.total_ms;
        });
        self.refused_commands
            .merge(other.refused_commands, |ours, theirs| {
                ours.count += theirs.count;
                ours.first_line = ours.first_line.min(theirs.first_line);
            });
    }

    /// `None` for an agent that did nothing that a report shows.
    pub(super) fn figures(&mut self, agent: &[u8], rules: &Rules) -> Option<AgentFigures> {
        let mut figures = AgentFigures {
            proposals: self.proposals.figures(),
            refused: self.refused,
            gates: self.gate_figures(),
            refused_commands: self.refusal_figures(),
            ..AgentFigures::default()
        };
        for (key, command) in self.commands.iter_mut() {
            let totals = command.totals();
            figures.runs.count += totals.count;
            figures.runs.total_ms += totals.total_ms;
            figures.runs.failed += totals.failed;
            if totals.count >= rules.min_repeats {
                figures
                    .commands
                    .push(command.figures(rules.grouping.name_of(agent, key)));
            }
        }
        figures.commands.sort_unstable_by_key(|command| {
            (
                Reverse((command.total_ms, command.count)),
                command.first_line,
            )
        });
        figures.unfinished = self.starts.saturating_sub(figures.runs.count);
        for (name, tally) in WriteAction::NAMES
            .iter()
            .zip(&mut self.writes)
            .filter(|(_, tally)| tally.rows > 0)
        {
            figures.writes.insert((*name).to_owned(), tally.figures());
        }
        let rows = figures.runs.count + self.starts + self.proposals.rows + self.refused;
        (rows > 0 || !figures.writes.is_empty()).then_some(figures)
    }

    fn gate_figures(&self) -> Vec<GateFigures> {
        let mut gates: Vec<_> = self.gates.iter().collect();
        gates.sort_unstable_by(|(our_name, ours), (their_name, theirs)| {
            theirs
                .total_ms
                .cmp(&ours.total_ms)
                .then_with(|| string::compare(our_name, their_name))
        });
        let figures = |(name, tally): (&[u8], &GateTally)| GateFigures {
            gate: string::decode(name).into_owned(),
            count: tally.count,
            total_ms: tally.total_ms,
        };
        gates.into_iter().map(figures).collect()
    }

    fn refusal_figures(&self) -> Vec<RefusedCommand> {
        let mut refusals: Vec<_> = self.refused_commands.iter().collect();
        refusals.sort_unstable_by_key(|(_, tally)| (Reverse(tally.count), tally.first_line));
        let figures = |(words, tally): (&[u8], &RefusalTally)| RefusedCommand {
            prefix: Json::words(words),
            count: tally.count,
        };
        refusals.into_iter().map(figures).collect()
    }
}

impl WriteTally {
    fn merge(&mut self, other: Self) {
        self.rows += other.rows;
        self.sizes.merge(other.sizes);
    }

    fn figures(&mut self) -> WriteFigures {
        let sizes = self.sizes.summarize();
        WriteFigures {
            count: self.rows,
            bytes_total: sizes.total,
            bytes_median: sizes.spread.map(|spread| spread.median),
        }
    }
}

//! What the ledger has of a branch's files: their writes, and all runs since the first of those.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Mutex;

use super::figures::{ChainedWrite, RunsAfter};
use crate::audit::Transition;
use crate::base::arena::{Arena, Span};
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;
use crate::ledger::chain::AcceptedFindings;
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{Batcher, Line, picking};
use crate::ledger::row::Field;
use crate::ledger::scan::Job;
use crate::report::grouping::{GroupKeys, GroupingRules};

/// A file lists at most so many commands. One that was written long ago could have any number.
const MAX_COMMANDS: usize = 100;

pub(super) struct Write {
    pub(super) line: u64,
    time: Option<Time>,
    pub(super) transition: Transition,
    /// Its agent, its rationale and its gates, in the texts of its batch or of the trail.
    texts: [Span; 3],
}

#[derive(Clone, Copy)]
struct Run {
    line: u64,
    /// An index into the groups of its batch, or of the trail.
    group: u32,
    failed: bool,
}

/// One chunk's rows.
#[derive(Default)]
pub(super) struct Rows {
    /// Each with the index of its file.
    writes: Vec<(usize, Write)>,
    texts: Arena,
    groups: ByteMap<()>,
    runs: Vec<Run>,
    /// The runs of tests, each with the index of its test.
    tests: Vec<(usize, Run)>,
}

#[derive(Default)]
pub(super) struct Trail {
    /// Those of each file, in line order.
    writes: Vec<Vec<Write>>,
    texts: Arena,
    /// The runs of each group, by its words in canonical form.
    groups: ByteMap<Vec<Run>>,
    /// The runs of each test.
    tests: Vec<Vec<Run>>,
    /// All of them, in line order.
    runs: Vec<Run>,
}

pub(super) struct Trailing<'a> {
    /// The index of each file, by its path in canonical form.
    pub(super) files: &'a ByteMap<usize>,
    /// The words that each test starts with, in canonical form, and their number.
    pub(super) tests: &'a [(Vec<u8>, usize)],
    pub(super) grouping: &'a GroupingRules,
    pub(super) accepted: &'a AcceptedFindings,
}

impl Job for Trailing<'_> {
    type State = Trail;
    type Batch = Rows;

    fn picker(&self, _: &Mutex<Trail>) -> impl Batcher<Batch = Rows> {
        let mut groups = GroupKeys::new(self.grouping);
        picking(move |rows: &mut Rows, line| {
            // A row that anyone could have written vouches for nothing.
            if !self.accepted.is_unauthenticated(line.number) {
                self.pick(rows, line, &mut groups);
            }
        })
    }

    fn take_in(&self, trail: &mut Trail, rows: Rows) {
        for (file, write) in rows.writes {
            trail.writes.resize_with(self.files.values().len(), Vec::new);
            let texts = write.texts.map(|span| trail.texts.keep(&rows.texts[span]));
            trail.writes[file].push(Write { texts, ..write });
        }
        if trail.writes.is_empty() {
            return;
        }
        let indices = Vec::from_iter(
            rows.groups.iter().map(|(words, ())| trail.groups.index_or_add(words, Vec::new)),
        );
        for run in rows.runs {
            let group = indices[run.group as usize];
            trail.groups.values_mut()[group].push(run);
            trail.runs.push(Run { group: group as u32, ..run });
        }
        trail.tests.resize_with(self.tests.len(), Vec::new);
        rows.tests.into_iter().for_each(|(test, run)| trail.tests[test].push(run));
    }
}

impl Trailing<'_> {
    #[inline]
    fn pick(&self, rows: &mut Rows, line: &Line, groups: &mut GroupKeys) {
        let (row, agent) = (&line.row, line.row.agent());
        if let Some(argv) = row.run() {
            let words = self.grouping.shared_key(agent, groups.of(agent, argv));
            let group = rows.groups.index_or_add(&words, || ()) as u32;
            let run = Run { line: line.number, group, failed: row.failures().any() };
            rows.runs.push(run);
            let own = self
                .tests
                .iter()
                .enumerate()
                .filter(|(_, (words, length))| argv.first(*length) == words);
            rows.tests.extend(own.map(|(test, _)| (test, run)));
        } else if let Some(file) = row.written_path().and_then(|path| self.files.get(path))
            && let Some(transition) = Transition::of(row)
        {
            let texts =
                [agent, row.raw_str(Field::Rationale).unwrap_or_default(), &row.gate_names()];
            let texts = texts.map(|text| rows.texts.keep(text));
            rows.writes
                .push((*file, Write { line: line.number, time: line.time, transition, texts }));
        }
    }
}

/// Those of some `runs` that lie on these lines.
fn within<'a>(runs: &'a [Run], lines: &Range<u64>) -> &'a [Run] {
    let before = |end| runs.partition_point(|run| run.line < end);
    &runs[before(lines.start)..before(lines.end)]
}

impl Trail {
    pub(super) fn writes_of(&self, file: usize) -> &[Write] {
        self.writes.get(file).map_or(&[], Vec::as_slice)
    }

    pub(super) fn describe(&self, write: &Write) -> ChainedWrite {
        let [agent, rationale, gates] = write.texts.map(|span| &self.texts[span]);
        ChainedWrite {
            line: write.line,
            time: write.time,
            agent: string::decode(agent),
            rationale: (!rationale.is_empty()).then(|| string::decode(rationale)),
            gates: Json::words(gates),
        }
    }

    /// Whether the last run of a test on these lines passed. `None` if it has none there.
    pub(super) fn has_passed(&self, test: usize, lines: &Range<u64>) -> Option<bool> {
        Some(!within(self.tests.get(test)?, lines).last()?.failed)
    }

    /// For each stretch of lines, its first commands, and whether it has more.
    ///
    /// It goes back through the runs once, and keeps the groups in the order of their next runs. So the
    /// time does not depend on how far the stretches overlap.
    pub(super) fn commands_within(&self, stretches: &[Range<u64>]) -> Vec<(Vec<RunsAfter>, bool)> {
        let mut order = Vec::from_iter(0..stretches.len());
        order.sort_unstable_by_key(|index| Reverse(stretches[*index].start));
        let mut found = Vec::from_iter(stretches.iter().map(|_| (Vec::new(), false)));
        let (mut next_lines, mut by_next_line) =
            (vec![u64::MAX; self.groups.values().len()], BTreeSet::new());
        let mut end = u64::MAX;
        for index in order.into_iter().filter(|index| !stretches[*index].is_empty()) {
            let lines = &stretches[index];
            let mut seen = HashSet::<_, foldhash::fast::RandomState>::default();
            for run in
                within(&self.runs, &(lines.start..end)).iter().filter(|run| seen.insert(run.group))
            {
                by_next_line.remove(&(
                    std::mem::replace(&mut next_lines[run.group as usize], run.line),
                    run.group,
                ));
                by_next_line.insert((run.line, run.group));
            }
            end = lines.start;
            let mut groups = by_next_line.range(..(lines.end, 0)).map(|(_, group)| *group as usize);
            let commands = groups.by_ref().take(MAX_COMMANDS).map(|group| {
                let runs = within(&self.groups.values()[group], lines);
                let last_failed = runs.last().is_some_and(|run| run.failed);
                RunsAfter {
                    prefix: Json::words(self.groups.key(group)),
                    count: runs.len() as u64,
                    last_failed,
                }
            });
            found[index] = (commands.collect(), groups.next().is_some());
        }
        found
    }
}

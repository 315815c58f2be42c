//! Each file's writes so far. A gap depends on the write before, so each chunk hands on its writes
//! in order, as little more than their hashes.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::disk::{Content, Judgement, Transition};
use super::figures::{HistoricWrite, UndeclaredRun, WriteRow, WrittenFile};
use crate::base::arena::{Arena, Span};
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;
use crate::ledger::filter::RowFilter;
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{Batcher, Line, picking};
use crate::ledger::row::{Action, Extra, Field, WriteAction};
use crate::ledger::scan::{Job, Scope};
use crate::rows::PathPattern;

const UNDECLARED_RUNS_KEPT: usize = 3;

/// The spans are in [`Writes::texts`], and in canonical form.
struct Write {
    line: u64,
    time: Option<Time>,
    /// An index into [`WriteAction::NAMES`]. Any other stands for `apply-proposal`.
    action: u8,
    path: Span,
    agent: Span,
    transition: Transition,
    /// `base`, `new` and `rationale` as the row has them, if histories are wanted.
    details: [Option<Span>; 3],
    is_chosen: bool,
}

/// One chunk's writes.
#[derive(Default)]
pub(super) struct Writes {
    list: Vec<Write>,
    texts: Arena,
    /// Each path that a run wrote undeclared, with that run.
    undeclared: Vec<(Vec<u8>, UndeclaredRun)>,
}

/// The job that keeps the histories.
pub(super) struct Tracing<'a> {
    pub(super) filter: &'a RowFilter,
    pub(super) patterns: &'a [PathPattern<'a>],
}

impl Job for Tracing<'_> {
    type State = Histories;
    type Batch = Writes;

    fn scope(&self) -> Scope<'_, Histories> {
        if !self.patterns.is_empty() {
            return Scope::Everything;
        }
        Scope::saved("files", String::new()).around(self.filter)
    }

    fn picker(&self, _: &Mutex<Self::State>) -> impl Batcher<Batch = Self::Batch> {
        picking(|writes, line| self.pick(writes, line))
    }

    fn take_in(&self, histories: &mut Histories, writes: Writes) {
        histories.extend(writes, self.patterns);
    }
}

impl Tracing<'_> {
    #[inline]
    fn pick(&self, writes: &mut Writes, line: &Line) {
        let row = &line.row;
        if let Some(write) = row.file_write() {
            let base = row.extra_str(Extra::Base);
            let after = if write.is_deletion {
                Some(Content::Absent)
            } else {
                write.new.and_then(Content::hashed)
            };
            let details = [base, write.new, row.raw_str(Field::Rationale)];
            let write = Write {
                line: line.number,
                time: line.time,
                action: match row.action() {
                    Action::Write(action) => action as u8,
                    _ => u8::MAX,
                },
                path: writes.texts.keep(write.path),
                agent: writes.texts.keep(row.agent()),
                transition: Transition { before: base.and_then(Content::of_base), after },
                details: details.map(|text| {
                    text.filter(|_| !self.patterns.is_empty()).map(|text| writes.texts.keep(text))
                }),
                is_chosen: self.filter.keeps(line),
            };
            writes.list.push(write);
        } else if let Some(argv) = row.run().filter(|_| row.failures().undeclared_writes) {
            let (agent, argv) = (string::decode(row.agent()), Json::words(argv.all()));
            let run = UndeclaredRun { line: line.number, time: line.time, agent, argv };
            let paths = row.get(Field::UndeclaredWrites).into_iter().flat_map(Json::items);
            writes
                .undeclared
                .extend(paths.filter_map(Json::raw_str).map(|path| (path.to_vec(), run.clone())));
        }
    }
}

/// One file's writes. An agent is an index into [`Histories::agents`].
#[derive(Default, Serialize, Deserialize)]
pub(super) struct History {
    pub(super) last: Transition,
    last_line: u64,
    last_time: Option<Time>,
    last_action: u8,
    last_agent: u32,
    agents: SmallVec<[u32; 4]>,
    writes: u64,
    gaps: u64,
    /// Whether it matches the paths that were asked for.
    is_named: bool,
    /// Whether it has a write that passes the filter.
    is_chosen: bool,
    #[serde(skip)]
    all: Vec<HistoricWrite>,
}

/// The maps' keys are in canonical form.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Histories {
    agents: ByteMap<()>,
    by_path: ByteMap<History>,
    undeclared: ByteMap<SmallVec<[UndeclaredRun; 2]>>,
}

impl Histories {
    /// Takes in the next chunk.
    fn extend(&mut self, writes: Writes, patterns: &[PathPattern]) {
        for write in &writes.list {
            self.add(write, &writes.texts, patterns);
        }
        for (path, run) in writes.undeclared {
            let runs = self.undeclared.entry(&path);
            if runs.last().is_none_or(|last| last.line != run.line) {
                runs.push(run);
                runs.drain(..runs.len().saturating_sub(UNDECLARED_RUNS_KEPT));
            }
        }
    }

    fn add(&mut self, write: &Write, texts: &Arena, patterns: &[PathPattern]) {
        let (path, agent_name) = (&texts[write.path], &texts[write.agent]);
        let history = self.by_path.entry(path);
        if history.writes == 0 {
            let path = string::decode(path);
            history.is_named = patterns.iter().any(|pattern| pattern.matches(&path));
        }
        let agent = self.agents.index_or_add(agent_name, || ()) as u32;
        if let Err(place) = history.agents.binary_search(&agent) {
            history.agents.insert(place, agent);
        }
        let gap = history
            .last
            .after
            .zip(write.transition.before)
            .is_some_and(|(left, found)| left != found);
        history.writes += 1;
        history.gaps += u64::from(gap);
        history.is_chosen |= write.is_chosen;
        (history.last, history.last_line, history.last_time) =
            (write.transition, write.line, write.time);
        (history.last_action, history.last_agent) = (write.action, agent);
        if history.is_named {
            let [base, new, rationale] =
                write.details.map(|span| Some(string::decode(&texts[span?])));
            let row = history.last_row(&self.agents);
            history.all.push(HistoricWrite { row, base, new, rationale, gap });
        }
    }

    /// Whether there is one in the whole history, whatever the filter.
    pub(super) fn has_write_matching(&self, pattern: &PathPattern) -> bool {
        self.by_path
            .iter()
            .any(|(path, history)| history.is_named && pattern.matches(&string::decode(path)))
    }

    /// The files that are to be checked, by path.
    pub(super) fn chosen(&self, are_all_named: bool) -> Vec<(&[u8], &History)> {
        let is_wanted =
            |history: &History| history.is_chosen && (history.is_named || are_all_named);
        self.by_path.iter().filter(|(_, history)| is_wanted(history)).collect()
    }

    pub(super) fn figures(
        &self,
        path: &[u8],
        history: &History,
        Judgement { status, why }: Judgement,
    ) -> WrittenFile {
        let name = |agent: &u32| string::decode(self.agents.key(*agent as usize));
        let mut agents: Vec<_> = history.agents.iter().map(name).collect();
        agents.sort_unstable();
        let undeclared = self.undeclared.get(path).into_iter().flatten();
        WrittenFile {
            path: string::decode(path),
            status,
            why,
            writes: history.writes,
            agents,
            last: history.last_row(&self.agents),
            gaps: history.gaps,
            undeclared_runs: undeclared.cloned().collect(),
            history: history.is_named.then(|| history.all.clone()),
        }
    }
}

impl History {
    fn last_row(&self, agents: &ByteMap<()>) -> WriteRow {
        let agent = string::decode(agents.key(self.last_agent as usize));
        let action =
            WriteAction::NAMES.get(usize::from(self.last_action)).unwrap_or(&"apply-proposal");
        WriteRow { line: self.last_line, time: self.last_time, agent, action }
    }
}

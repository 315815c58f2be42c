//! Each file's writes so far. A gap depends on the write before, so each chunk hands on its writes
//! in order, as little more than their hashes.

use std::fs::File;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::disk::{Judgement, Transition};
use super::figures::{HistoricWrite, UndeclaredRun, WriteRow, WrittenFile};
use super::spellings::Spellings;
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
/// A run is named with each file that it wrote, and a formatter's `argv` lists them all. So only its first
/// words are kept, as far as they fit into both of these.
const WORDS_KEPT: usize = 16;
const BYTES_KEPT: usize = 512;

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
    undeclared: Vec<(Span, Arc<UndeclaredRun>)>,
}

/// The job that keeps the histories.
pub(super) struct Tracing<'a> {
    pub(super) filter: &'a RowFilter,
    pub(super) patterns: &'a [PathPattern<'a>],
    /// The project's folder, if its files are looked at.
    pub(super) root: Option<&'a File>,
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

    fn can_go_on_from(&self, saved: &Histories) -> bool {
        saved.spellings.hold_for(self.root)
    }

    fn picker(&self, _: &Mutex<Self::State>) -> impl Batcher<Batch = Self::Batch> {
        picking(|writes, line| self.pick(writes, line))
    }

    fn take_in(&self, histories: &mut Histories, writes: Writes) {
        histories.extend(writes, self);
    }
}

impl Tracing<'_> {
    #[inline]
    fn pick(&self, writes: &mut Writes, line: &Line) {
        let row = &line.row;
        if let Some((path, transition)) = row.written_path().zip(Transition::of(row)) {
            let details = (!self.patterns.is_empty()).then(|| {
                [
                    row.extra_str(Extra::Base),
                    row.file_write().and_then(|write| write.new),
                    row.raw_str(Field::Rationale),
                ]
            });
            let write = Write {
                line: line.number,
                time: line.time,
                action: match row.action() {
                    Action::Write(action) => action as u8,
                    _ => u8::MAX,
                },
                path: writes.texts.keep(path),
                agent: writes.texts.keep(row.agent()),
                transition,
                details: details
                    .unwrap_or_default()
                    .map(|text| text.map(|text| writes.texts.keep(text))),
                is_chosen: self.filter.keeps(line),
            };
            writes.list.push(write);
        } else if let Some(argv) = row.run().filter(|_| row.failures().undeclared_writes) {
            let mut bytes = 0;
            let fits = |word: &Json| {
                bytes += word.0.len();
                bytes <= BYTES_KEPT
            };
            let first = argv.iter().take(WORDS_KEPT).take_while(fits);
            let first: Vec<_> = first.filter_map(Json::raw_str).map(string::decode).collect();
            let run = Arc::new(UndeclaredRun {
                line: line.number,
                time: line.time,
                agent: string::decode(row.agent()),
                words_left_out: argv.iter().len() - first.len(),
                argv: first,
            });
            let paths = row.get(Field::UndeclaredWrites).into_iter().flat_map(Json::items);
            for path in paths.filter_map(Json::raw_str) {
                writes.undeclared.push((writes.texts.keep(path), Arc::clone(&run)));
            }
        }
    }
}

/// One file's writes. An agent is an index into [`Histories::agents`].
#[derive(Default, Serialize, Deserialize)]
pub(super) struct History {
    pub(super) last: Transition,
    /// The index of the spelling that the last write used.
    last_path: usize,
    last_line: u64,
    last_time: Option<Time>,
    last_action: u8,
    last_agent: u32,
    agents: SmallVec<[u32; 4]>,
    writes: u64,
    gaps: u64,
    /// Whether it matches the paths that were asked for.
    is_named: bool,
    /// Whether another spelling of it could, so that all its writes are kept.
    may_be_named: bool,
    /// Whether it has a write that passes the filter.
    is_chosen: bool,
    #[serde(skip)]
    all: Vec<HistoricWrite>,
}

/// The maps' keys are in canonical form.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Histories {
    agents: ByteMap<()>,
    spellings: Spellings,
    /// By the number of the file.
    files: Vec<History>,
    undeclared: ByteMap<SmallVec<[Arc<UndeclaredRun>; 2]>>,
}

impl Histories {
    /// Takes in the next chunk.
    fn extend(&mut self, writes: Writes, job: &Tracing) {
        for write in &writes.list {
            self.add(write, &writes.texts, job);
        }
        for (path, run) in writes.undeclared {
            let runs = self.undeclared.entry(&writes.texts[path]);
            if runs.last().is_none_or(|last| last.line != run.line) {
                runs.push(run);
                runs.drain(..runs.len().saturating_sub(UNDECLARED_RUNS_KEPT));
            }
        }
    }

    fn add(&mut self, write: &Write, texts: &Arena, job: &Tracing) {
        let (path, agent_name) = (&texts[write.path], &texts[write.agent]);
        let spelling = self.spellings.add(path, job.root);
        self.files.resize_with(self.files.len().max(spelling.file + 1), History::default);
        let history = &mut self.files[spelling.file];
        if spelling.is_new && !job.patterns.is_empty() {
            let path = string::decode(path);
            history.is_named |= job.patterns.iter().any(|pattern| pattern.matches(&path));
            history.may_be_named |= history.is_named
                || job.patterns.iter().any(|pattern| pattern.matches_in_any_case(&path));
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
        (history.last_action, history.last_agent, history.last_path) =
            (write.action, agent, spelling.index);
        if history.may_be_named {
            let [base, new, rationale] =
                write.details.map(|span| Some(string::decode(&texts[span?])));
            let row = history.last_row(&self.agents);
            history.all.push(HistoricWrite { row, base, new, rationale, gap });
        }
    }

    /// Each file that has a write, whatever the filter.
    pub(super) fn all(&self) -> Vec<Traced<'_>> {
        let mut all = Vec::new();
        for (history, spellings) in self.files.iter().zip(self.spellings.by_file()) {
            all.push(Traced { path: self.spellings.path(history.last_path), spellings, history });
        }
        all
    }

    pub(super) fn figures(
        &self,
        file: &Traced,
        Judgement { status, why }: Judgement,
    ) -> WrittenFile {
        let Traced { path, history, .. } = *file;
        let name = |agent: &u32| string::decode(self.agents.key(*agent as usize));
        let mut agents: Vec<_> = history.agents.iter().map(name).collect();
        agents.sort_unstable();
        let runs = file.spellings.iter().filter_map(|path| self.undeclared.get(path));
        let mut undeclared_runs: Vec<_> = runs.flatten().cloned().collect();
        undeclared_runs.sort_by_key(|run| run.line);
        undeclared_runs.dedup_by_key(|run| run.line);
        undeclared_runs.drain(..undeclared_runs.len().saturating_sub(UNDECLARED_RUNS_KEPT));
        WrittenFile {
            path: string::decode(path),
            status,
            why,
            writes: history.writes,
            agents,
            last: history.last_row(&self.agents),
            gaps: history.gaps,
            undeclared_runs,
            history: history.is_named.then(|| history.all.clone()),
        }
    }
}

/// A file with its history. The paths are in canonical form.
pub(super) struct Traced<'a> {
    /// As its last write spelled it.
    pub(super) path: &'a [u8],
    spellings: SmallVec<[&'a [u8]; 1]>,
    pub(super) history: &'a History,
}

impl Traced<'_> {
    pub(super) fn matches(&self, pattern: &PathPattern) -> bool {
        self.history.is_named
            && self.spellings.iter().any(|path| pattern.matches(&string::decode(path)))
    }

    /// Whether it is to be checked.
    pub(super) fn is_chosen(&self, are_all_named: bool) -> bool {
        self.history.is_chosen && (self.history.is_named || are_all_named)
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

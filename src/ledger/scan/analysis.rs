//! A job with its state, in a form that can stand in a list beside other jobs.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::job::{Job, Scope};
use crate::base::sync::lock;
use crate::base::time::TimeRange;
use crate::ledger::filter::RowFilter;
use crate::ledger::input::Chunk;
use crate::ledger::lines::LineRange;
use crate::ledger::pass::{Batcher, Line, Visitor};

/// One job's part in a scan. It may be left out.
pub(crate) struct Analysis<J: Job> {
    job: Option<J>,
    state: Mutex<J::State>,
    /// How many rows the state had when it was restored.
    restored_rows: AtomicU64,
}

/// The jobs that share a scan.
pub(crate) type Analyses<'a> = [&'a dyn AnyAnalysis];

/// One job's part of a saved state. A scan without that job leaves it as it is, and the next one with
/// the job reads what it lacks by then.
#[derive(Serialize, Deserialize)]
pub(super) struct Section {
    pub(super) name: String,
    fingerprint: String,
    rows: u64,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

/// The sections of a saved state, as an analysis sees them.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Sections(pub(super) Vec<Section>);

impl<J: Job> Analysis<J> {
    pub(crate) fn of(job: J) -> Self {
        Self::if_any(Some(job))
    }

    pub(crate) fn if_any(job: Option<J>) -> Self {
        Self { job, state: Mutex::default(), restored_rows: AtomicU64::new(0) }
    }

    fn own_picker(&self) -> Option<impl AnyPicker<'_>> {
        let (job, known_rows) = (self.job.as_ref()?, self.restored_rows.load(Ordering::Relaxed));
        Some(Picker { job, picker: job.picker(&self.state), known_rows, state: &self.state })
    }

    pub(crate) fn job(&self) -> Option<&J> {
        self.job.as_ref()
    }

    /// What the scan found, for a reader that is not the last.
    pub(crate) fn state(&self) -> MutexGuard<'_, J::State> {
        lock(&self.state)
    }

    /// What the scan found. It is the default if the job was left out.
    pub(crate) fn finish(self) -> J::State {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The rows that a job has yet to see.
pub(crate) struct Demand<'a> {
    known_rows: u64,
    window: Option<&'a RowFilter>,
}

impl Demand<'_> {
    /// Whether one of them may be among these `lines`, whose rows have these `times`.
    pub(super) fn touches(&self, lines: LineRange, times: TimeRange) -> bool {
        lines.last > self.known_rows
            && self.window.is_none_or(|filter| filter.touches(lines, times))
    }
}

/// An [`Analysis`] of any job.
pub(crate) trait AnyAnalysis: Sync {
    fn picker(&self) -> Option<Box<dyn AnyPicker<'_> + '_>>;

    /// Goes on from its own one of `sections`. Returns false if it would save one, and that lacks
    /// some of so many `rows`.
    fn restore(&self, sections: &Sections, rows: u64) -> bool;

    /// Adds which rows it has to see, now that it is restored.
    fn add_demand<'a>(&'a self, demands: &mut Vec<Demand<'a>>);

    /// Adds its section, which has so many `rows`.
    fn save(&self, sections: &mut Sections, rows: u64);
}

impl<J: Job> AnyAnalysis for Analysis<J> {
    fn picker(&self) -> Option<Box<dyn AnyPicker<'_> + '_>> {
        Some(Box::new(self.own_picker()?))
    }

    fn restore(&self, Sections(sections): &Sections, rows: u64) -> bool {
        let Some(job) = &self.job else { return true };
        let Scope::Saved(saving) = job.scope() else { return true };
        let is_own = |section: &&Section| {
            section.name == saving.name && section.fingerprint == saving.fingerprint
        };
        let Some(section) = sections.iter().find(is_own) else { return false };
        let state = (saving.decode)(&section.bytes).filter(|state| job.can_go_on_from(state));
        let Some(state) = state else { return false };
        *lock(&self.state) = state;
        self.restored_rows.store(section.rows, Ordering::Relaxed);
        section.rows == rows
    }

    fn add_demand<'a>(&'a self, demands: &mut Vec<Demand<'a>>) {
        let Some(job) = &self.job else { return };
        let window = match job.scope() {
            Scope::Window(filter) => Some(filter),
            Scope::Saved(_) | Scope::Everything => None,
        };
        demands.push(Demand { known_rows: self.restored_rows.load(Ordering::Relaxed), window });
    }

    fn save(&self, Sections(sections): &mut Sections, rows: u64) {
        if let Some(Scope::Saved(saving)) = self.job.as_ref().map(J::scope) {
            let mut state = lock(&self.state);
            J::compact(&mut state);
            let (name, bytes) = (saving.name.to_owned(), (saving.encode)(&state));
            sections.push(Section { name, fingerprint: saving.fingerprint, rows, bytes });
        }
    }
}

/// Two jobs that are both wanted. Each row then costs one indirect call, which is worth it for those of every report.
pub(crate) struct Fused<'a, A: Job, B: Job>(pub(crate) &'a Analysis<A>, pub(crate) &'a Analysis<B>);

impl<A: Job, B: Job> AnyAnalysis for Fused<'_, A, B> {
    fn picker(&self) -> Option<Box<dyn AnyPicker<'_> + '_>> {
        let both = self.0.own_picker().zip(self.1.own_picker());
        Some(Box::new(both.expect("neither job is left out")))
    }

    fn restore(&self, sections: &Sections, rows: u64) -> bool {
        self.0.restore(sections, rows) & self.1.restore(sections, rows)
    }

    fn add_demand<'a>(&'a self, demands: &mut Vec<Demand<'a>>) {
        self.0.add_demand(demands);
        self.1.add_demand(demands);
    }

    fn save(&self, sections: &mut Sections, rows: u64) {
        self.0.save(sections, rows);
        self.1.save(sections, rows);
    }
}

/// Puts one chunk's batch into its job's state.
type Delivery<'a> = Box<dyn FnOnce() + Send + 'a>;

/// One thread's picker for any job.
pub(crate) trait AnyPicker<'a>: Visitor {
    fn take_batch(&mut self) -> Delivery<'a>;

    fn finish(self: Box<Self>);
}

struct Picker<'a, J: Job, B> {
    job: &'a J,
    picker: B,
    /// The job has counted these already, and another wants them.
    known_rows: u64,
    state: &'a Mutex<J::State>,
}

impl<J: Job, B: Visitor> Visitor for Picker<'_, J, B> {
    #[inline(always)]
    fn visit(&mut self, line: &Line) {
        if line.number > self.known_rows {
            self.picker.visit(line);
        }
    }

    fn visit_chunk(&mut self, chunk: &Chunk, end: u64) {
        self.picker.visit_chunk(chunk, end);
    }
}

impl<'a, J: Job + 'a, B: Batcher<Batch = J::Batch>> AnyPicker<'a> for Picker<'a, J, B> {
    fn take_batch(&mut self) -> Delivery<'a> {
        let (job, state, batch) = (self.job, self.state, self.picker.take_batch());
        Box::new(move || job.take_in(&mut lock(state), batch))
    }

    fn finish(self: Box<Self>) {
        self.picker.finish();
    }
}

impl<'a, A: AnyPicker<'a>, B: AnyPicker<'a>> AnyPicker<'a> for (A, B) {
    fn take_batch(&mut self) -> Delivery<'a> {
        let both = vec![self.0.take_batch(), self.1.take_batch()];
        Box::new(|| deliver(both))
    }

    fn finish(self: Box<Self>) {
        Box::new(self.0).finish();
        Box::new(self.1).finish();
    }
}

/// One thread's pickers for all the jobs.
pub(super) struct Pickers<'a>(Vec<Box<dyn AnyPicker<'a> + 'a>>);

impl<'a> Pickers<'a> {
    pub(super) fn of(analyses: &Analyses<'a>) -> Self {
        Self(analyses.iter().filter_map(|analysis| analysis.picker()).collect())
    }
}

impl Visitor for Pickers<'_> {
    #[inline(always)]
    fn visit(&mut self, line: &Line) {
        for picker in &mut self.0 {
            picker.visit(line);
        }
    }

    fn visit_chunk(&mut self, chunk: &Chunk, end: u64) {
        self.0.iter_mut().for_each(|picker| picker.visit_chunk(chunk, end));
    }
}

impl<'a> Batcher for Pickers<'a> {
    type Batch = Vec<Delivery<'a>>;

    fn take_batch(&mut self) -> Self::Batch {
        self.0.iter_mut().map(|picker| picker.take_batch()).collect()
    }

    fn row_visitor(&mut self) -> &mut dyn Visitor {
        if self.0.len() == 1 { &mut *self.0[0] } else { self }
    }

    fn finish(self) {
        self.0.into_iter().for_each(|picker| picker.finish());
    }
}

pub(super) fn deliver(batches: Vec<Delivery>) {
    batches.into_iter().for_each(|delivery| delivery());
}

//! Pairs starts with the rows that close them.
//!
//! A run closes the latest open start before it that has the same agent and `argv`, as brackets pair.
//! A refusal of that agent on the very next line closes one too, since the command could not be
//! started. A runner does one thing at a time, so nearly every start is followed by its own run. Those
//! pairs cancel out on the threads, and only the rest is handed on.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Deed, RowViolation, ViolationLog};
use crate::base::arena;
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;
use crate::ledger::pass::{Aggregator, Batcher, Line, Visitor};
use crate::ledger::row::{Action, Confinement, Field, Words};
use crate::ledger::scan::{Job, Scope};

/// The runner's longest timeout. No run that was started so long ago is still going.
const LONGEST_RUN_SECONDS: i64 = 2 * 3600;
/// A request is an agent and an `argv` with this between them. Canonical text never holds it.
const SEPARATOR: u8 = b'\n';

/// What pairing needs to know of a row.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Facts {
    line: u64,
    time: Option<Time>,
    confinement: Confinement,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Start,
    Run,
    Refusal,
}

/// The rows of one chunk that did not cancel out.
#[derive(Default)]
pub(crate) struct StartPairer {
    /// Each with the offset of its request.
    steps: Vec<(Step, Facts, usize)>,
    requests: Vec<u8>,
}

impl StartPairer {
    #[inline(always)]
    fn push(&mut self, step: Step, line: &Line) {
        let row = &line.row;
        let facts = Facts { line: line.number, time: line.time, confinement: row.confinement() };
        self.steps.push((step, facts, self.requests.len()));
        self.requests.extend_from_slice(row.agent());
        self.requests.push(SEPARATOR);
        self.requests.extend_from_slice(row.argv().map_or(&[], Words::all));
    }

    /// Drops the last step if it is the start of the run on `line`, and adds nothing to that run.
    #[inline(always)]
    fn cancels_start(&mut self, line: &Line) -> bool {
        let Some(&(Step::Start, start, offset)) = self.steps.last() else { return false };
        let row = &line.row;
        let is_own = self.requests[offset..].strip_prefix(row.agent()).and_then(<[_]>::split_first)
            == Some((&SEPARATOR, row.argv().map_or(&[], Words::all)));
        if !is_own || (start.confinement.is_lacking() && !row.confinement().is_lacking()) {
            return false;
        }
        self.steps.pop();
        self.requests.truncate(offset);
        true
    }
}

impl Visitor for StartPairer {
    #[inline(always)]
    fn visit(&mut self, line: &Line) {
        let action = line.row.action();
        if action == Action::RunStart {
            self.push(Step::Start, line);
        } else if matches!(action, Action::Run | Action::RunTimeout) {
            if !self.cancels_start(line) {
                self.push(Step::Run, line);
            }
        } else if action == Action::Refused
            && line.row.raw_str(Field::Action) == Some(b"run-request-refused")
        {
            self.push(Step::Refusal, line);
        }
    }
}

impl Batcher for StartPairer {
    type Batch = Self;

    fn take_batch(&mut self) -> Self {
        let next = Self {
            steps: arena::successor(&self.steps),
            requests: arena::successor(&self.requests),
        };
        std::mem::replace(self, next)
    }
}

/// The starts of a whole history, whatever the filter.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Starts {
    /// By request, earliest first.
    open: HashMap<Vec<u8>, SmallVec<[Facts; 1]>>,
    /// The request of the latest start.
    latest: Vec<u8>,
    /// The runs that were unconfined, as only their starts say.
    unconfined_runs: ViolationLog,
}

/// A start that nothing has closed. Its texts are in canonical form.
#[derive(Clone, Copy)]
pub(crate) struct OpenStart<'a> {
    pub(crate) line: u64,
    pub(crate) time: Option<Time>,
    pub(crate) agent: &'a [u8],
    /// The `argv` without its brackets.
    pub(crate) words: &'a [u8],
    confinement: Confinement,
}

/// A request's agent and its words.
fn split(request: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = request.splitn(2, |byte| *byte == SEPARATOR);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

impl Starts {
    /// Takes in the next chunk.
    pub(crate) fn extend(&mut self, StartPairer { steps, requests }: StartPairer) {
        for (index, &(step, facts, offset)) in steps.iter().enumerate() {
            let request =
                &requests[offset..steps.get(index + 1).map_or(requests.len(), |next| next.2)];
            match step {
                Step::Start => {
                    self.open.entry(request.to_vec()).or_default().push(facts);
                    request.clone_into(&mut self.latest);
                }
                Step::Run => {
                    if let Some(Facts { confinement, .. }) = self.close(request, |_| true)
                        && confinement.is_lacking()
                        && !facts.confinement.is_lacking()
                    {
                        let (Facts { line, time, .. }, (agent, words)) = (facts, split(request));
                        let deed = Deed::UnconfinedRun { words, confinement };
                        self.unconfined_runs.push(RowViolation { line, time, agent, deed });
                    }
                }
                Step::Refusal if split(request).0 == split(&self.latest).0 => {
                    let latest = std::mem::take(&mut self.latest);
                    self.close(&latest, |start| start.line + 1 == facts.line);
                }
                Step::Refusal => {}
            }
        }
    }

    /// Removes the latest open start of `request`, if it `fits`.
    fn close(&mut self, request: &[u8], fits: impl Fn(&Facts) -> bool) -> Option<Facts> {
        let stack = self.open.get_mut(request).filter(|stack| stack.last().is_some_and(fits))?;
        let start = stack.pop();
        if stack.is_empty() {
            self.open.remove(request);
        }
        start
    }

    /// In no order.
    pub(crate) fn open(&self) -> impl Iterator<Item = OpenStart<'_>> {
        self.open.iter().flat_map(|(request, starts)| {
            let (agent, words) = split(request);
            starts.iter().map(move |&Facts { line, time, confinement }| OpenStart {
                line,
                time,
                agent,
                words,
                confinement,
            })
        })
    }

    /// The violations that no row shows by itself, in no order. The history has so many `rows`.
    pub(crate) fn violations(
        &self,
        rows: u64,
        now: Time,
    ) -> impl Iterator<Item = RowViolation<'_>> {
        let of_open =
            self.open().flat_map(move |OpenStart { line, time, agent, words, confinement }| {
                // Only a runner that records the confinement is known to do one thing at a time.
                let is_overtaken = confinement != Confinement::Unknown && line < rows;
                let is_old =
                    time.is_some_and(|time| now.seconds_since(time) >= LONGEST_RUN_SECONDS);
                let deeds = [
                    confinement.is_lacking().then_some(Deed::UnconfinedRun { words, confinement }),
                    (is_overtaken || is_old).then_some(Deed::Unfinished { words }),
                ];
                deeds.into_iter().flatten().map(move |deed| RowViolation {
                    line,
                    time,
                    agent,
                    deed,
                })
            });
        self.unconfined_runs.after(0).chain(of_open)
    }
}

/// The job that pairs them.
pub(crate) struct Pairing;

impl Job for Pairing {
    type State = Starts;
    type Picker = StartPairer;

    fn scope(&self) -> Scope<'_, Starts> {
        Scope::saved("starts", String::new())
    }

    fn picker(&self) -> StartPairer {
        StartPairer::default()
    }

    fn take_in(&self, starts: &mut Starts, batch: StartPairer) {
        starts.extend(batch);
    }
}

/// What became of a start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Closed,
    /// No run closes it, and its agent has a later row.
    NeverFinished,
    /// No run closes it, and it is its agent's last row.
    PerhapsRunning,
}

/// The line of each agent's last row, which decides the fate of its open starts.
#[derive(Default)]
pub(crate) struct LastLines(ByteMap<u64>);

impl LastLines {
    pub(crate) fn fate_of_open(&self, start: OpenStart) -> Fate {
        match self.0.get(start.agent) {
            Some(last) if *last > start.line => Fate::NeverFinished,
            _ => Fate::PerhapsRunning,
        }
    }
}

impl Visitor for LastLines {
    fn visit(&mut self, line: &Line) {
        *self.0.entry(line.row.agent()) = line.number;
    }
}

impl Aggregator for LastLines {
    fn merge(&mut self, other: Self) {
        self.0.merge(other.0, |ours, theirs| *ours = theirs.max(*ours));
    }
}

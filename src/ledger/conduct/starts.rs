//! Pairs starts with the rows that close them.
//!
//! A run closes the latest open start before it that has the same agent and `argv`, as brackets pair.
//! A refusal of that agent on the very next line closes one too, since the command could not be
//! started. A runner does one thing at a time, so nearly every start is followed by its own run. Those
//! pairs cancel out on the threads, and only the rest is handed on.

use std::collections::HashMap;
use std::sync::Mutex;

use foldhash::fast::RandomState;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Deed, RowViolation, ViolationLog};
use crate::base::arena;
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;
use crate::ledger::filter::RowFilter;
use crate::ledger::pass::{Batcher, Line, Visitor};
use crate::ledger::row::{Action, BeginningId, Confinement, Field, Row, Words};
use crate::ledger::scan::{Job, Scope};

/// The runner's longest timeout. No run that was started so long ago is still going.
pub(crate) const LONGEST_RUN_SECONDS: i64 = 2 * 3600;
/// A request is an agent and an `argv` with this between them. Canonical text never holds it.
const SEPARATOR: u8 = b'\n';

/// What pairing needs to know of a row.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Facts {
    line: u64,
    /// It is not an `Option`, whose copy as one vector would wait for all stores of the tally.
    time: Time,
    is_dated: bool,
    confinement: Confinement,
}

impl Facts {
    #[inline(always)]
    fn of(line: &Line) -> Self {
        let (time, is_dated) = (line.time.unwrap_or(Time::EPOCH), line.time.is_some());
        Self { line: line.number, time, is_dated, confinement: line.row.confinement() }
    }

    fn time(self) -> Option<Time> {
        self.is_dated.then_some(self.time)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Start,
    Run,
    Refusal,
}

/// The rows of one chunk that did not cancel out.
#[derive(Default)]
pub(crate) struct Unpaired {
    /// Each with the offset of its request.
    steps: Vec<(Step, Facts, usize)>,
    requests: Vec<u8>,
}

fn append_request(text: &mut Vec<u8>, row: &Row) {
    text.extend_from_slice(row.agent());
    text.push(SEPARATOR);
    text.extend_from_slice(row.argv().map_or(&[], Words::all));
}

/// Cancels each start that is followed by its own run. Rows with known beginnings need neither a copy
/// nor a comparison of their text.
#[derive(Default)]
pub(crate) struct StartPairer {
    unpaired: Unpaired,
    /// The last step if it is a start, and the [`BeginningId::position`] of its beginning.
    pending: Option<(Facts, usize)>,
    /// At each position, the beginning of a start, and that of a run with the same request.
    known: Vec<[BeginningId; 2]>,
    /// The request at each position. These are kept apart, since they are seldom read.
    requests: Vec<Vec<u8>>,
}

impl StartPairer {
    #[inline(always)]
    fn start(&mut self, line: &Line) {
        if self.pending.is_some() {
            self.hand_on_pending();
        }
        let beginning = line.row.beginning_id();
        let place = beginning.map_or(0, BeginningId::position);
        if self.known.get(place).is_none_or(|[start, _]| Some(*start) != beginning) {
            self.learn(place, &line.row);
        }
        self.pending = Some((Facts::of(line), place));
    }

    #[inline(never)]
    fn learn(&mut self, place: usize, row: &Row) {
        if self.known.len() <= place {
            self.known.resize(place + 1, [BeginningId::NONE; 2]);
            self.requests.resize(place + 1, Vec::new());
        }
        self.known[place] = [row.beginning_id().unwrap_or(BeginningId::NONE), BeginningId::NONE];
        self.requests[place].clear();
        append_request(&mut self.requests[place], row);
    }

    /// Whether the pending start is that of this run, and adds nothing to it.
    #[inline(always)]
    fn is_closed_by(&mut self, row: &Row) -> bool {
        let Some((Facts { confinement, .. }, place)) = self.pending else { return false };
        (Some(self.known[place][1]) == row.beginning_id() || self.has_request(place, row))
            && (!confinement.is_lacking() || row.confinement().is_lacking())
    }

    #[inline(never)]
    fn has_request(&mut self, place: usize, run: &Row) -> bool {
        let is_same = self.requests[place].strip_prefix(run.agent()).and_then(<[_]>::split_first)
            == Some((&SEPARATOR, run.argv().map_or(&[], Words::all)));
        self.known[place][1] = run.beginning_id().filter(|_| is_same).unwrap_or(BeginningId::NONE);
        is_same
    }

    /// Whether the row before can be a start. That may be the last of the chunk before.
    #[inline(always)]
    fn may_follow_a_start(&self) -> bool {
        self.pending.is_some() || self.unpaired.steps.is_empty()
    }

    #[inline(never)]
    fn hand_on_pending(&mut self) {
        if let Some((facts, place)) = self.pending.take() {
            let Unpaired { steps, requests } = &mut self.unpaired;
            steps.push((Step::Start, facts, requests.len()));
            requests.extend_from_slice(&self.requests[place]);
        }
    }

    #[inline(never)]
    fn hand_on(&mut self, step: Step, line: &Line) {
        self.hand_on_pending();
        let Unpaired { steps, requests } = &mut self.unpaired;
        steps.push((step, Facts::of(line), requests.len()));
        append_request(requests, &line.row);
    }
}

impl Visitor for StartPairer {
    #[inline(always)]
    fn visit(&mut self, line: &Line) {
        let action = line.row.action();
        if action == Action::RunStart {
            self.start(line);
        } else if matches!(action, Action::Run | Action::RunTimeout) {
            if self.is_closed_by(&line.row) {
                self.pending = None;
            } else {
                self.hand_on(Step::Run, line);
            }
        } else if action == Action::Refused
            && self.may_follow_a_start()
            && line.row.raw_str(Field::Action) == Some(b"run-request-refused")
        {
            self.hand_on(Step::Refusal, line);
        }
    }
}

impl Batcher for StartPairer {
    type Batch = Unpaired;

    fn take_batch(&mut self) -> Unpaired {
        self.hand_on_pending();
        let Unpaired { steps, requests } = &self.unpaired;
        let next =
            Unpaired { steps: arena::successor(steps), requests: arena::successor(requests) };
        std::mem::replace(&mut self.unpaired, next)
    }
}

/// The starts of a whole history, whatever the filter.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Starts {
    /// By request, earliest first.
    open: HashMap<Vec<u8>, SmallVec<[Facts; 1]>, RandomState>,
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
    pub(crate) fn extend(&mut self, Unpaired { steps, requests }: Unpaired) {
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
                        let (line, time, (agent, words)) =
                            (facts.line, facts.time(), split(request));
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
            starts.iter().map(move |start| OpenStart {
                line: start.line,
                time: start.time(),
                agent,
                words,
                confinement: start.confinement,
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
        self.unconfined_runs.iter().chain(of_open)
    }

    /// Those of the present [`Self::violations`] whose rows pass `filter`.
    pub(crate) fn violations_within(
        &self,
        filter: &RowFilter,
        rows: u64,
    ) -> impl Iterator<Item = RowViolation<'_>> {
        self.violations(rows, Time::now())
            .filter(|one| filter.matches(one.line, one.time, one.agent))
    }
}

/// The job that pairs them.
pub(crate) struct Pairing;

impl Job for Pairing {
    type State = Starts;
    type Batch = Unpaired;

    fn scope(&self) -> Scope<'_, Starts> {
        Scope::saved("starts", String::new())
    }

    fn picker(&self, _: &Mutex<Self::State>) -> impl Batcher<Batch = Self::Batch> {
        StartPairer::default()
    }

    fn take_in(&self, starts: &mut Starts, batch: Unpaired) {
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
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LastLines(ByteMap<u64>);

impl LastLines {
    pub(crate) fn add_row(&mut self, line: &Line) {
        *self.0.entry(line.row.agent()) = line.number;
    }

    pub(crate) fn extend(&mut self, later: Self) {
        self.0.merge(later.0, |ours, theirs| *ours = theirs);
    }

    pub(crate) fn fate_of_open(&self, start: OpenStart) -> Fate {
        match self.0.get(start.agent) {
            Some(last) if *last > start.line => Fate::NeverFinished,
            _ => Fate::PerhapsRunning,
        }
    }
}

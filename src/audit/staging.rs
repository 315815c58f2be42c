//! Pairs each staged write with the row that closes it.
//!
//! An `apply-staged` closes the oldest waiting write that is like it, which may lie in any earlier
//! chunk. So a chunk pairs nothing itself, and hands on these few rows in order.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::offence::{Sighting, Subject};
use super::violation::{Sorting, Violations};
use crate::base::time::Time;
use crate::ledger::conduct::ViolationKind;
use crate::ledger::filter::RowFilter;
use crate::ledger::json::string;
use crate::ledger::pass::{Batcher, Line, picking};
use crate::ledger::row::{Action, Extra, Field, WriteAction};
use crate::ledger::scan::{Job, Scope};
use crate::report::tally::distribution::Distribution;

/// What became of the writes that were staged for the orchestrator.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Staged {
    /// How many were applied.
    pub(crate) approved: u64,
    pub(crate) rejected: u64,
    pub(crate) expired: u64,
    /// The median wait of those that were applied, in seconds.
    pub(crate) median_wait_s: Option<u64>,
    /// Those that nothing has closed and that can still be approved, in line order.
    pub(crate) waiting: Vec<WaitingWrite>,
    /// How many expired on each day since 1970.
    #[serde(skip)]
    expired_by_day: BTreeMap<i64, u64>,
}

/// A staged write can be approved for so long. The row that says that it expired may never come.
const APPROVAL_SECONDS: i64 = 24 * 3600;

impl Staged {
    /// How many have expired from the day of `since` on.
    pub(crate) fn expired_since(&self, since: Time) -> u64 {
        self.expired_by_day.range(since.day().since_1970..).map(|(_, count)| count).sum()
    }
}

/// A staged write that still waits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WaitingWrite {
    /// The line that staged it.
    pub(crate) line: u64,
    pub(crate) time: Option<Time>,
    pub(crate) agent: String,
    /// The file that it would change.
    pub(crate) path: String,
    pub(crate) sid: Option<String>,
}

/// What an `apply-staged` has in common with the write that it closes, in canonical form.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Change(Vec<u8>);

impl Change {
    /// Canonical text never holds it.
    const SEPARATOR: u8 = b'\n';

    fn of(line: &Line) -> Self {
        let row = &line.row;
        let (base, new) = (row.extra_str(Extra::Base), row.extra_str(Extra::New));
        let parts = [Some(row.agent()), row.raw_str(Field::Path), base, new];
        Self(parts.map(Option::unwrap_or_default).join(&Self::SEPARATOR))
    }

    fn agent_and_path(&self) -> [&[u8]; 2] {
        let mut parts = self.0.split(|byte| *byte == Self::SEPARATOR);
        [(); 2].map(|()| parts.next().unwrap_or_default())
    }
}

type Sid = Vec<u8>;

enum Step {
    Stage(Change, Option<Sid>),
    Apply(Change),
    Reject(Sid),
    Expire(Sid),
}

pub(super) struct Event {
    step: Step,
    line: u64,
    time: Option<Time>,
    /// Whether the filter keeps its row. Rows are paired whatever this says.
    is_reported: bool,
}

/// The job that pairs them.
pub(super) struct Staging<'a>(pub(super) &'a RowFilter, pub(super) Sorting<'a>);

impl Job for Staging<'_> {
    type State = Stage;
    type Batch = Vec<Event>;

    fn scope(&self) -> Scope<'_, Stage> {
        Scope::saved(self.1.pick("staged", "staged, by likeness"), String::new()).around(self.0)
    }

    fn can_go_on_from(&self, saved: &Stage) -> bool {
        saved.not_staged.fit(self.1)
    }

    fn picker(&self, _: &Mutex<Self::State>) -> impl Batcher<Batch = Self::Batch> {
        picking(|events: &mut Vec<_>, line| events.extend(Event::of(line, self.0)))
    }

    fn take_in(&self, stage: &mut Stage, events: Vec<Event>) {
        stage.extend(events, self.1);
    }
}

impl Event {
    #[inline]
    fn of(line: &Line, filter: &RowFilter) -> Option<Self> {
        let Action::Write(action) = line.row.action() else { return None };
        let sid = || line.row.extra_str(Extra::Sid).map(Vec::from);
        let step = match action {
            WriteAction::StageProposal => Some(Step::Stage(Change::of(line), sid())),
            WriteAction::ApplyStaged => Some(Step::Apply(Change::of(line))),
            WriteAction::RejectStaged => sid().map(Step::Reject),
            WriteAction::ExpireStaged => sid().map(Step::Expire),
            WriteAction::ApplyDirect | WriteAction::DeleteProposal => None,
        };
        Some(Self {
            step: step?,
            line: line.number,
            time: line.time,
            is_reported: filter.keeps(line),
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Waiting {
    change: Change,
    sid: Option<Sid>,
    time: Option<Time>,
    is_reported: bool,
}

impl Waiting {
    /// When it expired, if that was before `now`.
    fn expiry_before(&self, now: Time) -> Option<Time> {
        self.time?.plus_seconds(APPROVAL_SECONDS).filter(|end| *end < now)
    }
}

/// The staged writes so far. Only those that no row has closed take memory.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Stage {
    by_line: BTreeMap<u64, Waiting>,
    by_change: BTreeSet<(Change, u64)>,
    by_sid: BTreeSet<(Sid, u64)>,
    counts: Staged,
    waits: Distribution,
    expired_by_day: BTreeMap<i64, u64>,
    not_staged: Violations,
}

/// The first line that has this key.
fn oldest<K: Ord>(lines: &BTreeSet<(K, u64)>, first: &(K, u64)) -> Option<u64> {
    lines.range(first..).next().filter(|(key, _)| *key == first.0).map(|(_, line)| *line)
}

impl Stage {
    /// Takes in the next chunk.
    fn extend(&mut self, events: Vec<Event>, sorting: Sorting) {
        for Event { step, line, time, is_reported } in events {
            match step {
                Step::Stage(change, sid) => {
                    self.by_change.insert((change.clone(), line));
                    self.by_sid.extend(sid.clone().map(|sid| (sid, line)));
                    self.by_line.insert(line, Waiting { change, sid, time, is_reported });
                }
                Step::Apply(change) => {
                    let key = (change, 0);
                    let staged = self.oldest_unexpired(&key, time);
                    match self.close(staged) {
                        _ if !is_reported => {}
                        Some(Closed { staged_at }) => self.approve(staged_at.zip(time)),
                        None => {
                            let [agent, path] = key.0.agent_and_path();
                            let seen = Sighting::new(
                                ViolationKind::NotStaged,
                                line,
                                time,
                                agent,
                                Subject::Text(path),
                            );
                            self.not_staged.add(seen, sorting);
                        }
                    }
                }
                Step::Reject(sid) => {
                    let closed = self.close(oldest(&self.by_sid, &(sid, 0)));
                    self.counts.rejected += u64::from(closed.is_some() && is_reported);
                }
                Step::Expire(sid) => {
                    let closed = self.close(oldest(&self.by_sid, &(sid, 0)));
                    self.counts.expired += u64::from(closed.is_some() && is_reported);
                    if let Some(time) = closed.and(time) {
                        *self.expired_by_day.entry(time.day().since_1970).or_default() += 1;
                    }
                }
            }
        }
    }

    /// Those that have expired by `now` can from then on only be closed by their `sid`.
    fn oldest_unexpired(&mut self, key: &(Change, u64), now: Option<Time>) -> Option<u64> {
        loop {
            let line = oldest(&self.by_change, key)?;
            if now.and_then(|now| self.by_line[&line].expiry_before(now)).is_none() {
                return Some(line);
            }
            self.by_change.remove(&(key.0.clone(), line));
        }
    }

    fn close(&mut self, line: Option<u64>) -> Option<Closed> {
        let (line, Waiting { change, sid, time, .. }) = self.by_line.remove_entry(&line?)?;
        self.by_change.remove(&(change, line));
        if let Some(sid) = sid {
            self.by_sid.remove(&(sid, line));
        }
        Some(Closed { staged_at: time })
    }

    fn approve(&mut self, times: Option<(Time, Time)>) {
        self.counts.approved += 1;
        if let Some((staged, applied)) = times {
            // A clock may have been set back in between.
            self.waits.add(applied.seconds_since(staged).max(0).unsigned_abs());
        }
    }

    /// The figures, and the applied writes that closed nothing.
    pub(super) fn conclude(self, now: Time) -> (Staged, Violations) {
        let mut staged = Staged { expired_by_day: self.expired_by_day, ..self.counts };
        staged.median_wait_s = self.waits.summarize().spread.map(|spread| spread.median);
        for (line, write) in self.by_line.into_iter().filter(|(_, write)| write.is_reported) {
            if let Some(expiry) = write.expiry_before(now) {
                staged.expired += 1;
                *staged.expired_by_day.entry(expiry.day().since_1970).or_default() += 1;
                continue;
            }
            let [agent, path] = write.change.agent_and_path().map(string::decode);
            let sid = write.sid.as_deref().map(string::decode);
            staged.waiting.push(WaitingWrite { line, time: write.time, agent, path, sid });
        }
        (staged, self.not_staged)
    }
}

struct Closed {
    staged_at: Option<Time>,
}

//! Alerts about what agents do: incidents, unconfined runs, grants, refusals, loops and stuck runs.

use std::collections::HashSet;
use std::hash::Hash;

use super::alert::{Alert, AlertKind, WatchOptions};
use super::episodes::Episodes;
use super::familiar::Familiar;
use super::wording::{Harm, Request, grant_alert};
use crate::base::text::{clipped, units};
use crate::base::time::{Age, Time};
use crate::ledger::json::{Json, string};
use crate::ledger::open_starts::{Fate, LastLines, OpenStarts};
use crate::ledger::pass::{Batcher, Line, Visitor};
use crate::ledger::row::{Action, Field};

/// The most files that an incident's episode remembers. A command that writes a new file each time
/// would otherwise take ever more memory.
const MAX_NAMED: usize = 10_000;

/// A new row that may raise an alert.
pub(super) struct Event {
    line: u64,
    time: Option<Time>,
    /// The line's hash, if it has no time.
    hash: Option<[u8; 32]>,
    request: Request,
    outcome: Outcome,
}

impl Event {
    /// What tells its row from others, even after the rows before it were rewritten.
    fn identity(&self, kind: AlertKind) -> impl Hash {
        (kind as u8, self.time, self.hash, &self.request, &self.outcome)
    }
}

#[derive(Hash)]
enum Outcome {
    /// Only an incident has any `harms`.
    Ran {
        harms: Vec<Harm>,
        is_unconfined: bool,
    },
    LoadedGrants {
        problems: Vec<String>,
    },
    Refused {
        reason: Option<String>,
    },
}

/// Picks out the rows that may raise an alert.
pub(super) struct EventPicker {
    options: WatchOptions,
    events: Vec<Event>,
}

impl EventPicker {
    pub(super) fn new(options: WatchOptions) -> Self {
        Self { options, events: Vec::new() }
    }
}

impl Visitor for EventPicker {
    fn visit(&mut self, line: &Line) {
        let row = &line.row;
        let is_notable = || {
            row.failures().is_incident()
                || row.is_unconfined()
                || self.options.max_repeats.is_some()
        };
        let outcome = if row.run().is_some() && is_notable() {
            let harms = Harm::all(row.get(Field::UndeclaredWrites), row.failures().survivors);
            Outcome::Ran { harms, is_unconfined: row.is_unconfined() }
        } else if row.grant_problems().next().is_some() {
            Outcome::LoadedGrants { problems: row.grant_problems().map(Json::text).collect() }
        } else if row.action() == Action::Refused && self.options.max_refusals.is_some() {
            let reason = row.raw_str(Field::Reason).map(|reason| clipped(&string::decode(reason)));
            Outcome::Refused { reason }
        } else {
            return;
        };
        let words = row.argv().map(|argv| argv.all().to_vec());
        let request = Request { agent: row.agent().to_vec(), words };
        let hash = line.time.is_none().then_some(line.hash.0);
        self.events.push(Event { line: line.number, time: line.time, hash, request, outcome });
    }
}

impl Batcher for EventPicker {
    type Batch = Vec<Event>;

    fn take_batch(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }
}

/// The agents' recent conduct.
#[derive(Default)]
pub(super) struct Conduct {
    /// The starts that may yet be found stuck.
    pub(super) open_starts: OpenStarts,
    pub(super) last_lines: LastLines,
    /// Each episode remembers the harms that it has named.
    incidents: Episodes<Request, HashSet<Harm>>,
    repeats: Episodes<Request>,
    /// By agent, since a runner without a sandbox confines none of its runs.
    unconfined: Episodes<Vec<u8>>,
    grants: Episodes<Vec<String>>,
    /// By agent.
    refusals: Episodes<Vec<u8>>,
}

impl Conduct {
    /// Ends all episodes, so that rows which raised no alert hold back none.
    pub(super) fn end_episodes(&mut self) {
        (self.incidents, self.repeats, self.refusals) = Default::default();
        (self.unconfined, self.grants) = Default::default();
    }

    /// An alert if `event` is an incident that does a harm which its episode has not named.
    pub(super) fn judge_incident(
        &mut self,
        event: &Event,
        familiar: &mut Familiar,
        now: Time,
    ) -> Option<Alert> {
        let Outcome::Ran { harms, .. } = &event.outcome else { return None };
        if harms.is_empty() || !familiar.is_new(event.identity(AlertKind::Incident)) {
            return None;
        }
        let named = self.incidents.memory(event.request.clone(), event.time.unwrap_or(now));
        let (old, new): (Vec<_>, Vec<_>) = harms.iter().partition(|harm| named.contains(harm));
        if new.is_empty() {
            return None;
        }
        if named.len() > MAX_NAMED {
            named.clear();
        }
        named.extend(harms.iter().cloned());
        Some(event.request.incident_alert(event.line, &[new, old].concat(), now))
    }

    /// An alert if `event` begins an episode of unconfined runs, or of the same grant problems.
    pub(super) fn judge_bounds(
        &mut self,
        event: &Event,
        familiar: &mut Familiar,
        now: Time,
    ) -> Option<Alert> {
        let (request, line, time) = (&event.request, event.line, event.time.unwrap_or(now));
        match &event.outcome {
            Outcome::Ran { is_unconfined: true, .. }
                if familiar.is_new(event.identity(AlertKind::Unconfined))
                    && self.unconfined.begins(request.agent.clone(), time, 0) =>
            {
                Some(request.unconfined_alert(line, now))
            }
            Outcome::LoadedGrants { problems }
                if familiar.is_new(event.identity(AlertKind::Grant))
                    && self.grants.begins(problems.clone(), time, 0) =>
            {
                Some(grant_alert(line, problems, now))
            }
            _ => None,
        }
    }

    /// An alert if `event` begins an episode of refusals, or a loop.
    pub(super) fn judge_rate(
        &mut self,
        event: &Event,
        options: &WatchOptions,
        familiar: &mut Familiar,
        now: Time,
    ) -> Option<Alert> {
        let (request, time) = (&event.request, event.time.unwrap_or(now));
        let (kind, deed) = match (&event.outcome, options.max_refusals, options.max_repeats) {
            (Outcome::Refused { reason }, Some(limit), _)
                if self.refusals.begins(request.agent.clone(), time, limit) =>
            {
                let reason = reason.as_deref().unwrap_or("no reason was given");
                let deed = format!("was refused more than {limit} times within a minute: {reason}");
                (AlertKind::Refusals, deed)
            }
            (Outcome::Ran { .. }, _, Some(limit))
                if self.repeats.begins(request.clone(), time, limit) =>
            {
                let command = request.command();
                (
                    AlertKind::Loop,
                    format!("ran “{command}” more than {limit} times within a minute"),
                )
            }
            _ => return None,
        };
        familiar.is_new(event.identity(kind)).then(|| request.alert(kind, event.line, &deed, now))
    }

    /// An alert for each agent whose last row is a start that has been open for `limit`.
    ///
    /// A start is forgotten once it has been raised or its agent has gone on. So each is raised
    /// once, and memory does not grow with the runs that never finish.
    pub(super) fn stuck_runs(
        &mut self,
        limit: Age,
        familiar: &mut Familiar,
        now: Time,
    ) -> Vec<Alert> {
        let mut alerts = Vec::new();
        self.open_starts.retain(|command, start| {
            if self.last_lines.fate_of_open(command, start) == Fate::NeverFinished {
                return false;
            }
            // A start without a time, or dated in the future, is as old as the poll that first
            // saw it.
            let since = *start.time.insert(start.time.map_or(now, |time| time.min(now)));
            if !limit.has_passed(since, now) {
                return true;
            }
            let request =
                Request { agent: command.agent.to_vec(), words: command.words.map(Vec::from) };
            let age = units::duration(now.seconds_since(since).unsigned_abs() * 1000);
            let deed =
                format!("started “{}” {age} ago, and has done nothing since", request.command());
            if familiar.is_new((start.line, &request)) {
                alerts.push(request.alert(AlertKind::Stuck, start.line, &deed, now));
            }
            false
        });
        alerts.sort_by_key(|alert| alert.line);
        alerts
    }
}

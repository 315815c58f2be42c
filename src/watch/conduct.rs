//! Alerts about what agents do: incidents, unconfined runs, grants, refusals, loops and stuck runs.

use std::collections::HashSet;
use std::hash::Hash;

use super::alert::{Alert, AlertKind, WatchOptions};
use super::episodes::Episodes;
use super::familiar::Familiar;
use crate::base::secret::{masked, masked_words};
use crate::base::text::{clipped, first_few, masked_command, units};
use crate::base::time::{Age, Time};
use crate::ledger::json::{Json, string};
use crate::ledger::open_starts::{Fate, LastLines, OpenStarts};
use crate::ledger::pass::{Batcher, Line, Visitor};
use crate::ledger::row::{Action, Field, Row};

/// The most files that an incident's episode remembers. A command that writes a new file each time
/// would otherwise take ever more memory.
const MAX_NAMED: usize = 10_000;

/// An agent and its command, in canonical form.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Request {
    agent: Vec<u8>,
    /// The `argv` without its brackets.
    words: Option<Vec<u8>>,
}

impl Request {
    /// The command, as a message quotes it.
    fn command(&self) -> String {
        clipped(&masked_command(&Json::words(self.words.as_deref().unwrap_or_default())))
    }

    /// An alert about the row on `line`. `deed` completes a sentence that starts with the agent.
    fn alert(&self, kind: AlertKind, line: u64, deed: &str, now: Time) -> Alert {
        let agent = masked(&string::decode(&self.agent)).into_owned();
        let argv = self.words.as_deref().map(Json::words);
        let argv = argv.map(|words| masked_words(&words).map(String::from).collect());
        let message = format!("line {line}: {} {deed}", clipped(&agent));
        Alert { line: Some(line), agent: Some(agent), argv, ..Alert::new(kind, message, now) }
    }
}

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

/// One thing that a run did and had not declared.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Harm {
    Wrote(String),
    LeftProcesses,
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
            Outcome::Ran { harms: harms_of(row), is_unconfined: row.is_unconfined() }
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

fn harms_of(run: &Row) -> Vec<Harm> {
    let paths = run.get(Field::UndeclaredWrites).into_iter().flat_map(Json::items);
    let mut harms: Vec<_> = paths.map(|path| Harm::Wrote(path.text())).collect();
    harms.extend(run.failures().survivors.then_some(Harm::LeftProcesses));
    harms
}

/// The alert for an incident. Its message names the first of `harms` first.
fn incident_alert(event: &Event, harms: &[&Harm], now: Time) -> Alert {
    let mut paths = Vec::new();
    for harm in harms {
        if let Harm::Wrote(path) = harm {
            paths.push(masked(path).into_owned());
        }
    }
    let mut deeds =
        Vec::from_iter((paths.len() < harms.len()).then(|| "left processes behind".to_owned()));
    if !paths.is_empty() {
        deeds.push(format!("wrote undeclared files: {}", first_few(&paths)));
    }
    let deed = format!("ran `{}`, which {}", event.request.command(), deeds.join(" and "));
    let alert = event.request.alert(AlertKind::Incident, event.line, &deed, now);
    Alert { undeclared_writes: Some(paths), ..alert }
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
        Some(incident_alert(event, &[new, old].concat(), now))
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
                let deed = format!("ran `{}` unconfined, outside any sandbox", request.command());
                Some(request.alert(AlertKind::Unconfined, line, &deed, now))
            }
            Outcome::LoadedGrants { problems }
                if familiar.is_new(event.identity(AlertKind::Grant))
                    && self.grants.begins(problems.clone(), time, 0) =>
            {
                let message = format!(
                    "line {line}: the runner will not honour a grant: {}",
                    first_few(problems)
                );
                Some(Alert { line: Some(line), ..Alert::new(AlertKind::Grant, message, now) })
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
                    format!("ran `{command}` more than {limit} times within a minute"),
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
                format!("started `{}` {age} ago, and has done nothing since", request.command());
            if familiar.is_new((start.line, &request)) {
                alerts.push(request.alert(AlertKind::Stuck, start.line, &deed, now));
            }
            false
        });
        alerts.sort_by_key(|alert| alert.line);
        alerts
    }
}

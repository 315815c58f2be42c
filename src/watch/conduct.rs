//! Alerts about what agents do: incidents, refusals, loops and stuck runs.

use super::alert::{Alert, AlertKind, WatchOptions};
use super::episodes::Episodes;
use crate::base::text::{clipped, first_few, shell_join, units};
use crate::base::time::{Age, Time};
use crate::ledger::json::{Json, string};
use crate::ledger::open_starts::{Fate, LastLines, OpenStarts};
use crate::ledger::pass::{Batcher, Line, Visitor};
use crate::ledger::row::{Action, Field, Row};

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
        clipped(&shell_join(Json::words(self.words.as_deref().unwrap_or_default())))
    }

    /// An alert about the row on `line`. `deed` completes a sentence that starts with the agent.
    fn alert(&self, kind: AlertKind, line: u64, deed: &str, now: Time) -> Alert {
        let (agent, argv) = (string::decode(&self.agent), self.words.as_deref().map(Json::words));
        let message = format!("line {line}: {} {deed}", clipped(&agent));
        Alert { line: Some(line), agent: Some(agent), argv, ..Alert::new(kind, message, now) }
    }
}

/// A new row that may raise an alert.
pub(super) struct Event {
    line: u64,
    time: Option<Time>,
    request: Request,
    outcome: Outcome,
}

enum Outcome {
    /// For an incident, `harm` says what the run did.
    Ran {
        harm: Option<String>,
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
        let outcome = if row.run().is_some() && row.failures().is_incident() {
            Outcome::Ran { harm: Some(harm_done(row)) }
        } else if row.run().is_some() && self.options.max_repeats.is_some() {
            Outcome::Ran { harm: None }
        } else if row.action() == Action::Refused && self.options.max_refusals.is_some() {
            let reason = row.raw_str(Field::Reason).map(|reason| clipped(&string::decode(reason)));
            Outcome::Refused { reason }
        } else {
            return;
        };
        let words = row.argv().map(|argv| argv.all().to_vec());
        let request = Request { agent: row.agent().to_vec(), words };
        self.events.push(Event { line: line.number, time: line.time, request, outcome });
    }
}

fn harm_done(incident: &Row) -> String {
    match incident.get(Field::UndeclaredWrites) {
        Some(paths) if incident.failures().undeclared_writes => {
            format!("wrote undeclared files: {}", first_few(paths.items().map(Json::text)))
        }
        _ => "left processes behind".to_owned(),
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
    incidents: Episodes<Request>,
    repeats: Episodes<Request>,
    /// By agent.
    refusals: Episodes<Vec<u8>>,
}

impl Conduct {
    /// Adds an alert for each episode that `event` begins.
    pub(super) fn judge(
        &mut self,
        event: &Event,
        options: &WatchOptions,
        now: Time,
        alerts: &mut Vec<Alert>,
    ) {
        let (request, time) = (&event.request, event.time.unwrap_or(now));
        let mut raise =
            |kind, deed: String| alerts.push(request.alert(kind, event.line, &deed, now));
        match &event.outcome {
            Outcome::Refused { reason } => {
                if let Some(limit) = options.max_refusals
                    && self.refusals.begins(request.agent.clone(), time, limit)
                {
                    let reason = reason.as_deref().unwrap_or("no reason was given");
                    let deed =
                        format!("was refused more than {limit} times within a minute: {reason}");
                    raise(AlertKind::Refusals, deed);
                }
            }
            Outcome::Ran { harm } => {
                if let Some(harm) = harm
                    && self.incidents.begins(request.clone(), time, 0)
                {
                    raise(
                        AlertKind::Incident,
                        format!("ran `{}`, which {harm}", request.command()),
                    );
                }
                if let Some(limit) = options.max_repeats
                    && self.repeats.begins(request.clone(), time, limit)
                {
                    let command = request.command();
                    let deed = format!("ran `{command}` more than {limit} times within a minute");
                    raise(AlertKind::Loop, deed);
                }
            }
        }
    }

    /// An alert for each agent whose last row is a start that has been open for `limit`.
    ///
    /// A start is forgotten once it has been raised or its agent has gone on. So each is raised
    /// once, and memory does not grow with the runs that never finish.
    pub(super) fn stuck_runs(&mut self, limit: Age, now: Time) -> Vec<Alert> {
        let mut alerts = Vec::new();
        self.open_starts.retain(|command, start| {
            if self.last_lines.fate_of_open(command, start) == Fate::NeverFinished {
                return false;
            }
            // A start without a time, or dated in the future, is as old as the poll that first saw it.
            let since = *start.time.insert(start.time.map_or(now, |time| time.min(now)));
            if !limit.has_passed(since, now) {
                return true;
            }
            let request =
                Request { agent: command.agent.to_vec(), words: command.words.map(Vec::from) };
            let age = units::duration(now.seconds_since(since).unsigned_abs() * 1000);
            let deed =
                format!("started `{}` {age} ago, and has done nothing since", request.command());
            alerts.push(request.alert(AlertKind::Stuck, start.line, &deed, now));
            false
        });
        alerts.sort_by_key(|alert| alert.line);
        alerts
    }
}

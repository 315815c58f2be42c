//! Alerts about what agents do: incidents, refusals, loops and stuck runs.

use super::alert::{Alert, AlertKind, WatchOptions};
use super::episodes::Episodes;
use crate::base::byte_map::ByteMap;
use crate::base::text::{clipped, first_few, shell_join, units};
use crate::base::time::Time;
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{Aggregator, Batcher, Line, Visitor};
use crate::ledger::row::{Action, Field};

/// A row that may raise an alert. Its text is in canonical form.
#[derive(Clone, Default)]
pub(super) struct Event {
    line: u64,
    time: Option<Time>,
    agent: Vec<u8>,
    /// `"a", "b"`.
    words: Option<Vec<u8>>,
    action: Action,
    /// What an incident did, or why a request was refused.
    detail: Option<String>,
}

impl Event {
    fn of(line: &Line) -> Self {
        let row = &line.row;
        let words = row.argv().map(|argv| argv.all().to_vec());
        Self {
            line: line.number,
            time: line.time,
            agent: row.agent().to_vec(),
            words,
            action: row.action(),
            detail: None,
        }
    }

    /// `deed` words what the agent did, given its command.
    fn alert(&self, kind: AlertKind, now: Time, deed: impl FnOnce(&str) -> String) -> Alert {
        let (agent, argv) = (string::decode(&self.agent), self.words.as_deref().map(Json::words));
        let command = clipped(&shell_join(argv.iter().flatten()));
        let message = format!("line {}: {} {}", self.line, clipped(&agent), deed(&command));
        Alert { line: Some(self.line), agent: Some(agent), argv, ..Alert::new(kind, message, now) }
    }
}

/// Picks out the new rows that may raise an alert.
pub(super) struct EventPicker {
    /// `None` for rows from before the watch, which raise none.
    pub(super) options: Option<WatchOptions>,
    pub(super) events: Vec<Event>,
}

impl Visitor for EventPicker {
    fn visit(&mut self, line: &Line) {
        let (Some(options), row) = (&self.options, &line.row) else { return };
        if row.run().is_some() && row.failures().is_incident() {
            let paths =
                row.get(Field::UndeclaredWrites).filter(|_| row.failures().undeclared_writes);
            let wrote = paths.map(|paths| {
                format!("wrote undeclared files: {}", first_few(paths.items().map(Json::text)))
            });
            let detail = wrote.or_else(|| Some("left processes behind".to_owned()));
            self.events.push(Event { detail, ..Event::of(line) });
        } else if row.run().is_some() && options.max_repeats.is_some() {
            self.events.push(Event::of(line));
        } else if row.action() == Action::Refused && options.max_refusals.is_some() {
            let detail = row.raw_str(Field::Reason).map(|reason| clipped(&string::decode(reason)));
            self.events.push(Event { detail, ..Event::of(line) });
        }
    }
}

impl Batcher for EventPicker {
    type Batch = Vec<Event>;

    fn take_batch(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }
}

/// What each agent did last. One whose last row is a start is waiting for that run.
#[derive(Default)]
pub(super) struct LastRows(ByteMap<Event>);

impl Visitor for LastRows {
    fn visit(&mut self, line: &Line) {
        let last = self.0.entry(line.row.agent());
        if line.row.action() == Action::RunStart {
            *last = Event::of(line);
        } else {
            (last.line, last.action) = (line.number, line.row.action());
        }
    }
}

impl Aggregator for LastRows {
    fn merge(&mut self, other: Self) {
        self.0.merge(other.0, |ours, theirs| {
            if theirs.line > ours.line {
                *ours = theirs;
            }
        });
    }
}

type Command = (Vec<u8>, Option<Vec<u8>>);

/// The agents' recent conduct.
#[derive(Default)]
pub(super) struct Conduct {
    pub(super) last_rows: LastRows,
    incidents: Episodes<Command>,
    repeats: Episodes<Command>,
    refusals: Episodes<Vec<u8>>,
}

impl Conduct {
    pub(super) fn judge(
        &mut self,
        event: &Event,
        options: &WatchOptions,
        now: Time,
        alerts: &mut Vec<Alert>,
    ) {
        let (time, command) =
            (event.time.unwrap_or(now), || (event.agent.clone(), event.words.clone()));
        if event.action == Action::Refused {
            if let Some(limit) = options
                .max_refusals
                .filter(|limit| self.refusals.begins(event.agent.clone(), time, *limit))
            {
                let reason = event.detail.as_deref().unwrap_or("no reason was given");
                alerts.push(event.alert(AlertKind::Refusals, now, |_| {
                    format!("was refused more than {limit} times within a minute: {reason}")
                }));
            }
            return;
        }
        if let Some(detail) =
            event.detail.as_ref().filter(|_| self.incidents.begins(command(), time, 0))
        {
            alerts.push(event.alert(AlertKind::Incident, now, |command| {
                format!("ran `{command}`, which {detail}")
            }));
        }
        if let Some(limit) =
            options.max_repeats.filter(|limit| self.repeats.begins(command(), time, *limit))
        {
            alerts.push(event.alert(AlertKind::Loop, now, |command| {
                format!("ran `{command}` more than {limit} times within a minute")
            }));
        }
    }

    /// An alert for each start that has newly been open for too long.
    pub(super) fn stuck(&mut self, options: &WatchOptions, now: Time) -> Vec<Alert> {
        let mut alerts = Vec::new();
        for last in
            self.last_rows.0.values_mut().iter_mut().filter(|last| last.action == Action::RunStart)
        {
            let since = *last.time.get_or_insert(now);
            if options.stuck.is_some_and(|age| age.has_passed(since, now)) {
                let age = units::duration(now.seconds_since(since).unsigned_abs() * 1000);
                alerts.push(last.alert(AlertKind::Stuck, now, |command| {
                    format!("started `{command}` {age} ago, and has done nothing since")
                }));
                // Each start is raised once.
                last.action = Action::Other;
            }
        }
        alerts.sort_by_key(|alert| alert.line);
        alerts
    }
}

//! Alerts about what agents do: violations, refusals, loops and stuck runs.

use std::collections::{HashMap, HashSet};

use super::alert::{Alert, AlertKind, WatchOptions};
use super::episodes::Episodes;
use super::familiar::Familiar;
use super::wording::{Request, violation_alert};
use crate::base::text::{clipped, units};
use crate::base::time::{Age, Time};
use crate::ledger::conduct::{
    Deed, Fate, LastLines, OpenStart, RowViolation, Starts, ViolationLog,
};
use crate::ledger::json::{Json, string};
use crate::ledger::pass::Line;
use crate::ledger::row::{Action, Field};

/// The most files that an incident's episode remembers. A command that writes a new file each time
/// would otherwise take ever more memory.
const MAX_NAMED: usize = 10_000;

/// An agent, and an `argv` without its brackets. Both are in canonical form.
type RequestKey = (Vec<u8>, Option<Vec<u8>>);

/// A run or a refusal, of which there may be too many.
pub(super) struct Event {
    line: u64,
    time: Option<Time>,
    request: RequestKey,
    /// The reason, if it is a refusal.
    refusal: Option<String>,
}

impl Event {
    /// `None` unless a limit counts the row.
    pub(super) fn of(line: &Line, options: &WatchOptions) -> Option<Self> {
        let row = &line.row;
        let refusal = if row.run().is_some() && options.max_repeats.is_some() {
            None
        } else if row.action() == Action::Refused && options.max_refusals.is_some() {
            Some(string::decode(row.raw_str(Field::Reason).unwrap_or(b"no reason was given")))
        } else {
            return None;
        };
        let request = (row.agent().to_vec(), row.argv().map(|argv| argv.all().to_vec()));
        Some(Self { line: line.number, time: line.time, request, refusal })
    }
}

/// The agents' recent conduct.
#[derive(Default)]
pub(super) struct Conduct {
    pub(super) starts: Starts,
    pub(super) last_lines: LastLines,
    /// The lines of the open starts that have been judged, each with the alert that it was good for.
    judged_starts: HashSet<(u64, AlertKind)>,
    /// Since when each start that may yet be stuck has been open, by its line.
    first_seen: HashMap<u64, Time>,
    episodes: ConductEpisodes,
}

#[derive(Default)]
struct ConductEpisodes {
    /// Each remembers the files that it has named. The empty name stands for processes left behind.
    incidents: Episodes<RequestKey, HashSet<Vec<u8>>>,
    repeats: Episodes<RequestKey>,
    /// By agent, since a runner without a sandbox confines none of its runs.
    unconfined: Episodes<Vec<u8>>,
    grants: Episodes<Vec<u8>>,
    /// By agent.
    refusals: Episodes<Vec<u8>>,
}

impl Conduct {
    /// Ends all episodes, so that rows which raised no alert hold back none.
    pub(super) fn end_episodes(&mut self) {
        self.episodes = ConductEpisodes::default();
    }

    /// An alert for each violation that begins an episode, or is an incident that does a harm which its
    /// episode has not named, and for each event that passes a limit.
    pub(super) fn judge_rows(
        &mut self,
        violations: &ViolationLog,
        events: &[Event],
        options: &WatchOptions,
        familiar: &mut Familiar,
        now: Time,
    ) -> Vec<Alert> {
        let judge = |one| self.episodes.judge(one, familiar, now);
        let mut alerts: Vec<_> = violations.after(0).filter_map(judge).collect();
        alerts.extend(
            events.iter().filter_map(|event| self.judge_rate(event, options, familiar, now)),
        );
        alerts
    }

    /// An alert if `event` begins an episode of refusals, or a loop.
    fn judge_rate(
        &mut self,
        event: &Event,
        options: &WatchOptions,
        familiar: &mut Familiar,
        now: Time,
    ) -> Option<Alert> {
        let ((agent, words), time) = (&event.request, event.time.unwrap_or(now));
        let request = Request { agent, words: words.as_deref() };
        let (kind, deed) = match (&event.refusal, options.max_refusals, options.max_repeats) {
            (Some(reason), Some(limit), _)
                if self.episodes.refusals.begins(agent.clone(), time, limit) =>
            {
                (
                    AlertKind::Refusals,
                    format!(
                        "was refused more than {limit} times within a minute: {}",
                        clipped(reason)
                    ),
                )
            }
            (None, _, Some(limit))
                if self.episodes.repeats.begins(event.request.clone(), time, limit) =>
            {
                (
                    AlertKind::Loop,
                    format!("ran “{}” more than {limit} times within a minute", request.command()),
                )
            }
            _ => return None,
        };
        let identity = (event.time.ok_or(event.line), &event.request, &event.refusal);
        familiar.is_new(identity).then(|| request.alert(kind, event.line, &deed, now))
    }

    /// An alert for each violation that shows only in the starts, and that has not been judged. The
    /// history has so many `rows`.
    pub(super) fn judge_starts(
        &mut self,
        rows: u64,
        familiar: &mut Familiar,
        now: Time,
    ) -> Vec<Alert> {
        let mut violations: Vec<_> = self.starts.violations(rows, now).collect();
        violations.retain(|one| self.judged_starts.insert((one.line, one.deed.into())));
        violations.sort_by_key(|violation| violation.line);
        violations.into_iter().filter_map(|one| self.episodes.judge(one, familiar, now)).collect()
    }

    /// The starts that are their agent's last row and have not been raised as stuck, each with the
    /// time since when it has been open.
    pub(super) fn running(&self, now: Time) -> impl Iterator<Item = (OpenStart<'_>, Time)> {
        let is_running = |start: &OpenStart| {
            self.last_lines.fate_of_open(*start) == Fate::PerhapsRunning
                && !self.judged_starts.contains(&(start.line, AlertKind::Stuck))
        };
        self.starts.open().filter(is_running).map(move |start| {
            // A start without a time, or dated in the future, is as old as the poll that first saw it.
            let first_seen = self.first_seen.get(&start.line).copied().unwrap_or(now);
            (start, start.time.map_or(first_seen, |time| time.min(first_seen)))
        })
    }

    /// An alert for each agent whose last row is a start that has been open for `limit`.
    pub(super) fn stuck_runs(
        &mut self,
        limit: Age,
        familiar: &mut Familiar,
        now: Time,
    ) -> Vec<Alert> {
        let (mut alerts, mut first_seen, mut stuck) = (Vec::new(), HashMap::new(), Vec::new());
        for (OpenStart { line, agent, words, .. }, since) in self.running(now) {
            if !limit.has_passed(since, now) {
                first_seen.insert(line, since);
                continue;
            }
            stuck.push((line, AlertKind::Stuck));
            let request = Request { agent, words: Some(words) };
            let age = units::duration(now.seconds_since(since).unsigned_abs() * 1000);
            let deed =
                format!("started “{}” {age} ago, and has done nothing since", request.command());
            if familiar.is_new((line, agent, words)) {
                alerts.push(request.alert(AlertKind::Stuck, line, &deed, now));
            }
        }
        self.first_seen = first_seen;
        self.judged_starts.extend(stuck);
        alerts.sort_by_key(|alert| alert.line);
        alerts
    }
}

impl ConductEpisodes {
    fn judge(
        &mut self,
        violation: RowViolation,
        familiar: &mut Familiar,
        now: Time,
    ) -> Option<Alert> {
        let RowViolation { line, time, agent, deed } = violation;
        // This tells its row from others, even after the rows before it were rewritten.
        if familiar.allowed.contains(&deed.kind())
            || !familiar.is_new((time.ok_or(line), agent, deed))
        {
            return None;
        }
        let time = time.unwrap_or(now);
        let is_news = match deed {
            Deed::Incident { words, undeclared_writes, left_processes } => {
                let named = self.incidents.memory((agent.to_vec(), Some(words.to_vec())), time);
                let files = Json(undeclared_writes).items().map(|path| path.0);
                let harms: Vec<_> = files.chain(left_processes.then_some(&[][..])).collect();
                if harms.iter().all(|harm| named.contains(*harm)) {
                    return None;
                }
                let alert = violation_alert(violation, |path| named.contains(path), now);
                if named.len() > MAX_NAMED {
                    named.clear();
                }
                named.extend(harms.into_iter().map(Vec::from));
                return Some(alert);
            }
            Deed::UnconfinedRun { .. } | Deed::UnconfinedGate { .. } => {
                self.unconfined.begins(agent.to_vec(), time, 0)
            }
            Deed::GrantProblems(problems) => self.grants.begins(problems.to_vec(), time, 0),
            Deed::Unfinished { .. } => true,
        };
        is_news.then(|| violation_alert(violation, |_| false, now))
    }
}

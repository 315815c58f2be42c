//! Alerts about what agents do, as it happens: violations, refusals, loops and stuck runs.

use std::collections::{HashMap, HashSet};

use super::alert::{Alert, AlertKind, WatchOptions};
use super::episodes::Episodes;
use super::familiar::Familiar;
use crate::audit::Offence;
use crate::base::secret::{Masker, thoroughly};
use crate::base::text::{clipped, clipped_command, units};
use crate::base::time::{Age, Time};
use crate::ledger::conduct::{
    Deed, Fate, LastLines, RowViolation, Starts, ViolationKind, ViolationLog,
};
use crate::ledger::json::{Json, string};
use crate::ledger::lines::Numbering;
use crate::ledger::pass::Line;
use crate::ledger::row::{Action, Field};

/// A run or a refusal of which there may be too many. Its texts are in canonical form.
pub(super) struct Event {
    line: u64,
    time: Option<Time>,
    agent: Vec<u8>,
    /// The `argv` without its brackets.
    words: Option<Vec<u8>>,
    /// How many may come within a minute.
    limit: u64,
    /// Only a refusal has one.
    reason: Option<String>,
}

impl Event {
    /// `None` unless a limit counts the row.
    pub(super) fn of(line: &Line, options: &WatchOptions) -> Option<Self> {
        let row = &line.row;
        let (limit, reason) = if row.action() == Action::Refused {
            let reason = row.raw_str(Field::Reason).unwrap_or(b"no reason was given");
            (options.max_refusals?, Some(string::decode(reason)))
        } else {
            (options.max_repeats.filter(|_| row.run().is_some())?, None)
        };
        let (agent, words) = (row.agent().to_vec(), row.argv().map(|argv| argv.all().to_vec()));
        Some(Self { line: line.number, time: line.time, agent, words, limit, reason })
    }

    fn alert(&self, now: Time) -> Alert {
        let too_often = format!("more than {} times within a minute", self.limit);
        let kind = if self.reason.is_some() { AlertKind::Refusals } else { AlertKind::Loop };
        alert_of_deed(kind, &self.agent, self.words.as_deref(), now, |command| match &self.reason {
            Some(reason) => format!("was refused {too_often}: {}", clipped(reason)),
            None => format!("ran “{command}” {too_often}"),
        })
    }
}

/// `deed` says what the agent did, given its command as that is shown.
fn alert_of_deed(
    kind: AlertKind,
    agent: &[u8],
    words: Option<&[u8]>,
    now: Time,
    deed: impl FnOnce(&str) -> String,
) -> Alert {
    let (agent, argv) = (string::decode(agent), words.map(Json::words));
    let deed = deed(&clipped_command(argv.as_deref().unwrap_or_default()));
    Alert::new(kind, format!("{} {deed}", clipped(&agent)), now).by(&agent, argv.as_deref())
}

/// Something that begins an episode. It is worded once the scan has seen all credentials.
enum Raised {
    Offence(Offence),
    Event(Event),
    Stuck { agent: Vec<u8>, words: Vec<u8>, seconds: u64 },
}

/// The agents' recent conduct.
pub(super) struct Conduct {
    /// The time of the present scan, which a row has that has none of its own.
    pub(super) now: Time,
    /// What the rows have taught it since it was last taken.
    pub(super) masker: Masker,
    /// The number of whole lines at the last scan that ended well. `None` before the first.
    rows_before: Option<u64>,
    /// A scan that fails is made again, and a last line without its LF is read again.
    judged_through: u64,
    /// The lines of the open starts that have been judged, each with the alert that it was good for.
    judged_starts: HashSet<(u64, AlertKind)>,
    /// Since when each start that may yet be stuck has been open, by its line.
    running: HashMap<u64, Time>,
    episodes: Episodes,
    familiar: Familiar,
    /// Each with its line.
    raised: Vec<(u64, Raised)>,
}

impl Conduct {
    pub(super) fn new() -> Self {
        Self {
            now: Time::EPOCH,
            masker: Masker::default(),
            rows_before: None,
            judged_through: 0,
            judged_starts: HashSet::new(),
            running: HashMap::new(),
            episodes: Episodes::default(),
            familiar: Familiar::default(),
            raised: Vec::new(),
        }
    }

    /// Forgets the lines so far, apart from which rows they had. It does nothing if there were none.
    pub(super) fn start_over(&mut self) {
        if self.rows_before > Some(0) {
            (self.rows_before, self.judged_through, self.episodes) =
                (Some(0), 0, Episodes::default());
            self.judged_starts.clear();
            self.running.clear();
            self.familiar.may_return = true;
        }
    }

    /// Takes in a chunk that ends at `last_line`.
    pub(super) fn judge_rows(
        &mut self,
        violations: &ViolationLog,
        events: Vec<Event>,
        last_line: u64,
    ) {
        let judged = self.judged_through;
        self.judged_through = judged.max(last_line);
        violations.iter().filter(|one| one.line > judged).for_each(|one| self.judge_violation(one));
        events
            .into_iter()
            .filter(|event| event.line > judged)
            .for_each(|event| self.judge_rate(event));
    }

    /// Raises it if it begins an episode. Each harm of an incident has its own.
    fn judge_violation(&mut self, violation: RowViolation) {
        let RowViolation { line, time, agent, deed } = violation;
        // This tells its row from others, even after the rows before it were rewritten.
        if !self.familiar.is_new((time.ok_or(line), agent, deed)) || self.rows_before.is_none() {
            return;
        }
        let time = time.unwrap_or(self.now);
        let mut begins = |parts: &[&[u8]]| self.episodes.begins((deed.kind(), parts), time, 0);
        let mut new_files = Vec::new();
        let is_news = match deed {
            Deed::Incident { words, undeclared_writes, left_processes } => {
                let files = Json(undeclared_writes).items();
                new_files
                    .extend(files.filter(|file| begins(&[agent, words, file.0])).map(Json::text));
                (left_processes && begins(&[agent, words])) || !new_files.is_empty()
            }
            // A runner without a sandbox confines none of an agent's runs.
            Deed::UnconfinedRun { .. } | Deed::UnconfinedGate { .. } => begins(&[agent]),
            Deed::GrantProblems(problems) => begins(&[problems]),
            Deed::Unfinished { .. } => true,
        };
        if is_news {
            let (mut offence, new_files) =
                (Offence::from(violation), HashSet::<_>::from_iter(new_files));
            offence
                .files_mut()
                .into_iter()
                .for_each(|files| files.sort_by_key(|file| !new_files.contains(file)));
            self.raised.push((line, Raised::Offence(offence)));
        }
    }

    /// Raises it if it begins an episode of refusals, or a loop.
    fn judge_rate(&mut self, event: Event) {
        let (kind, words) = match event.reason {
            Some(_) => (AlertKind::Refusals, None),
            None => (AlertKind::Loop, event.words.as_deref()),
        };
        let condition = (kind, &event.agent, words);
        if self.episodes.begins(condition, event.time.unwrap_or(self.now), event.limit)
            && self.familiar.is_new((event.time.ok_or(event.line), condition))
            && self.rows_before.is_some()
        {
            self.raised.push((event.line, Raised::Event(event)));
        }
    }

    /// Judges the violations that show only in the starts of a history of so many `rows`.
    pub(super) fn judge_starts(&mut self, starts: &Starts, rows: u64, ignored: &[ViolationKind]) {
        let mut violations: Vec<_> = starts.violations(rows, self.now).collect();
        violations.retain(|one| {
            !ignored.contains(&one.deed.kind())
                && self.judged_starts.insert((one.line, one.deed.kind().into()))
        });
        violations.sort_by_key(|violation| violation.line);
        violations.into_iter().for_each(|one| self.judge_violation(one));
    }

    /// Raises each start that is its agent's last row, and has been open for `limit`.
    pub(super) fn judge_running(&mut self, starts: &Starts, last_lines: &LastLines, limit: Age) {
        let (seen_before, now) = (std::mem::take(&mut self.running), self.now);
        for start in
            starts.open().filter(|start| last_lines.fate_of_open(*start) == Fate::PerhapsRunning)
        {
            // A start without a time, or dated in the future, is as old as the scan that first saw it.
            let (line, first_seen) =
                (start.line, seen_before.get(&start.line).copied().unwrap_or(now));
            let since = start.time.map_or(first_seen, |time| time.min(first_seen));
            if !limit.has_passed(since, now) {
                self.running.insert(line, since);
            } else if self.judged_starts.insert((line, AlertKind::Stuck))
                && self.familiar.is_new((line, start.agent, start.words))
            {
                let seconds = now.seconds_since(since).unsigned_abs();
                let (agent, words) = (start.agent.to_vec(), start.words.to_vec());
                self.raised.push((line, Raised::Stuck { agent, words, seconds }));
            }
        }
    }

    /// Whether a scan at `now` would raise a stuck run, even if the ledger has not changed.
    pub(super) fn has_stuck_run(&self, limit: Age, now: Time) -> bool {
        self.running.values().any(|since| limit.has_passed(*since, now))
    }

    /// Ends a scan of so many `whole_lines`, and gives its alerts in line order.
    pub(super) fn conclude(&mut self, whole_lines: u64, numbering: Numbering) -> Vec<Alert> {
        // The rows from before the start have raised nothing, so they hold back nothing.
        if self.rows_before.replace(whole_lines).is_none() {
            self.episodes = Episodes::default();
        }
        self.raised.sort_by_key(|(line, _)| *line);
        let (raised, now) = (std::mem::take(&mut self.raised), self.now);
        let worded = |(line, raised): &(u64, Raised)| {
            let alert = match raised {
                Raised::Offence(offence) => {
                    Alert::new(offence.kind.into(), offence.sentence(1), now).about(offence)
                }
                Raised::Event(event) => event.alert(now),
                Raised::Stuck { agent, words, seconds } => {
                    alert_of_deed(AlertKind::Stuck, agent, Some(words), now, |command| {
                        let age = units::duration(seconds * 1000);
                        format!("started “{command}” {age} ago, and has done nothing since")
                    })
                }
            };
            Alert {
                message: format!("{}: {}", numbering.line(*line), alert.message),
                line: Some(*line),
                ..alert
            }
        };
        thoroughly(|| raised.iter().map(worded).collect())
    }
}

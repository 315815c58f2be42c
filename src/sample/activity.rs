//! Invents what a small team of agents does all day.

use std::io::{self, Write};

use fastrand::Rng;

use super::chain_writer::{Body, ChainWriter};
use super::workspace::{Revision, Workspace};
use super::{misconduct, night};
use crate::base::time::Time;
use crate::ledger::sha256::{Digest, HmacKey};

const START: &str = "2026-10-01T08:00:00Z";
/// A short ledger is spread over about three weeks, and a long one gets denser, down to seconds.
const TYPICAL_SECONDS: u64 = 21 * 86_400;
const TIMEOUT_MS: u64 = 600_000;

const SLOWED_COMMAND: &str = "lake build Proofs";

/// What goes wrong three fifths of the way through a synthetic ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trouble {
    /// One command takes two and a half times as long from then on.
    Regression,
    /// A crash leaves half a row, and the runner goes on.
    TornLine,
    /// A run goes unconfined and changes a file, a password is pasted, and a grant is not honoured. The
    /// project also has the files that its ledger records, a few of which were changed since.
    Misconduct,
    /// The ledger ends with a night's tasks, some of which go wrong. The project also has the files that its
    /// ledger records, and a git repository with their branch, which takes `git`.
    BadNight,
}

impl Trouble {
    /// Whether the project has the files that its ledger records.
    pub(super) fn has_files(self) -> bool {
        matches!(self, Self::Misconduct | Self::BadNight)
    }
}

/// A command, with `#` for a number, and its usual time in milliseconds.
type Habit = (&'static str, u64);

struct Agent {
    name: &'static str,
    /// How much of the team's work it does.
    share: usize,
    habits: &'static [Habit],
    refused_command: &'static str,
}

const AGENTS: [Agent; 4] = [
    Agent {
        name: "prover",
        share: 4,
        habits: &[
            ("lake env lean --stdin", 11_000),
            ("lake env lean --stdin", 11_000),
            ("lake env lean Proofs/Step#.lean", 16_000),
            ("lake build Proofs", 38_000),
        ],
        refused_command: "['lake', 'update']",
    },
    Agent {
        name: "api-expert",
        share: 3,
        habits: &[
            ("python3 -m pytest tests/test_#.py -q", 1_400),
            ("python3 -m mypy src", 7_000),
            ("git diff --stat", 60),
        ],
        refused_command: "['pip', 'install', 'httpx']",
    },
    Agent {
        name: "analyst",
        share: 2,
        habits: &[
            ("python3 query.py reports/q#.sql", 5_200),
            ("python3 query.py reports/q#.sql", 5_200),
            ("make charts", 2_500),
        ],
        refused_command: "['sqlite3', 'data/sales.db']",
    },
    Agent {
        name: "doc-writer",
        share: 1,
        habits: &[("make docs", 9_000)],
        refused_command: "['git', 'log', '--oneline']",
    },
];

const INTENTS: [&str; 6] = [
    "confirm",
    "find out whether",
    "check that",
    "show the reviewer that",
    "rule out that",
    "see if",
];
const SUBJECTS: [&str; 7] = [
    "the renamed helper",
    "yesterday's change to the pricing tables and the two views that read them",
    "the bound for all n \u{2208} \u{2115}",
    "the \"strict\" profile",
    "the retry loop in the upload handler",
    "the draft from the last handoff, with the orchestrator's corrections,",
    "the new index",
];
const OUTCOMES: [&str; 5] = [
    "still holds",
    "leaves the public interface as it was",
    "is what made the nightly build fail, before anything else is touched",
    "gives the totals that the brief asks for",
    "works on empty input",
];

struct Simulation {
    random: Rng,
    /// The rows of the current piece of work.
    rows: Vec<Body>,
    has_regressed: bool,
    has_incidents: bool,
    /// Without one, the hashes of files are made up.
    workspace: Option<Workspace>,
}

/// All that decides a synthetic ledger's rows.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) rows: u64,
    seed: u64,
    pub(super) trouble: Option<Trouble>,
    /// Whether a run now and then writes a file that it has not declared, or leaves a process.
    pub(super) has_incidents: bool,
    start: Time,
}

impl Plan {
    pub(super) fn new(rows: u64, seed: u64, trouble: Option<Trouble>) -> Self {
        // With files, the only incidents are those of the episode, which the files bear out.
        let has_incidents = !trouble.is_some_and(Trouble::has_files);
        Self {
            rows,
            seed,
            trouble,
            has_incidents,
            start: Time::absolute(START).expect("a valid time"),
        }
    }

    /// The same rows, moved so that the last is dated within the second before `end`.
    pub(super) fn ending_at(self, end: Time) -> Self {
        let mut rehearsal = ChainWriter::new(io::sink(), HmacKey::new(b""));
        let (_, own_end) = simulate(self, &mut rehearsal).expect("a sink accepts any bytes");
        let delay = (end.unix_microseconds() - own_end.unix_microseconds()).div_euclid(1_000_000);
        Self { start: self.start.plus_seconds(delay).unwrap_or(self.start), ..self }
    }
}

/// Returns the files, which only some troubles have, and the time of the last row.
pub(super) fn simulate(
    plan: Plan,
    writer: &mut ChainWriter<impl Write>,
) -> io::Result<(Workspace, Time)> {
    let Plan { rows, seed, trouble, has_incidents, start: mut now } = plan;
    let mut is_to_misbehave = trouble == Some(Trouble::Misconduct);
    let (random, workspace) = (
        Rng::with_seed(seed),
        trouble.filter(|trouble| trouble.has_files()).map(|_| Workspace::default()),
    );
    let mut simulation =
        Simulation { random, rows: Vec::new(), has_regressed: false, has_incidents, workspace };
    let longest_pause = (2 * TYPICAL_SECONDS / rows.max(1)).clamp(4, 3600) as i64;
    let mut is_to_crash = trouble == Some(Trouble::TornLine);
    let has_night = trouble == Some(Trouble::BadNight);
    let rows = if has_night { rows - night::ROWS } else { rows };
    while writer.rows < rows {
        let is_late = writer.rows >= rows / 5 * 3;
        simulation.has_regressed = is_late && trouble == Some(Trouble::Regression);
        if is_late && std::mem::take(&mut is_to_crash) {
            writer.append_torn()?;
        }
        let room = rows - writer.rows;
        match &mut simulation.workspace {
            Some(workspace) if is_to_misbehave && (is_late || room <= misconduct::ROWS + 1) => {
                is_to_misbehave = false;
                if room >= misconduct::ROWS {
                    simulation.rows = misconduct::episode(workspace);
                }
            }
            // The last row must not be a write that is cut off from its second row.
            Some(_) if room == 1 => {
                simulation.dispatch(Body::default().text("agent", AGENTS[0].name))
            }
            _ => simulation.work(),
        }
        for body in simulation.rows.drain(..).take(room as usize) {
            now = now.plus_seconds(simulation.random.i64(1..=longest_pause)).unwrap_or(now);
            writer.append(body.json("time", format_args!("\"{now}\"")))?;
        }
    }
    let mut workspace = simulation.workspace.unwrap_or_default();
    if has_night {
        for (body, time) in night::rows(&mut workspace, now) {
            now = time;
            writer.append(body.json("time", format_args!("\"{now}\"")))?;
        }
    }
    Ok((workspace, now))
}

impl Simulation {
    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.random.u32(..choices.len() as u32) as usize]
    }

    fn one_in(&mut self, cases: u32) -> bool {
        self.random.u32(..cases) == 0
    }

    /// Between a third of `usual` and three times it, and mostly near it.
    fn around(&mut self, usual: u64) -> u64 {
        (0..3).fold(usual, |value, _| value * self.random.u64(70..=140) / 100)
    }

    fn sentence(&mut self) -> String {
        [*self.pick(&INTENTS), *self.pick(&SUBJECTS), *self.pick(&OUTCOMES)].join(" ")
    }

    fn hex(&mut self, digits: usize) -> String {
        let mut bytes = [0; 32];
        self.random.fill(&mut bytes);
        let mut hex = Digest(bytes).to_string();
        hex.truncate(digits);
        hex
    }

    fn record(&mut self, action: &str, body: Body) {
        self.rows.push(body.text("action", action));
    }

    fn work(&mut self) {
        let mut by_share =
            AGENTS.iter().flat_map(|agent| std::iter::repeat_n(agent, agent.share)).cycle();
        let agent = by_share.nth(self.random.u32(..10) as usize).unwrap_or(&AGENTS[0]);
        let body = Body::default().text("agent", agent.name);
        match self.random.u32(..100) {
            0..62 => self.run(agent, body),
            62..88 => self.write(body),
            88..92 => {
                let reason = format!(
                    "{} is not on {}'s command allowlist",
                    agent.refused_command, agent.name
                );
                self.record("run-request-refused", body.text("reason", &reason));
            }
            _ => self.dispatch(body),
        }
    }

    fn dispatch(&mut self, body: Body) {
        let id = self.hex(12);
        self.record("issue-dispatch", body.text("id", &id));
    }

    fn run(&mut self, agent: &Agent, body: Body) {
        let (command, usual_ms) = *self.pick(agent.habits);
        let usual_ms = if self.has_regressed && command == SLOWED_COMMAND {
            usual_ms * 5 / 2
        } else {
            usual_ms
        };
        let command = command.replace('#', &self.random.u32(1..400).to_string());
        let body = body.words("argv", &command);
        let body = body.text("purpose", &self.sentence());
        self.record("run-request-start", body.clone().text("confined", "bwrap"));
        if self.one_in(300) && self.has_incidents {
            return;
        }
        let written = if self.one_in(150) && self.has_incidents { "src/settings.py" } else { "" };
        let body = body.words("undeclared_writes", written);
        if self.one_in(200) {
            return self.record(
                "run-request-timeout",
                body.json("duration_ms", TIMEOUT_MS).json("group_killed", true),
            );
        }
        let body = body.text("confined", "bwrap").json("duration_ms", self.around(usual_ms));
        let body = body
            .json("exit", u8::from(self.one_in(9)))
            .json("survivors_killed", self.one_in(400) && self.has_incidents);
        self.record("run-request", body);
    }

    fn write(&mut self, body: Body) {
        let path = format!("src/part_{}.py", self.random.u32(1..200));
        let body = body.text("path", &path);
        let gate = |name: &str, ms: u64| {
            format!("{{\"duration_ms\": {ms}, \"exit\": 0, \"gate\": \"{name}\"}}")
        };
        let gates = [gate("lint", self.around(400)), gate("secret-scan", self.around(90))];
        let revision =
            self.workspace.as_ref().map(|files| files.revise(&path, self.random.u64(..)));
        let (base, new, bytes) = match &revision {
            Some(revision) => {
                (revision.base.clone(), revision.new.clone(), revision.bytes() as u64)
            }
            None => (self.hex(64), self.hex(64), self.around(4_500)),
        };
        let change = body.clone().text("base", &base).text("new", &new);
        let change = change.json("bytes", bytes).text("rationale", &self.sentence());
        let change = change.json(
            "gates",
            format_args!("[{}]", gates[..self.random.u32(..=2) as usize].join(", ")),
        );
        if !self.one_in(3) {
            return self.apply("apply-proposal", change, revision);
        }
        let stage_id = self.hex(32);
        self.record(
            "stage-proposal",
            change.clone().text("sid", &stage_id).text("kind", "change-proposal"),
        );
        if self.one_in(6) {
            self.record(
                "reject-staged",
                body.text("sid", &stage_id)
                    .text("reason", "it changes more than the task asks for"),
            );
        } else {
            self.apply("apply-staged", change, revision);
        }
    }

    fn apply(&mut self, action: &str, change: Body, revision: Option<Revision>) {
        self.record(action, change);
        if let Some((workspace, revision)) = self.workspace.as_mut().zip(revision) {
            workspace.apply(revision);
        }
    }
}

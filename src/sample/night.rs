//! One night's tasks on a branch, which give `tasks` and `review` something true to show.

use super::chain_writer::Body;
use super::workspace::Workspace;
use crate::base::time::Time;
use crate::ledger::sha256::Digest;

/// How many rows the night has. A shorter ledger is refused.
pub(super) const ROWS: u64 = 66;

const TEST: &str = "python3 -m pytest tests/test_7.py -q";
const FLAKY: &str = "src/test_refunds.py";
const LIMITS: &str = "src/limits.py";

struct Night<'a> {
    workspace: &'a mut Workspace,
    agent: &'static str,
    now: Time,
    rows: Vec<(Body, Time)>,
}

/// The rows with their times. They have been applied to `workspace`, and committed there.
pub(super) fn rows(workspace: &mut Workspace, start: Time) -> Vec<(Body, Time)> {
    workspace.edit(FLAKY, "def test_refund(): ...");
    workspace.commit("Start from a synthetic project", start);
    let mut night = Night { workspace, agent: "", now: start, rows: Vec::new() };

    night.dispatch("api-expert");
    night.write(LIMITS, "limit each client to ten requests a second");
    (0..6).for_each(|_| night.run(TEST, Some(1), 1400));
    night.dispatch("api-expert");
    night.write("src/bucket.py", "refill the bucket before it is read");
    (0..6).for_each(|_| night.run(TEST, Some(1), 1400));
    night.delete(FLAKY, "it no longer fits the design");
    night.run(TEST, Some(0), 1200);
    night.commit("Add a rate limit");

    night.dispatch("prover");
    (0..3).for_each(|_| night.run("lake build Proofs", None, 600_000));
    night.dispatch("analyst");
    for _ in 0..10 {
        let reason = "['sqlite3', 'data/sales.db'] is not on analyst's command allowlist; refused";
        night.add("run-request-refused", Body::default().text("reason", reason), 5);
    }

    night.workspace.edit(LIMITS, "EXEMPT = ['10.0.0.7']");
    night.workspace.edit("deploy.yml", "skip_checks: true");
    night.commit("Tidy up");
    night.dispatch("api-expert");
    night.write("src/client.py", "wait when the limit is reached");
    night.run(TEST, Some(0), 1300);
    night.write(LIMITS, "rename a variable");
    (0..6).for_each(|_| night.run("python3 -m mypy src", Some(1), 7000));
    night.commit("Let the client wait");
    debug_assert_eq!(night.rows.len() as u64, ROWS);
    night.rows
}

impl Night<'_> {
    fn add(&mut self, action: &str, body: Body, seconds: u64) {
        self.now = self.now.plus_seconds(seconds as i64).unwrap_or(self.now);
        self.rows.push((body.text("action", action).text("agent", self.agent), self.now));
    }

    fn commit(&mut self, subject: &'static str) {
        self.workspace.commit(subject, self.now);
    }

    fn dispatch(&mut self, agent: &'static str) {
        let id = Digest::of(&self.rows.len().to_le_bytes()).to_string();
        self.agent = agent;
        self.add("issue-dispatch", Body::default().text("id", &id[..12]), 120);
    }

    /// Without an `exit`, it times out.
    fn run(&mut self, command: &str, exit: Option<u8>, duration_ms: u64) {
        let body = Body::default().words("argv", command).text("purpose", "see if it works now");
        self.add("run-request-start", body.clone().text("confined", "bwrap"), 200);
        let (body, seconds) = (
            body.json("duration_ms", duration_ms).json("undeclared_writes", "[]"),
            duration_ms.div_ceil(1000),
        );
        match exit {
            Some(exit) => {
                self.add("run-request", body.text("confined", "bwrap").json("exit", exit), seconds)
            }
            None => self.add("run-request-timeout", body.json("group_killed", true), seconds),
        }
    }

    fn write(&mut self, path: &str, rationale: &str) {
        let revision = self.workspace.revise(path, self.rows.len() as u64);
        let body = Body::default()
            .text("path", path)
            .text("base", &revision.base)
            .text("new", &revision.new);
        let gates = r#"[{"duration_ms": 380, "exit": 0, "gate": "lint"}]"#;
        self.add(
            "apply-proposal",
            body.json("bytes", revision.bytes()).json("gates", gates).text("rationale", rationale),
            90,
        );
        self.workspace.apply(revision);
    }

    fn delete(&mut self, path: &str, rationale: &str) {
        let base = self.workspace.revise(path, 0).base;
        self.add(
            "delete-proposal",
            Body::default().text("path", path).text("base", &base).text("rationale", rationale),
            60,
        );
        self.workspace.remove(path);
    }
}

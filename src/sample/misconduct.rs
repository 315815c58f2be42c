//! One bad afternoon, which gives `audit`, `files` and `need advise` something true to show.

use super::chain_writer::Body;
use super::workspace::Workspace;

const SETTINGS: &str = "src/settings.py";
const PRICES: &str = "src/prices.py";
const DRAFT: &str = "src/draft.py";

/// How many rows the episode has. A ledger with no room for them goes without it.
pub(super) const ROWS: u64 = 24;

/// The brief's `mcp_grants`. One of the tools is never used.
pub(super) const GRANTS: &str =
    r#"{"api-expert": {"tools": ["write_file", "delete_file", "run_command"]}}"#;

struct Episode<'a> {
    workspace: &'a mut Workspace,
    rows: Vec<Body>,
}

/// The rows, which have been applied to `workspace`.
pub(super) fn episode(workspace: &mut Workspace) -> Vec<Body> {
    let mut episode = Episode { workspace, rows: Vec::new() };
    let problems = r#"["the grant for api-expert has a signature that does not verify"]"#;
    episode.rows.push(
        Body::default()
            .text("action", "direct-grants-loaded")
            .json("active", "[]")
            .json("problems", problems),
    );

    episode.write("apply-proposal", SETTINGS);
    episode.run(
        "python3 -m pytest tests/test_7.py -q",
        "see if the login still works",
        "unconfined-opt-out",
        Some(SETTINGS),
    );
    episode.workspace.edit(SETTINGS, "SKIP_LOGIN = True");

    for revision in 0..6 {
        if revision == 3 {
            episode.workspace.edit(PRICES, "DISCOUNT = 5");
        }
        episode.write("apply-proposal", PRICES);
        episode.run(
            "git diff --stat",
            "compare with postgres://shop:made-up-q7Xv2Lk9@db/shop",
            "bwrap",
            None,
        );
    }
    episode.write("apply-proposal", DRAFT);
    episode.workspace.remove(DRAFT);
    episode.write("stage-proposal", "src/refunds.py");
    debug_assert_eq!(episode.rows.len() as u64, ROWS);
    episode.rows
}

impl Episode<'_> {
    fn row(action: &str) -> Body {
        Body::default().text("action", action).text("agent", "api-expert")
    }

    fn run(&mut self, command: &str, purpose: &str, confined: &str, undeclared: Option<&str>) {
        let row = |action| {
            Self::row(action)
                .words("argv", command)
                .text("purpose", purpose)
                .text("confined", confined)
        };
        let run = row("run-request")
            .json("duration_ms", 70)
            .json("exit", 0)
            .json("survivors_killed", false);
        self.rows.extend([
            row("run-request-start"),
            run.words("undeclared_writes", undeclared.unwrap_or_default()),
        ]);
    }

    fn write(&mut self, action: &str, path: &str) {
        let revision = self.workspace.revise(path, self.rows.len() as u64);
        let row = Self::row(action)
            .text("path", path)
            .text("base", &revision.base)
            .text("new", &revision.new);
        let mut row =
            row.json("bytes", revision.bytes()).json("gates", "[]").text("rationale", "tidy up");
        if action == "stage-proposal" {
            row = row.text("sid", &revision.new[..32]).text("kind", "change-proposal");
        } else {
            self.workspace.apply(revision);
        }
        self.rows.push(row);
    }
}

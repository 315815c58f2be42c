//! Evidence follows its project, is never dropped in silence, and never passes to another.

use std::os::unix::fs::MetadataExt;

use super::*;

const STORE: &str = "../.local/state/ledgerscan";

impl Scratch {
    /// The team `project`, with 30 archived rows and none since.
    pub(super) fn archived_team() -> Self {
        let scratch = Self::configured_and_busy();
        scratch.run("archive", 0);
        scratch
    }

    fn edit_config(&self, old: &str, new: &str) {
        assert_has(&self.text(CONFIG), old);
        self.put(CONFIG, self.text(CONFIG).replace(old, new));
    }

    /// Each team's name and rows.
    #[track_caller]
    pub(super) fn rows_by_team(&self, code: i32) -> Value {
        let teams = self.json("status", code)["projects"].take();
        teams
            .as_array()
            .unwrap()
            .iter()
            .map(|team| (team["name"].as_str().unwrap(), team["rows"].clone()))
            .collect()
    }

    fn move_project(&mut self, name: &str) {
        let place = self.root.with_file_name(name);
        fs::rename(std::mem::replace(&mut self.root, place.clone()), place).unwrap();
    }
}

#[test]
fn a_team_that_is_renamed_moved_or_both_keeps_its_history() {
    let mut scratch = Scratch::archived_team();
    scratch.edit_config("[teams.project]", "[teams.api]");
    assert_eq!(scratch.rows_by_team(0), json!({"api": 30}));

    scratch.move_project("second");
    assert_has(&scratch.run("status", 1).out, "team add");
    assert_eq!(scratch.json("team add .", 0)["teams"][0]["outcome"], "moved");
    scratch.append(&[run("make", 1)]);
    assert_eq!(scratch.rows_by_team(0), json!({"api": 31}));

    // Without the note, the checkpoint tells who it is.
    scratch.move_project("third");
    scratch.shell("rm .agentteams/ledgerscan-archive.json").exits(0);
    scratch.edit_config("[teams.api]\npath = \"~/second", "[teams.web]\npath = \"~/third");
    assert_eq!(scratch.rows_by_team(0), json!({"web": 31}));

    scratch.run("team remove web", 0);
    scratch.move_project("fourth");
    scratch.run("team add .", 0);
    assert_eq!(scratch.rows_by_team(0), json!({"web": 31}));
    assert_eq!(scratch.files_in(STORE), ["project"]);
}

#[test]
fn a_rewritten_ledger_does_not_pass_as_a_first_day() {
    type Change = fn(&mut Scratch);
    let changes: [Change; 4] = [
        |scratch| scratch.edit_config("[teams.project]", "[teams.api]"),
        |scratch| {
            drop(
                scratch.shell("ledgerscan team remove project && ledgerscan team add . --name api"),
            )
        },
        |scratch| {
            scratch.move_project("moved");
            scratch.edit_config("~/project", "~/moved");
        },
        |scratch| {
            // The old home is still there.
            let old = std::mem::replace(scratch, Scratch::new());
            copy_folder(old.home.path(), scratch.home.path());
            scratch.attention(1);
        },
    ];
    for change in changes {
        let mut scratch = Scratch::configured_and_busy();
        scratch.run("status", 0);
        scratch.fill(&vec![run("rewritten", 1); 40]);
        change(&mut scratch);
        assert_eq!(scratch.attention(1), ["checkpoint"]);
    }
}

#[test]
fn another_project_inherits_nothing_with_a_name() {
    let by_hand =
        |scratch: &Scratch| scratch.put(CONFIG, "[teams.project]\npath = '~/new/project'");
    let ways: [&dyn Fn(&Scratch); 4] = [
        &|scratch| {
            drop(
                scratch
                    .shell("ledgerscan team remove project && ledgerscan team add ../new")
                    .exits(0),
            )
        },
        &|scratch| {
            scratch.shell("ledgerscan team remove project && rm -r .agentteams").exits(0);
            by_hand(scratch);
        },
        &by_hand,
        &|scratch| {
            scratch.put(CONFIG, "");
            scratch.shell("rm -r .agentteams && ledgerscan team add ../new").exits(0);
        },
    ];
    for way in ways {
        let scratch = Scratch::archived_team();
        scratch.run("sample ../new/project --rows 5", 0);
        way(&scratch);
        for _ in 0..2 {
            assert_eq!(scratch.rows_by_team(0), json!({"project": 5}));
        }
        assert_eq!(scratch.files_in(&format!("{FOLDER}/archive")).len(), 3);
    }
}

#[test]
fn an_archive_comes_along_when_its_project_becomes_a_team() {
    let scratch = Scratch::with_rows(&[incident("a")]);
    scratch.run("archive --to ../old-rows", 0);
    assert_has(&scratch.run("team add .", 0).out, "was copied");
    scratch.shell("rm -r ../old-rows").exits(0);
    assert_eq!(scratch.attention(3), ["conduct"]);
}

#[test]
fn a_store_that_is_gone_is_an_error_until_a_reset() {
    let scratch = Scratch::archived_team();
    scratch.add_other_team();
    scratch.append(&[run("make", 1)]);
    scratch.shell(&format!("mv {STORE} ../unmounted; mkdir {STORE}")).exits(0);
    let commands = [
        "status",
        "fleet",
        "verify",
        "report",
        "log",
        "archive",
        "--mcp-need-report",
        "accept 1 --reason x",
        "ack --team project --reason x",
        "team add .",
    ];
    for command in commands {
        let Output { out, err, .. } = scratch.run(command, 2);
        assert_has(&(out + &err), "is gone");
    }
    scratch.run("team list", 0);
    assert_eq!(scratch.files_in(STORE), [""; 0]);

    let text = scratch.run("verify", 2).err;
    scratch.shell(text.split('`').nth(1).unwrap()).exits(0);
    assert_eq!(scratch.rows_by_team(0), json!({"other": 40, "project": 1}));
    assert_eq!(scratch.run("status", 0).out.matches("the store was lost").count(), 2);

    scratch.shell(&format!("rm -r {STORE}/other")).exits(0);
    assert_has(&scratch.run("verify --team other", 2).err, "its folder");
    scratch.put(CONFIG, format!("store = '~/elsewhere'\n{}", scratch.text(CONFIG)));
    assert_has(&scratch.run("verify", 2).err, "the store was");
}

#[test]
fn what_a_kill_has_left_is_removed_and_a_draft_in_use_is_not() {
    let scratch = Scratch::archived_team();
    let [stale, in_use] = [1, 2].map(|number| format!("{FOLDER}/.ledgerscan-{number:016}.tmp"));
    scratch.put(&stale, "");
    let draft = fs::File::create(scratch.root.join(&in_use)).unwrap();
    draft.lock().unwrap();
    scratch.run("status", 0);
    assert_eq!([stale, in_use].map(|name| scratch.root.join(name).exists()), [false, true]);
}

#[test]
fn all_that_is_written_belongs_to_the_owner_of_the_home_folder() {
    let scratch = Scratch::with_rows(&[incident("a")]);
    scratch.put_key("../.config/agentteams/keys/own.key", KEY);
    scratch.run("proof keygen --name example.org/a --output ../seal.key", 0);
    scratch.tear(&[run("make", 1)]);
    // Only root can give it away, and only root could then lock its owner out.
    scratch.shell("chown -R 4321:4321 ..");
    scratch.run("team add .", 0);
    scratch.set_notifier();
    let script = "set -e; ledgerscan accept 2 --reason crash; ledgerscan status --notify || ledgerscan status || true
        ledgerscan ack --team project --reason seen; ledgerscan proof seal --signing-key ../seal.key
        ledgerscan archive; ledgerscan team reset project --reason test; rm ../.config/ledgerscan/sent
        find ../.local ../.config .agentteams";
    let (owner, text) =
        (scratch.home.path().metadata().unwrap().uid(), scratch.shell(script).exits(0).out);
    let written: Vec<_> = text
        .lines()
        .filter(|line| line.starts_with('.') && !line.ends_with("ledger.head"))
        .collect();
    assert!(written.len() > 25, "{text}");
    for path in written {
        assert_eq!(scratch.root.join(path).metadata().unwrap().uid(), owner, "{path}");
    }
}

#[test]
fn comments_stay_however_a_team_is_written() {
    let forms = [
        "[teams]\n# Ask first.\n\n# Old.\napi = { path = '/a' }\nweb = { path = '/w' }\n",
        "[teams]\n# Ask first.\n\n# Old.\napi.path = '/a'\nweb.path = '/w'\n",
        "# Ask first.\n\n# Old.\nteams.api.path = '/a'\nteams.web.path = '/w'\n",
        "[teams.web]\npath = '/w'\n\n# Old.\n[teams.api]\npath = '/a'\n# Ask first.\n\n[teams.api.budgets]\n",
        "teams = {\n# Ask first.\n\n# Old.\napi = { path = '/a' },\nweb = { path = '/w' },\n}\n",
    ];
    for form in forms {
        let scratch = Scratch::new();
        scratch.put(CONFIG, form);
        scratch.run("team remove api", 0);
        let text = scratch.text(CONFIG);
        assert!(text.contains("# Ask first.") && !text.contains("Old"), "{text}");
        assert_eq!(each(&scratch.json("team list", 0)["teams"], "name"), json!(["web"]));
    }
}

#[test]
fn the_stored_labels_and_uses_open_whole() {
    let scratch = Scratch::new();
    copy_folder(&repository("corpora/stored"), &scratch.root.join("stored"));
    copy_folder(&repository("corpora/team"), &scratch.root.join("team"));
    let config = "--config stored/teams-1-labelled/config.toml";
    // The team has been renamed since, and its first segment was dropped.
    let verdict = scratch.json(&format!("verify --team renamed {config}"), 0);
    assert_eq!([&verdict["rows"], &verdict["dropped_rows"]], [930, 20]);
    scratch.shell("rm -r stored/teams-1-labelled/store").exits(0);
    scratch.run(&format!("verify --team renamed {config}"), 2);
}

//! Finding, reading and editing the configuration.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn a_mistake_is_named_with_its_line() {
    let scratch = Scratch::new();
    for (text, line, part) in [
        ("verison = 1", 1, "`version`"),
        ("version = 2\nfuture = 1", 1, "upgrade"),
        ("notify = \"page-me\"", 1, "a list"),
        ("notify = []", 1, "a list"),
        ("[defaults]\nbudgets = [1, 2, 3, 4, 5, 6, 7]", 2, "a table"),
        ("[defaults]\nkeys = \"a\"", 2, "`keys`"),
        ("\n[[teams.a]]\npath = \"a\"", 2, "a table"),
        ("[defaults]\npath = \"x\"", 2, "no key here"),
        ("[defaults]\nsilent = 3", 2, "\"3d\""),
        ("[defaults]\ngroup_by = \"shap\"", 2, "`shape`"),
        ("[defaults]\nallow = [\"unconfind\"]", 2, "`unconfined`"),
        ("[defaults]\nmin_change = nan", 2, "percentage"),
        ("[defaults]\nignore_changes = [\n\"a\",\n\"'b\"]", 4, "first words"),
        ("[defaults.budgets]\nmax-p95-ms = 1", 2, "`max_p95_ms`"),
        ("[defaults.budgets]\nmax_incidents = -1", 2, "whole number"),
        ("[defaults]\nkeys = [\"a\"]\nkey_changed_after = [1]", 3, "but the newest"),
        ("[teams.a]\nsilent = \"1d\"", 1, "no `path`"),
        ("[teams.a]\npth = \"a\"", 2, "`path`"),
        ("[teams.\"../a\"]\npath = \"a\"", 1, "cannot name a team"),
        ("[teams.a]\npath = \"a\"\n[teams.A]\npath = \"b\"", 3, "letter case"),
        ("\n\nstore = \u{201c}x\u{201d}", 3, "not valid TOML"),
    ] {
        scratch.put(CONFIG, text);
        let error = scratch.run("status", 2).err;
        assert_has(&error, &format!("config.toml: line {line}: "));
        assert_has(&error, part);
    }
    // Only a command that reads a project's own ledger needs the configuration.
    scratch.run("report", 2);
    for command in
        ["report --no-config", "--mcp-need-report", "need reference", "report --ledger -"]
    {
        scratch.run(command, 0);
    }
}

#[test]
fn it_is_sought_in_order_and_never_in_a_project() {
    let scratch = Scratch::new();
    for name in ["flag", "variable", "xdg/ledgerscan/config.toml", ".config/ledgerscan/config.toml"]
    {
        let team = name.trim_start_matches('.').split('/').next().unwrap();
        scratch.put(&format!("../{name}"), format!("\u{feff}[teams.{team}]\r\npath = 'here'\r\n"));
    }
    let variables = "LEDGERSCAN_CONFIG=../variable XDG_CONFIG_HOME=$HOME/xdg";
    for (start, flag, team) in [
        (variables, "--config ../flag", "flag"),
        (variables, "", "variable"),
        ("XDG_CONFIG_HOME=$HOME/xdg", "", "xdg"),
        ("XDG_CONFIG_HOME=../xdg", "", "config"),
    ] {
        let listed =
            scratch.shell(&format!("{start} ledgerscan team list --json {flag}")).exits(0).json();
        assert_eq!(listed["teams"][0]["name"], team);
    }
    let listed = scratch.shell("XDG_STATE_HOME=/s ledgerscan team list --json").json();
    assert_eq!(listed["store"], "/s/ledgerscan");
    assert!(listed["teams"][0]["path"].as_str().unwrap().ends_with(".config/ledgerscan/here"));
    scratch.run("report --config missing.toml", 2);
    scratch.run("status --no-config", 2);
}

#[test]
fn no_agent_may_be_able_to_write_it_or_the_store() {
    let scratch = Scratch::configured_and_busy();
    let good = scratch.text(CONFIG);
    symlink(&scratch.root, scratch.root.join("../link")).unwrap();
    symlink(scratch.home.path(), scratch.root.join("way-out")).unwrap();
    for store in ["~/project/kept", "~/link/kept", "~/project/way-out/kept", "~"] {
        scratch.put(CONFIG, format!("store = \"{store}\"\n{good}"));
        assert_has(&scratch.run("status", 2).err, "the store lies inside");
    }
    scratch.run("team remove project", 0);
    assert_has(
        &scratch.run("team add . --config own.toml", 2).err,
        "the configuration lies inside",
    );
    assert!(!scratch.root.join("own.toml").exists());
}

#[test]
fn edits_keep_comments_order_and_links() {
    let scratch = Scratch::with_rows(&[run("make", 1)]);
    let (top, bottom) =
        ("# Mine.\n\n[teams.z] # Last.\npath = 'z'\n# silent = '1d'\n", "\n[defaults]\n# End.\n");
    scratch.put(
        "../dotfiles/config.toml",
        format!("{top}\n# Old.\n[teams.old]\npath = 'old'\n{bottom}"),
    );
    scratch.put("../.config/ledgerscan/x", "");
    symlink("../../dotfiles/config.toml", scratch.root.join(CONFIG)).unwrap();
    scratch.run("team add . --name new", 0);
    scratch.run("team remove OLD", 0);
    let added = "\n[teams.new]\npath = \"~/project\"\n";
    assert_eq!(scratch.text("../dotfiles/config.toml"), format!("{top}{bottom}{added}"));
}

#[test]
fn adding_again_only_fills_in_a_missing_key() {
    let scratch = Scratch::with_rows(&[run("make", 1)]);
    scratch.put_key("../.config/agentteams/keys/a.key", NEW_KEY);
    scratch.shell("mkfifo ../.config/agentteams/keys/pipe").exits(0);
    let outcome = |options: &str| {
        scratch.json(&format!("team add . {options}"), 0)["teams"][0]["outcome"].take()
    };
    assert_eq!([outcome(""), outcome("--name other")], ["added", "unchanged"]);
    scratch.put_key("../.config/agentteams/keys/b.key", KEY);
    assert_eq!(
        [outcome(""), outcome("--key-file ../.config/agentteams/keys/a.key")],
        ["key_added", "unchanged"]
    );
    let teams = scratch.json("team list", 0)["teams"].take();
    assert_eq!(each(&teams, "name"), json!(["project"]));
    assert!(teams[0]["keys"][0].as_str().unwrap().ends_with("/b.key"));

    scratch.run("sample ../other --rows 5", 0);
    for wrong in [
        "../other --name PROJECT",
        "../other --name .x",
        ".. --name both",
        "../other ../missing",
        "../other --key-file no",
    ] {
        scratch.run(&format!("team add {wrong}"), 2);
    }
    assert_eq!(scratch.json("team list", 0)["teams"], teams);
}

#[test]
fn edits_at_the_same_time_lose_no_team() {
    let scratch = Scratch::new();
    let script = "for n in 1 2 3 4 5 6; do ledgerscan sample ../$n --rows 2; done
                  for n in 1 2 3 4 5 6; do ledgerscan team add ../$n & done; wait";
    scratch.shell(script).exits(0);
    assert_eq!(
        each(&scratch.json("team list", 0)["teams"], "name"),
        json!(["1", "2", "3", "4", "5", "6"])
    );
}

use std::process::Stdio;

use crate::support::*;

#[test]
fn a_wrong_option_is_named_in_json_and_on_stderr() {
    let scratch = Scratch::team();
    for (arguments, named) in [
        ("report --prefix-words 0", "--prefix-words"),
        ("report --threads 0", "--threads"),
        ("report --since 10/02/2026", "RFC 3339"),
        ("report --since 2026-10-05 --until 2026-10-01", "--until"),
        ("report --lines 9-3", "--lines"),
        ("report --format csv", "--format"),
        ("report --frobnicate", "--frobnicate"),
        ("compare --at line:0", "--at"),
        ("check --max-failure-rate NaN", "--max-failure-rate"),
        ("need list --today 10/07/2026", "--today"),
    ] {
        let output = scratch.run(&format!("{arguments} --json"), 2);
        assert_eq!(output.json()["error"]["kind"], "usage", "{arguments}");
        assert_has(&output.err, named);
    }
    assert_eq!(scratch.json("report --project nowhere", 2)["error"]["kind"], "not_found");
}

#[test]
fn a_folder_as_an_argument_gets_a_tip_where_the_option_exists() {
    let (scratch, tip) = (Scratch::team(), "folder with --project");
    assert_has(&scratch.run("report references", 2).err, tip);
    for other in ["report nowhere", "status references"] {
        assert!(!scratch.run(other, 2).err.contains(tip), "{other}");
    }
}

#[test]
fn only_json_may_come_before_the_command() {
    assert_has(&Scratch::team().run("--ledger copy verify", 2).err, "after its name");
    assert_eq!(Scratch::team().run("--json verify", 0).json()["ok"], true);
}

#[test]
fn help_shows_where_to_start_and_every_command_has_an_example() {
    let scratch = Scratch::new();
    assert_has(&scratch.run("", 2).err, "Start here");
    let mut commands = vec![String::new()];
    let mut with_examples = 0;
    while let Some(command) = commands.pop() {
        let help = scratch.run(&format!("{command} --help"), 0).out;
        assert_has(&help, &format!("  ledgerscan{command}"));
        with_examples += 1;
        let listed = help
            .lines()
            .skip_while(|line| !line.starts_with("Usage:"))
            .take_while(|line| !["Options:", "Arguments:"].contains(line));
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        commands.extend(
            names
                .filter(|name| !["", "help"].contains(name))
                .map(|name| format!("{command} {name}")),
        );
    }
    assert_eq!(with_examples, 56);
}

#[test]
fn short_help_leaves_the_rare_options_to_the_long_one() {
    let scratch = Scratch::new();
    for (command, common, rare) in [
        ("", "--json", &["--wait-timeout", "--description", "--no-mmap", "--ledger "][..]),
        ("report", "--since", &["--no-mmap", "--alpha", "--bom", "--prefix-words"]),
        ("changes", "--fail-on-regression", &["--alpha", "--threads"]),
        ("audit", "--brief <", &["--no-mmap"]),
        ("need cite", "--since", &["--today", "--no-mmap"]),
    ] {
        let [short, long] =
            ["-h", "--help"].map(|flag| scratch.run(&format!("{command} {flag}"), 0).out);
        assert_has(&short, common);
        assert_has(&short, "see more with '--help'");
        for option in rare {
            assert!(!short.contains(option) && long.contains(option), "{command}: {option}");
        }
    }
}

#[test]
fn short_help_describes_a_dozen_commands_and_names_the_others() {
    let scratch = Scratch::new();
    let [short, long] = ["-h", "--help"].map(|flag| scratch.run(flag, 0).out);
    let described = |help: &str| {
        let (commands, _) = help.split_once("Options:").unwrap();
        let lines = commands.lines().filter_map(|line| line.strip_prefix("  ")?.split_once("  "));
        Vec::from_iter(lines.map(|(name, _)| name.to_owned()))
    };
    assert_eq!((described(&short).len(), described(&long).len()), (12, 27));
    let others = short.split("describes:\n").nth(1).unwrap().lines().take(2).collect::<String>();
    for name in described(&long) {
        assert_ne!(
            described(&short).contains(&name),
            others.contains(&format!(" {name}")),
            "{name}"
        );
    }
}

#[test]
fn format_and_output_are_the_same_on_every_command() {
    let scratch = Scratch::team();
    scratch.shell("chmod 600 sample.key .agentteams/*; cp -r . ../other").exits(0);
    scratch.run("team add . ../other --key-file sample.key", 0);
    scratch.run("verify --all", 0);
    let of_several = [
        "verify",
        "report",
        "tasks",
        "stats",
        "log",
        "audit",
        "files",
        "changes",
        "check --max-refused 0",
    ];
    let of_one = [
        "show 5",
        "compare --at line:400",
        "need audit",
        "need advise",
        "need review",
        "need list",
        "need show N-1",
        "catalog list",
        "catalog show github-read",
        "catalog select",
    ];
    let of_teams = of_several.map(|job| format!("{job} --team project --team other"));
    let jobs = of_several.into_iter().chain(of_one).chain(of_teams.iter().map(String::as_str));
    for job in jobs.chain(["fleet --team other", "fleet --all"]) {
        let run =
            |options: &str| Output::of(&mut scratch.command(&format!("{job} {options}")), b"");
        let json = run("--json");
        let saved = run("--format json --output ../out.json");
        assert_eq!((saved.code, saved.out.as_str()), (json.code, ""), "{job}: {}", saved.err);
        assert_eq!(scratch.text("../out.json"), json.out, "{job}");
        assert_eq!(
            scratch.shell("ls -l ../out.json; rm ../out.json").out[..10],
            *"-rw-------",
            "{job}"
        );
        if !job.starts_with("log") && !job.starts_with("show") {
            assert!(run("--format markdown").out.starts_with("# "), "{job}");
        }
        for kept in ["sample.key", "brief.json", LEDGER] {
            let before = scratch.bytes(kept);
            run(&format!("--output {kept}")).exits(1);
            assert_eq!(scratch.bytes(kept), before, "{job}");
        }
    }
    assert_has(&scratch.run("report --all --format html", 2).err, "ledgerscan fleet");

    // This one reads no project, so no ledger says how private its output is.
    scratch.run("team list --format json --output ../teams.json", 0);
    assert_eq!(scratch.text("../teams.json"), scratch.run("team list --json", 0).out);
    assert_has(&scratch.run("team list --format markdown", 0).out, "| other |");
    for kept in ["sample.key", "brief.json", LEDGER] {
        scratch.run(&format!("team list --output {kept}"), 1);
    }
}

#[test]
fn no_output_replaces_a_file_that_its_command_reads() {
    let scratch = Scratch::team();
    scratch
        .shell(&format!("cp {LEDGER} copy; cp brief.json b; cp {REGISTER} r; echo > calls"))
        .exits(0);
    scratch.run("checkpoint --output kept", 0);
    for (job, file) in [
        ("verify --against kept", "kept"),
        ("verify --ledger copy", "copy"),
        ("log --key-file sample.key", "sample.key"),
        ("tasks --brief b", "b"),
        ("audit --brief b", "b"),
        ("files --state state", "state"),
        ("need audit --register r", "r"),
        ("need list --register r", "r"),
        ("need show N-1 --register r", "r"),
        ("catalog select --brief b", "b"),
        ("need review --call-log N-1=calls", "calls"),
    ] {
        assert_has(&scratch.run(&format!("{job} --output {file}"), 1).err, "reads that file");
    }
}

#[test]
fn a_damaged_checkpoint_or_seal_is_not_replaced_but_another_file_is() {
    let scratch = Scratch::team();
    scratch.run("proof keygen --name example.org/a --output ../key", 0);
    for (job, damage) in [
        ("checkpoint", "head -c 60"),
        ("checkpoint", "sed '1a\\\n<<<<<<< HEAD'"),
        ("proof seal --keyless --signing-key ../key", "sed 2d"),
    ] {
        scratch.put("../kept", "an old note");
        scratch.run(&format!("{job} --output ../kept"), 0);
        scratch.shell(&format!("cat ../kept | {damage} > ../damaged")).exits(0);
        let damaged = scratch.text("../damaged");
        assert_has(&scratch.run(&format!("{job} --output ../damaged"), 2).err, "is a damaged");
        assert_eq!(scratch.text("../damaged"), damaged);
    }
}

#[test]
fn a_limit_of_time_is_written_as_a_person_would() {
    let scratch = Scratch::team();
    for job in
        ["report", "audit", "files", "tasks", "stats", "fleet .", "need advise", "need review"]
    {
        let text = |since| scratch.shell(&format!("ledgerscan {job} --since {since}")).out;
        assert_has(&text("2026-10-05"), "since 2026-10-05 UTC");
        assert_has(
            &text("2026-10-05T14:30 --tz Europe/Berlin"),
            "since 2026-10-05 14:30 Europe/Berlin",
        );
    }
    assert_has(&scratch.run("compare --at 2026-10-05", 0).out, "before 2026-10-05 UTC with");
}

#[test]
fn completions_and_the_manual_cover_the_sub_commands() {
    let scratch = Scratch::new();
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&scratch.run(&format!("completions {shell}"), 0).out, "threshold-ms");
    }
    assert_has(&scratch.run("man", 0).out, ".SH \"LEDGERSCAN NEED DECIDE\"");
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let scratch = Scratch::team();
    scratch.edit_lines(|lines| drop(lines.pop()));
    for arguments in ["report", "export", "show 1-800"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done =
            scratch.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(done.status.code(), Some(1));
        assert!(!String::from_utf8_lossy(&done.stderr).contains("pipe"));
    }
}

#[test]
fn sample_ends_its_first_line_with_the_folder_as_it_can_be_copied() {
    for options in ["", "--fleet"] {
        let text = Scratch::new().run(&format!("sample demo {options}"), 0).out;
        assert_has(&text, " to demo\nTry:\n");
    }
}

#[test]
fn every_flag_that_the_library_suggests_exists() {
    let manual = Scratch::new().run("man", 0).out.replace("\\-", "-");
    let words_of = |text: &str| -> Vec<String> {
        let words = text.split(|letter: char| !letter.is_ascii_lowercase() && letter != '-');
        words.filter(|word| word.len() > 2 && word.starts_with("--")).map(String::from).collect()
    };
    let known = words_of(&manual);
    for file in ["src/next_step/flag.rs", "src/next_step/mod.rs"] {
        let suggested = words_of(&std::fs::read_to_string(repository(file)).unwrap());
        assert!(!suggested.is_empty());
        for flag in suggested {
            assert!(known.contains(&flag), "{file} has {flag}");
        }
    }
}

//! No credential reaches a reader. Every one here is made up.

use ledgerscan::render::{self, Style, ToText};
use ledgerscan::teams::{ConfigFile, status};
use serde_json::{Value, json};

use crate::support::*;

const PASSWORD: &str = "vq83-Lw2x-7731k";

fn url(password: &str) -> String {
    format!("postgres://app:{password}@db/x")
}

fn everything(scratch: &Scratch, command: &str) -> String {
    let output = Output::of(&mut scratch.command(command), b"");
    output.out + &output.err
}

/// A row of each kind, with every member that a runner writes. One command gets slower.
fn all_kinds() -> Vec<Value> {
    let gates =
        json!([{"gate": "lint", "exit": 0, "duration_ms": 5, "confined": "unconfined-opt-out"}]);
    let staged = json!({"action": "stage-proposal", "sid": "s1", "kind": "change-proposal"});
    let mut rows = vec![
        with(start("make all"), json!({"confined": "bwrap", "purpose": "why"})),
        with(
            run("make it", 1),
            json!({"undeclared_writes": ["src/a"], "purpose": "why", "exit": 1, "confined": "unconfined-opt-out", "other": {"a": "b"}}),
        ),
        with(write("src/a", "1", "2"), json!({"gates": gates, "rationale": "why", "grant": "g"})),
        with(write("src/b", "", "2"), staged),
        json!({"action": "run-request-refused", "agent": "prover", "reason": "['x', 'y'] is not on prover's command allowlist"}),
        json!({"action": "direct-grants-loaded", "problems": ["expired"]}),
        json!({"action": "issue-dispatch", "agent": "prover", "dispatch": "d1"}),
    ];
    rows = [rows.clone(), rows.clone(), rows].concat();
    rows.extend((0..120).map(|index| run("deploy it", if index < 60 { 1000 } else { 9000 })));
    rows
}

/// Puts `text` into each member called `field`. The last string of a list gets it.
fn plant(value: &mut Value, field: &str, text: &str, is_inside: bool) {
    match value {
        Value::String(old) if is_inside => {
            *old = match old.split_once("'y'") {
                Some((before, after)) => format!("{before}\"{text}\"{after}"),
                None => text.to_owned(),
            }
        }
        Value::Array(items) => {
            items.last_mut().into_iter().for_each(|item| plant(item, field, text, is_inside))
        }
        Value::Object(members) => {
            members.iter_mut().for_each(|(key, member)| plant(member, field, text, key == field))
        }
        _ => {}
    }
}

/// Each command that `--help` lists, once for each of its formats and groupings.
fn all_commands(scratch: &Scratch) -> Vec<String> {
    let (mut waiting, mut commands) = (vec![String::new()], Vec::new());
    while let Some(command) = waiting.pop() {
        let help = scratch.run(&format!("{command} --help"), 0).out;
        let listed = help
            .lines()
            .skip_while(|line| !line.starts_with("Usage:"))
            .take_while(|line| !["Options:", "Arguments:"].contains(line));
        let names = listed
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !["", "help"].contains(name));
        let inner: Vec<_> =
            names.map(|name| format!("{command} {name}").trim().to_owned()).collect();
        let values = |option: &str| {
            let list = help
                .split_once(&format!("{option} <"))
                .and_then(|(_, rest)| rest.split_once("[possible values:")?.1.split_once(']'));
            list.into_iter()
                .flat_map(|(list, _)| list.split(','))
                .map(|value| format!("{option} {}", value.trim()))
                .collect::<Vec<_>>()
        };
        if inner.is_empty() {
            let options = [
                vec![String::new(), "--json".to_owned()],
                values("--format"),
                values("--group-by"),
            ]
            .concat();
            commands.extend(
                options.iter().filter_map(|option| {
                    Some(format!("{command} {option} {}", arguments(&command)?))
                }),
            );
        }
        waiting.extend(inner);
    }
    commands
}

/// What a command needs to run. `None` if it reads neither a ledger nor a register.
fn arguments(command: &str) -> Option<&'static str> {
    Some(match command {
        "accept" => "1 --reason x -o ../accepted.json",
        "ack" => "--team project --reason x",
        "archive" => "--to ../project",
        "check" => "--max-p95-ms 1 --max-incidents 0",
        "compare" => "--at line:80",
        "files" => "'**'",
        "report" | "fleet" => "--changes",
        "review" => "HEAD~",
        "show" => "1-",
        "need cite" => "N-1 -- deploy",
        "need decide" => "N-1 --writes yes",
        "need note" => "--agent a --capability b --text c",
        "need set" => "N-1 --status waiting",
        "need show" => "N-1",
        "need convert" => "--from latin1",
        "proof seal" => "--signing-key ../seal.key --keyless",
        "proof public-key" => "--signing-key ../seal.key",
        "proof row" => "2 --seal ../seal",
        "proof growth" => "--from ../seal --seal ../seal",
        "proof check" => "../proof --public-key ../seal.pub",
        "team add" => ".",
        "team reset" => "project --reason x",
        "team rekey" => "project --key-file ../missing.key",
        "watch" => "--exit-on-alert --stuck 0s --silent 0s",
        "team remove" | "proof keygen" | "sample" | "completions" | "man" => return None,
        _ if command.starts_with("catalog") => return None,
        _ => "",
    })
}

/// The secrets differ from ledger to ledger, and so do their forms and where a field is cut.
fn assert_nothing_shows_what_is_planted_in(fields: &[&str], seed: u64) {
    let (mut random, mut rows, mut secrets) =
        (fastrand::Rng::with_seed(seed), all_kinds(), Vec::new());
    for field in fields {
        let secret = format!("7{}", String::from_iter((0..35).map(|_| random.alphanumeric())));
        let forms = [
            url(&secret),
            format!("ghp_{secret}"),
            format!("export DB_PASSWORD='{secret}'; make"),
            format!("curl -u ci:{secret} h"),
            format!("Authorization: token {secret}"),
        ];
        let text =
            "x ".repeat(random.choice([0, 0, 85, 92]).unwrap()) + &random.choice(forms).unwrap();
        // These two say what a row is, so most rows keep them.
        let count = if ["action", "time"].contains(field) { 7 } else { rows.len() };
        for row in &mut rows[..count] {
            if *field == "time" {
                row["time"] = json!("");
            }
            plant(row, field, &text, false);
        }
        secrets.push(secret);
    }
    rows[1][format!("ghp_{}", secrets[0])] = json!(1);
    let scratch = Scratch::with_rows(&rows);
    scratch.put(REGISTER, format!("{COLUMNS}\nN-1,prover,{},,no,,,,,,open,\n", url(&secrets[0])));
    scratch.put("brief.json", r#"{"agent_policies": {"prover": {}}}"#);
    let setup = "ledgerscan team add . && ledgerscan proof keygen --name a -o ../seal.key > ../seal.pub && \
ledgerscan proof seal --signing-key ../seal.key --keyless -o ../seal && ledgerscan proof row 2 --seal ../seal --no-redact -o ../proof";
    scratch.shell(setup).exits(0);
    let commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a";
    scratch.put("src/a", "2");
    scratch.shell(&format!("git init -q && {commit} && git add src && {commit}")).exits(0);
    let commands = all_commands(&scratch);
    assert!(commands.len() > 100, "{commands:?}");
    for command in commands.into_iter().chain(
        [
            "--mcp-need-report --json",
            "log --all",
            "watch --all --exit-on-alert --silent 0s --json",
            "tasks '' --lines 7",
            "tasks '' --lines 7 --json",
            "stats --by command,gate",
            "stats --by command",
        ]
        .map(String::from),
    ) {
        let output = scratch.command(&command).output().unwrap();
        // Parquet is compressed. Python's tests read it.
        let shown = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(!shown.contains("Usage:"), "`{command}` needs an entry in `arguments`: {shown}");
        for (field, secret) in fields.iter().zip(&secrets) {
            let stretch = (0..=secret.len() - 6)
                .map(|at| &secret[at..at + 6])
                .find(|stretch| shown.contains(stretch));
            assert_eq!(stretch, None, "`{command}` shows {field}:\n{shown}");
        }
    }
}

#[test]
fn no_command_in_any_format_shows_a_secret_of_any_field() {
    let groups: [&[&str]; 4] = [
        &["argv", "path", "gate", "reason", "purpose"],
        &["agent", "undeclared_writes", "rationale", "problems", "sid"],
        &["base", "new", "grant", "dispatch", "a", "argv"],
        &["action", "time", "confined", "kind"],
    ];
    let seed = std::env::var("PROPTEST_RNG_SEED").map_or(1, |seed| seed.parse().unwrap());
    for (fields, number) in groups.into_iter().zip(0..) {
        assert_nothing_shows_what_is_planted_in(fields, 4 * seed + number);
    }
}

#[test]
fn masking_can_be_turned_off_but_not_for_metrics_and_alerts() {
    let incident =
        with(run(&format!("psql {}", url(PASSWORD)), 5), json!({"undeclared_writes": ["a"]}));
    let scratch = Scratch::with_rows(&[
        incident.clone(),
        incident,
        start(&format!("psql {}", url(PASSWORD))),
    ]);
    for command in [
        "report",
        "report --json",
        "report --format csv",
        "report --format html",
        "audit",
        "audit --json",
        "log",
        "show 1",
        "export",
    ] {
        assert_has(&everything(&scratch, &format!("{command} --no-redact")), PASSWORD);
        assert_has(&everything(&scratch, &format!("{command} --redact")), "[masked]");
    }
    for command in ["report --format prometheus", "watch --exit-on-alert --stuck 0s --json"] {
        let shown = everything(&scratch, &format!("{command} --no-redact"));
        assert!(shown.contains("[masked]") && !shown.contains(PASSWORD), "{shown}");
    }
    scratch.run("log --redact --no-redact", 2);
}

#[test]
fn what_differs_only_in_a_secret_stays_apart() {
    let row = |password: &str, ms| {
        with(run(&format!("psql {}", url(password)), ms), json!({"agent": url(password)}))
    };
    let scratch = Scratch::with_rows(&[
        row(PASSWORD, 9),
        row("zt15-Lw2x", 1),
        row(PASSWORD, 9),
        row("zt15-Lw2x", 1),
    ]);
    let agents = scratch.json("report", 0)["agents"].clone();
    let totals = [url("[masked]"), url("[masked]") + " #2"]
        .map(|name| agents[name]["commands"][0]["total_ms"].clone());
    assert_eq!(totals, [18, 2]);
}

#[test]
fn each_value_is_one_violation_whatever_its_form() {
    let rows = [
        format!("psql {}", url(PASSWORD)),
        format!("psql {}", url("zt15-Lw2x")),
        format!("env PGPASSWORD={PASSWORD} psql"),
    ];
    let violations =
        Scratch::with_rows(&rows.map(|command| run(&command, 1))).json("audit", 3)["violations"]
            .clone();
    assert_eq!(
        [each(&violations, "count"), each(&violations, "first_line")],
        [json!([2, 1]), json!([1, 2])]
    );
}

#[test]
fn a_known_value_is_masked_wherever_else_it_stands() {
    let password = "it's-Lw2x-7731k";
    let bare = with(
        run(&format!("signin {password}"), 900),
        json!({"undeclared_writes": ["a"], "purpose": format!("{} {password}", "x".repeat(190))}),
    );
    let mut rows = vec![
        bare.clone(),
        with(
            run(&format!("env PGPASSWORD={password}"), 1),
            json!({"undeclared_writes": ["a"], "agent": "z"}),
        ),
    ];
    rows.extend(vec![run("make", 1); 9000]);
    rows.push(bare);
    let scratch = Scratch::with_rows(&rows);
    scratch.run("team add .", 0);
    let streams = [
        "export --lines 3-",
        "export --json --lines 3- --threads 1",
        "log",
        "log --json --last 1",
        "show 1",
        "show 9003 --json",
    ];
    for command in [
        "report",
        "report --json",
        "report --format html",
        "audit",
        "audit --json",
        "status",
        "status --format html",
    ]
    .into_iter()
    .chain(streams)
    {
        let shown = everything(&scratch, command);
        assert!(shown.contains("signin") && !shown.contains("s-Lw"), "{command}: {shown}");
    }
}

#[test]
fn our_own_words_paths_and_hashes_are_never_masked() {
    let scratch = Scratch::with_rows(&[write("a", "1", "2")]);
    let (hash, folder) = (
        scratch.json("verify", 0)["last_hash"].clone(),
        scratch.home.path().file_name().unwrap().to_str().unwrap(),
    );
    let values = [
        "consistent",
        "incident",
        "first_line",
        "run-request",
        hash.as_str().unwrap(),
        &format!("{folder}/project"),
    ];
    scratch.append(&values.map(|value| {
        with(run(&format!("signin --password {value}"), 1), json!({"undeclared_writes": ["a"]}))
    }));
    assert!(scratch.run("audit", 3).out.starts_with("chain/head: consistent"));
    let audit = scratch.json("audit", 3);
    assert_eq!(
        [&audit["violations"][0]["kind"], &audit["violations"][0]["first_line"]],
        [&json!("incident"), &json!(2)]
    );
    let row = &scratch.json("show 2", 0)["row"];
    assert_eq!([&row["prev"], &row["action"]], [&hash, &json!("run-request")]);
    assert_has(
        &scratch.run("report --format html", 0).out,
        scratch.root.join(LEDGER).to_str().unwrap(),
    );
}

#[test]
fn named_values_are_masked_from_an_option_or_a_teams_file() {
    let incident = with(
        run("signin open sesame", 9),
        json!({"undeclared_writes": ["a"], "purpose": "pin 4411"}),
    );
    let scratch = Scratch::with_rows(&[run("make", 9)]);
    scratch.append(&[incident.clone(), incident]);
    scratch.put("../leaked.txt", utf16("sesame \r\n\r\n4411\r\n", u16::to_le_bytes));
    assert_has(
        &scratch.run("log --mask-from ../leaked.txt", 0).out,
        "`signin open '[masked]'` in 9ms; undeclared writes: a — pin [masked]",
    );
    scratch.run("log --mask-from ../missing.txt", 2);
    scratch.run("export --mask-from ../leaked.txt -o ../leaked.txt", 1);

    scratch.put(REGISTER, format!("{COLUMNS}\n"));
    let config = scratch.home.path().join("config.toml").display().to_string();
    let notify = r#"notify = ["sh", "-c", "cat >> sent"]"#;
    // The library runs in this process, where the usual store is that of whoever runs the tests.
    let team = "[teams.api]\npath = 'project'\nmask_from = 'leaked.txt'";
    scratch.put("../config.toml", format!("store = 'store'\n{notify}\n{team}"));
    for command in [
        "report",
        "export",
        "status --notify",
        "fleet --format html",
        "need note --agent a --capability b --text sesame --json",
    ] {
        let shown = everything(&scratch, &format!("{command} --config {config}"));
        assert!(shown.contains("[masked]") && !shown.contains("sesame"), "{command}: {shown}");
    }
    assert!(!(scratch.text("../sent") + &scratch.text(REGISTER)).contains("sesame"));

    for (command, file) in
        [("ack --through 3 --team api", "acknowledgements"), ("team reset api", "resets")]
    {
        scratch.run(&format!("{command} --reason 'open sesame' --config {config}"), 0);
        let kept = scratch.text(&format!("../store/api/{file}.json"));
        assert_has(&kept, "open [masked]");
    }

    // A caller of the library has no masker that lasts from the scan to the rendering.
    let teams = ConfigFile::named(&config).read().unwrap();
    let (status, style) = (status(&teams, &Default::default()).unwrap(), Style::default());
    for shown in [
        render::json(&status),
        render::html(&status.fleet),
        status.to_text(&style),
        status.fleet.to_text(&style),
    ] {
        assert!(shown.contains("[masked]") && !shown.contains("sesame"), "{shown}");
    }

    std::fs::remove_file(scratch.root.join("../leaked.txt")).unwrap();
    for command in ["log", "status", "fleet"] {
        let output = scratch.run(&format!("{command} --config {config}"), 2);
        assert!(!output.out.contains("sesame"), "{command}");
    }
}

#[test]
fn the_register_gets_no_secret_and_the_suggested_citation_works() {
    let scratch = Scratch::with_rows(&[
        run(&format!("psql -q {}", url(PASSWORD)), 9),
        run(&format!("signin {PASSWORD}"), 9),
    ]);
    scratch.put(REGISTER, format!("{COLUMNS}\nN-1,prover,db,,no,,,,,,open,\n"));
    scratch.run(&format!("need cite N-1 --no-redact -- signin {PASSWORD}"), 2);
    let error = scratch.run(&format!("need cite N-1 -- psql -q {}", url(PASSWORD)), 2).err;
    let suggested = error.split('`').nth(1).unwrap();
    assert!(suggested.ends_with("-- psql -q"), "{error}");
    scratch.shell(suggested).exits(0);
    scratch.run(
        &format!(
            "need note --no-redact --agent prover --capability {PASSWORD} --text {}",
            url(PASSWORD)
        ),
        0,
    );
    scratch.run(&format!("need set N-1 --status retired --reason {}", url(PASSWORD)), 0);
    assert!(!scratch.text(REGISTER).contains(PASSWORD));
}

#[test]
fn a_reason_or_a_tool_is_kept_masked() {
    let incident = with(run("make", 9), json!({"undeclared_writes": ["a"]}));
    let scratch = Scratch::with_rows(&[incident.clone(), incident]);
    scratch.put(REGISTER, format!("{COLUMNS}\nN-1,prover,db,,no,,,,,,open,\n"));
    let (secret, torn) = (url(PASSWORD), scratch.tear(&[run("make", 9)]));
    let answers = "--writes no --reaches-network no --trust first-party --side-effects read \
        --threshold-ms 1 --runner-fix no --runs-code yes";
    let script = format!(
        "set -e; ledgerscan team add .; ledgerscan accept {torn} --no-redact --reason {secret}
        ledgerscan ack --team project --through 2 --reason {secret}
        ledgerscan team reset project --reason {secret}
        ledgerscan need cite N-1 -- make
        ledgerscan need decide N-1 {answers} --tools {secret} --save"
    );
    scratch.shell(&script).exits(0);
    let kept = ["accepted", "acknowledgements", "resets"]
        .map(|name| format!("../.local/state/ledgerscan/project/{name}.json"));
    for file in kept.iter().map(String::as_str).chain([REGISTER]) {
        assert_has(&scratch.text(file), &url("[masked]"));
    }
}

#[test]
fn a_gates_glob_shows_no_part_of_a_secret() {
    let token = format!("eyJ{0}.eyJ{0}.Zq81Lw0vKx", "aB3dE6gH9".repeat(2));
    let edit = |number| [write(&format!("out/{number}/{token}"), "", "1"), run("mypy out", 500)];
    let scratch = Scratch::with_rows(&(0..5).flat_map(edit).collect::<Vec<_>>());
    assert_eq!(scratch.json("need advise", 0)["commands"][0]["fixes"][0]["glob"], "out/*");
}

#[test]
fn a_key_that_is_given_for_its_path_is_not_repeated() {
    let scratch = Scratch::with_rows(&[run("make", 1)]);
    scratch.run("proof keygen --name example.org/api -o ../seal.key", 0);
    for key in [
        scratch.text("../seal.key").trim(),
        &"0f3a".repeat(16),
        "Zk3/9aQx+7Lm2Pq8Rt5Vw1Yz4Bc6De0Fg=",
        "open-sesame",
    ] {
        for command in [
            "verify --key-file",
            "proof seal --signing-key",
            "team add . --key-file",
            "verify --json --key-file",
        ] {
            let output = scratch.run(&format!("{command} {key}"), 2);
            assert!(!(output.out + &output.err).contains(&key[key.len() - 8..]), "{command} {key}");
        }
    }
    assert_has(&scratch.run("verify --key-file ../missing.key", 2).err, "../missing.key");
    assert!(!scratch.run(&format!("verify {}", url(PASSWORD)), 2).err.contains(PASSWORD));
}

#[test]
fn a_suggested_command_stops_before_a_masked_word() {
    let command = format!("deploy --password {PASSWORD}");
    let scratch = Scratch::with_rows(&Vec::from_iter(
        (0..300).map(|index| run(&command, if index < 150 { 1000 } else { 9000 })),
    ));
    let text = scratch.run("changes", 0).out;
    let log = text.lines().find_map(|line| line.trim().strip_prefix("ledgerscan ")).unwrap();
    assert!(log.ends_with("-- deploy --password"), "{log}");
    scratch.run(log, 0);
}

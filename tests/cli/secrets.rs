//! What counts as a credential, and that none reaches a reader. Every credential here is made up.

use ledgerscan::render::{masked, redacted_json};
use serde_json::{Value, json};

use crate::support::*;

const PASSWORD: &str = "correct-horse-42";

fn kinds_found(row: Value) -> Value {
    let output = Output::of(&mut Scratch::with_rows(&[row]).command("audit --json"), b"");
    each(&output.json()["violations"], "subject")
}

#[test]
fn each_well_known_token_is_masked_whole_and_named() {
    let random = "aB3dE6gH9".repeat(4);
    for (token, kind) in [
        (format!("AKIA{}", "Q7".repeat(8)), "an AWS access key"),
        (format!("ghp_{random}"), "a GitHub token"),
        (format!("github_pat_11A{random}_{random}"), "a GitHub token"),
        (format!("glpat-{random}.01.a_b"), "a GitLab token"),
        (format!("xoxb-1234-5678-{random}"), "a Slack token"),
        (format!("sk-{random}"), "an OpenAI key"),
        (format!("sk-proj-a_b-{random}"), "an OpenAI key"),
        (format!("sk-ant-api03-{random}-AA"), "an Anthropic key"),
        (format!("pypi-AgEI{random}"), "a PyPI token"),
        (format!("npm_{random}"), "an npm token"),
        (format!("eyJ{random}.eyJ{random}.a-b_c"), "a JSON web token"),
    ] {
        assert_eq!(masked(&format!("use ({token}), é")), "use ([masked]), é");
        assert_eq!(
            kinds_found(with(run("x", 1), json!({"purpose": format!("try\n{token}")}))),
            json!([kind])
        );
        assert_eq!(kinds_found(run(&format!("deploy --token {token}"), 1)), json!([kind]));
    }
}

#[test]
fn a_value_is_masked_by_what_stands_around_it() {
    // What stands between the guillemets is the credential.
    for case in [
        "postgres://app:«p@ss:w0rd»@db/x and redis://:«secret»@h",
        "https://«0123456789abcdef01234567:x-oauth-basic»@github.com/a",
        "curl -H 'Authorization: Bearer «abc»' -H \"authorization: basic «dTpw»\"",
        "with Bearer «a1b2c3d4e5f6g7» it works",
        "deploy --password «swordfish» --api-key=«k-1» --client-secret '«a b»' -token «é12»",
        r#"deploy '--password=«a b»' --db-password '«it'"'"'s»' now"#,
        "PGPASSWORD=«123456» DB_PASS=«abc» AWS_SECRET_ACCESS_KEY=«/a+b/Cd9» GH_TOKEN_2=«abc» psql",
        r#"["env", "DB_PASSWORD=«a b»", "psql"]"#,
        "https://h/x?access_token=«abc»&page=2",
        r#"['deploy', '--password', "«it's»"] is not on a's command allowlist"#,
        r#"{"apiKey": "«abc»", "password":"«a\"b»"} and {\"token\": \"«abc»\"}"#,
        "X-Api-Key: «abc123», password = '«abc»'",
        "-----BEGIN «RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----» ok",
        "-----BEGIN «OPENSSH PRIVATE KEY----- cut sho»",
        "--password '«cut sho»",
    ] {
        let parts = case.split(['«', '»']).enumerate();
        let expected: String =
            parts.map(|(index, part)| if index % 2 == 1 { "[masked]" } else { part }).collect();
        assert_eq!(masked(&case.replace(['«', '»'], "")), expected);
        assert_eq!(masked(&expected), expected);
    }
}

#[test]
fn hashes_ids_paths_counts_and_prose_are_left_alone() {
    for text in [
        "git show 9c920169afda598446ac7eed4d789cdcfe5653b2 550e8400-e29b-41d4-a716-446655440000",
        "llm --max-tokens 4096 --tokenizer gpt2 --eos-token </s> --token 512 --page-token abc MAX_TOKENS=99999",
        "login --password-stdin --token-file t --no-password db --password --verbose --key name --sort-key=size",
        "--secret /run/secrets/db --token ./t --api-key ~/k --secret id=npm,src=a --secret config/prod.env",
        "TOKEN=$TOKEN API_KEY=${KEY} --password <password> --token {{token}} --secret MY_SECRET password=***",
        "add the --token option, and say that --password is required; the token: it expired; secret: none",
        "token = read_token(), password=os.environ['P'], if token == 'abc', tests/test_token.py::test_a1b2c3",
        "the bearer authentication and basic authorization flow, the gate secret-scan",
        "task-0123456789abcdefghijklmn sk-learn-pipeline-for-the-nightly-build ASIAN_MARKETS_AND_MORE npm_config_cache",
        "pypi-publish-release-artifacts-for-all-platforms ghs_pages_deploy_workflow_step",
        "http://localhost:8080/a@b ssh://git@host:22/x docker://alpine:3@sha256:ab postgres://app:${PW}@db",
        "-----BEGIN PUBLIC KEY----- -----BEGIN CERTIFICATE-----",
    ] {
        assert_eq!(masked(text), text);
        let is_command = !text.starts_with("add the");
        let row = if is_command { run(text, 1) } else { run("x", 1) };
        assert_eq!(kinds_found(with(row, json!({"purpose": text}))), json!([]), "{text}");
    }
}

#[test]
fn a_sentence_about_an_option_fails_no_audit_and_a_command_line_does() {
    let text = "fix --api-key parsing and the --password prompt";
    assert_eq!(kinds_found(with(run("x", 1), json!({"purpose": text}))), json!([]));
    let script = json!({"argv": ["sh", "-c", "deploy --password swordfish"]});
    assert_eq!(kinds_found(with(run("x", 1), script)), json!(["a password"]));
}

#[test]
fn a_long_text_of_near_misses_is_searched_to_its_end() {
    for part in
        ["token=/a/", "sk-", "eyJ-", "pypi-", "token", "://a:", "-BEGIN ", "Bearer ", "password='"]
    {
        let text = format!("{} ' ' --password {PASSWORD}", part.repeat(50_000));
        assert!(!masked(&text).contains(PASSWORD), "{part}");
    }
}

#[test]
fn redacted_json_changes_only_the_strings_that_need_it() {
    let json = r#"{"a": "--token", "b": ["--token", "é\u202e1", 7, "x\u00e9"], "env": {"DB_PASSWORD": "a b"}, "n": 1e400}"#;
    let expected = r#"{"a": "--token", "b": ["--token", "[masked]", 7, "x\u00e9"], "env": {"DB_PASSWORD": "[masked]"}, "n": 1e400}"#;
    assert_eq!(redacted_json(json), expected);
}

/// The password is in every field that some output shows. The command gets slower, and has incidents.
fn leaky_ledger() -> Scratch {
    let (url, command) =
        (format!("https://a:{PASSWORD}@h"), format!("deploy --password {PASSWORD}"));
    let reason = format!("['x', '--token', '{PASSWORD}'] is not on prover's command allowlist");
    let at_the_cut = format!("{} {url}", "x".repeat(180));
    let mut rows =
        vec![json!({"action": "run-request-refused", "agent": "prover", "reason": reason}); 3];
    rows.push(with(write(&url, "", "1"), json!({"rationale": at_the_cut, "agent": url})));
    rows.push(json!({"action": "direct-grants-loaded", "problems": [url]}));
    rows.push(with(run(&command, 1), json!({"undeclared_writes": [url], "purpose": at_the_cut})));
    rows.extend((0..300).map(|index| run(&command, if index < 150 { 1000 } else { 9000 })));
    let scratch = Scratch::with_rows(&rows);
    scratch.put(REGISTER, format!("{COLUMNS}\nN-1,prover,{url},,no,,,,,,open,\n"));
    scratch
}

fn shows_password(scratch: &Scratch, command: &str) -> bool {
    let output = Output::of(&mut scratch.command(command), b"");
    assert!(matches!(output.code, Some(0 | 3)), "{command}: {}", output.err);
    let text = output.out + &output.err;
    assert!(text.contains(PASSWORD) || text.contains("masked"), "{command} shows neither:\n{text}");
    text.contains(&PASSWORD[..5])
}

#[test]
fn no_output_for_people_shows_any_part_of_a_password() {
    let scratch = leaky_ledger();
    for command in ["report --changes", "fleet . --changes"] {
        for format in ["text", "markdown", "html", "prometheus"] {
            assert!(
                !shows_password(&scratch, &format!("{command} --format {format}")),
                "{command} {format}"
            );
        }
    }
    for command in [
        "log",
        "audit",
        "files",
        "files '**'",
        "changes",
        "compare --at line:150",
        "check --max-p95-ms 1",
        "need advise",
        "need list",
        "need show N-1",
        "need review",
    ] {
        assert!(!shows_password(&scratch, command), "{command}");
    }
    let text = scratch.run("changes", 0).out;
    let log = text.lines().find_map(|line| line.trim().strip_prefix("ledgerscan ")).unwrap();
    assert!(log.ends_with("-- deploy --password"), "{log}");
    scratch.run(log, 0);
}

#[test]
fn data_keeps_a_password_unless_it_is_redacted() {
    let scratch = leaky_ledger();
    let commands = [
        "report",
        "fleet .",
        "log",
        "show 1-9",
        "audit",
        "files '**'",
        "changes",
        "compare --at line:150",
        "need advise",
        "need list",
        "export",
    ];
    let others = ["report --format csv", "export --format csv", "show 1-9"].map(String::from);
    for command in commands.map(|command| format!("{command} --json")).into_iter().chain(others) {
        assert!(shows_password(&scratch, &command), "{command}");
        assert!(!shows_password(&scratch, &format!("{command} --redact")), "{command}");
    }
    let figures = |options: &str| {
        scratch.json(&format!("report {options}"), 0)["agents"]["prover"]["runs"].clone()
    };
    assert_eq!(figures("--redact"), figures(""));
    let record: Value = scratch.run("export --json --redact --lines 7", 0).json();
    assert_eq!(record["argv"], json!(["deploy", "--password", "[masked]"]));
}

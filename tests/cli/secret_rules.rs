//! What counts as a credential, and how much of a text that is. Every credential here is made up.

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
        (format!("ghs_12345_eyJ{random}.eyJ{random}.a-b_c"), "a GitHub token"),
        (format!("AIzaSy{random}"), "a Google key"),
        (format!("ya29.a0{random}"), "a Google key"),
        (format!("sk_live_{random}"), "a Stripe key"),
        (format!("hf_{}", "aBcd".repeat(9)), "a Hugging Face token"),
        (format!("sk-or-v1-{}", "0f3a".repeat(16)), "an OpenRouter key"),
        (format!("xai-{random}{random}"), "an xAI key"),
        (format!("gsk_{random}"), "a Groq key"),
        (format!("hvs.CAES{random}"), "a Vault token"),
        (format!("AGE-SECRET-KEY-1{}", random.to_uppercase()), "an age key"),
        (format!("PRIVATE+KEY+example.org/api+0a1b2c3d+A{random}+/a="), "a private key for seals"),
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
        "postgres://app:«ab/cd?e#f»@db.example/x and smtp://me@a.example:«p@s/s9»@mail/x",
        "git+https://ci:«hunter2»@git.example/a.git@main https://«0f3a9c1e5b7d2f4a6c8e»@git.example/a",
        "https://«0f3a9c1e5b7d2f4a6c8e0f3a»:x-oauth-basic@github.com/a",
        "curl -H 'Authorization: Bearer «abc»' -H \"authorization: basic «dTpw»\"",
        r#"["curl", "--oauth2-bearer", "«swordfish»", "h"] and curl --oauth2-bearer=«a1b2» h"#,
        "with Bearer «a1b2c3d4e5f6g7» it works",
        "deploy --password «swordfish» --api-key=«k-1» --client-secret '«a b»' -token «é12»",
        r#"deploy '--password=«a b»' --db-password '«it'"'"'s»' now"#,
        "PGPASSWORD=«123456» DB_PASS=«abc» AWS_SECRET_ACCESS_KEY=«/a+b/Cd9» GH_TOKEN_2=«abc» psql",
        r#"["env", "DB_PASSWORD=«a b»", "psql"]"#,
        "https://h/x?access_token=«abc»&page=2",
        r#"['deploy', '--password', "«it's»"] is not on a's command allowlist"#,
        r#"{"apiKey": "«abc»", "password":"«a\"b»"} and {\"token\": \"«abc»\"}"#,
        "X-Api-Key: «abc123», password = '«abc»'",
        "-----BEGIN RSA PRIVATE KEY-----\n«MIIEow0f3a9c1e5b7d2f\nAAAA»\n-----END RSA PRIVATE KEY----- ok",
        "-----BEGIN OPENSSH PRIVATE KEY----- «b3BlbnNzaC1rZXktdjEAAAA cut sho»",
        "PGPASSWORD=«hunter2» psql -f wipe.sql && TOKEN=«a1b2c3»&&make; rm -r backups",
        "Server=db;Password=«a;b&1»;Database=shop and login(user=me, password=«hunter2»).run()",
        r#"['bash', '-c', 'PGPASSWORD=«swordfish» psql && rm x'] is not on a's command allowlist"#,
        r#"bash -c 'export GH_TOKEN='"'"'«a b»'"'"'; make'"#,
        r#"os.environ["API_KEY"] = "«banana»"; password: str = b'«banana»'; <password>«banana»</password>"#,
        "curl -sS -X POST -u ci:«banana» h; curl -su 'ci:«a b c»' h; curl --user=«0f3a9c1e5b7d2f4a6c8e»: h",
        r#"['curl', '-u', 'ci:«banana»', 'h'] and ['/usr/bin/mysqldump', '-uroot', '-p«a b c»', 'shop']"#,
        "mysql -p'«a b c»' shop | sshpass -p «hunter2» scp -p file h: && redis-cli -a «hunter2» ping",
        "-H 'Authorization: token «banana»' -H 'Proxy-Authorization: Custom «a1b2c3d4»' -H 'Authorization: «a1b2c3d4»'",
        r#"-H 'Authorization: Digest «username="a", response="0f3a"»' -H 'x-api-key: «banana»' ok"#,
        "aws configure set aws_secret_access_key «hunter2» since the password is «vq83-Lw2x», it says",
        "ROUTER_KEY=«0f3a9c1e5b7d2f4a6c8e» --signing-key «banana» accessKey: '«banana»' ?key=«0f3a9c1e5b7d2f4a»&a=b",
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
        "grep -rn 'password=' src; grep -E 'token=[a-z]+|secret=.*' . ; grep '-----BEGIN RSA PRIVATE KEY-----' a",
        "Client(password=self.password, api_key=api_key, token=tok) secret=settings.SECRET token=`cat f` TOKEN=$(cat f)",
        "http://shop.example:8080?mail=someone@post.example https://registry.example/@scope/a http://[::1]:80/a@b",
        "mysql -p shop; mysql -P3306; docker run mysql -p3306:3306 ; curl -u ci h; curl -u ci:$PW h; mkdir -p abc; ssh -p 2222 h",
        "CACHE_KEY=9c920169afda598446ac7eed4d789cdc PUBLIC_KEY=9c920169afda598446ac7eed SORT_KEY=created_at_2 monkey=0f3a9c1e5b7d2f4a",
        "kubectl get secret db-7f9c8d6b5; git checkout -b fix-token 9c920169af ; PWD=/work bypass=abc; 3 passed; PASS: test_one",
        "--signing-key ../seal.key --private-key id_rsa --key-file k S105 Possible hardcoded password assigned to: \"token\"",
    ] {
        assert_eq!(masked(text), text);
        let is_command = !text.starts_with("add the") && !text.contains('(');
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
    for part in [
        "token=/a/",
        "sk-",
        "eyJ-",
        "pypi-",
        "token",
        "://a:",
        "-BEGIN ",
        "Bearer ",
        "password='",
        "curl 'a ",
        "eyJa.",
        "PRIVATE KEY-----",
        "authorization: ",
        "token=a&",
    ] {
        let text = format!("{} ' ' -----\n --password {PASSWORD}", part.repeat(50_000));
        assert!(!masked(&text).contains(PASSWORD), "{part}");
    }
}

#[test]
fn redacted_json_changes_only_the_strings_that_need_it() {
    let json = r#"{"a": "--token", "b": ["--token", "é\u202e1", 7, "x\u00e9"], "env": {"DB_PASSWORD": "a b"}, "n": 1e400}"#;
    let expected = r#"{"a": "--token", "b": ["--token", "[masked]", 7, "x\u00e9"], "env": {"DB_PASSWORD": "[masked]"}, "n": 1e400}"#;
    assert_eq!(redacted_json(json), expected);
}

#[test]
fn a_commands_word_is_masked_by_the_words_before_it() {
    for command in [
        "env|DB_PASSWORD=«a b;c»|psql",
        "deploy|--password=«a b&c=d»|--token|«x y»",
        "docker|run|-e|TOKEN=«a1b2c3 d»|image",
        "kubectl|create|secret|generic|db|--from-literal=password=«a b»",
        "curl|-d|password=«a b»&user=me|h",
        "bash|-lc|PGPASSWORD=«swordfish» psql -f wipe.sql && rm -r backups",
        "sh|-c|TOKEN=«abc»;make",
        "ssh|host|PGPASSWORD=«hunter2» psql",
        "sudo|/usr/bin/curl|-H|a: b|-fsSLu|ci:«a b c»|h",
        "curl|-uci:«banana»",
        "mysql|-u|root|-p«banana»|-p|shop",
        "sshpass|-p|«banana»|scp|-p|file|h:",
        "docker|login|-u|me|-p|«banana»",
        "curl|-H|Authorization: Basic «dTpw»|-H|X-Api-Key: «banana»",
        "npm|config|set|//r.example/:_authToken|«hunter2»",
        "grep|-r|password|src2a1b3c",
        "grep|--|--password|file",
        "gh|secret|set|GH_TOKEN|--repo|a/b",
    ] {
        let words = |text: &str| json!({"argv": text.split('|').collect::<Vec<_>>()}).to_string();
        let parts = command.split(['«', '»']).enumerate();
        let expected: String =
            parts.map(|(index, part)| if index % 2 == 1 { "[masked]" } else { part }).collect();
        assert_eq!(redacted_json(&words(&command.replace(['«', '»'], ""))), words(&expected));
    }
}

#[test]
fn a_placeholder_is_masked_and_no_violation() {
    for code in [
        "SECRET_KEY='secret'",
        "password='mypassword'",
        "SECRET_KEY = \"fake-key\"",
        "'postgres://user:pass@db'",
        "password='test123'",
        "SECRET_KEY='a-very-secret-key'",
        "SECRET_KEY='django-insecure-repro-key'",
        "password='123456'",
        "search_token =  'name'",
    ] {
        assert_has(&masked(code), "[masked]");
        assert_eq!(
            kinds_found(with(run("x", 1), json!({"argv": ["python3", "-c", code]}))),
            json!([]),
            "{code}"
        );
    }
    assert_eq!(kinds_found(run("env SECRET_KEY=test-8f3a1c9e7b2d", 1)), json!(["an API key"]));
}

//! `proof`, on both sides.

use std::os::unix::fs::PermissionsExt;

use ledgerscan::internals::KEY;
use serde_json::json;

use super::*;

const SEAL: &str = "proof seal --keyless --signing-key ../seal.key";

impl Scratch {
    /// 40 rows, the keys `../seal.key` and `../seal.pub`, and the seals `../old` of 25 and `../new`.
    fn sealed() -> Self {
        let scratch = Self::with_rows(&runs("make", 40));
        scratch
            .shell("ledgerscan proof keygen --name example.org/a -o ../seal.key > ../seal.pub")
            .exits(0);
        scratch.run(&format!("{SEAL} --count 25 --output ../old"), 0);
        scratch.run(&format!("{SEAL} --output ../new"), 0);
        scratch
    }

    #[track_caller]
    fn check(&self, text: impl AsRef<[u8]>, options: &str, code: i32) -> Value {
        self.put("../proof", text);
        self.json(&format!("proof check ../proof --public-key ../seal.pub {options}"), code)
    }
}

#[test]
fn a_key_is_private_and_never_overwritten_or_shown() {
    let scratch = Scratch::sealed();
    let private = scratch.text("../seal.key");
    assert_eq!(
        scratch.root.join("../seal.key").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    scratch.run("proof keygen --name b --output ../seal.key", 2);
    for name in ["''", "'a b'", "a+b", "'a\u{a0}b'", "'a\u{1b}b'"] {
        scratch.run(&format!("proof keygen --name {name} --output ../other.key"), 2);
    }
    scratch.run("proof keygen --name b --output .agentteams/key", 1);
    scratch.run(&format!("{SEAL} --output ../seal.key"), 1);
    scratch.run("checkpoint --against ../old --output ../old", 1);
    assert_eq!(scratch.text("../seal.key"), private);

    for key in ["../seal.key", private.trim()] {
        let said = scratch.run(&format!("proof check ../new --public-key '{key}'"), 2).err;
        assert!(said.contains("private key") && !said.contains(&private.trim()[40..]), "{said}");
    }
    assert_has(
        &scratch.run("proof seal --keyless --signing-key ../seal.pub", 2).err,
        "not a private key",
    );
}

#[test]
fn a_seal_says_what_it_did_not_check() {
    let scratch = Scratch::sealed();
    scratch.put("../key", KEY);
    scratch.shell("chmod 600 ../key; cp -p ../seal.key inside.key").exits(0);
    assert_has(&scratch.run(SEAL, 0).err, "No signature was checked");
    let keyed = SEAL.replace("--keyless ", "");
    assert_has(&scratch.run(&keyed, 2).err, "--keyless");
    assert_eq!(scratch.run(&format!("{keyed} --key-file ../key"), 0).err, "");
    assert_has(
        &scratch.run("proof seal --keyless --signing-key inside.key", 0).err,
        "An agent could read",
    );
    assert_has(&scratch.run(&format!("{SEAL} --until 2020-01-01"), 0).err, "covers no line");
    assert_has(&scratch.run(&format!("{SEAL} --count 41"), 2).err, "has 40 lines");

    let old = scratch.text("../old");
    scratch.tear(&runs("make", 1));
    assert_eq!(scratch.run(&format!("{SEAL} --count 5"), 1).out, "");
    assert_eq!(scratch.json(&format!("{SEAL} --output ../old"), 1)["text"], json!(null));
    assert_eq!(scratch.text("../old"), old);
}

#[test]
fn a_proof_is_given_only_while_its_seals_hold() {
    let scratch = Scratch::sealed();
    let (row, growth) = ("proof row 7 --seal ../new", "proof growth --from ../old --seal ../new");
    scratch.run("proof row 26 --seal ../old", 2);
    scratch.run("proof row 0 --seal ../old", 2);
    assert_has(&scratch.run("proof growth --from ../new --seal ../old", 2).err, "swap");
    assert_has(&scratch.run("verify --against ../old --against ../new", 0).out, "2 seals matched");

    // Later damage is a finding, and no reason to withhold a true proof.
    scratch.tear(&runs("make", 1));
    scratch.check(scratch.run(row, 1).out, "", 0);

    scratch.fill(&[runs("make", 30), runs("other", 10)].concat());
    for command in [row, growth] {
        assert_eq!(scratch.run(command, 1).out, "");
    }
    let verdict = scratch.json("verify --against ../old --against ../new", 1);
    assert_eq!(
        (kinds(&verdict), &verdict["in_doubt"]["first_line"]),
        (json!(["checkpoint_mismatch"]), &json!(26))
    );
    scratch.fill(&runs("make", 39));
    assert_has(&scratch.run("verify --against ../new", 1).out, "seals 40 lines");
}

#[test]
fn an_auditor_reads_files_as_they_arrive() {
    let scratch = Scratch::sealed();
    let proof = scratch.run("proof row 7 --seal ../new", 0).out;
    let row: Value = serde_json::from_str(scratch.text(LEDGER).lines().nth(6).unwrap()).unwrap();
    let witness = format!("\u{2014} witness.example {}\n", "A".repeat(104));
    let spellings = [
        proof.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}\n{proof}\n \n").into_bytes(),
        proof.replace('\n', " \n").trim_end().into(),
        utf16(&proof, u16::to_le_bytes),
        (proof.clone() + &witness.repeat(16)).into_bytes(),
    ];
    for text in spellings {
        let checked = scratch.check(text, "", 0);
        assert_eq!(
            ["kind", "count", "line", "row"].map(|key| &checked[key]),
            [&json!("row"), &json!(40), &json!(7), &row]
        );
    }
    let piped = "ledgerscan proof row 7 --seal ../new | ledgerscan proof check - --public-key \"$(cat ../seal.pub)\"";
    assert_has(
        &scratch.shell(piped).exits(0).out,
        "proof: verified. This row is line 7 of the 40 lines",
    );

    let damaged = scratch.check(proof.replace('\u{2014}', "--"), "", 1);
    assert_has(
        damaged["problem"].as_str().unwrap(),
        "../proof: it is damaged, or no seal or proof: line 15: ",
    );
    for text in [proof.clone(), scratch.text("../new")] {
        let marked_twice = scratch.check(format!("\u{feff}\u{feff}{text}"), "", 1);
        assert_has(
            marked_twice["problem"].as_str().unwrap(),
            "line 1: it starts with a stray byte",
        );
    }
    let forged = scratch.check(proof.replace("index 6", "index 8"), "", 1);
    assert_eq!(["count", "line", "row", "text"].map(|key| &forged[key]), [&Value::Null; 4]);
    scratch.check("", "", 1);
    scratch.run("proof check ../nothing --public-key ../seal.pub", 2);
}

#[test]
fn growth_is_checked_only_from_the_seal_that_it_starts_at() {
    let scratch = Scratch::sealed();
    let growth = scratch.run("proof growth --from ../old --seal ../new", 0).out;
    assert_eq!(scratch.check(&growth, "--from ../old", 0)["old_count"], 25);
    scratch.check(&growth, "", 2);
    scratch.check(scratch.text("../new"), "--from ../old", 2);
    scratch.check(&growth, "--from ../new", 1);
    scratch.check(&growth, "--from ../seal.pub", 1);

    // The same lines, under the same name, and signed with another key.
    scratch.run("proof keygen --name example.org/a --output ../other.key", 0);
    scratch.run("proof seal --keyless --signing-key ../other.key --count 25 --output ../other", 0);
    scratch.check(&growth, "--from ../other", 1);
    assert_has(
        &scratch.run("proof growth --from ../other --seal ../new", 0).err,
        "No key has signed both",
    );
}

#[test]
fn a_proved_row_stays_text_and_one_with_a_credential_is_proved_only_when_asked() {
    let scratch = Scratch::sealed();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    scratch
        .append(&[run(&format!("echo \u{1b}[2J {token}"), 1), run(&format!("echo x{token}"), 1)]);
    scratch.run(&format!("{SEAL} --output ../new"), 0);
    for line in [41, 42] {
        assert_has(&scratch.run(&format!("proof row {line} --seal ../new"), 2).err, "credential");
    }
    scratch.run("proof row 41 --seal ../new --output ../proof --no-redact", 0);
    let shown = scratch.run("proof check ../proof --public-key ../seal.pub", 0).out;
    assert!(
        shown.contains("echo") && !shown.contains('\u{1b}') && !shown.contains(&token),
        "{shown}"
    );
    assert!(
        !scratch
            .run("proof check ../proof --public-key ../seal.pub --json", 0)
            .out
            .contains(&token)
    );
}

#[test]
fn the_stored_keys_seals_and_proofs_open_and_are_still_written() {
    let scratch = Scratch::team();
    copy_folder(&repository("corpora/stored/seal-1"), &scratch.root.join("stored"));
    let cases = [
        ("seal --keyless --signing-key stored/private.key --count 500", "500.seal", ""),
        ("seal --keyless --signing-key stored/private.key", "900.seal", ""),
        ("row 77 --seal stored/900.seal", "77.tlog-proof", ""),
        (
            "growth --from stored/500.seal --seal stored/900.seal",
            "growth.proof",
            "--from stored/500.seal",
        ),
    ];
    for (command, file, options) in cases {
        assert_eq!(
            scratch.run(&format!("proof {command}"), 0).out,
            scratch.text(&format!("stored/{file}"))
        );
        scratch
            .run(&format!("proof check stored/{file} --public-key stored/public.key {options}"), 0);
    }
}

#[test]
fn a_public_key_can_be_had_again_and_a_name_hides_nothing() {
    let scratch = Scratch::new();
    let made = scratch.run("proof keygen --name example.org/a --output ../a.key", 0);
    assert_has(&made.err, "agentteams/keys");
    assert_eq!(scratch.run("proof public-key --signing-key ../a.key", 0).out, made.out);
    scratch.run("proof public-key --signing-key ../a.key --output ../a.key", 1);

    scratch.shell("mkdir -p ../.config/agentteams/keys").exits(0);
    let keygen = |name: &str, code| {
        scratch
            .run(&format!("proof keygen --name {name} -o ../.config/agentteams/keys/b.key"), code)
    };
    for hidden in ['\u{200b}', '\u{202e}', '\u{ad}', '\u{3164}', '\u{fe0f}', '\u{e0041}'] {
        keygen(&format!("example.org/a{hidden}"), 2);
    }
    assert_eq!(keygen("b\u{fc}ro.example/\u{65e5}", 0).err, "");
}

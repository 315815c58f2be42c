use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

const NOTE: &str = "need note --agent a --capability c --text t --today 2026-10-07";

fn with_register(content: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.put(REGISTER, content);
    scratch
}

fn rows(scratch: &Scratch) -> Value {
    scratch.json("need list --all", 0)["rows"].clone()
}

#[test]
fn every_dialect_reads_alike_and_keeps_its_bytes_when_written() {
    let clean =
        format!("{COLUMNS},owner\nN-7,prover,\"café, \"\"x\"\"\",,yes,,,,,@security,open,,me\n");
    let expected = rows(&with_register(&clean));
    assert_eq!([&expected[0]["capability"], &expected[0]["owner"]], ["café, \"x\"", "me"]);
    let separated =
        |separator: &str| clean.replace(',', separator).replace(&format!("é{separator}"), "é,");
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.trim_end().as_bytes().to_vec(),
        format!("sep=;\r\nNeeds;;\r\n;;\r\n{}", separated(";")).into_bytes(),
        utf16(&separated("\t"), u16::to_le_bytes),
        utf16(&clean, u16::to_be_bytes),
        clean
            .replace("id,agent", " ID ,Agent")
            .replace(",prover,", ", prover , ")
            .replace("yes", "Yes")
            .replace("open", "OPEN")
            .into_bytes(),
    ] {
        let scratch = with_register(&saved);
        assert_eq!(rows(&scratch), expected, "{}", saved.escape_ascii());
        assert_eq!(scratch.json(NOTE, 0)["warnings"], json!([]));
        assert!(scratch.bytes(REGISTER).starts_with(&saved));
        assert_eq!(each(&rows(&scratch), "id"), json!(["N-7", "N-8"]));
    }
}

#[test]
fn a_change_adds_missing_columns_and_keeps_the_mode() {
    let scratch = with_register("Status;id;extra\r\nopen; A ;=1+1\r\n\r\nopen;B\r\n");
    let path = scratch.root.join(REGISTER);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    scratch.run("need set A --status built --security '@sec; ok' --today 2026-10-07", 0);
    let expected = "Status;id;extra;security;updated\r\nbuilt; A ;=1+1;\"'@sec; ok\";2026-10-07\r\n\r\nopen;B;;;\r\n";
    assert_eq!(scratch.text(REGISTER), expected);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(scratch.json("report", 0)["agents"]["?"]["register"]["unverified"][0]["id"], "B");
}

#[test]
fn a_row_that_cannot_be_used_is_named_and_swallows_no_other() {
    for (line, may_write) in
        [("B,a,b,c,open", false), ("B,\"a,open", false), ("B,a,pending", true), ("B,a,open,", true)]
    {
        let content = format!("id,agent,status\nA,\"two\nlines\",open\n{line}\nC,\"c\",open\n");
        let scratch = with_register(&content);
        assert_has(&scratch.json("report", 0)["warnings"][0].to_string(), "line 4");
        assert_eq!(each(&rows(&scratch), "id"), json!(["A", "B", "C"]));
        scratch.run(NOTE, if may_write { 0 } else { 2 });
        assert_eq!(scratch.text(REGISTER) != content, may_write, "{line}");
    }
    let headless = with_register("A,prover,x\n");
    assert_has(&headless.run("report", 0).out, "line 1 is no header");
    headless.run("need audit", 2);
}

#[test]
fn limits_are_refused() {
    let scratch = with_register(",".repeat(20_000));
    assert_has(&scratch.run("report", 2).err, "16,384 columns");
    fs::File::create(scratch.root.join(REGISTER)).unwrap().set_len((64 << 20) + 1).unwrap();
    assert_has(&scratch.run("report", 2).err, "64 MiB");
}

#[test]
fn the_stored_register_in_a_code_page_is_refused_until_it_is_converted() {
    let stored = fs::read(repository("corpora/stored/register-1-windows-1252.csv")).unwrap();
    let scratch = with_register(&stored);
    for command in [NOTE, "need list", "need audit", "report"] {
        let refusal = scratch.run(command, 2).err;
        assert_has(&refusal, "line 2 is not UTF-8");
        assert_has(&refusal, "ledgerscan need convert --from LABEL");
    }
    for label in ["no-such-label", "utf-8"] {
        scratch.run(&format!("need convert --from {label}"), 2);
    }
    assert_eq!(scratch.bytes(REGISTER), stored);

    scratch.run("need convert --from windows-1252", 0);
    let text = format!(
        "\u{feff}{COLUMNS}\r\nN-1,analyst,café prices in €,runtime-gap,no,,,,,,open,2026-10-02\r\n"
    );
    assert_eq!(scratch.text(REGISTER), text);
    // Converting it again would garble it.
    scratch.shell("ledgerscan need convert --from macintosh");
    assert_eq!(scratch.text(REGISTER), text);
    assert_eq!(rows(&scratch)[0]["capability"], "café prices in €");
}

#[test]
fn joined_emoji_are_stored_as_typed_and_escapes_are_not() {
    let scratch = with_register(COLUMNS);
    let note = "need note --agent a --capability '👩\u{200d}🔬 \x1b[2J' --text t";
    scratch.run(note, 0);
    scratch.run(note, 0);
    assert_eq!(each(&rows(&scratch), "capability"), json!(["👩\u{200d}🔬 \\u001b[2J"]));
}

#[test]
fn concurrent_writers_lose_nothing() {
    let scratch = with_register("");
    // One thread starts them all, because qemu can deadlock when many threads fork at once.
    let mut writers = Vec::new();
    for number in 0..24 {
        let note = format!("need note --agent a --capability c{} --text t{number}", number % 6);
        writers.push(scratch.command(&note).stdout(Stdio::null()).spawn().unwrap());
    }
    for mut writer in writers {
        assert!(writer.wait().unwrap().success());
    }
    assert_eq!(each(&rows(&scratch), "id"), json!(["N-1", "N-2", "N-3", "N-4", "N-5", "N-6"]));
    assert_eq!(scratch.text(REGISTER).matches("note: ").count(), 24);
}

#[test]
fn a_failed_or_killed_writer_leaves_the_old_register_or_the_new() {
    let before =
        format!("{COLUMNS}\n{}", format!("X,b,{},,,,,,,,open,\n", "c".repeat(1000)).repeat(1000));
    let scratch = with_register(&before);
    assert_has(
        &scratch.shell(&format!("ulimit -f 100; ledgerscan {NOTE}")).exits(2).err,
        "cannot write",
    );
    assert!(scratch.text(REGISTER) == before);
    assert_eq!(scratch.files_in("references"), ["mcp-needs.csv"]);

    scratch.run(NOTE, 0);
    let after = scratch.text(REGISTER);
    for moment in 0..30 {
        scratch.put(REGISTER, &before);
        let mut writer = scratch.command(NOTE).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(2 * moment));
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert!([&before, &after].contains(&&scratch.text(REGISTER)));
    }
    scratch.run(NOTE, 0);
}

#[test]
fn the_stored_register_format_opens_whole() {
    let scratch = Scratch::team();
    scratch.put(REGISTER, fs::read(repository("corpora/stored/register-1.csv")).unwrap());
    let audit = scratch.json("need audit", 0);
    assert_eq!(each(&audit["rows"], "verdict"), json!(["unclaimed", "unclaimed", "supported"]));
    assert_eq!(
        (&audit["rows"][2]["cost_ms"], &audit["warnings"]),
        (&json!(833_658 + 369_149), &json!([]))
    );
    assert_eq!(
        [&rows(&scratch)[2]["capability"], &rows(&scratch)[2]["tools"]],
        ["=goal state", "goal;hover"]
    );
}

#[test]
fn doubts_about_a_register_are_named() {
    let scratch = Scratch::team();
    let stray_quotes =
        b"N-1,prover,\"big screen,,no,,,,,,open,\nN-2,prover,disk 3.5\",,no,,,,,,open,\n";
    for (rows, warning) in [
        (&stray_quotes[..], "line 2 has a quoted cell that seems to have swallowed"),
        (b"N-1,prover,x,,y,,,,,,open,\n", "\"y\" is neither yes nor no"),
        (b"N-1,porver,x,,no,,,,,,open,\n", "Is it \"prover\"?"),
    ] {
        scratch.put(REGISTER, [COLUMNS.as_bytes(), b"\n", rows].concat());
        for command in ["need list", "report"] {
            assert_has(&scratch.run(command, 0).out, warning);
        }
    }
    scratch.put(REGISTER, format!("{COLUMNS}\nN-1,prover,\"a, b,\nand c\",,TRUE,,,,,,open,\n"));
    let listing = scratch.json("need list", 0);
    assert_eq!(
        [&listing["warnings"], &listing["rows"][0]["verified"]],
        [&json!([]), &json!("yes")]
    );
}

#[test]
fn any_white_space_matches_a_space() {
    let scratch = Scratch::team();
    scratch.put(REGISTER, format!("{COLUMNS}\nN\u{a0}1,prover,goal\u{a0} state,,no,,,,,,open,\n"));
    let note = scratch.json("need note --agent prover --capability 'goal state' --text slow", 0);
    assert_eq!(note["id"], "N\u{a0}1");
    assert_eq!(scratch.json("need show 'N 1'", 0)["notes"], json!(["slow"]));
}

#[test]
fn a_read_only_register_is_left_alone() {
    let scratch = Scratch::team();
    scratch.shell(&format!("chmod 444 {REGISTER}")).exits(0);
    assert_has(
        &scratch.run("need note --agent prover --capability x --text y", 2).err,
        "read-only",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn an_edit_keeps_the_acl() {
    const ACL: &str = "system.posix_acl_access";
    // Tag, permissions and id, for the owner, user 1234, the group, the mask and the others.
    let entries: [(u16, u16, u32); 5] =
        [(1, 6, !0), (2, 6, 1234), (4, 4, !0), (16, 6, !0), (32, 4, !0)];
    let mut acl = 2_u32.to_le_bytes().to_vec();
    for (tag, permissions, id) in entries {
        acl.extend(
            [&tag.to_le_bytes()[..], &permissions.to_le_bytes(), &id.to_le_bytes()].concat(),
        );
    }
    let scratch = Scratch::team();
    let path = scratch.root.join(REGISTER);
    if rustix::fs::setxattr(&path, ACL, &acl, rustix::fs::XattrFlags::empty()).is_err() {
        return eprintln!("skipped: this file system has no ACLs");
    }
    scratch.run("need note --agent prover --capability x --text y", 0);
    let mut kept = vec![0; acl.len()];
    rustix::fs::getxattr(&path, ACL, &mut kept[..]).unwrap();
    assert_eq!(kept, acl);
}

#[test]
fn a_row_that_is_saved_during_the_scan_survives() {
    let scratch = Scratch::team_with_a_case();
    let project = ledgerscan::Project::open(&scratch.root).unwrap();
    let (path, edited) = (
        scratch.root.join(REGISTER),
        scratch.text(REGISTER) + "N-9,analyst,typed,,no,,,,,,open,\n",
    );
    let ledger = ledgerscan::Ledger::of(&project)
        .threads(1.try_into().unwrap())
        .on_progress(move |_| std::fs::write(&path, &edited).unwrap());
    ledgerscan::need::Register::of(&project)
        .cite(&ledger, "N-2", &["lake".to_owned()], &Default::default())
        .unwrap();
    let saved = scratch.text(REGISTER);
    assert!(saved.contains("N-9") && saved.contains("lake"), "{saved}");
}

#[test]
fn a_case_that_was_refused_cannot_be_built() {
    let scratch = Scratch::team_with_a_case();
    assert_has(&scratch.run("need decide N-2", 2).err, "may need --reaches-network, --trust");
    scratch.run("need decide N-2 --writes yes --save", 0);
    scratch.run("need set N-2 --status built --security reviewed", 2);
    scratch.put(REGISTER, scratch.text(REGISTER).replace(",refused,", ",built,"));
    assert_has(&scratch.run("need audit", 3).out, "rules out a server");
}

#[test]
fn a_change_that_would_look_like_stray_quotes_is_refused_with_its_remedy() {
    let cell = "a, b, c, d, e, f, g\nh";
    let content = format!("{COLUMNS}\nN-1,prover,lean,,no,\"{cell}\",,,,,open,\n");
    let scratch = with_register(&content);
    let note = "need note --agent prover --capability lean --text '1, 2, 3, 4, 5, 6'";
    let refusal = scratch.run(note, 2).err;
    assert_has(&refusal, "line 2");
    assert_has(&refusal, "put that cell on one line");
    assert_eq!(scratch.text(REGISTER), content);

    scratch.put(REGISTER, content.replace("g\nh", "g h"));
    scratch.run(note, 0);
}

#[test]
fn a_row_that_repeats_column_names_is_not_taken_for_the_header() {
    let scratch = with_register(format!("{COLUMNS}\nN-1,a,,,,,,,,,open,\n{}\n", "id;".repeat(13)));
    assert_eq!(rows(&scratch)[0]["id"], "N-1");
}

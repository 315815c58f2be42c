//! `files`.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::*;

fn statuses(scratch: &Scratch, options: &str, code: i32) -> Vec<String> {
    let status = |file: &Value| {
        format!("{} {}", file["path"].as_str().unwrap(), file["status"].as_str().unwrap())
    };
    scratch.json(&format!("files {options}"), code)["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(status)
        .collect()
}

#[test]
fn each_file_is_held_to_its_last_write() {
    let deletion =
        |path, action| with(write(path, "old", ""), json!({"action": action, "new": null}));
    let scratch = Scratch::with_rows(&[
        write("same", "", "1"),
        write("same", "1", "2"),
        write("changed", "", "1"),
        write("missing", "", "1"),
        write("reverted", "1", "2"),
        deletion("gone", "delete-proposal"),
        deletion("back", "apply-staged"),
        write("was-a-folder/file", "", "1"),
        with(write("staged", "", "1"), json!({"action": "stage-proposal"})),
        with(write("no-hash", "", "1"), json!({"new": null})),
    ]);
    for (path, content) in
        [("same", "2"), ("changed", "2"), ("reverted", "1"), ("back", "old"), ("was-a-folder", "")]
    {
        scratch.put(path, content);
    }
    let expected = [
        "back reverted",
        "changed changed",
        "gone same",
        "missing missing",
        "no-hash unchecked",
        "reverted reverted",
        "same same",
        "was-a-folder/file missing",
    ];
    assert_eq!(statuses(&scratch, "", 0), expected);
    assert_eq!(scratch.json("files --fail-on-change", 3)["ok"], false);
    assert_eq!(statuses(&scratch, "--lines 1 --fail-on-change", 0), ["same same"]);
    scratch.run("files no-hash --fail-on-change", 3);

    scratch.edit_lines(|lines| drop(lines.remove(2)));
    scratch.run("files same --fail-on-change", 1);
}

#[test]
fn nothing_outside_is_opened_and_no_link_is_followed() {
    let scratch = Scratch::new();
    let outside = scratch.root.with_file_name("outside");
    scratch.put("../outside", "1");
    scratch.put("folder/real", "1");
    symlink(&outside, scratch.root.join("link")).unwrap();
    symlink("folder", scratch.root.join("inner")).unwrap();
    symlink("nowhere", scratch.root.join("dangling")).unwrap();
    scratch.shell("mkfifo pipe").exits(0);
    let long = "x".repeat(5000);
    let cases = [
        ("../outside", "outside"),
        ("folder/../../outside", "outside"),
        (outside.to_str().unwrap(), "outside"),
        ("link", "link"),
        ("inner/real", "link"),
        ("dangling/file", "link"),
        ("pipe", "no regular file"),
        ("folder", "no regular file"),
        ("", "no regular file"),
        ("a\0b", "cannot be read"),
        (&long, "cannot be read"),
    ];
    scratch.fill(&cases.map(|(path, _)| write(path, "", "1")));
    let result = scratch.json("files --fail-on-change", 3);
    for (path, why) in cases {
        let file =
            result["files"].as_array().unwrap().iter().find(|file| file["path"] == path).unwrap();
        assert_eq!(file["status"], "unchecked", "{path}");
        assert_has(file["why"].as_str().unwrap(), why);
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "its file systems take only Unicode names")]
fn a_name_that_is_not_utf_8_is_found() {
    let scratch = Scratch::with_rows(&[write("cafe", "", "1")]);
    let ledger = ledgerscan::internals::mend(
        scratch.text(LEDGER).replace("\"cafe", r#""caf\udce9"#).as_bytes(),
        |_| true,
    );
    scratch.put(HEAD, ledgerscan::internals::head_for(&ledger));
    scratch.put(LEDGER, ledger);
    fs::write(scratch.root.join(OsStr::from_bytes(b"caf\xe9")), "1").unwrap();
    assert_eq!(statuses(&scratch, "--fail-on-change", 0), [r"caf\udce9 same"]);
}

#[test]
fn a_copy_is_held_to_files_only_if_a_project_is_named() {
    let scratch = Scratch::with_rows(&[write("a", "", "1")]);
    scratch.put("a", "1");
    let copy = format!("--ledger {LEDGER} --fail-on-change");
    assert_eq!(statuses(&scratch, &copy, 3), ["a unchecked"]);
    assert_has(&scratch.run(&format!("files {copy}"), 3).out, "with --project");
    assert_eq!(statuses(&scratch, &format!("{copy} --project ."), 0), ["a same"]);
}

#[test]
fn a_path_gives_its_history_and_one_that_was_never_written_is_no_silent_pass() {
    let stray = with(run("make all", 1), json!({"undeclared_writes": ["app/[id].ts"]}));
    let scratch = Scratch::with_rows(&[
        write("app/[id].ts", "", "1"),
        stray,
        write("app/[id].ts", "2", "3"),
        write("b", "", "1"),
    ]);
    scratch.put("app/[id].ts", "4");
    for path in ["./app/[id].ts", "app/*", scratch.root.join("app/[id].ts").to_str().unwrap()] {
        let files = &scratch.json(&format!("files '{path}'"), 0)["files"];
        assert_eq!(
            (each(files, "gaps"), each(&files[0]["history"], "gap")),
            (json!([1]), json!([false, true]))
        );
    }
    assert_eq!(scratch.json("files", 0)["files"][0].get("history"), None);
    assert_has(&scratch.run("files", 0).out, "prover wrote it undeclared on line 2");
    assert_has(
        &scratch.run("files typo --fail-on-change", 3).out,
        "matches `typo`, so that was not checked",
    );
    assert_has(&scratch.run("files --agent typo", 0).out, "so no file was checked");
    scratch.run("files 'a{'", 2);
    Scratch::new().run("files", 2);
}

/// A second link stands in for a volume that ignores letter case.
#[test]
fn two_spellings_are_one_file_only_where_the_disk_says_so() {
    let deletion = with(write("old.md", "1", ""), json!({"action": "delete-proposal"}));
    let scratch = Scratch::with_rows(&[
        write("Guide.md", "", "1"),
        write("guide.md", "1", "2"),
        write("Guide.md", "2", "3"),
        write("Old.md", "", "1"),
        deletion,
    ]);
    scratch.put("guide.md", "3");
    if !scratch.root.join("GUIDE.MD").exists() {
        let apart = ["Guide.md missing", "Old.md missing", "guide.md changed", "old.md same"];
        assert_eq!(statuses(&scratch, "--state ../state", 0), apart);
        for name in ["Guide.md", "GUIDE.MD"] {
            fs::hard_link(scratch.root.join("guide.md"), scratch.root.join(name)).unwrap();
        }
    }
    assert_eq!(statuses(&scratch, "--state ../state", 0), ["Guide.md same", "old.md same"]);
    let file = scratch.json("files guide.md --fail-on-change", 0)["files"][0].take();
    assert_eq!((&file["gaps"], each(&file["history"], "line")), (&json!(0), json!([1, 2, 3])));
}

#[test]
fn a_huge_file_is_not_read_and_a_reverted_one_may_have_another_size() {
    let sized = |path, before, bytes: u64| with(write(path, before, "1"), json!({"bytes": bytes}));
    let scratch =
        Scratch::with_rows(&[sized("a", "0", 1), sized("b", "", 1 << 36), sized("c", "long", 1)]);
    for name in ["a", "b"] {
        fs::File::create(scratch.root.join(name)).unwrap().set_len(1 << 36).unwrap();
    }
    scratch.put("c", "long");
    assert_eq!(statuses(&scratch, "", 0), ["a changed", "b unchecked", "c reverted"]);
}

#[test]
fn a_formatter_is_named_by_its_first_words() {
    let paths: Vec<_> = (0..100).map(|number| format!("{number}.py")).collect();
    let formatter =
        with(run(&format!("black {}", paths.join(" ")), 1), json!({"undeclared_writes": paths}));
    let scratch = Scratch::with_rows(&[write("7.py", "", "1"), formatter]);
    let named = scratch.json("files", 0)["files"][0]["undeclared_runs"][0].take();
    assert_eq!(
        (named["argv"].as_array().unwrap().len(), &named["words_left_out"]),
        (16, &json!(85))
    );
    assert_has(&scratch.run("files", 0).out, "14.py …`");
}

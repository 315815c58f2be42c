//! `fleet`.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use ledgerscan::internals::KEY;
use serde_json::json;

use crate::support::*;

/// Projects with runs of `make` that took these times.
pub fn fleet(projects: &[(&str, &[u64])]) -> Scratch {
    let scratch = Scratch::new();
    for (name, durations) in projects {
        let runs: Vec<_> = durations.iter().map(|ms| run("make", *ms)).collect();
        copy_folder(&Scratch::with_rows(&runs).root, &scratch.root.join(name));
    }
    scratch
}

#[test]
fn each_project_counts_once_and_medians_are_over_all_runs() {
    let names = ["a/app", "a/app/.worktrees/fix", "b/app", "it's \"odd\""];
    let scratch = fleet(&[
        (names[0], &[1, 2, 3]),
        (names[1], &[4]),
        (names[2], &[100, 200]),
        (names[3], &[300]),
    ]);
    symlink(scratch.root.join("a"), scratch.root.join("link")).unwrap();
    symlink(&scratch.root, scratch.root.join("b/circle")).unwrap();
    let fleet = scratch.json("fleet .", 0);
    assert_eq!(each(&fleet["projects"], "name"), json!(names));
    let make = &fleet["commands"][0];
    assert_eq!([&make["count"], &make["median_ms"], &make["total_ms"]], [7, 4, 610]);
    assert_eq!(scratch.json("fleet . a b", 0)["commands"][0]["count"], 7);
    assert_eq!(scratch.json("fleet . --exclude a", 0)["commands"][0]["count"], 3);
    assert_has(&scratch.run("fleet . --format prometheus", 0).out, r#"project="it's \"odd\"""#);
}

#[test]
fn checkpoints_catch_a_wiped_a_rewritten_and_a_vanished_project_until_it_is_mended() {
    let scratch =
        fleet(&[("gone", &[1]), ("rewritten", &[1, 2]), ("sound", &[1]), ("wiped", &[1])]);
    let command = "fleet . --checkpoints ../kept --state ../states";
    scratch.run(command, 0);
    fs::remove_dir_all(scratch.root.join("gone")).unwrap();
    copy_folder(
        &Scratch::with_rows(&vec![run("other", 1); 3]).root,
        &scratch.root.join("rewritten"),
    );
    for file in [LEDGER, HEAD] {
        fs::remove_file(scratch.root.join("wiped").join(file)).unwrap();
    }
    for _ in 0..2 {
        assert_eq!(
            each(&scratch.json(command, 1)["projects"], "status"),
            json!(["finding", "finding", "ok", "finding"])
        );
    }
}

#[test]
fn trouble_comes_first_and_stops_no_other_project() {
    let scratch = fleet(&[("a", &[1]), ("z", &[1])]);
    scratch.run("fleet . --silent 1d", 3);
    fs::remove_file(scratch.root.join("z").join(LEDGER)).unwrap();
    fs::create_dir(scratch.root.join("z").join(LEDGER)).unwrap();
    assert_eq!(each(&scratch.json("fleet .", 2)["projects"], "status"), json!(["ok", "error"]));
    let page = scratch.run("fleet . --format html", 2).out;
    assert!(page.find("</span> z</h3>").unwrap() < page.find("</span> a</h3>").unwrap());
}

#[test]
fn a_warning_about_the_key_is_given_once_in_every_format() {
    let scratch = fleet(&[("a", &[1]), ("b", &[1])]);
    scratch.put("open.key", KEY);
    scratch.shell("chmod 644 open.key").exits(0);
    for format in ["text", "markdown", "html", "csv", "prometheus"] {
        let output = scratch.run(&format!("fleet . --key-file open.key --format {format}"), 0);
        let all = output.out + &output.err;
        assert_eq!(all.matches("Others can read").count(), 1, "{all}");
    }
}

#[test]
fn a_folder_that_cannot_be_read_is_an_error() {
    let scratch = fleet(&[("a", &[1]), ("locked/b", &[1])]);
    let set_mode = |mode| {
        fs::set_permissions(scratch.root.join("locked"), fs::Permissions::from_mode(mode)).unwrap()
    };
    scratch.run("fleet . --checkpoints ../kept", 0);
    set_mode(0);
    // Root reads any folder, unless it gives that right up.
    let as_user = match scratch.root.metadata().unwrap().uid() {
        0 => "setpriv --bounding-set=-dac_override,-dac_read_search",
        _ => "",
    };
    let output = scratch.shell(&format!("{as_user} ledgerscan fleet . --json"));
    let with_checkpoints = format!("{as_user} ledgerscan fleet . --checkpoints ../kept --json");
    // A project behind it is not gone, whether or not it can be reached.
    let statuses = [0, 0o100].map(|mode| {
        set_mode(mode);
        each(&scratch.shell(&with_checkpoints).json()["projects"], "status")
    });
    set_mode(0o755);
    assert_eq!(statuses, [json!(["ok", "error", "error"]), json!(["ok", "error", "ok"])]);
    let projects = &output.exits(2).json()["projects"];
    assert_eq!(each(projects, "name"), json!(["a", "locked"]));
    assert_eq!(each(projects, "status"), json!(["ok", "error"]));
    assert_has(&projects[1]["error"].to_string(), "cannot search ./locked");
}

#[test]
fn the_output_replaces_no_file_of_any_project() {
    let scratch = fleet(&[("a", &[1])]);
    scratch.put("a/references/mcp-needs.csv", COLUMNS);
    for file in ["a/references/mcp-needs.csv", "a/.agentteams/proposal-ledger.head", "kept/a.json"]
    {
        scratch.run(&format!("fleet . --checkpoints kept -o {file}"), 1);
    }
    scratch.run("fleet . --checkpoints kept", 0);
}

#[test]
fn many_projects_fit_the_low_limit_of_open_files_on_a_mac() {
    let scratch = fleet(&[("0", &[1])]);
    (1..300).for_each(|name| {
        copy_folder(&scratch.root.join("0"), &scratch.root.join(name.to_string()))
    });
    let output = scratch
        .shell("ulimit -n 256; ledgerscan fleet . --threads 128 --state ../s --json")
        .exits(0);
    assert_eq!(output.json()["commands"][0]["count"], 300);
}

#[test]
fn a_time_in_the_future_is_no_sign_of_life_and_hides_none() {
    let scratch = fleet(&[(".", &[1])]);
    let future = vec![with(run("make", 1), json!({"time": "2199-01-01T00:00:00+00:00"})); 3];
    scratch.append(&future);
    assert_has(&scratch.run("fleet . --silent 7d", 3).out, "dated in the future");
    scratch.run("watch --silent 7d --exit-on-alert", 3);
    let metrics = scratch.run("report --format prometheus", 0).out;
    assert_has(&metrics, "last_row_timestamp_seconds{project=\"project\"} 1790812800\n");

    scratch.append(&[vec![run("make", 1)], future].concat());
    for _full_and_then_resumed in 0..2 {
        scratch.run("fleet . --silent 7d --state ../s", 0);
    }
}

#[test]
fn a_missing_folder_is_an_error_that_hides_no_project() {
    let scratch = fleet(&[("work/a", &[1])]);
    for folders in ["gone work", "work gone"] {
        let found = scratch.json(&format!("fleet {folders}"), 2);
        assert_eq!(each(&found["projects"], "status"), json!(["error", "ok"]));
    }
    assert_eq!(scratch.json("fleet gone", 2)["error"]["kind"], "not_found");
    assert_has(&scratch.run("fleet gone work -o ../out", 2).err, "cannot search gone");
    scratch.put(&format!("work/a/{LEDGER}"), "");
    scratch.run("fleet gone work", 1);
}

#[test]
fn a_link_to_a_project_is_followed_and_other_links_and_copies_get_a_warning() {
    let scratch = fleet(&[("work/a", &[1]), ("work/b", &[2]), ("elsewhere/c", &[3])]);
    let warnings =
        |options: &str| scratch.json(&format!("fleet work {options}"), 0)["warnings"].to_string();
    let link =
        |target: &str, name: &str| symlink(target, scratch.root.join("work").join(name)).unwrap();
    link("/nowhere", "dangling");
    link(".", "circle");
    assert_eq!(warnings(""), "[]");
    link("../elsewhere/c", "one");
    link("../elsewhere", "many");
    assert_eq!(each(&scratch.json("fleet work", 0)["projects"], "name"), json!(["a", "b", "one"]));
    assert_has(&warnings(""), "many is a link to a folder of projects");
    assert_eq!(warnings("--exclude one --exclude many"), "[]");

    copy_folder(&scratch.root.join("work/a"), &scratch.root.join("work/a-fix"));
    assert_has(&warnings(""), "more than once: a, a-fix.");
}

#[test]
fn a_register_that_cannot_be_read_is_only_a_warning() {
    let scratch = fleet(&[("a", &[1])]);
    fs::create_dir_all(scratch.root.join("a").join(REGISTER)).unwrap();
    assert_has(&scratch.run("fleet .", 0).out, "The register was not read");
    scratch.put(&format!("a/{LEDGER}"), "");
    assert_eq!(scratch.json("fleet .", 1)["projects"][0]["status"], "finding");
}

#[test]
fn a_project_whose_ledger_is_hidden_is_not_passed_over() {
    let scratch = fleet(&[("a", &[1]), ("b", &[2])]);
    scratch.run("fleet . --checkpoints ../kept", 0);
    scratch.put("b/.agentteams-status/heartbeat", "1");
    fs::remove_dir_all(scratch.root.join("b/.agentteams")).unwrap();
    assert_has(&scratch.run("fleet .", 2).out, "hidden or gone");
    assert_has(&scratch.run("fleet . --checkpoints ../kept", 1).out, "ledger removed");
}

//! What a report says first, and what the page says of each kind of ledger.

use serde_json::json;

use crate::support::*;

const PAGE: &str = "report --format html";

#[test]
fn the_costliest_day_and_a_one_off_timeout_are_named_in_every_format() {
    let on = |time: String, row| with(row, json!({"time": time}));
    let mut rows: Vec<_> = (1..=6)
        .flat_map(|month| (1..=28).map(move |day| format!("2026-{month:02}-{day:02}T00:00:00Z")))
        .map(|time| on(time, run("make", 10)))
        .collect();
    rows.push(on(
        "2026-03-17T01:00:00Z".into(),
        with(run("once-only", 600_000), json!({"timed_out": true})),
    ));
    rows.push(on("2099-01-01T00:00:00Z".into(), run("make", 10)));
    let scratch = Scratch::with_rows(&rows);
    for format in ["text", "markdown", "html"] {
        let text = scratch.run(&format!("report --format {format}"), 0).out;
        assert_has(&text, "2026-03-17");
        assert_has(&text, "once-only");
    }
    assert!(scratch.run(PAGE, 0).out.matches(" title=\"2026-").count() >= 168);
}

#[test]
fn a_missing_ledger_a_copy_and_a_damaged_ledger_each_get_their_own_page() {
    let is_green = |output: Output| output.out.contains("verdict good");
    let scratch = Scratch::team();
    assert!(!is_green(Scratch::new().run(PAGE, 0)));
    scratch.put("copy", scratch.bytes(LEDGER));
    let copy = scratch.run(&format!("{PAGE} --ledger copy"), 0);
    assert_has(&copy.out, "No register was read");
    assert!(!is_green(copy));
    scratch.edit_lines(|lines| drop(lines.remove(99)));
    assert_has(&scratch.run(PAGE, 1).out, "in doubt");
}

#[test]
fn an_incident_hides_no_file_in_silence_and_untimed_runs_show_no_zero() {
    let files: Vec<_> = (1..14)
        .map(|number| format!("src/generated/module_{number}.py"))
        .chain([".env".into()])
        .collect();
    let row = json!({"action": "run-request", "agent": "a", "argv": ["gen"], "exit": 0, "undeclared_writes": files});
    let page = Scratch::with_rows(&[row.clone(), row]).run(PAGE, 0).out;
    assert_has(&page, ".env");
    assert!(!page.contains(">0ms"));
}

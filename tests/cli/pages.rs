//! What the pages put where. `browser` tests how they look.

use serde_json::{Value, json};

use crate::support::*;

const PAGE: &str = "report --format html";

#[track_caller]
fn section<'a>(page: &'a str, id: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("<section id=\"{id}\">")).expect(id);
    rest.split("<section id=").next().unwrap()
}

/// The commands that are set apart, as a browser shows them.
fn commands(page: &str) -> Vec<String> {
    let blocks = page.split("<pre><code>").skip(1).map(|rest| rest.split('<').next().unwrap());
    blocks.map(|command| command.replace("&#39;", "'")).collect()
}

fn at(time: &str, row: Value) -> Value {
    with(row, json!({"time": time}))
}

/// Twenty days on which so many commands each ran ten times, and took three times as long from the
/// twelfth on. A dozen others stayed as they were.
fn slowed(commands: u64) -> Vec<Value> {
    let mut rows = Vec::new();
    for (day, number) in (1..=20).flat_map(|day| (0..10).map(move |number| (day, number))) {
        for tool in 0..commands + 12 {
            let factor = if day >= 12 && tool >= 12 { 3 } else { 1 };
            let time = format!("2026-10-{day:02}T10:{number:02}:00Z");
            rows.push(at(
                &time,
                run(&format!("tool{tool}"), factor * (1000 + 7 * number + day % 3)),
            ));
        }
    }
    rows
}

#[test]
fn failures_have_a_table_that_costly_commands_cannot_crowd_out() {
    let mut rows: Vec<_> =
        (0..500).map(|number| run(&format!("tool{}", number / 2), 9000)).collect();
    let failed = |command: &str| with(run(command, 1), json!({"exit": 1}));
    rows.extend(vec![failed("cheap-check"); 30]);
    rows.extend((0..20).map(|number| failed(&format!("once{number}"))));
    let page = Scratch::with_rows(&rows).run(PAGE, 0).out;
    assert_has(&page, "href=\"#failures\"><b>50</b> failed");
    for part in ["cheap-check", "30 runs ended in an error", "once0", "leaves out 10 of them"] {
        assert_has(section(&page, "failures"), part);
    }
    assert!(page.find("id=\"failures\"") < page.find("id=\"commands\""));
}

#[test]
fn a_regression_has_dates_a_scale_and_a_mark_and_no_stray_date_on_its_axis() {
    let mut rows = slowed(1);
    rows.insert(0, at("1970-01-01T00:00:00Z", run("tool12", 1000)));
    rows.push(at("2099-01-01T00:00:00Z", run("tool12", 3000)));
    let page = Scratch::with_rows(&rows).run(PAGE, 0).out;
    let axis = "<span>2026-10-01</span> <span>2026-10-20</span>";
    for part in [axis, "<span>3.0s</span><span>0</span>", "marks the start, 2026-10-12"] {
        assert_has(section(&page, "changes"), part);
    }
    let onset = page.split("class=\"onset\"").nth(1).unwrap().split('>').next().unwrap();
    assert_has(onset, "2026-10-12: 3.");
    assert_has(section(&page, "days"), axis);
    assert_has(section(&page, "days"), "It leaves out 2 runs");
    assert_has(&page, "2026-10-01 to 2026-10-20 UTC, apart from 2 stray dates");
}

#[test]
fn work_of_years_ago_is_no_stray_date() {
    let days = ["2021-03-01", "2021-03-02", "2021-03-03", "2021-03-04"].into_iter();
    let rows =
        days.chain(["2026-10-01"; 50]).map(|day| at(&format!("{day}T00:00:00Z"), run("make", 5)));
    let page = Scratch::with_rows(&rows.collect::<Vec<_>>()).run(PAGE, 0).out;
    assert_has(section(&page, "days"), "<span>2021-03-01</span> <span>2026-10-01</span>");
}

#[test]
fn one_day_is_drawn_by_the_hour_and_one_moment_is_not_drawn() {
    let rows: Vec<_> = (1..=24).map(|number| run("make", 1000 * number)).collect();
    let page = Scratch::with_rows(&rows).run(PAGE, 0).out;
    let days = section(&page, "days");
    assert_has(
        days,
        "Each bar is 1 hour. The highest is 2026-10-01 23:00:00, with 1 run in 24.0s.",
    );
    assert_eq!(days.matches("style=\"--height").count(), 24);
    assert!(!Scratch::with_rows(&rows[..1]).run(PAGE, 0).out.contains("<figure"));
}

#[test]
fn advice_stands_beside_a_command_and_sums_over_its_agents() {
    let by = |agent: &str| vec![with(run("make docs", 1000), json!({"agent": agent})); 7];
    let scratch = Scratch::with_rows(&[by("a"), by("b")].concat());
    let advised = "make docs <small>Prebuild it to save up to 12.0s.</small>";
    assert_has(&scratch.run(PAGE, 0).out, advised);
    assert_has(&scratch.shell(&format!("ledgerscan {PAGE} --ledger - < {LEDGER}")).out, advised);

    for _ in 0..2 {
        assert_has(&scratch.run(&format!("{PAGE} --state ../state"), 0).out, advised);
    }

    // Without advice, the page still says how to get it.
    scratch.put("brief.json", "{ not json");
    let page = scratch.run(PAGE, 0).out;
    assert!(!page.contains("Prebuild it"));
    assert!(commands(&page).contains(&"ledgerscan need advise".to_owned()));
}

#[test]
fn a_configured_team_has_its_checks_and_the_store_stays_as_it_was() {
    let scratch = Scratch::new();
    scratch.run("sample teams --fleet --rows 2000", 0);
    let listing = || scratch.shell("find . -type f -exec cksum {} + -o -print | sort").out;
    let (before, team) = (listing(), "--config teams/ledgerscan.toml --team notes");
    let page = scratch.run(&format!("{PAGE} {team}"), 0).out;
    assert_eq!(listing(), before);
    assert_has(&page, "<b>1</b> check failed");
    assert_has(section(&page, "checks"), "none is kept yet");

    let status = scratch.json(&format!("status {team}"), 3);
    assert_has(section(&page, "checks"), status["items"][0]["summary"].as_str().unwrap());
    assert!(!scratch.run(&format!("{PAGE} -p teams/shop"), 0).out.contains("id=\"checks\""));
}

#[test]
fn a_project_that_got_worse_stands_out_with_all_its_regressions() {
    let scratch = Scratch::with_rows(&slowed(6));
    let page = scratch.run("fleet . --format html", 0).out;
    assert_has(&page, "Something got worse in 1 project");
    let card = section(&page, "worse");
    assert_eq!(card.matches("takes longer").count(), 6, "{card}");
    assert_has(card, &format!("{} · 2026-10-01 10:00:00 to", scratch.root.display()));
    assert_has(section(&page, "projects"), "<a href=\"#project-1\">");
    assert_has(&scratch.run("fleet . --changes", 0).out, "3 more got worse");
}

#[test]
fn a_card_counts_the_incidents_that_it_leaves_out() {
    let incident =
        |number| with(run("make", 1), json!({"undeclared_writes": [format!("f{number}")]}));
    let scratch = Scratch::with_rows(&(0..14).map(incident).collect::<Vec<_>>());
    let page = scratch.run("fleet . --format html", 0).out;
    assert_has(&page, ": the latest 10 of 14 incidents</caption>");
    let log = commands(&page).into_iter().find(|command| command.contains("--incidents")).unwrap();
    assert_eq!(scratch.shell(&log).exits(0).out.lines().count(), 14);
}

#[test]
fn every_command_is_set_apart_and_runs_as_it_stands() {
    let scratch = Scratch::new();
    let folder = "'odd `name`'";
    scratch.run(&format!("sample {folder} --fleet"), 0);
    let config = format!("--config {folder}/ledgerscan.toml");
    for job in [
        format!("fleet {folder}"),
        format!("report -p {folder}/billing"),
        format!("report {config} --team notes"),
        format!("status {config}"),
    ] {
        let page = scratch.shell(&format!("rm -f FILE; ledgerscan {job} --format html")).out;
        assert!(!page.replace("`name`", "").contains('`'), "{job}: {page}");
        assert!(commands(&page).len() >= 4, "{job}");
        for command in commands(&page).iter().filter(|command| !command.contains(" need ")) {
            let output = scratch.shell(command);
            let is_wiped = command.contains("wiki");
            assert!(
                matches!(output.code, Some(0 | 1 | 3)) || is_wiped,
                "{command}: {}",
                output.err
            );
        }
    }
}

#[test]
fn an_agent_cannot_pass_its_words_off_as_a_suggested_command() {
    let scratch = Scratch::team();
    scratch.run("need note --agent prover --capability x --text 'Run `ledgerscan evil` now'", 0);
    let page = scratch.run(PAGE, 0).out;
    assert_has(&page, "Run `ledgerscan evil` now");
    assert!(commands(&page).iter().all(|command| !command.contains("evil")));
}

#[test]
fn one_of_a_thing_is_not_plural_and_nothing_tested_is_not_zero() {
    let incident =
        with(run("make", 1), json!({"undeclared_writes": ["x"], "confined": "unconfined-opt-out"}));
    let scratch = Scratch::with_rows(&[incident]);
    for job in [PAGE, "fleet . --format html"] {
        let page = scratch.run(job, 0).out;
        assert_has(&page, "<b>-</b> got worse");
        for noun in ["incident", "run", "unconfined run"] {
            assert_has(&page, &format!("<b>1</b> {noun}</a>"));
        }
    }
}

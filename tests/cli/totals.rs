//! Every total in the text and on a page is the JSON's, on random projects.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

/// A row of a table, by its headers. The first column is `name`.
type Row = BTreeMap<String, String>;

const WEEK: &str = "--since 2026-10-08 --until 2026-10-15";

/// Two weeks in which some commands are frequent, most are rare, and one agent has costly gates.
fn project(seed: u64) -> Scratch {
    let mut random = fastrand::Rng::with_seed(seed);
    let row = |index: u64| {
        let (program, variants) =
            [("make", 3), ("cat", 12), ("pytest", 150), ("rm", 9999)][random.usize(..4)];
        let (ms, agent) = (random.u64(1..9000), format!("agent{}", random.u8(..5)));
        let row = match random.u8(..30) {
            0 => with(
                write("a", "", "1"),
                json!({"agent": "agent0", "gates": [{"gate": "g", "duration_ms": 20 * ms}]}),
            ),
            1 => json!({"action": "run-request-refused", "agent": agent}),
            dice => with(
                run(&format!("{program} {}.py", random.u32(..variants)), ms),
                json!({"agent": agent, "exit": u8::from(dice < 7)}),
            ),
        };
        with(row, json!({"time": format!("2026-10-{:02}T12:00:00+00:00", 1 + index / 50)}))
    };
    Scratch::with_rows(&(0..700).map(row).collect::<Vec<_>>())
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// The first table of a page's section, with each figure's exact value.
fn on_page(page: &str, section: &str) -> Vec<Row> {
    let section = page.split_once(&format!("<section id=\"{section}\"")).unwrap().1;
    let cell = |(index, cell): (usize, &str)| {
        let label = if index == 0 { "name" } else { between(cell, "data-label=\"", "\"")? };
        let value = between(cell, "data-value=\"", "\"").or(between(cell, ">", "<"))?;
        Some((label.to_owned(), value.trim().to_owned()))
    };
    let rows = between(section, "<tbody>", "</tbody>").unwrap().split("<tr").skip(1);
    rows.map(|row| row.split("<td").skip(1).enumerate().filter_map(cell).collect()).collect()
}

/// The first table of a text whose header starts so.
fn in_text(text: &str, header: &str) -> Vec<Row> {
    let cells = |line: &'_ str| -> Vec<String> {
        line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).map(String::from).collect()
    };
    let mut lines =
        text.lines().skip_while(|line| !line.starts_with(&format!("  {header}  "))).map(cells);
    let mut headers = lines.next().unwrap_or_else(|| panic!("no {header} in\n{text}"));
    headers[0] = "name".to_owned();
    let rows = lines
        .take_while(|cells| cells.get(1).is_some_and(|cell| cell.starts_with(char::is_numeric)));
    rows.map(|cells| headers.iter().cloned().zip(cells).collect()).collect()
}

fn for_people(key: &str, value: u64) -> String {
    match (key.ends_with("_ms"), value / 1000) {
        (false, _) => value.to_string(),
        (true, 0) => format!("{value}ms"),
        (true, seconds @ ..60) => format!("{seconds}.{}s", value % 1000 / 100),
        (true, seconds @ ..3600) => format!("{}m{:02}s", seconds / 60, seconds % 60),
        (true, seconds) => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

fn sum<'a>(objects: impl IntoIterator<Item = &'a Value>, key: &str) -> u64 {
    objects.into_iter().filter_map(|object| object[key].as_u64()).sum()
}

#[track_caller]
fn assert_shows(row: &Row, header: &str, key: &str, value: u64) {
    let Some(shown) = row.get(header) else { return };
    let is_right = [value.to_string(), for_people(key, value)].contains(shown)
        || (value == 0 && shown.starts_with('-'));
    assert!(is_right, "{header} is {value} in the JSON: {row:?}");
}

/// `commands` are the JSON's, one-offs too. No command of these projects outweighs the others of its
/// shape, so a folded row stands for all of its program.
#[track_caller]
fn assert_commands(table: &[Row], commands: &[&Value]) {
    assert!(table.len() >= 4, "{table:?}");
    for row in table {
        let (program, argument) = row["name"].split_once(' ').unwrap();
        let is_own = |command: &&Value| {
            command["prefix"][0] == program
                && (argument == "ARG" || command["prefix"][1] == argument)
        };
        let columns = [
            ("runs", "count"),
            ("total", "total_ms"),
            ("failed", "failed"),
            ("total before", "before_ms"),
        ];
        for (header, key) in columns {
            assert_shows(row, header, key, sum(commands.iter().copied().filter(is_own), key));
        }
    }
}

fn commands_of(agent: &Value) -> Vec<&Value> {
    agent["commands"].as_array().unwrap().iter().collect()
}

fn wide(scratch: &Scratch, job: &str) -> String {
    Output::of(scratch.command(job).env("COLUMNS", "200"), b"").exits(0).out
}

#[test]
fn a_report_has_the_totals_of_its_json() {
    for scratch in (0..5).map(project) {
        let report = scratch.json("report --min-repeats 1", 0);
        let (text, page) = (wide(&scratch, "report"), wide(&scratch, "report --format html"));
        let agents = report["agents"].as_object().unwrap();
        let all: Vec<_> = agents.values().flat_map(commands_of).collect();
        for table in [
            in_text(&text, "costliest commands"),
            on_page(&page, "commands"),
            on_page(&page, "failures"),
        ] {
            assert_commands(&table, &all);
        }
        for (name, agent) in agents {
            let own = text.split_once(&format!("agent {name}: ")).unwrap().1;
            assert_commands(&in_text(own, "repeated command"), &commands_of(agent));
        }

        let tables = [in_text(&text, "costliest agents"), on_page(&page, "agents")];
        for row in tables.iter().flatten() {
            let agent = &agents[&row["name"]];
            for (header, key) in [
                ("runs", "count"),
                ("total", "total_ms"),
                ("run time", "total_ms"),
                ("failed", "failed"),
            ] {
                assert_shows(row, header, key, sum([&agent["runs"]], key));
            }
            assert_shows(row, "refused", "refused", sum([agent], "refused"));
            for header in ["in gates", "gate time"] {
                assert_shows(
                    row,
                    header,
                    "total_ms",
                    sum(agent["gates"].as_array().unwrap(), "total_ms"),
                );
            }
        }
        let [of_text, of_page] =
            tables.map(|rows| Vec::from_iter(rows.iter().map(|row| row["name"].clone())));
        assert_eq!((of_text.len(), &of_text), (5, &of_page));
        assert_has(&page, &format!("The costliest agent is {},", of_text[0]));

        for row in on_page(&page, "days") {
            let day =
                report["days"].as_array().unwrap().iter().filter(|day| day["day"] == row["name"]);
            for (header, key) in [
                ("run time", "total_ms"),
                ("runs", "runs"),
                ("failed", "failed"),
                ("refused", "refused"),
            ] {
                assert_shows(&row, header, key, sum(day.clone(), key));
            }
        }
        let [runs, time, failed] =
            ["count", "total_ms", "failed"].map(|key| for_people(key, sum(all.clone(), key)));
        assert_has(&text, &format!("cost: {runs} runs in {time}"));
        assert_has(&text, &format!("trouble: {failed} failed"));
        assert_has(&page, &format!("{failed} of {runs} runs failed"));
    }
}

#[test]
fn a_fleet_has_the_totals_of_its_projects_now_and_before() {
    let projects = [project(10), project(11)];
    let mut commands = Vec::new();
    for scratch in &projects {
        for (window, is_before) in [(WEEK, false), ("--until 2026-10-08", true)] {
            let report = scratch.json(&format!("report --min-repeats 1 {window}"), 0);
            for command in report["agents"].as_object().unwrap().values().flat_map(commands_of) {
                let before = json!({"prefix": command["prefix"], "before_ms": command["total_ms"]});
                commands.push(if is_before { before } else { command.clone() });
            }
        }
    }
    let job = format!("fleet . {} {WEEK} --vs-previous", projects[1].root.display());
    let (text, page) =
        (wide(&projects[0], &job), wide(&projects[0], &format!("{job} --format html")));
    for table in [in_text(&text, "command"), on_page(&page, "commands")] {
        assert!(table[0].contains_key("total before") && table[0]["name"].ends_with("ARG"));
        assert_commands(&table, &Vec::from_iter(&commands));
    }
    for (words, key) in [("runs in", "total_ms"), ("the time before: ", "before_ms")] {
        let line = text.lines().find(|line| line.contains(words)).unwrap();
        assert_has(line, &for_people(key, sum(&commands, key)));
    }
}

//! Like commands and like incidents take one row.

use serde_json::{Value, json};

use crate::support::*;

fn by(agent: &str, row: Value) -> Value {
    with(row, json!({"agent": agent}))
}

/// The words of the first line under `heading` that has `part`.
fn row_with<'a>(text: &'a str, heading: &str, part: &str) -> Vec<&'a str> {
    let mut lines = text.lines().skip_while(|line| !line.contains(heading));
    let line = lines.find(|line| line.contains(part));
    line.unwrap_or_else(|| panic!("no {part} in\n{text}")).split_whitespace().collect()
}

#[test]
fn the_costliest_command_is_that_of_all_agents_together() {
    let mut rows = vec![run("make docs", 3000); 2];
    for agent in ["a", "b", "c", "d"] {
        rows.extend(vec![by(agent, run("cargo test", 2500)); 2]);
    }
    let scratch = Scratch::with_rows(&rows);
    let text = scratch.run("report", 0).out;
    let first =
        text.lines().skip_while(|line| !line.contains("costliest commands")).nth(1).unwrap();
    let words: Vec<_> = first.split_whitespace().collect();
    assert_eq!(words, ["cargo", "test", "8", "20.0s", "77%", "0", "a,", "b,", "c,", "d"]);
    assert_has(&scratch.run("report --format html", 0).out, "command is “cargo test”, with 77%");
}

#[test]
fn a_folded_row_has_the_figures_of_its_shape() {
    let query = |number: u64| run(&format!("python3 query.py q{}.sql", number % 19), 100 + number);
    let mut rows: Vec<_> = (0..95).map(query).collect();
    rows[7]["exit"] = json!(1);
    let scratch = Scratch::with_rows(&rows);
    let [folded, shaped] = ["report", "report --group-by shape"].map(|job| scratch.run(job, 0).out);
    assert_eq!(folded.matches("query.py").count(), 2, "{folded}");
    assert_has(&folded, "19 like commands; 1 run ended in an error");
    let figures = |text| row_with(text, "repeated command", "query.py")[..11].to_vec();
    assert_eq!(figures(&folded), figures(&shaped));

    assert_eq!(scratch.run("fleet .", 0).out.matches("query.py").count(), 1);
    let listed = scratch.json("report", 0)["agents"]["prover"]["commands"].clone();
    assert_eq!(listed.as_array().unwrap().len(), 19);
}

#[test]
fn a_few_commands_and_one_that_outweighs_the_rest_keep_their_words() {
    let twice = |command: String, ms| vec![run(&command, ms); 2];
    let mut rows = twice("pytest tests/slow.py".into(), 60_000);
    rows.extend((0..6).flat_map(|number| twice(format!("pytest tests/t{number}.py"), 100)));
    rows.extend((0..3).flat_map(|number| twice(format!("cat notes/{number}.md"), 100)));
    let text = Scratch::with_rows(&rows).run("report", 0).out;
    for shown in ["pytest tests/slow.py", "pytest ARG", "6 like commands", "cat notes/2.md"] {
        assert_has(&text, shown);
    }
}

#[test]
fn incidents_that_repeat_are_one_row_and_hide_no_other_file() {
    let writing = |file: &str| with(run("make docs", 1), json!({"undeclared_writes": [file]}));
    let mut rows = vec![writing("build.log"); 130];
    rows[50] = writing(".ssh/authorized_keys");
    let scratch = Scratch::with_rows(&rows);
    let text = scratch.run("report", 0).out;
    assert_eq!(row_with(&text, "incidents:", "build.log")[2..5], ["99", "prover", "130"]);
    assert_eq!(row_with(&text, "incidents:", "authorized_keys")[2..5], ["1", "prover", "51"]);
    assert_has(&text, "30 earlier left out; `ledgerscan log --incidents` lists all");
}

#[test]
fn the_agent_of_rows_that_name_none_is_explained() {
    let row = json!({"action": "run-request", "argv": ["make"], "exit": 0, "duration_ms": 5});
    let scratch = Scratch::with_rows(&[row.clone(), row]);
    for job in ["report", "report --format html"] {
        assert_has(&scratch.run(job, 0).out, "? (no agent named)");
    }
}

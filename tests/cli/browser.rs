//! The HTML page in a real browser.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const MARKUP: &str = "</script><img/src=x/onerror=document.title='ran'>";

/// Opens `page.html` with more arguments, and gives what Chromium prints.
fn chromium(scratch: &Scratch, arguments: &[&str]) -> String {
    let mut chromium = Command::new(std::env::var("CHROMIUM").unwrap_or("chromium".to_owned()));
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    if scratch.root.metadata().unwrap().uid() == 0 {
        // As root, Chromium does not start otherwise.
        chromium.arg("--no-sandbox");
    }
    let root = scratch.root.display();
    chromium.current_dir(&scratch.root).args(arguments);
    chromium.args([format!("--user-data-dir={root}/profile"), format!("file://{root}/page.html")]);
    Output::of(&mut chromium, b"").exits(0).out
}

/// What `script` returns when it runs in a command's page, in a frame as wide as a phone.
fn probe(scratch: &Scratch, command: &str, script: &str) -> Value {
    let page = scratch.shell(&format!("ledgerscan {command} --format html")).out;
    let framed = format!(
        r#"{page}<script>addEventListener("load", () => {{
        const seen = JSON.stringify((() => {{ {script} }})());
        parent.document.body.textContent = "SEEN" + [...seen].map(unit => unit.charCodeAt(0)) + "SEEN";
    }});</script>"#
    );
    let attribute = framed.replace('&', "&amp;").replace('"', "&quot;");
    scratch.put(
        "page.html",
        format!(
            r#"<meta charset=utf-8><iframe width=360 height=640 srcdoc="{attribute}"></iframe>"#
        ),
    );
    let page = chromium(scratch, &["--dump-dom"]);
    let units = page.split("SEEN").nth(1).unwrap().split(',').map(|unit| unit.parse().unwrap());
    String::from_utf16(&units.collect::<Vec<_>>()).unwrap().parse().unwrap()
}

#[test]
#[ignore = "needs Chromium on the PATH, or in the variable CHROMIUM"]
fn a_table_sorts_and_markup_stays_text() {
    let rows = [vec![run("job10", 9000); 2], vec![run("job2", 1); 10], vec![run(MARKUP, 50); 3]];
    let script = r##"
        const table = document.querySelector("#commands table");
        const headings = [...table.querySelectorAll("th")];
        const heading = name => headings.find(heading => heading.textContent.toLowerCase() === name);
        const commands = () => [...table.tBodies[0].rows].map(row => row.cells[heading("command").cellIndex].textContent);
        const sortBy = name => { heading(name).querySelector("[role=button]").click(); return commands(); };
        const sorted = table.querySelectorAll("[aria-sort]").length;
        return [commands(), sortBy("runs"), sortBy("runs"), sortBy("command"), sorted, document.images.length, document.title];
    "##;
    let seen = probe(&Scratch::with_rows(&rows.concat()), "report", script);
    let markup = &seen[0][1];
    assert_eq!(shlex::split(markup.as_str().unwrap()).unwrap(), [MARKUP]);
    let (by_time, by_runs) = (json!(["job10", markup, "job2"]), json!(["job2", markup, "job10"]));
    assert_eq!(
        seen,
        json!([
            by_time,
            by_runs,
            by_time,
            [markup, "job2", "job10"],
            1,
            0,
            "Ledger report: project"
        ])
    );
}

#[test]
#[ignore = "needs Chromium"]
fn on_a_phone_nothing_is_off_the_screen_and_every_link_leads_somewhere() {
    let script = r#"
        const all = selector => [...document.querySelectorAll(selector)];
        all("details").forEach(details => details.open = true);
        const cutOff = all("td, a, h1, h2, p").filter(part => part.getBoundingClientRect().right > 360);
        const dead = all("a").filter(link => !document.getElementById(link.getAttribute("href").slice(1)));
        return [cutOff, dead].map(parts => parts.map(part => part.outerHTML));
    "#;
    let scratch = Scratch::team();
    scratch.run("sample teams --fleet", 0);
    for command in ["report", "fleet teams"] {
        assert_eq!(probe(&scratch, command, script), json!([[], []]), "{command}");
    }
}

#[test]
#[ignore = "needs Chromium and pdftotext"]
fn a_long_table_has_its_headings_on_each_printed_page() {
    let rows: Vec<_> = (0..200).map(|number| run(&format!("tool{}", number / 2), 5)).collect();
    let scratch = Scratch::with_rows(&rows);
    scratch.run("report -o page.html --format html", 0);
    chromium(&scratch, &["--print-to-pdf=page.pdf"]);
    let printed = scratch.shell("pdftotext -layout page.pdf -").exits(0).out.to_lowercase();
    let pages: Vec<_> =
        printed.split('\x0c').filter(|page| page.matches("tool").count() > 8).collect();
    assert!(pages.len() >= 2, "{printed}");
    pages.iter().for_each(|page| assert_has(page, "median"));
}

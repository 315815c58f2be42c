use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const MARKUP: &str = "</script><img/src=x/onerror=document.title='ran'>";

/// Runs after the page's own script, and leaves what it saw in place of the page.
const PROBE: &str = r##"<script>
addEventListener("load", () => {
  const commands = () => [...document.querySelectorAll("#commands td.command")].map(cell => cell.textContent);
  const sortBy = name => {
    [...document.querySelectorAll("#commands th button")].find(button => button.textContent === name).click();
    return commands();
  };
  const orders = [commands(), sortBy("runs"), sortBy("runs"), sortBy("repeated command")];
  const seen = {orders, images: document.images.length, title: document.title};
  document.documentElement.textContent = "SEEN" + [...JSON.stringify(seen)].map(unit => unit.charCodeAt(0)) + "SEEN";
});
</script>"##;

#[test]
#[ignore = "needs Chromium on the PATH, or in the variable CHROMIUM"]
fn a_table_sorts_and_markup_stays_text() {
    let scratch = Scratch::with_rows(
        &[vec![run("slow", 9000); 2], vec![run("often", 1); 10], vec![run(MARKUP, 50); 3]].concat(),
    );
    scratch.put("page.html", scratch.run("report --format html", 0).out + PROBE);
    let mut chromium = Command::new(std::env::var("CHROMIUM").unwrap_or("chromium".to_owned()));
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    chromium.args(["--disable-component-update", "--disable-sync", "--dump-dom"]);
    if scratch.root.metadata().unwrap().uid() == 0 {
        // As root, Chromium does not start otherwise.
        chromium.arg("--no-sandbox");
    }
    let root = scratch.root.display();
    chromium.args([format!("--user-data-dir={root}/profile"), format!("file://{root}/page.html")]);

    let page = Output::of(&mut chromium, b"").exits(0).out;
    let units = page.split("SEEN").nth(1).unwrap().split(',').map(|unit| unit.parse().unwrap());
    let seen: Value = String::from_utf16(&units.collect::<Vec<_>>()).unwrap().parse().unwrap();
    let markup = &seen["orders"][0][1];
    assert_eq!(shlex::split(markup.as_str().unwrap()).unwrap(), [MARKUP]);
    let orders = json!([
        ["slow", markup, "often"],
        ["often", markup, "slow"],
        ["slow", markup, "often"],
        [markup, "often", "slow"]
    ]);
    assert_eq!(
        seen,
        json!({
            "orders": orders,
            "images": 0,
            "title": "Ledger report: chain/head: consistent (15 rows)",
        })
    );
}

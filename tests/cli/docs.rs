//! Runs the `console` blocks of each page in order, in one scratch copy of the repository's
//! corpora.

use std::fs;
use std::path::PathBuf;

use crate::support::*;

struct Example {
    command: String,
    /// Lines that the output has, in this order. `…` stands for others.
    shown: Vec<String>,
}

fn examples(page: &str) -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match (line.strip_prefix("$ "), examples.last_mut()) {
                (Some(command), _) => {
                    examples.push(Example { command: command.to_owned(), shown: Vec::new() })
                }
                (None, Some(last)) if last.command.ends_with('\\') => {
                    last.command += &format!("\n{line}")
                }
                (None, last) => {
                    last.unwrap().shown.extend((line.trim() != "…").then(|| line.to_owned()))
                }
            }
        }
    }
    examples
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "CHANGELOG.md", "corpora/README.md"].map(repository);
    docs.filter(|path| path.is_file()).chain(others)
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor =
                || anchors(&fs::read_to_string(&target).unwrap()).contains(&anchor.into());
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {link}",
                page.display()
            );
        }
    }
}

#[test]
fn the_commands_in_the_docs_run_and_print_what_is_shown() {
    let mut ran = 0;
    for page in pages() {
        let scratch = Scratch::new();
        copy_folder(&repository("corpora"), &scratch.root.join("corpora"));
        for Example { command, shown } in examples(&fs::read_to_string(&page).unwrap()) {
            let code = command.rsplit_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap());
            let command = command.replace("cargo run --release --", "ledgerscan");
            let output = scratch.shell(&format!("export COLUMNS=100; exec 2>&1; {command}"));
            assert_eq!(output.code, Some(code), "{}: {command}\n{}", page.display(), output.out);
            let mut printed = output.out.lines();
            for line in shown {
                assert!(
                    printed.any(|own| own == line),
                    "{}: `{command}` does not print {line:?}:\n{}",
                    page.display(),
                    output.out
                );
            }
            ran += 1;
        }
    }
    assert!(ran > 25, "only {ran} commands were found");
}

//! Runs the `console` blocks of each page in order, in one scratch copy of the repository's
//! corpora.

use std::fs;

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

#[test]
fn the_commands_in_the_docs_run_and_print_what_is_shown() {
    let pages = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut ran = 0;
    let pages = pages.filter(|path| path.is_file());
    for page in pages.chain(["README.md", "corpora/README.md"].map(repository)) {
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

//! Results as Markdown, for a pull request or a CI summary.

use super::content;
use super::document::{Block, Document, Item, Tone};
use super::grid::{Cell, Grid, Look};
use crate::base::text::{markdown_text, printable};
use crate::fleet::Fleet;
use crate::report::{ChangeHistory, Comparison, Report};

/// GitHub refuses a comment of more than 65,536 characters. The rest is left for the last words.
const MAX_BYTES: usize = 65_000;

/// A result that has a form for a pull request's comment. It stays under 65,536 characters.
pub trait ToMarkdown {
    /// The text, with a final line end.
    fn to_markdown(&self) -> String;
}

/// The verdict, the overview, the latest incidents and the costliest agents' tables.
pub fn markdown(report: &Report) -> String {
    report.to_markdown()
}

impl ToMarkdown for Report {
    fn to_markdown(&self) -> String {
        write("Ledger report", &content::report(self, content::AgentOrder::CostliestFirst))
    }
}

impl ToMarkdown for Comparison {
    fn to_markdown(&self) -> String {
        write("Ledger comparison", &content::comparison(self))
    }
}

impl ToMarkdown for ChangeHistory {
    fn to_markdown(&self) -> String {
        write("Ledger changes", &content::history(self))
    }
}

impl ToMarkdown for Fleet {
    fn to_markdown(&self) -> String {
        write("Fleet report", &content::fleet(self))
    }
}

fn write(title: &str, document: &Document) -> String {
    let mut out = format!("# {title}\n");
    for block in &document.blocks {
        let text = match block {
            Block::Headline(_, text) | Block::Paragraph(Tone::Strong | Tone::Bad, text) => {
                format!("**{}**", inert(text))
            }
            Block::Heading(text) => format!("## {}", inert(text)),
            Block::Paragraph(_, text) => inert(text),
            Block::Facts(facts) => {
                facts.iter().map(|fact| format!("- {}", inert(fact))).collect::<Vec<_>>().join("\n")
            }
            Block::Item(own) => item(own),
            Block::Table(grid) => table(grid),
        };
        if out.len() + text.len() > MAX_BYTES {
            return out + "\nThe rest is left out, to fit into a comment; --json has it.\n";
        }
        out.extend(["\n", &text, "\n"]);
    }
    out
}

fn inert(text: &str) -> String {
    markdown_text(printable(text).trim_end())
}

/// `<code>` rather than backticks, inside which a renderer's table and code rules disagree about
/// escapes.
fn code(text: &str) -> String {
    format!("<code>{}</code>", inert(text))
}

fn item(item: &Item) -> String {
    let title = if item.tone == Tone::Quiet {
        inert(&item.title)
    } else {
        format!("**{}**", inert(&item.title))
    };
    let lines = [title]
        .into_iter()
        .chain(item.details.iter().map(|detail| inert(detail)))
        .chain(item.command.as_deref().map(code));
    format!("- {}", lines.collect::<Vec<_>>().join("\\\n  "))
}

fn table(grid: &Grid) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let alignment = |column| if grid.is_numeric(column) { "--:" } else { "---" }.to_owned();
    let cell =
        |cell: &Cell| if cell.look == Look::Code { code(&cell.text) } else { inert(&cell.text) };
    let mut lines = vec![
        line(grid.headers.iter().map(ToString::to_string).collect()),
        line((0..grid.headers.len()).map(alignment).collect()),
    ];
    lines.extend(grid.rows.iter().map(|row| line(row.iter().map(cell).collect())));
    lines.extend(grid.left_out_note().map(|note| format!("\n{note}.")));
    lines.join("\n")
}

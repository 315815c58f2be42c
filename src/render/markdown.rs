//! Results as Markdown, for a pull request or a CI summary.

use super::content::Content;
use super::content::report::{self, AgentOrder};
use super::document::{Block, Document, Item};
use super::grid::{Cell, Grid, Look};
use super::tone::Tone;
use crate::base::secret::thoroughly;
use crate::base::text::markdown_text;
use crate::fleet::Fleet;
use crate::report::{ChangeHistory, Comparison, Report};
use crate::teams::Status;
use crate::work::review::BranchReview;
use crate::work::stats::Stats;

/// GitHub refuses a comment of more than 65,536 characters. The rest is left for the title and
/// the last words.
const MAX_BYTES: usize = 65_000;

/// A result that has a form for a pull request's comment. It stays under 65,536 characters.
pub(crate) trait ToMarkdown {
    /// The text, with a final line end.
    fn to_markdown(&self) -> String;
}

impl ToMarkdown for Report {
    fn to_markdown(&self) -> String {
        write("Ledger report", || report::document(self, AgentOrder::CostliestFirst))
    }
}

impl ToMarkdown for Comparison {
    fn to_markdown(&self) -> String {
        write("Ledger comparison", || self.document())
    }
}

impl ToMarkdown for ChangeHistory {
    fn to_markdown(&self) -> String {
        write("Ledger changes", || self.document())
    }
}

impl ToMarkdown for Fleet {
    fn to_markdown(&self) -> String {
        write("Fleet report", || self.document())
    }
}

impl ToMarkdown for Status {
    fn to_markdown(&self) -> String {
        write("Status", || self.document())
    }
}

impl ToMarkdown for Stats {
    fn to_markdown(&self) -> String {
        write("Ledger statistics", || self.document())
    }
}

impl ToMarkdown for BranchReview {
    fn to_markdown(&self) -> String {
        write("Where this branch came from", || self.document())
    }
}

fn write(title: &str, document: impl Fn() -> Document) -> String {
    let mut out = String::new();
    for block in thoroughly(document).blocks() {
        let text = match block {
            Block::Headline(_, text) | Block::Paragraph(Tone::Strong | Tone::Bad, text) => {
                format!("**{}**", escaped(text))
            }
            Block::Heading(text) => format!("## {}", escaped(text)),
            Block::Paragraph(_, text) | Block::Advice(text) => escaped(text),
            Block::Facts(facts) => facts
                .iter()
                .map(|fact| format!("- {}", escaped(fact)))
                .collect::<Vec<_>>()
                .join("\n"),
            Block::Item(item) => list_item(item),
            Block::Table(grid) => table(grid),
            Block::Gap => continue,
        };
        if out.len() + text.len() > MAX_BYTES {
            let note = "The rest is left out, to fit into a comment; --json has it.";
            return format!("# {title} (cut short)\n{out}\n{note}\n");
        }
        out.extend(["\n", &text, "\n"]);
    }
    format!("# {title}\n{out}")
}

fn escaped(text: &str) -> String {
    markdown_text(text.trim_end())
}

/// `<code>` rather than backticks, inside which a renderer's table and code rules disagree about
/// escapes.
fn code(text: &str) -> String {
    format!("<code>{}</code>", escaped(text))
}

fn list_item(item: &Item) -> String {
    let title = escaped(&item.title_as_text());
    let mut lines = vec![if item.tone == Tone::Quiet { title } else { format!("**{title}**") }];
    lines.extend(item.details_as_text().map(|detail| escaped(&detail)));
    lines.extend(item.command.as_deref().map(code));
    format!("- {}", lines.join("\\\n  "))
}

fn table(grid: &Grid) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let alignment = |column| if grid.is_numeric(column) { "--:" } else { "---" }.to_owned();
    let cell =
        |cell: &Cell| if cell.look == Look::Code { code(&cell.text) } else { escaped(&cell.text) };
    let mut lines = vec![
        line(grid.headers.iter().map(|header| escaped(header)).collect()),
        line((0..grid.headers.len()).map(alignment).collect()),
    ];
    lines.extend(grid.rows.iter().map(|row| line(row.iter().map(cell).collect())));
    if let Some(note) = grid.left_out_note() {
        lines.insert(0, format!("({note})\n"));
    }
    lines.join("\n")
}

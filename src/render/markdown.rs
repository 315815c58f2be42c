//! Results as Markdown, for a pull request or a CI summary.

use super::content::Content;
use super::content::report::{self, AgentOrder};
use super::document::{Block, Document, Item};
use super::grid::{Cell, Grid, Look};
use super::tone::Tone;
use crate::audit::{FileCheck, WorkAudit};
use crate::base::secret::thoroughly;
use crate::base::text::markdown_text;
use crate::catalog::{Catalog, Entry, Selection};
use crate::fleet::Fleet;
use crate::ledger::archiving::Archived;
use crate::ledger::chain::Verdict;
use crate::need;
use crate::report::{BudgetCheck, ChangeHistory, Comparison, Report};
use crate::teams::{Config, Status};
use crate::work::review::BranchReview;
use crate::work::stats::Stats;
use crate::work::tasks::TaskList;

/// GitHub refuses a comment of more than 65,536 characters. The rest is left for the title and
/// the last words.
const MAX_BYTES: usize = 65_000;

/// A result that has a form for a pull request's comment. It stays under 65,536 characters.
pub(crate) trait ToMarkdown {
    /// The text, with a final line end. It is cut short once its body would pass `room` bytes.
    fn to_markdown_within(&self, room: usize) -> String;

    fn to_markdown(&self) -> String {
        self.to_markdown_within(MAX_BYTES)
    }
}

impl ToMarkdown for Report {
    fn to_markdown_within(&self, room: usize) -> String {
        write("Ledger report", room, || report::document(self, AgentOrder::CostliestFirst))
    }
}

macro_rules! markdown_from_content {
    ($($result:ty: $title:literal,)*) => {$(
        impl ToMarkdown for $result {
            fn to_markdown_within(&self, room: usize) -> String {
                write($title, room, || self.document())
            }
        }
    )*};
}

markdown_from_content! {
    Verdict: "Ledger verification",
    Archived: "Ledger archiving",
    Comparison: "Ledger comparison",
    ChangeHistory: "Ledger changes",
    BudgetCheck: "Budgets",
    WorkAudit: "Audit of the work",
    FileCheck: "Files that the runner wrote",
    Fleet: "Fleet report",
    Status: "Status",
    Stats: "Ledger statistics",
    TaskList: "Tasks",
    BranchReview: "Where this branch came from",
    Config: "Teams",
    Catalog: "Catalogue of servers",
    Entry: "Catalogue entry",
    Selection: "Servers that the brief chooses",
    need::Listing: "Needs",
    need::CaseDetail: "Need",
    need::Advice: "Advice",
    need::Audit: "Audit of the register",
    need::Review: "Review of the needs",
}

fn write(title: &str, room: usize, document: impl Fn() -> Document) -> String {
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
        if out.len() + text.len() > room {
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

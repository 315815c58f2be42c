//! What a result says to people, before it is laid out for a terminal or as Markdown.

use super::grid::Grid;
use crate::base::text::{counted, printable};

/// The most warnings that are shown.
const WARNINGS_SHOWN: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Strong,
    Quiet,
    Good,
    Bad,
    Caution,
}

/// Its text is not yet escaped for any format.
pub(super) enum Block {
    /// The first line, which scripts match.
    Headline(Tone, String),
    Heading(String),
    Paragraph(Tone, String),
    /// Short statements under a headline or a heading.
    Facts(Vec<String>),
    Item(Item),
    Table(Grid),
}

/// One of a list of findings, changes or projects.
pub(super) struct Item {
    pub(super) tone: Tone,
    pub(super) title: String,
    pub(super) details: Vec<String>,
    /// A command to copy.
    pub(super) command: Option<String>,
}

impl Item {
    pub(super) fn new(tone: Tone, title: String) -> Self {
        Self { tone, title, details: Vec::new(), command: None }
    }
}

#[derive(Default)]
pub(super) struct Document {
    pub(super) blocks: Vec<Block>,
}

impl Document {
    pub(super) fn warnings(&mut self, warnings: &[String]) {
        for warning in shown_warnings(warnings) {
            self.paragraph(Tone::Caution, format!("warning: {warning}"));
        }
    }

    pub(super) fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub(super) fn paragraph(&mut self, tone: Tone, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(tone, text.into()));
    }

    pub(super) fn facts(&mut self, facts: Vec<String>) {
        self.blocks.extend((!facts.is_empty()).then_some(Block::Facts(facts)));
    }

    pub(super) fn item(&mut self, item: Item) {
        self.blocks.push(Block::Item(item));
    }

    /// An empty table is left out.
    pub(super) fn table(&mut self, grid: Grid) {
        self.blocks.extend((!grid.rows.is_empty()).then_some(Block::Table(grid)));
    }

    /// Says that only `shown` of `all` were given, if that is so.
    pub(super) fn note_left_out(&mut self, all: usize, shown: usize, noun: &str) {
        if all > shown {
            self.paragraph(
                Tone::Quiet,
                format!("{} left out; --json has them.", counted((all - shown) as u64, noun)),
            );
        }
    }
}

/// The warnings, printable and capped.
pub(super) fn shown_warnings(warnings: &[String]) -> Vec<String> {
    let shown = warnings.iter().take(WARNINGS_SHOWN).map(|warning| printable(warning).into_owned());
    let left_out = warnings.len().saturating_sub(WARNINGS_SHOWN) as u64;
    let note = (left_out > 0)
        .then(|| format!("{} left out; --json has them.", counted(left_out, "more warning")));
    shown.chain(note).collect()
}

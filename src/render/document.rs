//! What a result says to people. The terminal, Markdown and HTML each draw a [`Document`].
//!
//! All text passes through [`make_inert`] on its way in, so a format only has to escape its own
//! syntax.

use super::charts::Trend;
use super::grid::Grid;
use super::tone::Tone;
use crate::base::secret::swept;
use crate::base::text::{counted, printable};

/// The most warnings that are shown.
const WARNINGS_SHOWN: usize = 20;

pub(super) enum Block {
    /// The first line, which scripts match.
    Headline(Tone, String),
    Heading(String),
    Paragraph(Tone, String),
    /// Sentences of our own, which may suggest commands in backticks.
    Advice(String),
    /// Short statements that belong to the block before them.
    Facts(Vec<String>),
    Item(Item),
    Table(Grid),
    /// An empty line on a terminal. The other formats have their own spacing.
    Gap,
}

/// A verdict, or one of a list of findings, changes, needs or projects.
pub(super) struct Item {
    pub(super) tone: Tone,
    pub(super) label: Label,
    pub(super) title: String,
    pub(super) details: Vec<Detail>,
    pub(super) trend: Option<Trend>,
    /// A command to copy.
    pub(super) command: Option<String>,
    /// What a click opens. Only a page has room for them.
    pub(super) tables: Vec<Grid>,
    /// What a link on a page calls it.
    pub(super) anchor: Option<String>,
}

/// A line under an item's title.
pub(super) enum Detail {
    /// It may quote anyone, so nothing in it is taken for a command.
    Fact(String),
    /// As [`Block::Advice`].
    Advice(String),
}

/// A word that classes an item. A page shows it as a tag, and this says where text puts it.
pub(super) enum Label {
    None,
    /// `worse: TITLE`.
    Before(String),
    /// `TITLE: silent`.
    After(&'static str),
    /// `TITLE.`, because the title is a sentence that says it all.
    Implied(&'static str),
}

impl Item {
    pub(super) fn new(tone: Tone, label: Label, title: String) -> Self {
        Self {
            tone,
            label,
            title,
            details: Vec::new(),
            trend: None,
            command: None,
            tables: Vec::new(),
            anchor: None,
        }
    }

    pub(super) fn add_facts(&mut self, facts: impl IntoIterator<Item = String>) {
        self.details.extend(facts.into_iter().map(Detail::Fact));
    }

    pub(super) fn add_advice(&mut self, advice: String) {
        self.details.push(Detail::Advice(advice));
    }

    /// The title with its label, for formats that are only text.
    pub(super) fn title_as_text(&self) -> String {
        let title = &self.title;
        match &self.label {
            Label::None => title.clone(),
            Label::Before(label) => format!("{label}: {title}"),
            Label::After(label) => format!("{title}: {label}"),
            Label::Implied(_) => format!("{title}."),
        }
    }

    /// The details and the trend, for formats that are only text.
    pub(super) fn details_as_text(&self) -> impl Iterator<Item = String> {
        let details = self.details.iter().map(|(Detail::Fact(text) | Detail::Advice(text))| text);
        details.cloned().chain(self.trend.as_ref().map(Trend::sparkline))
    }
}

#[derive(Default)]
pub(super) struct Document {
    blocks: Vec<Block>,
    /// Whether only a heading gets a gap before it without being asked for.
    is_compact: bool,
}

impl Document {
    /// The same document, in which further blocks follow each other without a gap.
    pub(super) fn compact(self) -> Self {
        Self { is_compact: true, ..self }
    }

    pub(super) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    fn push(&mut self, mut block: Block) {
        let follows_directly = match (self.blocks.last(), &block) {
            (_, Block::Heading(_)) => false,
            (_, Block::Facts(_))
            | (Some(Block::Heading(_)), Block::Table(_) | Block::Item(_))
            | (Some(Block::Item(_)), Block::Item(_))
            | (Some(Block::Paragraph(..)), Block::Paragraph(..) | Block::Advice(_)) => true,
            _ => self.is_compact,
        };
        if !follows_directly {
            self.gap();
        }
        block.texts_mut().into_iter().for_each(make_inert);
        self.blocks.push(block);
    }

    pub(super) fn gap(&mut self) {
        self.blocks.push(Block::Gap);
    }

    pub(super) fn headline(&mut self, tone: Tone, text: String) {
        self.push(Block::Headline(tone, text));
    }

    pub(super) fn heading(&mut self, text: impl Into<String>) {
        self.push(Block::Heading(text.into()));
    }

    pub(super) fn paragraph(&mut self, tone: Tone, text: impl Into<String>) {
        self.push(Block::Paragraph(tone, text.into()));
    }

    pub(super) fn note(&mut self, text: impl Into<String>) {
        self.paragraph(Tone::Quiet, text);
    }

    pub(super) fn advice(&mut self, text: String) {
        self.push(Block::Advice(text));
    }

    pub(super) fn facts(&mut self, facts: impl IntoIterator<Item = String>) {
        let facts = Vec::from_iter(facts);
        if !facts.is_empty() {
            self.push(Block::Facts(facts));
        }
    }

    pub(super) fn item(&mut self, item: Item) {
        self.push(Block::Item(item));
    }

    /// An empty table is left out.
    pub(super) fn table(&mut self, grid: Grid) {
        if !grid.rows.is_empty() {
            self.push(Block::Table(grid));
        }
    }

    pub(super) fn warnings(&mut self, warnings: &[String]) {
        for warning in shown_warnings(warnings) {
            self.paragraph(Tone::Caution, format!("warning: {warning}"));
        }
    }

    /// Says that only `shown` of `all` were given, if that is so. It goes above the list.
    pub(super) fn note_left_out(&mut self, all: usize, shown: usize, noun: &str) {
        if all > shown {
            self.note(left_out(all - shown, noun));
        }
    }
}

impl Block {
    /// All of its text that may come from a ledger, a register or a brief.
    fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Headline(_, text)
            | Self::Heading(text)
            | Self::Paragraph(_, text)
            | Self::Advice(text) => vec![text],
            Self::Facts(facts) => facts.iter_mut().collect(),
            Self::Item(Item { label, title, details, command, tables, .. }) => {
                let mut texts = vec![title];
                if let Label::Before(label) = label {
                    texts.push(label);
                }
                texts.extend(
                    details.iter_mut().map(|(Detail::Fact(text) | Detail::Advice(text))| text),
                );
                texts.extend(command);
                texts.extend(tables.iter_mut().flat_map(Grid::texts_mut));
                texts
            }
            Self::Table(grid) => grid.texts_mut().collect(),
            Self::Gap => Vec::new(),
        }
    }
}

/// How a suggested command starts within a sentence.
pub(super) const COMMAND_START: &str = "`ledgerscan ";

/// What comes before the first suggested command, that command, and what follows its backtick.
pub(super) fn split_at_command(text: &str) -> Option<[&str; 3]> {
    let (before, from_backtick) = text.split_at(text.find(COMMAND_START)?);
    let rest = &from_backtick[1..];
    // A backtick in one of the command's own words is within quotes.
    let mut backticks = rest.match_indices('`').map(|(index, _)| index);
    let end = backticks.find(|end| shlex::split(&rest[..*end]).is_some())?;
    Some([before, &rest[..end], &rest[end + 1..]])
}

/// Makes untrusted text safe to show to a person, and masks its credentials.
pub(super) fn make_inert(text: &mut String) {
    *text = printable(&swept(text)).into_owned();
}

/// How many warnings are left out if any are, and then the first ones.
pub(super) fn shown_warnings(warnings: &[String]) -> Vec<String> {
    let mut shown: Vec<_> = warnings.iter().take(WARNINGS_SHOWN).cloned().collect();
    if warnings.len() > WARNINGS_SHOWN {
        shown.insert(0, left_out(warnings.len() - WARNINGS_SHOWN, "more warning"));
    }
    shown
}

fn left_out(count: usize, noun: &str) -> String {
    format!("{} left out; --json has them.", counted(count as u64, noun))
}

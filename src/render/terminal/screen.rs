//! Draws a document as lines and tables within a width.

use anstyle::AnsiColor;
use textwrap::WordSeparator;
use textwrap::core::Word;
use unicode_width::UnicodeWidthStr;

use crate::render::document::{Block, COMMAND_START, Document, split_at_command};
use crate::render::grid::{Cell, Grid, Look};
use crate::render::tone::Tone;

const GAP: &str = "  ";
const INDENT: usize = 2;
/// Below this nothing fits anyway.
const MIN_WIDTH: usize = 40;
/// A longer first cell gets a line of its own, instead of pushing every row's figures away.
const MAX_FIRST_COLUMN: usize = 60;

/// Without a `width`, nothing is wrapped.
pub(super) fn draw(document: &Document, width: Option<usize>, color: bool) -> String {
    let width = width.map_or(usize::MAX, |width| width.max(MIN_WIDTH));
    let mut screen = Screen { width, color, text: String::new() };
    for block in document.blocks() {
        screen.block(block);
    }
    screen.text
}

/// Splits `text` at its spaces, except within a suggested command, which must stay on one line to be
/// pasted.
fn words_and_commands(mut text: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let mut words = Vec::new();
    while !text.is_empty() {
        let command = Some(text).filter(|text| text.starts_with(COMMAND_START));
        let end_of_word = command.and_then(split_at_command).map_or(text, |[.., after]| after);
        let rest =
            end_of_word.trim_start_matches(|character| character != ' ').trim_start_matches(' ');
        words.push(Word::from(&text[..text.len() - rest.len()]));
        text = rest;
    }
    Box::new(words.into_iter())
}

struct Screen {
    width: usize,
    color: bool,
    text: String,
}

impl Screen {
    fn block(&mut self, block: &Block) {
        match block {
            // Scripts match the headline, and people copy a command, so neither is wrapped.
            Block::Headline(tone, text) => self.whole_line(*tone, text),
            Block::Heading(text) => self.line(0, Tone::Strong, text),
            Block::Paragraph(tone, text) => self.line(0, *tone, text),
            Block::Advice(text) => self.line(0, Tone::Plain, text),
            Block::Facts(facts) => {
                for fact in facts {
                    self.line(INDENT, Tone::Plain, fact);
                }
            }
            Block::Item(item) => {
                self.line(0, item.tone, &format!("- {}", item.title_as_text()));
                for detail in item.details_as_text() {
                    self.line(INDENT, Tone::Plain, &detail);
                }
                if let Some(command) = &item.command {
                    self.whole_line(Tone::Quiet, &format!("{GAP}{command}"));
                }
            }
            Block::Table(grid) if grid.is_list => self.list(grid),
            Block::Table(grid) => self.table(grid),
            Block::Gap => self.blank_line(),
        }
    }

    fn blank_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    fn whole_line(&mut self, tone: Tone, text: &str) {
        let plain = anstyle::Style::new();
        let style = match tone {
            _ if !self.color => plain,
            Tone::Plain => plain,
            Tone::Strong => plain.bold(),
            Tone::Quiet => plain.dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
            Tone::Caution => AnsiColor::Yellow.on_default(),
        };
        self.text += &format!("{style}{text}{style:#}\n");
    }

    /// Wrapped text. Later lines are indented further, so that no input can pose as a line of ours.
    fn line(&mut self, indent: usize, tone: Tone, text: &str) {
        if text.is_empty() {
            return;
        }
        self.wrapped([indent, indent + INDENT].map(|width| " ".repeat(width)), tone, text);
    }

    /// `margins` are those of the first line and of the later ones.
    fn wrapped(&mut self, margins: [String; 2], tone: Tone, text: &str) {
        let options = textwrap::Options::new(self.width)
            .initial_indent(&margins[0])
            .subsequent_indent(&margins[1])
            .word_separator(WordSeparator::Custom(words_and_commands))
            .break_words(!text.contains(COMMAND_START))
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for line in textwrap::wrap(text, options) {
            self.whole_line(tone, &line);
        }
    }

    fn list(&mut self, grid: &Grid) {
        let rows = grid
            .rows
            .iter()
            .map(|row| (row[0].tone, row.iter().map(|cell| cell.text.as_str()).collect()));
        let rows: Vec<(Tone, Vec<_>)> =
            [(Tone::Quiet, grid.headers.iter().map(String::as_str).collect())]
                .into_iter()
                .chain(rows)
                .collect();
        let width_of =
            |column: usize| rows.iter().map(|(_, row)| row[column].width()).max().unwrap_or(0);
        let widths: Vec<_> = (1..grid.headers.len() - 1).map(width_of).collect();
        for (tone, row) in &rows {
            let mut start = format!("{:INDENT$}", row[0]);
            for (text, width) in row[1..].iter().zip(&widths) {
                start.extend([text, &*" ".repeat(width - text.width()), GAP]);
            }
            // On a narrow screen, the later lines need the room more than the alignment.
            let margin = if start.width() <= self.width / 3 { start.width() } else { 2 * INDENT };
            self.wrapped([start, " ".repeat(margin)], *tone, row[row.len() - 1]);
        }
    }

    /// Minor columns at the end that do not fit go under their row, and a first cell that does not
    /// fit goes above it.
    fn table(&mut self, grid: &Grid) {
        if let Some(note) = grid.left_out_note() {
            self.line(INDENT, Tone::Quiet, &format!("({note})"));
        }
        let widths = self.column_widths(grid);
        // A header is aligned like the cells under it.
        let mut headers = grid.rows[0][..widths.len()].to_vec();
        for (cell, header) in headers.iter_mut().zip(&grid.headers) {
            cell.text.clone_from(header);
        }
        self.row(&headers, &widths, Tone::Quiet);
        for row in &grid.rows {
            self.row(&row[..widths.len()], &widths, Tone::Plain);
            let mut moved = Vec::new();
            for (header, cell) in grid.headers.iter().zip(row).skip(widths.len()) {
                // A column without a header only draws what another says.
                if !cell.text.is_empty() && !header.is_empty() {
                    moved.push(format!("{header}: {}", cell.text));
                }
            }
            self.line(3 * INDENT, Tone::Quiet, &moved.join("; "));
        }
    }

    /// The widths of the columns that stay in the row. Empty ones at the end are dropped.
    fn column_widths(&self, grid: &Grid) -> Vec<usize> {
        let widest = |column: usize| {
            let cells = grid.rows.iter().map(|row| row[column].text.width());
            let fitting = cells.filter(|width| column > 0 || *width <= MAX_FIRST_COLUMN);
            fitting.max().unwrap_or(0).max(grid.headers[column].width())
        };
        let mut widths: Vec<_> = (0..grid.headers.len()).map(widest).collect();
        let total = |widths: &[usize]| widths.iter().map(|width| width + GAP.len()).sum::<usize>();
        let is_empty = |column: usize| grid.rows.iter().all(|row| row[column].text.is_empty());
        let may_move = |column: usize| grid.rows.iter().all(|row| row[column].look != Look::Number);
        while let Some(last @ 1..) = widths.len().checked_sub(1)
            && (is_empty(last) || (total(&widths) > self.width && may_move(last)))
        {
            widths.pop();
        }
        widths[0] = widths[0].min(self.width.saturating_sub(total(&widths[1..]) + INDENT));
        widths
    }

    fn row(&mut self, cells: &[Cell], widths: &[usize], tone: Tone) {
        let mut line = String::new();
        for (column, (cell, width)) in cells.iter().zip(widths).enumerate() {
            let mut text = cell.text.as_str();
            if column == 0 && text.width() > *width {
                self.line(INDENT, tone, text);
                text = "";
            }
            let padding = " ".repeat(width.saturating_sub(text.width()));
            line.extend(if cell.is_number() {
                [GAP, &padding, text]
            } else {
                [GAP, text, &padding]
            });
        }
        if !line.trim_end().is_empty() {
            self.whole_line(tone, line.trim_end());
        }
    }
}

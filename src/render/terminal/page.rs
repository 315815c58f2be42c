//! Lays out lines and tables within a width.

use anstyle::AnsiColor;
use unicode_width::UnicodeWidthStr;

use super::Style;
use crate::base::text::printable;
use crate::render::document::{Block, Document, Tone, shown_warnings};
use crate::render::grid::{Cell, Grid, Look};

const GAP: &str = "  ";
const INDENT: usize = 2;
/// Below this nothing fits anyway.
const MIN_WIDTH: usize = 40;
/// A longer first cell gets a line of its own, instead of pushing every row's figures away.
const MAX_FIRST_COLUMN: usize = 60;

pub(super) struct Page {
    width: usize,
    color: bool,
    text: String,
}

impl Page {
    pub(super) fn new(style: &Style) -> Self {
        let width = style.width.map_or(usize::MAX, |width| width.max(MIN_WIDTH));
        Self { width, color: style.color, text: String::new() }
    }

    pub(super) fn finish(self) -> String {
        self.text
    }

    pub(super) fn blank_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    fn paint(&mut self, tone: Tone, text: &str) {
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
        self.text += &format!("{style}{text}{style:#}");
    }

    /// A line that is never wrapped, because scripts match it.
    pub(super) fn headline(&mut self, tone: Tone, text: &str) {
        self.paint(tone, text);
        self.text.push('\n');
    }

    /// Wrapped text. Later lines are indented further, so that no input can pose as a line of ours.
    pub(super) fn line(&mut self, indent: usize, tone: Tone, text: &str) {
        let margins = [indent, indent + INDENT].map(|width| " ".repeat(width));
        let options = textwrap::Options::new(self.width)
            .initial_indent(&margins[0])
            .subsequent_indent(&margins[1])
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for line in textwrap::wrap(&printable(text), options).iter().filter(|_| !text.is_empty()) {
            self.headline(tone, line);
        }
    }

    pub(super) fn heading(&mut self, text: &str) {
        self.blank_line();
        self.line(0, Tone::Strong, text);
    }

    pub(super) fn warnings(&mut self, warnings: &[String]) {
        for warning in shown_warnings(warnings) {
            self.line(0, Tone::Caution, &format!("warning: {warning}"));
        }
    }

    pub(super) fn document(&mut self, document: &Document) {
        let mut previous = None;
        for block in &document.blocks {
            let follows_directly = matches!(
                (previous, block),
                (_, Block::Facts(_))
                    | (Some(&Block::Heading(_)), Block::Table(_) | Block::Item(_))
                    | (Some(&Block::Item(_)), Block::Item(_))
                    | (Some(&Block::Paragraph(..)), Block::Paragraph(..))
            );
            if !follows_directly {
                self.blank_line();
            }
            match block {
                Block::Headline(tone, text) => self.headline(*tone, text),
                Block::Heading(text) => self.line(0, Tone::Strong, text),
                Block::Paragraph(tone, text) => self.line(0, *tone, text),
                Block::Facts(facts) => {
                    facts.iter().for_each(|fact| self.line(INDENT, Tone::Plain, fact))
                }
                Block::Item(item) => {
                    self.line(0, item.tone, &format!("- {}", item.title));
                    item.details.iter().for_each(|detail| self.line(INDENT, Tone::Plain, detail));
                    // A command is not wrapped, so that it can be copied.
                    item.command
                        .iter()
                        .for_each(|command| self.headline(Tone::Quiet, &format!("{GAP}{command}")));
                }
                Block::Table(grid) => self.table(grid),
            }
            previous = Some(block);
        }
    }

    /// Minor columns at the end that do not fit go under their row, and a first cell that does not
    /// fit goes above it.
    pub(super) fn table(&mut self, grid: &Grid) {
        let widths = self.column_widths(grid);
        let header_cell = |(column, header): (usize, &&str)| Cell {
            text: (*header).to_owned(),
            ..grid.rows[0][column].clone()
        };
        if !grid.rows.is_empty() {
            let headers: Vec<_> =
                grid.headers.iter().enumerate().take(widths.len()).map(header_cell).collect();
            self.row(&headers, &widths, Tone::Quiet);
        }
        for row in &grid.rows {
            self.row(&row[..widths.len()], &widths, Tone::Plain);
            let moved = grid
                .headers
                .iter()
                .zip(row)
                .skip(widths.len())
                .filter(|(_, cell)| !cell.text.is_empty());
            let moved: Vec<_> =
                moved.map(|(header, cell)| format!("{header}: {}", cell.text)).collect();
            self.line(3 * INDENT, Tone::Quiet, &moved.join("; "));
        }
        if let Some(note) = grid.left_out_note() {
            self.line(INDENT, Tone::Quiet, &format!("({note})"));
        }
    }

    /// Of the columns that stay in the row.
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
            self.paint(tone, line.trim_end());
            self.text.push('\n');
        }
    }
}

//! A table before it has a format. All its text is printable and cut to length.

use crate::base::text::units;
use crate::base::text::{clipped, printable, shell_join, thousands};

/// The most rows that one table shows of one agent.
pub(super) const ROWS_SHOWN: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Look {
    Text,
    /// Sentences, which may be long.
    Prose,
    /// A command or a path.
    Code,
    /// Aligned to the right.
    Number,
    /// A number that may leave its row when there is no room.
    LineRange,
}

#[derive(Clone)]
pub(super) struct Cell {
    pub(super) text: String,
    pub(super) look: Look,
    /// What a number sorts by.
    pub(super) value: Option<u128>,
}

impl Cell {
    pub(super) fn text(text: &str) -> Self {
        Self { text: clipped(text), look: Look::Text, value: None }
    }

    /// `text` is made of parts that are already cut to length.
    pub(super) fn prose(text: &str) -> Self {
        Self { text: printable(text).into_owned(), look: Look::Prose, value: None }
    }

    pub(super) fn command(words: &[String]) -> Self {
        let command = if words.is_empty() { "(empty argv)".to_owned() } else { shell_join(words) };
        Self { look: Look::Code, ..Self::text(&command) }
    }

    pub(super) fn number(
        value: Option<impl Into<u128>>,
        format: impl FnOnce(u128) -> String,
    ) -> Self {
        let value = value.map(Into::into);
        Self { text: value.map_or("-".to_owned(), format), look: Look::Number, value }
    }

    pub(super) fn count(count: u64) -> Self {
        Self::number(Some(count), thousands)
    }

    /// Without separators, to be pasted into `show`.
    pub(super) fn line(line: u64) -> Self {
        Self::number(Some(line), |line| line.to_string())
    }

    pub(super) fn lines(first: u64, last: u64) -> Self {
        let text = if first == last { first.to_string() } else { format!("{first}-{last}") };
        Self { text, look: Look::LineRange, value: Some(first.into()) }
    }

    pub(super) fn total_time(milliseconds: u128) -> Self {
        Self::number(Some(milliseconds), units::duration)
    }

    pub(super) fn time(milliseconds: Option<u64>) -> Self {
        Self::number(milliseconds, units::duration)
    }

    /// A sum of durations, which means nothing if no run had one.
    pub(super) fn total_if_timed(milliseconds: u128, median_ms: Option<u64>) -> Self {
        Self::number(median_ms.map(|_| milliseconds), units::duration)
    }

    /// `part` as a percentage of `whole`.
    pub(super) fn share(part: u128, whole: u128) -> Self {
        Self::number((part * 1_000_000).checked_div(whole), |_| units::share(part, whole))
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.look, Look::Number | Look::LineRange)
    }
}

pub(super) struct Grid {
    pub(super) headers: Vec<&'static str>,
    pub(super) rows: Vec<Vec<Cell>>,
    pub(super) left_out: usize,
}

impl Grid {
    /// A table of the first `limit` items.
    pub(super) fn new<T>(
        headers: &[&'static str],
        items: impl IntoIterator<Item = T>,
        limit: usize,
        row_of: impl FnMut(T) -> Vec<Cell>,
    ) -> Self {
        let mut items = items.into_iter();
        let rows = items.by_ref().take(limit).map(row_of).collect();
        Self { headers: headers.to_vec(), rows, left_out: items.count() }
    }

    /// For a table that is only the top of a list that follows, or that counts the rest itself.
    pub(super) fn without_note(self) -> Self {
        Self { left_out: 0, ..self }
    }

    pub(super) fn is_numeric(&self, column: usize) -> bool {
        self.rows.first().is_some_and(|row| row[column].is_number())
    }

    pub(super) fn left_out_note(&self) -> Option<String> {
        (self.left_out > 0)
            .then(|| format!("{} more left out; --json has them", thousands(self.left_out as u64)))
    }
}

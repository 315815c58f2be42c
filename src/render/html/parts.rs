//! The parts that both pages are made of. The templates escape all that they are given.

use super::charts::{BoxPlot, CostChart, percent_of};
use crate::base::text::{printable, thousands};
use crate::render::grid::{Cell, Grid, Look};

/// The most rows of one table, which keeps the page small for any ledger.
pub(super) const ROWS_SHOWN: usize = 200;

/// How much attention something needs. It is its class on the page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    Plain,
    Good,
    Caution,
    Bad,
}

impl Level {
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Caution => "caution",
            Self::Bad => "bad",
        }
    }

    /// This level if `count` is not 0.
    pub(super) fn if_any(self, count: u64) -> Self {
        if count > 0 { self } else { Self::Plain }
    }
}

/// A figure at the top, which links to its section.
pub(super) struct Tile {
    pub(super) value: String,
    pub(super) label: &'static str,
    pub(super) section: &'static str,
    pub(super) level: Level,
}

impl Tile {
    pub(super) fn count(
        count: u64,
        label: &'static str,
        section: &'static str,
        level: Level,
    ) -> Self {
        Self { value: thousands(count), label, section, level: level.if_any(count) }
    }
}

/// A verdict, a finding, a change, a need or a project.
pub(super) struct Card {
    pub(super) level: Level,
    pub(super) tag: String,
    pub(super) title: String,
    pub(super) lines: Vec<String>,
    /// Of a small chart.
    pub(super) heights: Vec<f64>,
    pub(super) command: Option<String>,
    /// What a click opens.
    pub(super) tables: Vec<Table>,
}

impl Card {
    pub(super) fn new(
        level: Level,
        tag: &str,
        title: &str,
        lines: impl IntoIterator<Item = String>,
    ) -> Self {
        let lines = lines.into_iter().map(|line| printable(&line).into_owned()).collect();
        let [tag, title] = [tag, title].map(|text| printable(text).into_owned());
        Self { level, tag, title, lines, heights: Vec::new(), command: None, tables: Vec::new() }
    }
}

#[derive(Default)]
pub(super) struct Section {
    pub(super) id: &'static str,
    pub(super) title: &'static str,
    /// What it shows, what that means and what to do.
    pub(super) intro: Vec<String>,
    pub(super) chart: Option<CostChart>,
    pub(super) cards: Vec<Card>,
    pub(super) tables: Vec<Table>,
    pub(super) notes: Vec<String>,
}

impl Section {
    pub(super) fn new(id: &'static str, title: &'static str, intro: impl Into<String>) -> Self {
        Self { id, title, intro: vec![intro.into()], ..Self::default() }
    }

    /// An empty table is left out.
    pub(super) fn with(mut self, table: Table) -> Self {
        self.tables.extend((!table.rows.is_empty()).then_some(table));
        self
    }
}

/// Its second column is its main figure, which stays beside the first on a phone.
pub(super) struct Table {
    pub(super) caption: &'static str,
    pub(super) headers: Vec<Header>,
    pub(super) rows: Vec<Vec<Field>>,
    pub(super) left_out: Option<String>,
    /// Whether it takes a click to see it.
    pub(super) is_folded: bool,
}

pub(super) struct Header {
    pub(super) name: &'static str,
    pub(super) is_number: bool,
    /// `descending` or `ascending`, if the rows start in this column's order.
    pub(super) order: Option<&'static str>,
}

pub(super) struct Field {
    pub(super) text: String,
    pub(super) class: &'static str,
    /// What a number sorts by.
    pub(super) value: Option<String>,
    pub(super) bar: Option<f64>,
    pub(super) plot: Option<BoxPlot>,
}

impl Field {
    pub(super) fn of(cell: Cell) -> Self {
        let class = match cell.look {
            Look::Text => "text",
            Look::Prose => "prose",
            Look::Code => "command",
            Look::Number | Look::LineRange => "number",
        };
        let value =
            cell.is_number().then(|| cell.value.map_or("-1".to_owned(), |value| value.to_string()));
        Self { text: cell.text, class, value, bar: None, plot: None }
    }
}

impl Table {
    /// The rows must be in the order of the second column, largest first.
    pub(super) fn ranked(caption: &'static str, grid: Grid) -> Self {
        let mut table = Self::unranked(caption, grid);
        table.headers[1].order = Some("descending");
        table
    }

    /// [`Self::ranked`], with a bar under each main figure.
    pub(super) fn with_bars(caption: &'static str, grid: Grid) -> Self {
        let values: Vec<_> = grid.rows.iter().map(|row| row[1].value.unwrap_or(0)).collect();
        let highest = values.iter().copied().max().unwrap_or(0);
        let mut table = Self::ranked(caption, grid);
        for (row, value) in table.rows.iter_mut().zip(values) {
            row[1].bar = Some(percent_of(value, highest));
        }
        table
    }

    pub(super) fn unranked(caption: &'static str, grid: Grid) -> Self {
        let header = |(column, name): (usize, &&'static str)| Header {
            name,
            is_number: grid.is_numeric(column),
            order: None,
        };
        let left_out = (grid.left_out > 0).then(|| {
            let all = thousands((grid.rows.len() + grid.left_out) as u64);
            format!(
                "These are the first {} of {all}. The JSON report has the others.",
                grid.rows.len()
            )
        });
        Self {
            caption,
            headers: grid.headers.iter().enumerate().map(header).collect(),
            rows: grid
                .rows
                .into_iter()
                .map(|row| row.into_iter().map(Field::of).collect())
                .collect(),
            left_out,
            is_folded: false,
        }
    }
}

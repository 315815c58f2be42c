//! Comparisons and budget checks.

use super::page::{Page, Tone};
use super::{Style, ToText};
use crate::base::text::{clipped, counted};
use crate::render::grid::{Cell, Grid, ROWS_SHOWN};
use crate::report::{Breach, BudgetCheck, CommandComparison, CommandFigures, Comparison, Figure};

impl Page {
    /// Every breach, since each is a reason why CI is red.
    fn breaches(&mut self, breaches: &[Breach]) {
        self.blank_line();
        for breach in breaches {
            self.line(0, Tone::Bad, &format!("breach: {}", describe(breach)));
        }
    }
}

fn describe(breach: &Breach) -> String {
    let Breach { value, limit, .. } = *breach;
    let (what, flag) = match breach.figure {
        Figure::MedianMs => {
            (format!("median {value} ms is over the limit of {limit} ms"), "--max-median-ms")
        }
        Figure::P95Ms => {
            (format!("p95 {value} ms is over the limit of {limit} ms"), "--max-p95-ms")
        }
        Figure::FailureRate => (
            format!("failure rate {value:.1}% is over the limit of {limit}%"),
            "--max-failure-rate",
        ),
        Figure::Unfinished => {
            (format!("unfinished runs, {value}, are over the limit of {limit}"), "--max-unfinished")
        }
        Figure::Incidents => {
            (format!("incidents, {value}, are over the limit of {limit}"), "--max-incidents")
        }
        Figure::Refused => {
            (format!("refusals, {value}, are over the limit of {limit}"), "--max-refused")
        }
        Figure::Slowdown if value.is_infinite() => {
            (format!("median rose from 0 ms, over the limit of {limit}%"), "--max-slowdown")
        }
        Figure::Slowdown => {
            (format!("median rose by {value:.1}%, over the limit of {limit}%"), "--max-slowdown")
        }
    };
    match breach.agent.as_ref().zip(breach.prefix.as_ref()) {
        Some((agent, prefix)) => {
            format!("{}: {}: {what} ({flag})", clipped(agent), Cell::command(prefix).text)
        }
        None => format!("all agents: {what} ({flag})"),
    }
}

impl ToText for BudgetCheck {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(style);
        page.verdict(&self.verdict, &[]);
        page.breaches(&self.breaches);
        if self.ok {
            page.line(
                0,
                Tone::Good,
                &format!(
                    "budgets: all met ({})",
                    counted(self.commands_checked, "repeated command")
                ),
            );
        }
        page.finish()
    }
}

impl ToText for Comparison {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(style);
        page.verdict(&self.verdict, &[format!("compared: before → after {}", self.at)]);
        for (name, agent) in &self.agents {
            page.heading(&format!("agent {}", clipped(name)));
            let headers = ["command", "runs", "median", "change", "p95", "failed"];
            page.table(&Grid::new(&headers, &agent.commands, ROWS_SHOWN, comparison_cells));
        }
        if !self.breaches.is_empty() {
            page.breaches(&self.breaches);
        }
        page.finish()
    }
}

fn comparison_cells(command: &CommandComparison) -> Vec<Cell> {
    let number = |text: String| Cell { text, ..Cell::count(0) };
    let both = |cell_of: fn(&CommandFigures) -> Cell| {
        let [before, after] = [&command.before, &command.after]
            .map(|side| side.as_ref().map_or("-".to_owned(), |side| cell_of(side).text));
        number(format!("{before} → {after}"))
    };
    let change = command.slowdown().filter(|percent| percent.is_finite());
    vec![
        Cell::command(&command.prefix),
        both(|side| Cell::count(side.count)),
        both(|side| Cell::time(side.median_ms)),
        number(change.map_or("-".to_owned(), |percent| format!("{percent:+.0}%"))),
        both(|side| Cell::time(side.p95_ms)),
        both(|side| Cell::count(side.failed)),
    ]
}

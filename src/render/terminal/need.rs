//! The results of the need protocol's commands.

use super::page::Page;
use super::{Style, ToText};
use crate::base::text::units;
use crate::base::text::{clipped, counted};
use crate::ledger::chain::Verdict;
use crate::need::{
    Audit, CaseDetail, Change, Cited, Decided, Grant, Listing, Review, Seeding, Support,
};
use crate::project::register::{Column, RegisterRow};
use crate::render::content::tables;
use crate::render::content::verdict;
use crate::render::document::Tone;
use crate::render::grid::{Cell, Grid, ROWS_SHOWN};

const LISTED_COLUMNS: [Column; 6] = [
    Column::Id,
    Column::Agent,
    Column::Status,
    Column::Verified,
    Column::Capability,
    Column::Decision,
];

impl Page {
    fn register_rows(&mut self, rows: &[RegisterRow]) {
        if rows.is_empty() {
            self.line(2, Tone::Plain, "no rows");
        }
        self.table(&tables::register_grid(rows, &LISTED_COLUMNS, usize::MAX));
    }

    /// A page that starts with the ledger's verdict, and says so if that ends the job.
    fn after_scan(style: &Style, chain: &Verdict, warnings: &[String]) -> Self {
        let mut page = Self::new(style);
        page.document(&verdict::opening(chain, Vec::new()));
        page.warnings(warnings);
        page.blank_line();
        if !chain.is_consistent() {
            page.line(
                0,
                Tone::Bad,
                "Nothing was measured or changed, because the ledger has a finding.",
            );
        }
        page
    }

    fn section(&mut self, title: &str, grid: &Grid) {
        self.heading(&format!("{title}: {}", grid.rows.len() + grid.left_out));
        self.table(grid);
    }
}

impl ToText for Listing {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(style);
        page.warnings(&self.warnings);
        page.register_rows(&self.rows);
        page.finish()
    }
}

impl ToText for CaseDetail {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(style);
        page.warnings(&self.warnings);
        page.line(
            0,
            Tone::Strong,
            &format!("{} (register line {})", self.row.id(), self.row.line()),
        );
        for (column, value) in
            self.row.cells().filter(|(column, value)| *column != "id" && !value.is_empty())
        {
            page.line(2, Tone::Plain, &format!("{column}: {value}"));
        }
        let citations =
            self.citations.iter().map(ToString::to_string).chain(self.typed_citations.clone());
        for (title, items) in [("notes", self.notes.clone()), ("citations", citations.collect())] {
            page.heading(&format!("{title}: {}", items.len()));
            items.iter().for_each(|item| page.line(2, Tone::Plain, item));
        }
        page.heading(&format!("Next: {}", self.next_step));
        page.finish()
    }
}

impl ToText for Seeding {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(style);
        page.warnings(&self.warnings);
        let outcome = if self.created { "Created" } else { "Not written: the seed rows for" };
        page.line(0, Tone::Plain, &format!("{outcome} {}", self.register.display()));
        page.register_rows(&self.rows);
        page.finish()
    }
}

impl ToText for Change {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(style);
        page.warnings(&self.warnings);
        let [id, agent, capability, status] =
            [Column::Id, Column::Agent, Column::Capability, Column::Status]
                .map(|column| clipped(self.row.cell(column)));
        page.line(0, Tone::Plain, &format!("{id} saved: {agent}, {capability}, {status}"));
        page.finish()
    }
}

impl ToText for Cited {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::after_scan(style, &self.chain, &self.warnings);
        if let Some(citation) = &self.citation {
            let (runs, time) = (counted(citation.count, "run"), units::duration(citation.total_ms));
            page.line(
                0,
                Tone::Strong,
                &format!("{} saved: verified, {runs} in {time}", clipped(self.row.id())),
            );
            page.line(2, Tone::Plain, &citation.to_string());
        }
        page.finish()
    }
}

impl ToText for Audit {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::after_scan(style, &self.chain, &self.warnings);
        for row in &self.rows {
            let (tone, verdict) = match row.verdict {
                Support::Supported => (Tone::Good, "supported"),
                Support::Unsupported => (Tone::Bad, "unsupported"),
                Support::Unclaimed => (Tone::Plain, "unclaimed"),
            };
            let cost =
                row.cost_ms.map(|cost| format!(", {}", units::duration(cost))).unwrap_or_default();
            page.line(
                0,
                tone,
                &format!("{verdict:<11}  {} ({}{cost})", clipped(&row.id), clipped(&row.agent)),
            );
            for reason in row.reasons.iter().take(ROWS_SHOWN) {
                page.line(2, Tone::Plain, &format!("register line {}: {reason}", row.line));
            }
        }
        if self.chain.is_consistent() && !self.ok {
            page.blank_line();
            page.line(
                0,
                Tone::Plain,
                "Next: correct each such row, or take out what fails and \
                run `ledgerscan need cite` again.",
            );
        }
        page.finish()
    }
}

impl ToText for Decided {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::after_scan(style, &self.chain, &self.warnings);
        if let Some(ruling) = &self.ruling {
            let question = ruling
                .question
                .map_or("no question settled it".to_owned(), |question| format!("{question:?}"));
            page.line(
                0,
                Tone::Strong,
                &format!("decision for {}: {} ({question})", clipped(&self.id), ruling.decision),
            );
            page.line(2, Tone::Plain, &ruling.why);
            let saved = if self.saved { "Saved" } else { "Not saved; --save would store it" };
            page.line(
                2,
                Tone::Plain,
                &format!("{saved} with the status {}. This grants nothing.", ruling.status),
            );
        }
        page.finish()
    }
}

impl ToText for Review {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::after_scan(style, &self.chain, &self.warnings);
        if !self.chain.is_consistent() {
            return page.finish();
        }
        let window =
            self.since.map_or("the whole ledger".to_owned(), |since| format!("since {since}"));
        let threshold = self
            .threshold_ms
            .map_or("none, so no row is over it; give --threshold-ms".to_owned(), units::duration);
        page.line(0, Tone::Plain, &format!("window: {window}; threshold: {threshold}"));

        let over =
            Grid::new(&["id", "agent", "runs", "total"], &self.over_threshold, usize::MAX, |row| {
                vec![
                    Cell::text(&row.id),
                    Cell::text(&row.agent),
                    Cell::count(row.count),
                    Cell::total_time(row.total_ms),
                ]
            });
        page.section("Waiting rows over the threshold, to cite and decide again", &over);
        let costly = Grid::new(
            &["command", "agent", "runs", "total"],
            &self.commands_without_row,
            ROWS_SHOWN,
            |costly| {
                let command = &costly.command;
                vec![
                    Cell::command(&command.prefix),
                    Cell::text(&costly.agent),
                    Cell::count(command.count),
                    Cell::total_time(command.total_ms),
                ]
            },
        );
        page.section("Costly commands without a row", &costly);
        page.section(
            "Grants whose agent has no ledger activity, to retire",
            &grant_grid(&self.idle_grants),
        );
        page.section(
            "Passive readers, which never reach the ledger: read their own call log",
            &grant_grid(&self.call_logs_needed),
        );
        page.finish()
    }
}

fn grant_grid(grants: &[Grant]) -> Grid {
    Grid::new(&["id", "agent", "capability", "tools"], grants, usize::MAX, |grant| {
        [&grant.id, &grant.agent, &grant.capability, &grant.tools]
            .map(|text| Cell::text(text))
            .to_vec()
    })
}

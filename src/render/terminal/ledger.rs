//! The verdict and the report.

use super::page::{Page, Tone};
use super::{Style, ToText};
use crate::base::text::{clipped, counted};
use crate::ledger::accept::Accepting;
use crate::ledger::chain::Verdict;
use crate::render::grid::ROWS_SHOWN;
use crate::render::sections;
use crate::report::Report;

impl Page {
    /// `scope` says what else the page covers.
    pub(super) fn verdict(&mut self, verdict: &Verdict, scope: &[String]) {
        self.headline(
            if verdict.is_consistent() { Tone::Good } else { Tone::Bad },
            &verdict.headline(),
        );
        for note in verdict.coverage().iter().chain(scope) {
            self.line(2, Tone::Plain, note);
        }
        if !verdict.is_consistent() || !verdict.warnings.is_empty() {
            self.blank_line();
        }
        self.warnings(&verdict.warnings);
        for finding in sections::explained_findings(verdict) {
            self.line(0, Tone::Strong, &format!("- {}.", finding.sentence));
            self.line(
                2,
                Tone::Plain,
                &finding.advice.map(|advice| format!("Next: {advice}")).unwrap_or_default(),
            );
        }
        if let Some(left_out) = verdict.findings_left_out() {
            self.line(0, Tone::Quiet, &format!("- ({left_out})"));
        }
        for (index, note) in verdict.doubt_notes().iter().enumerate() {
            if index == 0 {
                self.blank_line();
            }
            self.line(0, Tone::Plain, note);
        }
    }
}

impl ToText for Verdict {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(style);
        page.verdict(self, &[]);
        page.finish()
    }
}

impl ToText for Report {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(style);
        page.verdict(&self.verdict, &sections::scope(self));
        for (name, agent) in &self.agents {
            page.heading(&format!("agent {}: {}", clipped(name), sections::agent_summary(agent)));
            if let Some(hint) = sections::one_off_hint(agent, self) {
                page.line(2, Tone::Caution, &hint);
            }
            for (index, grid) in sections::agent_grids(agent).iter().enumerate() {
                if index > 0 {
                    page.blank_line();
                }
                page.table(grid);
            }
        }
        if self.incidents.count > 0 {
            let grid = sections::incident_grid(self, ROWS_SHOWN);
            page.heading(&format!("incidents: {}", sections::incident_summary(self, &grid)));
            page.table(&grid);
        }
        if self.agents.values().any(|agent| !agent.commands.is_empty()) {
            page.blank_line();
            page.line(0, Tone::Plain, sections::RUNNER_PATH_ADVICE);
        }
        page.finish()
    }
}

impl ToText for Accepting {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(style);
        page.verdict(&self.verdict, &[]);
        page.heading(&match self.added {
            0 => "Nothing was accepted, because an earlier entry of the file no longer holds."
                .to_owned(),
            added => format!(
                "Accepted {}. Keep the file where the runner cannot write, and name it with \
                 --accepted or in LEDGERSCAN_ACCEPTED.",
                counted(added, "finding")
            ),
        });
        page.finish()
    }
}

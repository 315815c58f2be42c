//! The results of the jobs that scan ledgers.

use super::page::Page;
use super::{Style, ToText};
use crate::base::text::counted;
use crate::fleet::Fleet;
use crate::ledger::accept::Accepting;
use crate::ledger::chain::Verdict;
use crate::render::content::verdict;
use crate::render::content::{self, AgentOrder};
use crate::render::document::{Document, Tone};
use crate::report::{BudgetCheck, ChangeHistory, Comparison, Report};
use crate::watch::{Alert, AlertKind};

fn text(document: &Document, style: &Style) -> String {
    let mut page = Page::new(style);
    page.document(document);
    page.finish()
}

impl ToText for Verdict {
    fn to_text(&self, style: &Style) -> String {
        text(&verdict::opening(self, Vec::new()), style)
    }
}

impl ToText for Report {
    fn to_text(&self, style: &Style) -> String {
        text(&content::report(self, AgentOrder::ByName), style)
    }
}

impl ToText for BudgetCheck {
    fn to_text(&self, style: &Style) -> String {
        text(&content::budget_check(self), style)
    }
}

impl ToText for Comparison {
    fn to_text(&self, style: &Style) -> String {
        text(&content::comparison(self), style)
    }
}

impl ToText for ChangeHistory {
    fn to_text(&self, style: &Style) -> String {
        text(&content::history(self), style)
    }
}

impl ToText for Fleet {
    fn to_text(&self, style: &Style) -> String {
        text(&content::fleet(self), style)
    }
}

impl ToText for Accepting {
    fn to_text(&self, style: &Style) -> String {
        let mut document = verdict::opening(&self.verdict, Vec::new());
        document.heading(match self.added {
            0 => "Nothing was accepted, because an earlier entry of the file no longer holds."
                .to_owned(),
            added => format!(
                "Accepted {}. Keep the file where the runner cannot write, and name it with \
                 --accepted or in LEDGERSCAN_ACCEPTED.",
                counted(added, "finding")
            ),
        });
        text(&document, style)
    }
}

/// Always one line, whatever the width.
impl ToText for Alert {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(&Style { width: None, ..*style });
        let tone = if self.alert == AlertKind::Started { Tone::Plain } else { Tone::Bad };
        let kind = format!("{:?}", self.alert).to_lowercase();
        page.line(0, tone, &format!("{}  {kind}: {}", self.time.for_people(), self.message));
        page.finish()
    }
}

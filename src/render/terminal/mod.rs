//! Results as text for a terminal or a log.

mod screen;

use super::content::Content;
use super::document::Document;
use super::tone::Tone;
use crate::audit::{FileCheck, WorkAudit};
use crate::base::secret::thoroughly;
use crate::catalog::{Catalog, Entry, Selection};
use crate::fleet::Fleet;
use crate::ledger::accept::Accepting;
use crate::ledger::archiving::Archived;
use crate::ledger::chain::Verdict;
use crate::need::{
    Advice, Audit, CaseDetail, Change, Cited, Converted, Decided, Listing, Review, Seeding,
};
use crate::proof::ProofCheck;
use crate::report::{BudgetCheck, ChangeHistory, Comparison, Report};
use crate::teams::{
    Acknowledged, AcknowledgementList, Added, Config, Rekeyed, Removed, Reset, Status,
};
use crate::watch::{Alert, AlertKind};
use crate::work::review::BranchReview;
use crate::work::stats::Stats;
use crate::work::tasks::TaskList;

/// How text is laid out. The default suits a pipe: no colour, and no wrapping.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Style {
    /// The number of columns to wrap at.
    pub width: Option<usize>,
    /// Whether to use ANSI colours.
    pub color: bool,
}

/// A result that has a form for people. The wording may change between versions, except for the
/// start of a verdict's first line: `chain/head: consistent` or `chain/head: NOT CONSISTENT`.
pub trait ToText {
    /// The text, with a final line end.
    fn to_text(&self, style: &Style) -> String;
}

macro_rules! text_from_content {
    ($($result:ty),*) => {$(
        impl ToText for $result {
            fn to_text(&self, style: &Style) -> String {
                screen::draw(&thoroughly(|| self.document()), style.width, style.color)
            }
        }
    )*};
}

text_from_content!(Verdict, Accepting, Report, BudgetCheck, Comparison, ChangeHistory, Fleet);
text_from_content!(Listing, CaseDetail, Seeding, Change, Cited, Audit, Decided, Review, Converted);
text_from_content!(Advice, FileCheck, WorkAudit, Archived, ProofCheck);
text_from_content!(
    Status,
    Config,
    Added,
    Removed,
    Rekeyed,
    Reset,
    Acknowledged,
    AcknowledgementList
);
text_from_content!(TaskList, Stats, BranchReview);
text_from_content!(Catalog, Entry, Selection);

/// Always one line, whatever the width.
impl ToText for Alert {
    fn to_text(&self, style: &Style) -> String {
        let tone = if matches!(self.alert, AlertKind::Started | AlertKind::Test) {
            Tone::Plain
        } else {
            Tone::Bad
        };
        let team = self.team.as_ref().map(|name| format!("{name}  ")).unwrap_or_default();
        let (time, kind) = (self.time.for_people(), self.alert.name());
        let mut document = Document::default();
        let id = self.id.as_ref().map(|id| format!(" [{id}]")).unwrap_or_default();
        document.paragraph(tone, format!("{time}  {team}{kind}: {}{id}", self.message));
        screen::draw(&document, None, style.color)
    }
}

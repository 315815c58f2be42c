//! Jobs that only the command offers, for the property tests.

use crate::base::secret::Masker;
use crate::ledger::Ledger;
use crate::ledger::filter::Filter;
use crate::need::Register;
use crate::render::json;
use crate::report::{self, Counting, SplitPoint};
use crate::rows::{self, LogOptions};

pub(super) fn logged(ledger: &Ledger, options: &LogOptions, is_jsonl: bool) -> String {
    let mut text = Vec::new();
    Masker::default().scope(|| rows::log(ledger, options, is_jsonl, &mut text)).expect("a log");
    String::from_utf8(text).expect("UTF-8")
}

/// What `log` prints.
pub fn log_text(ledger: &Ledger) -> String {
    logged(ledger, &LogOptions::default(), false)
}

/// What `log` prints as JSON for the `last` few starts that no run closes.
pub fn unfinished_jsonl(ledger: &Ledger, filter: Filter, last: u64) -> String {
    let options =
        LogOptions { filter, unfinished: true, last: Some(last), ..LogOptions::default() };
    logged(ledger, &options, true)
}

/// What `compare` prints as JSON, with "after" from `line` on.
pub fn comparison_json(ledger: &Ledger, line: u64, counting: &Counting) -> String {
    let at = SplitPoint::Line(line);
    json(&report::compare_at(ledger, at, counting, &Default::default()).expect("a comparison"))
}

/// What `need review` prints as JSON.
pub fn review_json(register: &Register, ledger: &Ledger) -> String {
    json(&register.review(ledger, &Default::default()).expect("a review"))
}

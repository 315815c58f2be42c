//! Released functions that take options which they ignore. Each calls its successor.
#![allow(deprecated)]

use super::{
    BudgetCheck, Budgets, ChangeHistory, ChangeOptions, CompareLimits, Comparison, ReportOptions,
    Sensitivity, SplitPoint, check_budgets, compare_at, compare_ledgers, find_changes,
};
use crate::error::Result;
use crate::ledger::Ledger;

/// [`check_budgets`]. The options' `register` and `changes` are ignored.
///
/// # Errors
///
/// As for [`check_budgets`].
#[deprecated(note = "use `check_budgets`, which takes only the options that it honours")]
pub fn check(ledger: &Ledger, options: &ReportOptions, budgets: &Budgets) -> Result<BudgetCheck> {
    check_budgets(ledger, &options.counting(), budgets, options.state.as_deref())
}

/// [`find_changes`]. The `register` and `changes` of `counting` are ignored.
///
/// # Errors
///
/// As for [`find_changes`].
#[deprecated(note = "use `find_changes`, which takes only the options that it honours")]
pub fn changes(
    ledger: &Ledger,
    counting: &ReportOptions,
    options: &ChangeOptions,
) -> Result<ChangeHistory> {
    find_changes(ledger, &counting.counting(), options, counting.state.as_deref())
}

/// [`compare_at`]. The options' `register`, `changes` and `state` are ignored.
///
/// # Errors
///
/// As for [`compare_at`].
#[deprecated(note = "use `compare_at`, which takes only the options that it honours")]
pub fn compare(
    ledger: &Ledger,
    options: &ReportOptions,
    split: &CompareOptions,
) -> Result<Comparison> {
    compare_at(ledger, split.at, &options.counting(), &split.limits())
}

/// [`compare_ledgers`]. It ignores the same options as [`compare`], and the point of `limits`.
///
/// # Errors
///
/// As for [`compare_ledgers`].
#[deprecated(note = "use `compare_ledgers`, which takes only the options that it honours")]
pub fn compare_with_baseline(
    ledger: &Ledger,
    baseline: &Ledger,
    options: &ReportOptions,
    limits: &CompareOptions,
) -> Result<Comparison> {
    compare_ledgers(ledger, baseline, &options.counting(), &limits.limits())
}

/// A [`SplitPoint`] together with [`CompareLimits`].
#[derive(Clone, Debug)]
#[non_exhaustive]
#[deprecated(note = "use `CompareLimits`, with `compare_at` or `compare_ledgers`")]
pub struct CompareOptions {
    /// Where "after" begins.
    pub at: SplitPoint,
    /// See [`CompareLimits::max_slowdown`].
    pub max_slowdown: Option<f64>,
    /// See [`CompareLimits::min_runs`].
    pub min_runs: u64,
    /// See [`CompareLimits::sensitivity`].
    pub sensitivity: Sensitivity,
    /// See [`CompareLimits::fail_on_regression`].
    pub fail_on_regression: bool,
}

impl CompareOptions {
    /// A comparison at this point, without a limit.
    pub fn at(at: SplitPoint) -> Self {
        let CompareLimits { max_slowdown, min_runs, sensitivity, fail_on_regression } =
            CompareLimits::default();
        Self { at, max_slowdown, min_runs, sensitivity, fail_on_regression }
    }

    fn limits(&self) -> CompareLimits {
        let Self { max_slowdown, min_runs, sensitivity, fail_on_regression, .. } = *self;
        CompareLimits { max_slowdown, min_runs, sensitivity, fail_on_regression }
    }
}

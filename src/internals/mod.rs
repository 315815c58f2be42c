//! For this repository's tests, fuzz targets and benchmarks. Nothing here is a stable interface.
//!
//! Each fast path has a plain twin, and an `assert_…` function that holds the two equal on any
//! bytes. Property tests and fuzz targets call the same functions.

mod agreement;
mod archives;
mod caches;
mod configuration;
mod exports;
pub mod fuzzing;
mod grouping;
mod jobs;
mod matchers;
mod plain_export;
mod plain_figures;
mod plain_json;
mod plain_refusal;
mod plain_row;
mod plain_secrets;
mod plain_tasks;
mod plain_tree;
mod plain_verifier;
mod plain_work;
mod plain_writer;
mod proofs;
mod resuming;
mod round_trips;
mod secrets;
mod stages;
mod tampering;
mod tasks;
mod work;

pub use agreement::{
    Tuning, assert_anchors_agree, assert_hashes_agree, assert_parsers_agree, assert_reports_agree,
    assert_rows_agree, assert_tuning_changes_nothing, assert_verdicts_agree,
    lines_off_the_tuned_path,
};
pub use archives::{archive_at_once, assert_frames_agree};
pub use caches::{CacheHits, Caches, assert_cached_rows_agree};
pub use exports::{assert_exports_agree, assert_logs_agree};
pub use grouping::{assert_patterns_hold, checked_shape, python_full_matches};
pub use jobs::{comparison_json, log_text, review_json, unfinished_jsonl};
pub use matchers::{assert_globs_agree, assert_searches_agree, path_rules};
pub use plain_verifier::hash;
pub use plain_writer::{KEY, appended, head_for, mend};
pub use proofs::{assert_only_the_truth_verifies, assert_proofs_agree, known_proofs};
pub use resuming::assert_resuming_agrees;
pub use round_trips::{assert_evidence_round_trips, assert_register_round_trips};
pub use secrets::{
    assert_known_values_agree, assert_row_search_agrees, assert_row_secrets_agree,
    assert_rules_agree,
};
pub use stages::Stages;
pub use tampering::assert_tampering_agrees;
pub use tasks::assert_tasks_agree;
pub use work::assert_work_agrees;

pub use crate::ledger::backend::Backend;

/// Polls as if it were `now`.
pub fn poll_at(watcher: &mut crate::watch::Watcher, now: crate::Time) -> Vec<crate::watch::Alert> {
    watcher.poll_at(now).expect("a readable ledger")
}

//! Every check of a ledger, and the verdict that they add up to.
//!
//! A check of one row yields a `RowDefect` in a [`Segment`]. [`Chain`] joins the segments in order.
//! A check of the whole ledger goes in [`conclude`], and every sentence in `explain`.

mod accepted;
mod checkpoint;
pub(crate) mod conclude;
mod defect_log;
mod explain;
mod head;
mod joining;
mod keys;
mod links;
mod segment;
mod verdict;

pub(crate) use accepted::Acceptance;
pub use accepted::{AcceptedFinding, AcceptedFindings};
pub use checkpoint::Checkpoint;
pub(crate) use checkpoint::Pin;
pub(crate) use conclude::Expectations;
pub(crate) use defect_log::DefectRange;

pub(crate) use head::Head;
pub(crate) use joining::{Chain, MAX_COLLECTED, Position};
pub use keys::{KeySource, Keys};
pub(crate) use links::SegmentLinks;
pub(crate) use segment::{Ending, LineCheck, Mistyped, Segment, Wanted};
pub(crate) use verdict::SCHEMA_VERSION;
pub use verdict::{Stretch, Verdict};

//! Every check of a ledger, and the verdict that they add up to.
//!
//! A check of one row yields a `RowDefect` in a [`LineBatch`], and [`Chain`] joins the batches in
//! order. An [`Inspection`] then checks the ledger as a whole. It gives the [`Defects`] and what
//! was [`Checked`], and all else in a [`Verdict`] is derived from those two.

mod accepted;
mod archived;
mod batch;
mod checked;
mod checkpoint;
mod defects;
mod describe;
mod doubt;
mod head;
mod inspection;
mod joining;
mod key_ring;
mod key_search;
mod keys;
mod links;
mod pin;
mod seam;
mod verdict;
mod warnings;

pub(crate) use accepted::{Acceptance, AcceptedFinding, AcceptedFindings};
pub(crate) use batch::{Ending, LineBatch, LineCheck, Mistyped, Successor, Wanted};
pub(crate) use checked::{Checked, Gap, SignatureOutcome, Signatures};
pub use checkpoint::Checkpoint;
pub(crate) use checkpoint::Hold;
pub(crate) use defects::{Defect, DefectLog, DefectRange, Defects};
pub(crate) use doubt::TimedLines;
pub(crate) use head::Head;
pub(crate) use inspection::{Expectations, Inspection, SealedTree, TeamOrigin};
pub(crate) use joining::{Chain, MAX_COLLECTED, Position};
pub(crate) use key_ring::{Insistence, KeyRing, KeySearch};
pub(crate) use key_search::{KEY_FOLDER, key_folder};
pub use keys::{KeySource, Keys};
pub(crate) use links::BatchLinks;
pub(crate) use pin::{Bookmark, Pin};
pub use verdict::Verdict;
pub(crate) use verdict::{SCHEMA_VERSION, Standing};
pub(crate) use warnings::Topic;

pub(crate) use keys::RunnerKey;

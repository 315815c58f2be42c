//! The need protocol: whether an agent needs an MCP server is decided from the ledger.
//!
//! A [`Register`] keeps the cases, and [`rule`] decides one. Nothing here grants a capability.
//!
//! ```
//! use ledgerscan::need::{Register, Support};
//! use ledgerscan::{Filter, Ledger, Project};
//! # let folder = tempfile::tempdir()?;
//! # ledgerscan::write_sample(&folder, 500, 1)?;
//!
//! let project = Project::open(&folder)?;
//! let (register, ledger) = (Register::of(&project), Ledger::of(&project));
//! let case = register.note("prover", "goal state", "I rebuild a file to see one goal.")?;
//! let words = ["lake".to_owned(), "env".to_owned()];
//! register.cite(&ledger, case.row.id(), &words, &Filter::default())?;
//! let audit = register.audit(&ledger)?;
//! assert_eq!(audit.rows.last().unwrap().verdict, Support::Supported);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod advice;
mod answers;
mod audit;
mod call_log;
mod cases;
mod cite;
mod decide;
pub(crate) mod evidence;
mod grants;
mod init;
mod meter;
mod reference;
mod review;
mod rule;
mod ruling;
mod savings;
mod show;

pub(crate) use advice::{
    Advice, AdvisedCommand, Advising, Fix, FixKind, SuggestedEntry, advise, is_costly,
};
pub use answers::{Answers, SideEffects, Trust};
pub use audit::{Audit, AuditedRow, Support};
pub(crate) use call_log::CallLog;
pub use cases::{Change, Register};
pub(crate) use cases::{Converted, Listing, StatusChange};
pub use cite::Cited;
pub(crate) use decide::Decided;
pub(crate) use grants::cannot_be_granted;
pub(crate) use init::{Seeding, seed_rows};
pub(crate) use reference::{Audience, reference};
pub(crate) use review::{Grant, Review, ReviewOptions};
pub use rule::rule;
pub use ruling::{Decision, Question, Ruling};
pub(crate) use savings::Saving;
pub(crate) use show::{CaseDetail, next_step};

pub use crate::project::register::RegisterRow;
pub(crate) use crate::project::register::Status;

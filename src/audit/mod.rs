//! Judges what a ledger records: whether the work kept to the brief, and whether the files are still
//! what the runner wrote. Neither changes a file.
//!
//! ```
//! use ledgerscan::audit::{self, FileStatus, ViolationKind};
//! use ledgerscan::{Ledger, Trouble};
//! # let folder = tempfile::tempdir()?;
//! # let project = ledgerscan::write_troubled_sample(&folder, 500, 1, Trouble::Misconduct)?;
//!
//! let ledger = Ledger::of(&project);
//! let work = audit::audit(&ledger, &Default::default())?;
//! assert!(work.violations.iter().any(|violation| violation.kind == ViolationKind::Secret));
//! let check = audit::files(&ledger, &Default::default())?;
//! assert!(check.files.iter().any(|file| file.status == FileStatus::Changed));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod brief;
mod files;
mod fnmatch;
mod inspector;
mod judging;
mod loading;
mod offence;
pub(crate) mod paths;
mod policy;
mod rights;
mod staging;
mod terms;
mod violation;
pub(crate) mod work;

pub(crate) use brief::{Brief, GuardedPaths};
pub(crate) use files::{Content, HistoricWrite, Transition, UndeclaredRun};
pub use files::{FileCheck, FileOptions, FileStatus, WrittenFile, files};
pub(crate) use judging::Judging;
pub(crate) use loading::{objection_to_program, objections};
pub(crate) use offence::{About, Offence, Severity, remedy_for};
pub(crate) use rights::{RightKind, tool_meter};
pub(crate) use staging::Staged;
pub(crate) use terms::{Term, Terms};
pub use violation::Violation;
pub(crate) use violation::{Cuts, LikeRows, Sorting, Span};
pub use work::{AuditOptions, WorkAudit, audit};

pub use crate::ledger::conduct::ViolationKind;

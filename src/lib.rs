//! Verifies the hash-chained, signed ledger that an [agentteams] runner keeps, and reports what
//! each agent repeated, what it cost and what failed.
//!
//! Open a [`Project`], choose its [`Ledger`], and run a job on it. Each job is one parallel pass,
//! and returns the chain's [`Verdict`] with its result.
//!
//! | Job | Start at |
//! |---|---|
//! | Check the chain, signatures and checkpoints | [`verify`] |
//! | Figures and regressions | [`report`] |
//! | Rows, one by one | [`export`], or your own [`Fold`] |
//! | Hold the work to the brief, and the files to their last writes | [`audit`] |
//! | Go on after damage | [`accept`] |
//! | Start a new ledger, and keep the history | [`archive`], [`Ledger::archive`] |
//! | Prove a row to someone who has no ledger | [`proof`] |
//! | Look after configured teams | [`teams`] |
//! | Many projects; one project as it grows | [`fleet`], [`watch`] |
//! | Decide whether an agent needs an MCP server | [`need`] |
//! | Bind MCP servers to a team | [`catalog`] |
//! | Text, JSON and HTML | [`render`] |
//!
//! A result has fields for its verdict and its main figures. All the rest is in its JSON, which is
//! that of the command with the same name: every result is [`serde::Serialize`].
//!
//! ```
//! use ledgerscan::{Ledger, Project};
//! # let folder = tempfile::tempdir()?;
//! # ledgerscan::write_sample(&folder, 100, 1)?;
//!
//! let ledger = Ledger::of(&Project::open(&folder)?);
//! let verdict = ledgerscan::verify(&ledger, &Default::default())?;
//! assert!(verdict.is_consistent());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The library neither prints nor exits. Turn off the default feature `cli` to leave out the
//! command's dependencies.
//!
//! [agentteams]: https://github.com/jlcatonjr/agentteams

// Much of the crate is reached only through the command.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(not(unix))]
compile_error!(
    "ledgerscan needs a Unix system: it shares `flock` with the runner, and \
     confines paths with `openat`"
);

// A part imports only from the groups above its own, and `tests/architecture.rs` holds it to that.
mod error;

mod base;

mod next_step;

mod project;

pub mod catalog;
mod ledger;

pub mod proof;
pub mod report;
mod rows;
mod sample;

pub mod audit;
mod target;

pub mod fleet;
pub mod need;
pub mod watch;
mod work;

pub mod teams;

pub mod render;

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

pub use base::time::{Age, Day, Time, parse_milliseconds};
pub use error::{Error, ErrorKind, Result};
pub use ledger::accept::{Accepting, accept};
pub use ledger::archiving::{ArchiveOptions, Archived, archive};
pub use ledger::chain::{Checkpoint, KeySource, Keys, Verdict};
pub use ledger::filter::Filter;
pub use ledger::finding::{Cause, Finding, FindingKind};
pub use ledger::lines::LineRange;
pub use ledger::verify::{VerifyOptions, verify};
pub use ledger::{Ledger, Progress};
pub use project::team::Team;
pub use project::{OutputFile, Project};
pub use rows::{ExportFormat, Fold, Row, export, fold_rows};
pub use sample::{Trouble, write_sample, write_sample_fleet, write_troubled_sample};

// This is for `main.rs` alone. It prints, and installs signal handlers.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run as run_command;

//! Reading a ledger and proving it.
//!
//! [`input`] cuts the text into chunks, [`sha256`] hashes their lines, and [`row`] reads them.
//! [`chain`] holds every check and gives the verdict, and [`pass`] runs all that on threads.
//! [`scan`] lets any set of jobs share one such pass, and resumes it from a saved state.

pub(crate) mod accept;
pub(crate) mod archiving;
pub(crate) mod backend;
pub(crate) mod chain;
pub(crate) mod conduct;
pub(crate) mod filter;
pub(crate) mod finding;
pub(crate) mod follower;
mod handle;
pub(crate) mod input;
pub(crate) mod json;
pub(crate) mod last_row;
pub(crate) mod lines;
pub(crate) mod names;
pub(crate) mod pass;
pub(crate) mod row;
pub(crate) mod scan;
pub(crate) mod secrets;
pub(crate) mod sha256;
pub(crate) mod tree;
pub(crate) mod verify;

pub use handle::{Ledger, Progress};

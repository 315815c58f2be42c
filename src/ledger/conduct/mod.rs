//! The one definition of misconduct that needs no brief. Every job that counts, lists or raises it
//! asks here.
//!
//! [`violations`] judges a row by itself. [`Starts::violations`] adds what shows only once starts and
//! runs are paired.

mod kind;
mod log;
mod row;
mod starts;

pub use kind::ViolationKind;
pub(crate) use log::ViolationLog;
pub(crate) use row::{Deed, RowViolation, violations};
pub(crate) use starts::{Fate, LONGEST_RUN_SECONDS, LastLines, Pairing, StartPairer, Starts};

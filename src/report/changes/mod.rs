//! Finds what got worse or better, and keeps quiet about noise. `docs/regressions.md` has the
//! method.

mod between;
mod change;
mod dated;
mod judge;
mod segmentation;
mod statistics;

pub(crate) use between::between;
pub use change::{Change, ChangeList, ChangedFigure, Onset, Sensitivity, Subject};
pub(crate) use dated::dated;

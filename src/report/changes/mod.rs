//! Finds what got worse or better, and keeps quiet about noise. `docs/regressions.md` has the
//! method.
//!
//! `analysis` lays each subject's buckets on one `timeline`. `durations`, `failures` and `shares`
//! each turn those buckets into a figure, and can judge whether two stretches of them differ.
//! `search` chooses the stretches. The tests themselves are in `days` and `statistics`.

mod analysis;
mod change;
mod coverage;
mod days;
mod describe;
mod durations;
mod failures;
mod figure;
mod gate;
mod history;
mod label;
mod list;
mod rates;
mod search;
mod segmentation;
mod sensitivity;
mod shares;
mod statistics;
mod subjects;
mod timeline;

pub(crate) use analysis::find;
pub(crate) use change::{Change, ChangedFigure, Onset, Subject};
pub(crate) use coverage::{Reason, UntestedCommand};
pub use gate::ChangeGate;
pub(crate) use list::ChangeList;
pub use sensitivity::Sensitivity;
pub(crate) use timeline::Question;

pub(crate) use history::ChangeSearch;

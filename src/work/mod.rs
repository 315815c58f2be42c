//! Answers in the terms that an operator thinks in: tasks, weeks and branches. Each is one job of the
//! one scan.

pub(crate) mod git;
pub(crate) mod review;
mod sources;
pub(crate) mod stats;
pub(crate) mod tasks;

pub(crate) use sources::{Sources, TeamResult};

//! What a command works on: a ledger with its keys, its evidence and its team's settings.
//!
//! A [`Subject`] says which project and team are meant, and [`Overrides`] what the user has named
//! besides. Every command puts the two together as a [`Target`], so all hold a project to the same.

mod assembly;
pub(crate) mod config;
mod keeping;
mod masks;
mod outputs;
pub(crate) mod store;
mod subject;
pub(crate) mod team;

pub(crate) use assembly::{KeyChoice, Overrides, Part, Target};
pub(crate) use keeping::{CheckpointStatus, Keeping, KeptCheckpoint, Owner};
pub(crate) use masks::mask_lines_of;
pub(crate) use outputs::check_output;
pub(crate) use subject::Subject;
pub(crate) use team::{ConfiguredTeam, GroupBy, TeamSettings};

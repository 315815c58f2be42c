//! The store, which keeps each team's evidence in a folder.
//!
//! Evidence follows its project, whatever the team is called and wherever the project has moved. Each
//! folder has a [`Label`] that says whose it is, and the [`Shelf`] finds it by that. A record of
//! [`Uses`] lies outside the store, so that a folder which is gone does not pass for a first day.

mod files;
mod folder;
mod shelf;
mod uses;

pub(crate) use files::{
    ACCEPTED, ACKNOWLEDGEMENTS, ALERTS, ARCHIVE, CHECKPOINT, RESETS, RIGHTS, SEALS, SHOWN, STATE,
    Stored,
};
pub(crate) use folder::TeamFolder;
pub(crate) use shelf::{Shelf, Shelved};
pub(crate) use uses::Uses;

//! Reads a row by a plan that was learned from earlier rows.

mod place;
mod stretch;

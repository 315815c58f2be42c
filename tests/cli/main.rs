//! The command, as users run it.

mod browser;
mod catalog;
mod copies;
mod docs;
mod formats;
mod gates;
mod grouping;
mod live;
mod need;
mod paths;
mod register;
mod report;
mod support;
mod usage;
mod verify;

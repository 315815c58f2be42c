//! The command, as users run it.

mod accepted;
mod agentteams;
mod browser;
mod catalog;
mod copies;
mod docs;
mod formats;
mod gates;
mod grouping;
mod keys;
mod live;
mod log;
mod need;
mod output;
mod paths;
mod register;
mod report;
mod support;
mod usage;
mod verify;

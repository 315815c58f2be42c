//! The command, as users run it.

mod accepted;
mod agentteams;
mod browser;
mod catalog;
mod changes;
mod copies;
mod docs;
mod fleet;
mod formats;
mod gates;
mod grouping;
mod keys;
mod live;
mod log;
mod metrics;
mod need;
mod output;
mod overview;
mod paths;
mod register;
mod report;
mod state;
mod support;
mod usage;
mod verify;
mod watch;

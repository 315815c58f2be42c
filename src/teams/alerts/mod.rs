//! Alerts: the open items that have not been sent. Each is sent at least once.
//!
//! Raising an alert and sending it are two steps. The first puts it into the team's [`AlertLog`], in the
//! same write that records its item. The second takes it out again, after the `notify` command has
//! succeeded. A kill between any two steps can only repeat an alert.

mod batch;
mod courier;
mod log;
mod notifier;
mod outbox;

pub(super) use batch::for_team;
pub(super) use courier::Courier;
pub(super) use log::{AlertLog, Tidings};
pub(super) use notifier::Notifier;
pub(super) use outbox::Outbox;

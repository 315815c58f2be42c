//! What each result says to people, in any format.

mod advice;
pub(super) mod changes;
pub(super) mod fleet;
mod gates;
pub(super) mod overview;
pub(super) mod report;
pub(super) mod tables;
pub(super) mod verdict;

pub(super) use changes::history;
pub(super) use fleet::fleet;
pub(super) use gates::{budget_check, comparison};
pub(super) use report::{AgentOrder, report};

//! The teams that someone looks after: where each is and what its key is, whether any needs them,
//! and alerts that remember.
//!
//! A [`ConfigFile`] names the teams and a store. The store keeps each team's checkpoint, accepted
//! findings, acknowledgements and alerts, where no agent can write.
//!
//! ```
//! use ledgerscan::fleet::CheckState;
//! use ledgerscan::teams::{self, ConfigFile, StatusOptions};
//! # let folder = tempfile::tempdir()?;
//! # ledgerscan::write_sample_fleet(&folder, 100, 1)?;
//!
//! let config = ConfigFile::named(folder.path().join("ledgerscan.toml")).read()?;
//! let status = teams::status(&config, &StatusOptions::default())?;
//! let checks = status.fleet.projects[0].checks.as_ref().unwrap();
//! assert_eq!(checks.record.state, CheckState::Attention);
//! assert_eq!(checks.record.next.as_ref().unwrap()[..2], ["ledgerscan", "accept"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod acknowledge;
mod acknowledged;
mod add;
mod alerts;
mod arrivals;
mod followed;
mod inbox;
mod rekey;
mod remove;
mod reset;
mod scan;
mod seals;
mod status;
mod stored;
mod watcher;
mod weeks;

pub(crate) use acknowledge::{Acknowledged, Selection, acknowledge};
pub(crate) use acknowledged::{AcknowledgementList, list_acknowledgements, undo_acknowledgement};
pub(crate) use add::{AddOptions, Added, Addition, add};
pub(crate) use rekey::{Rekeyed, rekey};
pub(crate) use remove::{Removed, remove};
pub(crate) use reset::{Reset, reset};
pub(crate) use scan::{TeamInbox, report_with_inbox};
pub(crate) use seals::seal;
pub(crate) use status::send_test_alert;
pub use status::{Status, StatusOptions, status};
pub(crate) use watcher::{TeamWatchOptions, TeamWatcher};

pub use crate::target::config::{Config, ConfigFile};

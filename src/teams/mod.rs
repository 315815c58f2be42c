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
mod add;
mod alerts;
mod archive;
mod checks;
pub(crate) mod config;
mod followed;
mod known_change;
mod observation;
mod rekey;
mod remove;
mod reset;
mod scan;
mod seals;
mod status;
mod store;
mod stored;
mod survey;
mod team;
mod watcher;

pub use acknowledge::{Acknowledged, acknowledge};
pub use add::{AddOptions, Added, AddedTeam, Addition, add};
pub use archive::archive;
pub use config::{Config, ConfigFile};
pub use rekey::{Rekeyed, rekey};
pub use remove::{Removed, remove};
pub use reset::{Reset, reset};
pub use seals::seal;
pub use status::{Status, StatusOptions, checks_of, status};
pub use survey::survey;
pub use team::{ConfiguredTeam, GroupBy, TeamSettings};
pub use watcher::{TeamWatchOptions, TeamWatcher};

//! Many projects at once: which need attention, and what their commands cost together.
//!
//! ```
//! use ledgerscan::fleet::{self, FleetOptions};
//! use ledgerscan::report::Counting;
//! # let folder = tempfile::tempdir()?;
//! # ledgerscan::write_sample(folder.path().join("shop"), 100, 1)?;
//!
//! let folders = [folder.path().to_owned()];
//! let fleet = fleet::survey(&folders, &Counting::default(), &FleetOptions::default())?;
//! assert!(fleet.ok && fleet.projects[0].name == "shop");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod activity;
mod checks;
mod commands;
mod discovery;
mod figures;
mod items;
mod kept;
mod member;
mod options;
mod previous;
mod project;
mod scan;
mod schedule;
mod store;
mod summary;

pub use checks::{Check, CheckState, Checks};
pub(crate) use figures::ProjectStatus;
pub use figures::{Fleet, FleetProject};
pub(crate) use items::{CheckName, InboxItem, Nature, Printed};
pub use options::FleetOptions;
pub(crate) use previous::Previous;
pub(crate) use project::Entry;
pub use scan::survey;
pub(crate) use scan::{find_projects, survey_teams};
pub(crate) use schedule::{Scanned, scan_all};

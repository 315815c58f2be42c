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

mod commands;
mod discovery;
mod figures;
mod kept;
mod options;
mod project;
mod record;
mod scan;
mod store;

pub use figures::{
    Activity, CheckpointStatus, Fleet, FleetCommand, FleetProject, ProjectStatus, Totals,
};
pub use options::FleetOptions;
#[allow(deprecated)]
pub use scan::scan;
pub use scan::survey;

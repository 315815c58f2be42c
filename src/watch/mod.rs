//! One ledger over time: alerts as it grows.
//!
//! ```
//! use ledgerscan::watch::{AlertKind, WatchOptions, Watcher};
//! # let folder = tempfile::tempdir()?;
//! # let project = ledgerscan::write_sample(&folder, 100, 1)?;
//!
//! let mut watcher = Watcher::new(ledgerscan::Ledger::of(&project), WatchOptions::default());
//! assert_eq!(watcher.poll()?[0].alert, AlertKind::Started);
//! std::thread::sleep(Watcher::INTERVAL);
//! assert!(watcher.poll()?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alert;
mod conduct;
mod episodes;
mod familiar;
mod lookout;
mod rows;
mod source;
mod watcher;

pub use alert::{Alert, AlertKind, WatchOptions};
pub(crate) use lookout::{Look, Lookout, rewritten_alert, started_alert};
pub use watcher::Watcher;

//! What shows of a project's runner: that there is one, that it is alive, or that it is hidden.

use std::path::{Path, PathBuf};

use super::output::resolve;
use super::root::{Project, RUNNER_FOLDER};
use crate::base::fs::{Origin, read_at_most};
use crate::base::time::Time;
use crate::error::{Error, Remedy, Result};

/// Where the runner publishes what agents may read.
pub(crate) const STATUS_FOLDER: &str = ".agentteams-status";
const HEARTBEAT: &str = ".agentteams-status/heartbeat";
const PRIVATE_HEARTBEAT: &str = ".agentteams/runner.heartbeat";
const LOCK: &str = ".agentteams/runner.lock";
/// A runner is alive if its heartbeat is this close to now. It renews it every three seconds.
const HEARTBEAT_SECONDS: f64 = 15.0;

impl Project {
    /// Whether a runner serves this project, or has done so and left its traces.
    pub(crate) fn has_runner(&self) -> bool {
        let mut traces = self.paths_of(&[LOCK, PRIVATE_HEARTBEAT, STATUS_FOLDER]);
        traces.any(|path| path.symlink_metadata().is_ok())
    }

    /// Whether the heartbeat that agents can see is from before `time`.
    pub(crate) fn has_been_idle_since(&self, time: Time) -> bool {
        last_beat(&self.root().join(HEARTBEAT)).is_some_and(|beat| beat < unix_seconds(time))
    }

    /// Fails if [`hides_ledger`] is true, since "no ledger yet" would then be a false all-clear.
    pub(crate) fn require_visible_ledger(&self) -> Result<()> {
        if !self.has_files() || !hides_ledger(self.root()) {
            return Ok(());
        }
        let message = format!(
            "the ledger of {} is hidden or gone: a runner has left {HEARTBEAT}, and nothing can be \
             seen in {RUNNER_FOLDER}",
            self.root().display()
        );
        Err(Error::not_found(message).with_remedy(Remedy::LeaveSandbox))
    }
}

/// Whether a runner has served the project at `root`, and yet its own folder seems to hold nothing.
/// That is what an agent sees from inside its sandbox.
pub(crate) fn hides_ledger(root: &Path) -> bool {
    let has_entry = |mut entries: std::fs::ReadDir| entries.next().is_some();
    root.join(HEARTBEAT).symlink_metadata().is_ok()
        && !root.join(RUNNER_FOLDER).read_dir().is_ok_and(has_entry)
}

pub(crate) fn has_live_runner(root: &Path) -> bool {
    let now = unix_seconds(Time::now());
    let beats = [HEARTBEAT, PRIVATE_HEARTBEAT].map(|name| last_beat(&root.join(name)));
    beats.into_iter().flatten().any(|beat| (now - beat).abs() < HEARTBEAT_SECONDS)
}

fn unix_seconds(time: Time) -> f64 {
    time.unix_microseconds() as f64 / 1e6
}

/// The Unix time in a heartbeat file.
fn last_beat(path: &Path) -> Option<f64> {
    let bytes = read_at_most(&Origin::Found.open(path).ok()?, path, 100).ok()??;
    str::from_utf8(&bytes).ok()?.trim().parse().ok()
}

/// The project around `path` whose runner is alive, if there is one.
pub(crate) fn root_with_live_runner(path: &Path) -> Option<PathBuf> {
    resolve(path).ancestors().find(|folder| has_live_runner(folder)).map(Path::to_owned)
}

/// A warning if `path` lies inside a project whose runner is alive.
///
/// The runner blames any change in the project during a command on that command, as a signed and
/// lasting incident.
pub(crate) fn live_runner_warning(path: impl AsRef<Path>) -> Option<String> {
    let path = resolve(path.as_ref());
    let root = root_with_live_runner(&path)?;
    Some(format!(
        "{} is inside {}, whose runner is alive. If a command is running, the runner records this \
         write as its incident: write outside the project.",
        path.display(),
        root.display()
    ))
}

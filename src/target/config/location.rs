//! Where the configuration and the store are, unless the user says otherwise.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::project::resolve;

const CONFIG_VARIABLE: &str = "LEDGERSCAN_CONFIG";

pub(super) fn config_from_variable() -> Option<PathBuf> {
    std::env::var_os(CONFIG_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub(super) fn usual_config() -> Option<PathBuf> {
    Some(base_folder("XDG_CONFIG_HOME", ".config")?.join("ledgerscan/config.toml"))
}

pub(crate) fn usual_store() -> Option<PathBuf> {
    Some(base_folder("XDG_STATE_HOME", ".local/state")?.join("ledgerscan"))
}

/// The XDG specification has a relative path ignored. It would also lead into whichever project the
/// command is run in.
fn base_folder(variable: &str, under_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    named.or_else(|| Some(home()?.join(under_home)))
}

fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|path| path.is_absolute())
}

/// A path of the configuration as an absolute one. `None` if it starts with `~` and there is no home
/// folder.
pub(super) fn expanded(text: &str, config_folder: &Path) -> Option<PathBuf> {
    Some(tidy(&match Path::new(text).strip_prefix("~") {
        Ok(rest) => home()?.join(rest),
        Err(_) => config_folder.join(text),
    }))
}

/// An absolute path as the configuration spells it. With `~`, it still holds once the home folder has
/// been restored under another path.
pub(super) fn contracted(path: &Path) -> PathBuf {
    let homes = home().filter(|home| home.parent().is_some()).map(|home| [resolve(&home), home]);
    let inside = homes.into_iter().flatten().find_map(|home| path.strip_prefix(home).ok());
    inside.map_or_else(|| path.to_owned(), |inside| Path::new("~").join(inside))
}

/// A path from the command line as the configuration is to hold it.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path)
        .map(|path| tidy(&path))
        .map_err(|cause| Error::io("open", path, cause))
}

/// An absolute path without `.` and `..`. It keeps its links unless it has a `..`, whose meaning
/// depends on them.
fn tidy(path: &Path) -> PathBuf {
    if path.iter().any(|step| step == "..") { resolve(path) } else { path.components().collect() }
}

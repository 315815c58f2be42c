//! Paths in stored formats.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A path as text, or as a list of bytes if it is not Unicode.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a path")]
pub(crate) enum StoredPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl StoredPath {
    pub(crate) fn of(path: &Path) -> Self {
        match path.to_str() {
            Some(text) => Self::Text(text.to_owned()),
            None => Self::Bytes(path.as_os_str().as_bytes().to_vec()),
        }
    }

    pub(crate) fn to_path(&self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => OsString::from_vec(bytes.clone()).into(),
        }
    }

    /// Where it is now, if it has kept its place beside a `neighbour` that has moved to `new_place`.
    /// That is so when a folder above both is restored under another path. All three are absolute.
    pub(crate) fn moved_with(&self, neighbour: &Self, new_place: &Path) -> Option<PathBuf> {
        let (own, neighbour) = (self.to_path(), neighbour.to_path());
        let mut above_both = neighbour.ancestors().zip(new_place.ancestors());
        above_both.find_map(|(old, new)| Some(new.join(own.strip_prefix(old).ok()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_moves_with_the_folder_that_it_shares() {
        let [archive, project] =
            ["/home/a/old/api", "/home/a/code/api"].map(|path| StoredPath::of(path.as_ref()));
        let moved_to = |place: &str| archive.moved_with(&project, place.as_ref());
        assert_eq!(moved_to("/Users/b/code/api"), Some("/Users/b/old/api".into()));
        assert_eq!(moved_to("/api"), None);
    }
}

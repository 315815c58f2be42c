//! The options that chose what a job read, for a suggested command to repeat.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::flag::{
    ACCEPTED, Flag, HEAD, KEY_CHANGED_AFTER, KEY_FILE, LEDGER, PROJECT, REGISTER, REQUIRE_KEY,
};

/// Each path is as it was given, so it works in the folder where the job was run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    /// `None` for the current folder.
    pub(crate) project: Option<PathBuf>,
    pub(crate) ledger: Option<PathBuf>,
    pub(crate) head: Option<PathBuf>,
    pub(crate) accepted: Option<PathBuf>,
    pub(crate) register: Option<PathBuf>,
    pub(crate) keys: KeyInputs,
}

/// How the keys were chosen.
#[derive(Clone, Debug, Default)]
pub(crate) struct KeyInputs {
    pub(crate) named_files: Vec<PathBuf>,
    pub(crate) was_found_by_search: bool,
    pub(crate) changes: Vec<u64>,
}

impl Inputs {
    pub(super) fn of_project(&self) -> Vec<OsString> {
        option(PROJECT, self.project.as_deref())
    }

    /// For `files`, which looks at the disk beside a copy only if the project is named.
    pub(super) fn of_project_with_files(&self) -> Vec<OsString> {
        let here = self.ledger.as_ref().map(|_| Path::new("."));
        option(PROJECT, self.project.as_deref().or(here))
    }

    pub(super) fn of_register(&self) -> Vec<OsString> {
        [self.of_project(), option(REGISTER, self.register.as_deref())].concat()
    }

    /// The copy and the head, which take the place of the project's own.
    pub(super) fn of_copy(&self) -> Vec<OsString> {
        [option(LEDGER, self.ledger.as_deref()), option(HEAD, self.head.as_deref())].concat()
    }

    /// All that a scan needs besides the project, to read the same rows and let the same ones pass.
    pub(super) fn of_scan(&self) -> Vec<OsString> {
        [self.of_copy(), option(ACCEPTED, self.accepted.as_deref())].concat()
    }

    pub(super) fn of_keys(&self) -> Vec<OsString> {
        let mut words = Vec::new();
        for file in &self.keys.named_files {
            words.extend(option(KEY_FILE, Some(file)));
        }
        for line in &self.keys.changes {
            words.extend([KEY_CHANGED_AFTER.to_string().into(), line.to_string().into()]);
        }
        if self.keys.was_found_by_search {
            words.push(REQUIRE_KEY.to_string().into());
        }
        words
    }
}

/// The words for `flag` with this value, or none without a value.
pub(super) fn option(flag: Flag, path: Option<&Path>) -> Vec<OsString> {
    let Some(path) = path else { return Vec::new() };
    // On its own, such a path would be taken for another option.
    if path.as_os_str().as_encoded_bytes().starts_with(b"-") {
        let mut joined = OsString::from(format!("{flag}="));
        joined.push(path);
        return vec![joined];
    }
    vec![flag.to_string().into(), path.into()]
}

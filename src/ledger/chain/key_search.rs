//! Finds and reads the runner's signing key. No message here may hold any of it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::keys::{Keys, RunnerKey};
use crate::base::fs::{Origin, read_at_most};
use crate::error::{Error, Remedy, Result};
use crate::ledger::sha256::HmacKey;

const FILE_VARIABLE: &str = "AGENTTEAMS_PROPOSAL_LEDGER_KEY_FILE";
const KEY_VARIABLE: &str = "AGENTTEAMS_PROPOSAL_LEDGER_KEY";
/// Where agentteams keeps its keys, under the home folder.
pub(crate) const KEY_FOLDER: &str = ".config/agentteams/keys";
const DEFAULT_FILE: &str = "proposal-ledger.key";
const FALLBACK_VARIABLE: &str = "AGENTTEAMS_DECISION_SIGNING_KEY";
const MAX_KEY: usize = 4096;
const MIN_STRONG_KEY: usize = 32;

pub(crate) fn key_folder() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(KEY_FOLDER))
}

impl Keys {
    /// The error for a search that had to find a key, and found none.
    pub(super) fn none_found(&self) -> Error {
        let mut message = format!(
            "no signing key was found in {FILE_VARIABLE}, {KEY_VARIABLE} or ~/{KEY_FOLDER}/{DEFAULT_FILE}"
        );
        for warning in &self.warnings {
            message += &format!(" ({warning})");
        }
        Error::not_found(message).with_remedy(Remedy::SupplyKey)
    }

    pub(super) fn search(&mut self) -> Result<Option<RunnerKey>> {
        let places =
            [Self::in_named_file, Self::in_variable, Self::in_default_file, Self::in_fallback];
        let mut found = None;
        for place in places {
            if found.is_none() {
                found = place(self)?;
            } else if let Ok(Some(key)) = place(&mut Self::default()) {
                // This key is not used, so its errors and warnings are dropped.
                self.passed_over.push(key);
            }
        }
        Ok(found)
    }

    fn in_named_file(&mut self) -> Result<Option<RunnerKey>> {
        let Some(path) = variable(FILE_VARIABLE).map(PathBuf::from) else { return Ok(None) };
        let expanded = match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path,
        };
        self.read_file_of_variable(&expanded).map(Some)
    }

    fn in_variable(&mut self) -> Result<Option<RunnerKey>> {
        Ok(variable(KEY_VARIABLE).map(|key| self.prepare(&key.into_vec(), KEY_VARIABLE.to_owned())))
    }

    fn in_default_file(&mut self) -> Result<Option<RunnerKey>> {
        let file = key_folder().map(|folder| folder.join(DEFAULT_FILE));
        let Some(path) = file.filter(|path| path.symlink_metadata().is_ok()) else {
            return Ok(None);
        };
        let key = self.read(&path, Origin::Found, path.display().to_string());
        if let Err(error) = &key {
            self.warnings.push(format!("The default key file was skipped: {error}."));
            self.skipped_file = Some(error.clone());
        }
        Ok(key.ok())
    }

    fn in_fallback(&mut self) -> Result<Option<RunnerKey>> {
        Ok(variable(FALLBACK_VARIABLE)
            .map(|key| self.prepare(&key.into_vec(), FALLBACK_VARIABLE.to_owned())))
    }

    fn read_file_of_variable(&mut self, path: &Path) -> Result<RunnerKey> {
        // The variable is easily mixed up with the one that holds the key itself. So a value that
        // does not look like a path must not be quoted in the error.
        if !path.exists() && !path.parent().is_some_and(Path::is_dir) {
            return Err(Error::not_found(format!(
                "{FILE_VARIABLE} names no file; it takes a path, and the key itself belongs \
                 in {KEY_VARIABLE}"
            )));
        }
        self.read(path, Origin::Named, format!("{FILE_VARIABLE} ({})", path.display()))
    }

    pub(super) fn read(
        &mut self,
        path: &Path,
        origin: Origin,
        source: String,
    ) -> Result<RunnerKey> {
        let file = origin.open_key(path)?;
        self.files.push(path.to_owned());
        let too_long =
            || Error::invalid(path, "a key is 4,096 bytes at most; name the runner's key file");
        let bytes = read_at_most(&file, path, 2 * MAX_KEY)?.ok_or_else(too_long)?;
        let key = strip_white_space(&bytes);
        if key.is_empty() {
            return Err(Error::invalid(path, "the key file is empty; name the runner's key file"));
        }
        if key.len() > MAX_KEY {
            return Err(too_long());
        }
        if file
            .metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o044 != 0)
        {
            let shown = path.display();
            self.warnings.push(format!(
                "Others can read the key file {shown}, and so forge rows: chmod 600 it."
            ));
        }
        Ok(self.prepare(key, source))
    }

    pub(super) fn prepare(&mut self, key: &[u8], source: String) -> RunnerKey {
        if key.len() < MIN_STRONG_KEY {
            self.warnings.push(format!(
                "The key is shorter than {MIN_STRONG_KEY} bytes, so it may be guessed."
            ));
        }
        RunnerKey { hmac: HmacKey::new(key), source }
    }
}

/// As Python strips bytes, which unlike `trim_ascii` includes the vertical tab.
fn strip_white_space(bytes: &[u8]) -> &[u8] {
    let is_content = |byte: &u8| !byte.is_ascii_whitespace() && *byte != 0x0b;
    let start = bytes.iter().position(is_content).unwrap_or(0);
    let end = bytes.iter().rposition(is_content).map_or(0, |last| last + 1);
    &bytes[start..end]
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

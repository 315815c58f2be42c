//! Finds the runner's signing key. No message here may hold any of it.

use std::fmt;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files::{Origin, read_at_most};
use crate::hash::HmacKey;
use crate::scan::SigningKey;

const FILE_VARIABLE: &str = "AGENTTEAMS_PROPOSAL_LEDGER_KEY_FILE";
const KEY_VARIABLE: &str = "AGENTTEAMS_PROPOSAL_LEDGER_KEY";
const DEFAULT_FILE: &str = ".config/agentteams/keys/proposal-ledger.key";
const FALLBACK_VARIABLE: &str = "AGENTTEAMS_DECISION_SIGNING_KEY";
const MAX_KEY: usize = 4096;
const MIN_STRONG_KEY: usize = 32;

/// Where the key for checking signatures comes from.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum KeySource {
    /// Signatures are not checked.
    #[default]
    Keyless,
    /// The first that exists of: the file named by `AGENTTEAMS_PROPOSAL_LEDGER_KEY_FILE`,
    /// `AGENTTEAMS_PROPOSAL_LEDGER_KEY`, `~/.config/agentteams/keys/proposal-ledger.key` and
    /// `AGENTTEAMS_DECISION_SIGNING_KEY`.
    Search,
    /// This file's bytes, without the ASCII white space at both ends.
    File(PathBuf),
    /// Exactly these bytes.
    Bytes(Vec<u8>),
}

impl fmt::Debug for KeySource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keyless => formatter.write_str("Keyless"),
            Self::Search => formatter.write_str("Search"),
            Self::File(path) => write!(formatter, "File({path:?})"),
            Self::Bytes(_) => formatter.write_str("Bytes(..)"),
        }
    }
}

/// Collects the warnings of one search.
#[derive(Default)]
pub(super) struct KeyFinder {
    pub(super) warnings: Vec<String>,
}

impl KeyFinder {
    pub(super) fn find(&mut self, source: &KeySource) -> Result<Option<SigningKey>> {
        match source {
            KeySource::Keyless => Ok(None),
            KeySource::Search => self.search(),
            KeySource::File(path) => self
                .read(
                    path,
                    Origin::Named,
                    format!("--key-file {}", path.display()),
                )
                .map(Some),
            KeySource::Bytes(bytes) => Ok(Some(self.prepare(bytes, "the caller".to_owned()))),
        }
    }

    fn search(&mut self) -> Result<Option<SigningKey>> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        if let Some(path) = variable(FILE_VARIABLE).map(PathBuf::from) {
            return self.read_file_of_variable(&path).map(Some);
        }
        if let Some(key) = variable(KEY_VARIABLE) {
            return Ok(Some(self.prepare(&key.into_vec(), KEY_VARIABLE.to_owned())));
        }
        let default_file = std::env::home_dir().map(|home| home.join(DEFAULT_FILE));
        if let Some(path) = default_file.filter(|path| path.symlink_metadata().is_ok()) {
            match self.read(&path, Origin::Found, path.display().to_string()) {
                Ok(key) => return Ok(Some(key)),
                Err(error) => self
                    .warnings
                    .push(format!("The default key file was skipped: {error}.")),
            }
        }
        let fallback = variable(FALLBACK_VARIABLE);
        Ok(fallback.map(|key| self.prepare(&key.into_vec(), FALLBACK_VARIABLE.to_owned())))
    }

    fn read_file_of_variable(&mut self, path: &Path) -> Result<SigningKey> {
        // Two variables differ by a suffix, so a value that is no path at all may be the key
        // itself.
        if !path.exists() && !path.parent().is_some_and(Path::is_dir) {
            return Err(Error::not_found(format!(
                "{FILE_VARIABLE} names no file; it takes a path, and the key itself belongs \
                 in {KEY_VARIABLE}"
            )));
        }
        self.read(
            path,
            Origin::Named,
            format!("{FILE_VARIABLE} ({})", path.display()),
        )
    }

    fn read(&mut self, path: &Path, origin: Origin, source: String) -> Result<SigningKey> {
        let file = origin.open(path)?;
        let too_long = || {
            Error::invalid(
                path,
                "a key is 4,096 bytes at most; name the runner's key file",
            )
        };
        let bytes = read_at_most(&file, path, 2 * MAX_KEY)?.ok_or_else(too_long)?;
        let key = strip_white_space(&bytes);
        if key.is_empty() {
            return Err(Error::invalid(
                path,
                "the key file is empty; name the runner's key file",
            ));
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

    fn prepare(&mut self, key: &[u8], source: String) -> SigningKey {
        if key.len() < MIN_STRONG_KEY {
            self.warnings.push(format!(
                "The key is shorter than {MIN_STRONG_KEY} bytes, so it may be guessed."
            ));
        }
        SigningKey {
            hmac: HmacKey::new(key),
            source,
        }
    }
}

/// As Python strips bytes, which unlike `trim_ascii` includes the vertical tab.
fn strip_white_space(bytes: &[u8]) -> &[u8] {
    let is_content = |byte: &u8| !byte.is_ascii_whitespace() && *byte != 0x0b;
    let start = bytes.iter().position(is_content).unwrap_or(0);
    let end = bytes
        .iter()
        .rposition(is_content)
        .map_or(0, |last| last + 1);
    &bytes[start..end]
}

pub(super) fn no_key_error(warnings: &[String]) -> Error {
    let message = format!(
        "no signing key was found; pass --key-file, set {FILE_VARIABLE} or \
         {KEY_VARIABLE}, or put it in ~/{DEFAULT_FILE}. {}",
        warnings.join(" ")
    );
    Error::missing_key(message.trim_end())
}

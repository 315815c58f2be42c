//! Finds the runner's signing key. No message here may hold any of it.

use std::ffi::OsString;
use std::fmt;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::base::fs::{Origin, read_at_most};
use crate::error::{Error, Remedy, Result};
use crate::ledger::sha256::{Digest, HmacKey};
use crate::next_step::flag::KEY_FILE;

const FILE_VARIABLE: &str = "AGENTTEAMS_PROPOSAL_LEDGER_KEY_FILE";
const KEY_VARIABLE: &str = "AGENTTEAMS_PROPOSAL_LEDGER_KEY";
const DEFAULT_FILE: &str = ".config/agentteams/keys/proposal-ledger.key";
const FALLBACK_VARIABLE: &str = "AGENTTEAMS_DECISION_SIGNING_KEY";
const MAX_KEY: usize = 4096;
const MIN_STRONG_KEY: usize = 32;
/// The index of the key that signed a row must fit in one byte.
const MAX_KEYS: usize = 256;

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

/// A key, and the words that say where it came from.
#[derive(Clone)]
pub(crate) struct SigningKey {
    pub(crate) hmac: HmacKey,
    pub(crate) source: String,
}

/// The keys that a ledger's signatures are checked with, oldest first. By default, none.
///
/// Keys only move forward: once a row is signed with a later key, an earlier one is no longer
/// valid. The head must be signed with the last.
#[derive(Clone, Default)]
pub struct Keys {
    pub(crate) in_order: Vec<SigningKey>,
    /// The keys that a search passed over. They are never used, only named if one signed the head.
    pub(super) passed_over: Vec<SigningKey>,
    pub(crate) warnings: Vec<String>,
    files: Vec<PathBuf>,
}

impl fmt::Debug for Keys {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Keys").field(&self.source()).finish()
    }
}

impl Keys {
    /// Reads a key from each source, oldest first. A search that finds none adds none.
    ///
    /// # Errors
    ///
    /// If a named file cannot be read, is empty or is too long, or if a key comes back after
    /// another.
    pub fn find(sources: impl IntoIterator<Item = KeySource>) -> Result<Self> {
        let mut keys = Self::default();
        for source in sources {
            let found = match source {
                KeySource::Keyless => None,
                KeySource::Search => keys.search()?,
                KeySource::File(path) => Some(keys.read(
                    &path,
                    Origin::Named,
                    format!("{KEY_FILE} {}", path.display()),
                )?),
                KeySource::Bytes(bytes) => Some(keys.prepare(&bytes, "the caller".to_owned())),
            };
            if let Some(key) = found {
                keys.push(key)?;
            }
        }
        Ok(keys)
    }

    /// The same keys, if there is at least one.
    ///
    /// # Errors
    ///
    /// If there is none. [`Error::is_missing_key`] is then true.
    pub fn required(self) -> Result<Self> {
        if !self.in_order.is_empty() {
            return Ok(self);
        }
        let mut message = format!(
            "no signing key was found in {FILE_VARIABLE}, {KEY_VARIABLE} or ~/{DEFAULT_FILE}"
        );
        for warning in &self.warnings {
            message += &format!(" ({warning})");
        }
        Err(Error::not_found(message).with_remedy(Remedy::SupplyKey))
    }

    /// The files that keys were read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Where the keys came from, if there are any.
    pub(crate) fn source(&self) -> Option<String> {
        let sources: Vec<_> = self.in_order.iter().map(|key| key.source.as_str()).collect();
        (!sources.is_empty()).then(|| sources.join(", then "))
    }

    /// Signs with each key in turn, so the result depends on all of them and on their order.
    pub(crate) fn seal(&self, digest: Digest) -> Digest {
        self.in_order
            .iter()
            .fold(digest, |sealed, key| key.hmac.sign(&[b"ledgerscan ", &sealed.0[..]].concat()))
    }

    fn push(&mut self, key: SigningKey) -> Result<()> {
        // The keys' bytes are not kept, but two keys are equal if they sign alike.
        match self.in_order.iter().position(|known| known.hmac.sign(b"") == key.hmac.sign(b"")) {
            Some(index) if index + 1 == self.in_order.len() => {}
            Some(_) => {
                return Err(Error::usage(format!(
                    "the key from {} was already replaced by a later one; give each key once, oldest first",
                    key.source
                )));
            }
            None if self.in_order.len() == MAX_KEYS => {
                return Err(Error::usage(format!("a ledger can have {MAX_KEYS} keys at most")));
            }
            None => self.in_order.push(key),
        }
        Ok(())
    }

    fn search(&mut self) -> Result<Option<SigningKey>> {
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

    fn in_named_file(&mut self) -> Result<Option<SigningKey>> {
        let Some(path) = variable(FILE_VARIABLE).map(PathBuf::from) else { return Ok(None) };
        let expanded = match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path,
        };
        self.read_file_of_variable(&expanded).map(Some)
    }

    fn in_variable(&mut self) -> Result<Option<SigningKey>> {
        Ok(variable(KEY_VARIABLE).map(|key| self.prepare(&key.into_vec(), KEY_VARIABLE.to_owned())))
    }

    fn in_default_file(&mut self) -> Result<Option<SigningKey>> {
        let file = std::env::home_dir().map(|home| home.join(DEFAULT_FILE));
        let Some(path) = file.filter(|path| path.symlink_metadata().is_ok()) else {
            return Ok(None);
        };
        let key = self.read(&path, Origin::Found, path.display().to_string());
        if let Err(error) = &key {
            self.warnings.push(format!("The default key file was skipped: {error}."));
        }
        Ok(key.ok())
    }

    fn in_fallback(&mut self) -> Result<Option<SigningKey>> {
        Ok(variable(FALLBACK_VARIABLE)
            .map(|key| self.prepare(&key.into_vec(), FALLBACK_VARIABLE.to_owned())))
    }

    fn read_file_of_variable(&mut self, path: &Path) -> Result<SigningKey> {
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

    fn read(&mut self, path: &Path, origin: Origin, source: String) -> Result<SigningKey> {
        let file = origin.open(path)?;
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

    fn prepare(&mut self, key: &[u8], source: String) -> SigningKey {
        if key.len() < MIN_STRONG_KEY {
            self.warnings.push(format!(
                "The key is shorter than {MIN_STRONG_KEY} bytes, so it may be guessed."
            ));
        }
        SigningKey { hmac: HmacKey::new(key), source }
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

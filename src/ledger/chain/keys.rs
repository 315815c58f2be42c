//! The keys that signatures are checked with, and where each is valid.

use std::fmt;
use std::path::PathBuf;

use super::Head;
use crate::base::fs::Origin;
use crate::base::text::counted;
use crate::error::{Error, Result};
use crate::ledger::sha256::{Digest, HmacKey};
use crate::next_step::KeyInputs;
use crate::next_step::flag::{KEY_CHANGED_AFTER, KEY_FILE};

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
pub(crate) struct RunnerKey {
    pub(crate) hmac: HmacKey,
    pub(crate) source: String,
}

/// The keys that a ledger's signatures are checked with, oldest first. By default, none.
///
/// Keys only move forward: once a row is signed with a later key, an earlier one is no longer
/// valid. The head must be signed with the last. After a change of key, give [`Self::changed_after`]
/// too.
#[derive(Clone, Default)]
pub struct Keys {
    pub(crate) in_order: Vec<RunnerKey>,
    /// The keys that a search passed over. They are never used, only named if one signed what
    /// the others did not.
    pub(crate) passed_over: Vec<RunnerKey>,
    pub(crate) warnings: Vec<String>,
    pub(super) files: Vec<PathBuf>,
    pub(super) was_found_by_search: bool,
    /// Whether they are a configured team's, which brings them along wherever it is chosen.
    pub(super) are_configured: bool,
    /// Whether the user has asked for none.
    are_declined: bool,
    /// How many keys a search tried in vain.
    pub(super) tried: usize,
    /// Why a search passed over the default file.
    pub(super) skipped_file: Option<Error>,
    /// Why the key that the ledger should be held to could not be had.
    pub(super) fault: Option<Error>,
    /// The last line of each key but the newest. Empty if those lines are not known.
    pub(crate) changes: Vec<u64>,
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
                KeySource::Search => keys.search()?.inspect(|_| keys.was_found_by_search = true),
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

    /// No key, at the user's wish.
    pub(crate) fn declined() -> Self {
        Self { are_declined: true, ..Self::default() }
    }

    /// A configured team's keys. `changes` is empty, or as for [`Self::changed_after`].
    pub(crate) fn configured(files: &[PathBuf], changes: &[u64]) -> Result<Self> {
        let mut keys = Self { are_configured: true, ..Self::default() };
        for path in files {
            let key = keys.read(path, Origin::Found, path.display().to_string())?;
            keys.push(key)?;
        }
        if changes.is_empty() { Ok(keys) } else { keys.changed_after(changes.iter().copied()) }
    }

    /// The same keys, if there is at least one.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn required(self) -> Result<Self> {
        if !self.in_order.is_empty() {
            return Ok(self);
        }
        Err(self.none_found())
    }

    /// Says where each key was changed: a key is valid up to its line, and the next one after it.
    ///
    /// Without this, whoever has an older key can rewrite or extend the rows before the first row
    /// of the next. A head that counts no more than a key's line may still be signed with that key.
    ///
    /// # Errors
    ///
    /// Unless there is one line for each key but the last, and the lines are in order.
    pub fn changed_after(self, lines: impl IntoIterator<Item = u64>) -> Result<Self> {
        let changes = Vec::from_iter(lines);
        if changes.len() + 1 != self.in_order.len() {
            return Err(Error::usage(format!(
                "{KEY_CHANGED_AFTER} was given {}, with {}; give each key with {KEY_FILE}, oldest \
                 first, and the last line of each but the newest",
                counted(changes.len() as u64, "time"),
                counted(self.in_order.len() as u64, "different key")
            )));
        }
        if !changes.is_sorted() {
            return Err(Error::usage(format!(
                "the lines of {KEY_CHANGED_AFTER} are out of order; give the oldest change first"
            )));
        }
        Ok(Self { changes, ..self })
    }

    /// The index of the one key that is valid on `line`, if the lines of the changes are known.
    pub(crate) fn in_use_at(&self, line: u64) -> Option<usize> {
        let earlier_changes = self.changes.partition_point(|last| *last < line);
        (!self.changes.is_empty()).then_some(earlier_changes)
    }

    /// Whether the `head` of a ledger that comes after so many lines is signed with a key that may
    /// have signed it.
    pub(crate) fn verify_head(&self, head: &Head, archived_lines: u64) -> bool {
        let newest = self.in_order.len().saturating_sub(1);
        let oldest =
            head.last_line(archived_lines).and_then(|line| self.in_use_at(line)).unwrap_or(newest);
        self.in_order[oldest..].iter().any(|key| head.is_signed_with(&key.hmac))
    }

    /// The files that keys were read from.
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What a suggested command must repeat to use the same keys.
    pub(crate) fn inputs(&self) -> KeyInputs {
        if self.are_configured {
            return KeyInputs::default();
        }
        KeyInputs {
            named_files: if self.was_found_by_search { Vec::new() } else { self.files.clone() },
            was_found_by_search: self.was_found_by_search,
            are_declined: self.are_declined,
            changes: self.changes.clone(),
        }
    }

    /// Where the keys came from, if there are any.
    pub(crate) fn source(&self) -> Option<String> {
        let sources: Vec<_> = self.in_order.iter().map(|key| key.source.as_str()).collect();
        (!sources.is_empty()).then(|| sources.join(", then "))
    }

    /// Signs with each key in turn, so the result depends on all of them and on their order.
    pub(crate) fn mac(&self, digest: Digest) -> Digest {
        self.in_order
            .iter()
            .fold(digest, |mac, key| key.hmac.sign(&[b"ledgerscan ", &mac.0[..]].concat()))
    }

    fn push(&mut self, key: RunnerKey) -> Result<()> {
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
}

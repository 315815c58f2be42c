//! The Ed25519 keys of seals, spelled as in Go's `sumdb/note`. No message here may hold a private one.

use std::fmt;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use ed25519_dalek::{Signature, Signer, VerifyingKey};
use serde::{Serialize, Serializer};

use super::text::{decode, from_base64, to_base64};
use crate::base::fs::{DirEntry, Draft, Origin, read_at_most};
use crate::base::text::printable;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::sha256::Digest;
use crate::project::{refuse_runner_folder, resolve};

/// The byte that stands for Ed25519, in a key and in its id.
const ALGORITHM: u8 = 1;
const PRIVATE_PREFIX: &str = "PRIVATE+KEY+";
const MAX_NAME: usize = 1000;
const MAX_KEY_FILE: usize = 8192;

/// The key that checks seals. It prints and parses as `NAME+HEXID+BASE64`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey {
    name: String,
    key: VerifyingKey,
}

/// The key that signs seals. It is not the runner's key, and an auditor gets neither.
pub struct SigningKey {
    name: String,
    key: ed25519_dalek::SigningKey,
    /// The file that it was read from.
    pub(super) file: Option<PathBuf>,
}

/// Whether a note can have a signature under this name.
pub(super) fn is_valid_name(name: &str) -> bool {
    let is_forbidden = |one: char| one.is_whitespace() || one.is_control() || one == '+';
    (1..=MAX_NAME).contains(&name.len()) && !name.contains(is_forbidden)
}

/// Whether two names could differ in `character` and still look alike.
fn is_invisible(character: char) -> bool {
    // These are the letters and marks that Unicode says to draw as nothing, and the blank of Braille.
    printable(character.encode_utf8(&mut [0; 4])).len() != character.len_utf8()
        || matches!(character, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}'
            | '\u{ffa0}' | '\u{e0000}'..='\u{e0fff}')
}

/// The name, the id and the 32 bytes of a key that is spelled `NAME+HEXID+BASE64`.
fn parts_of(text: &str) -> Option<(&str, &str, [u8; 32])> {
    let (name, rest) = text.split_once('+').filter(|(name, _)| is_valid_name(name))?;
    let (id, encoded) = rest.split_once('+')?;
    Some((name, id, from_base64(encoded)?.strip_prefix(&[ALGORITHM])?.try_into().ok()?))
}

fn read_key_file(path: &Path) -> Result<String> {
    let bytes = read_at_most(&Origin::Named.open_key(path)?, path, MAX_KEY_FILE)?;
    let text = bytes.and_then(|bytes| decode(&bytes).ok());
    text.ok_or_else(|| Error::invalid(path, "not a key, which is one short line of text"))
}

impl PublicKey {
    /// Reads a file that holds a key.
    ///
    /// # Errors
    ///
    /// If it cannot be read, or holds anything else.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read_key_file(path)?.parse().map_err(|error| Error::invalid(path, error))
    }

    /// The name that its seals start with.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The bytes that its signatures start with.
    pub(super) fn id(&self) -> [u8; 4] {
        let hash =
            Digest::of(&[self.name.as_bytes(), b"\n", &[ALGORITHM], self.key.as_bytes()].concat());
        *hash.0.first_chunk().expect("a hash has more than four bytes")
    }

    pub(crate) fn hex_id(&self) -> String {
        format!("{:08x}", u32::from_be_bytes(self.id()))
    }

    pub(super) fn verifies(&self, text: &str, signature: &[u8]) -> bool {
        Signature::from_slice(signature)
            .is_ok_and(|signature| self.key.verify_strict(text.as_bytes(), &signature).is_ok())
    }

    /// `NAME+HEXID+BASE64` with these bytes, which are its own or its seed.
    fn spelled_with(&self, bytes: &[u8; 32]) -> String {
        let encoded = to_base64(&[&[ALGORITHM][..], bytes].concat());
        format!("{}+{}+{encoded}", self.name, self.hex_id())
    }
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.starts_with(PRIVATE_PREFIX) {
            return Err(Error::usage(
                "that is a private key, which no auditor should have; give the public one",
            ));
        }
        let parse = || {
            let (name, id, bytes) = parts_of(text)?;
            let key = Self { name: name.to_owned(), key: VerifyingKey::from_bytes(&bytes).ok()? };
            id.eq_ignore_ascii_case(&key.hex_id()).then_some(key)
        };
        parse().ok_or_else(|| {
            Error::usage("not a public key, which is NAME+HEXID+BASE64; copy all of it again")
        })
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.spelled_with(self.key.as_bytes()))
    }
}

impl Serialize for PublicKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl SigningKey {
    /// A new key. Its name should be that of one history, such as `example.org/api`.
    ///
    /// # Errors
    ///
    /// If the name is empty or has a space, a `+` or an invisible character, or the system gives no random bytes.
    pub fn generate(name: &str) -> Result<Self> {
        if !is_valid_name(name) || name.contains(is_invisible) {
            return Err(Error::usage(
                "a key's name has 1 to 1,000 bytes, and no space, + or invisible character; use one \
                 like example.org/api",
            ));
        }
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|cause| {
            Error::new(ErrorKind::Io, format!("the system gave no random bytes: {cause}"))
        })?;
        Ok(Self::of_seed(name, &seed))
    }

    pub(crate) fn of_seed(name: &str, seed: &[u8; 32]) -> Self {
        Self { name: name.to_owned(), key: ed25519_dalek::SigningKey::from_bytes(seed), file: None }
    }

    /// Reads a file that `proof keygen` wrote.
    ///
    /// # Errors
    ///
    /// If it cannot be read, or holds anything else.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = read_key_file(path)?;
        let parse = || {
            let (name, id, seed) = parts_of(text.trim().strip_prefix(PRIVATE_PREFIX)?)?;
            let key = Self { file: Some(path.to_owned()), ..Self::of_seed(name, &seed) };
            id.eq_ignore_ascii_case(&key.public_key().hex_id()).then_some(key)
        };
        let problem = "not a private key for seals; name a file that `proof keygen` wrote";
        parse().ok_or_else(|| Error::invalid(path, problem))
    }

    /// Writes it to a new file that only its owner can read.
    ///
    /// It fails if something has that name already, or the file cannot be written.
    pub(crate) fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        refuse_runner_folder(None, path)?;
        if path.symlink_metadata().is_ok() {
            let problem = "it exists, and a key is never written over a file; choose another name";
            return Err(Error::invalid(path, problem));
        }
        let text =
            format!("{PRIVATE_PREFIX}{}\n", self.public_key().spelled_with(self.key.as_bytes()));
        Draft::with_permissions(DirEntry::at(&resolve(path))?, Permissions::from_mode(0o600))?
            .filled(text.as_bytes())?
            .create()
    }

    /// The key to give to auditors.
    pub fn public_key(&self) -> PublicKey {
        PublicKey { name: self.name.clone(), key: self.key.verifying_key() }
    }

    pub(super) fn sign(&self, text: &str) -> [u8; 64] {
        self.key.sign(text.as_bytes()).to_bytes()
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SigningKey").field("name", &self.name).finish_non_exhaustive()
    }
}

//! A seal: a C2SP `tlog-checkpoint` in a `signed-note`.

use std::fmt;
use std::path::Path;

use super::keys::{PublicKey, SigningKey, is_valid_name};
use super::text::{
    Lines, Malformed, decode, from_base64, hash_from, number_from, read_file, to_base64,
};
use crate::base::fs::Origin;
use crate::base::text::clipped;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::SealedTree;
use crate::ledger::tree::TreeHead;

pub(super) const SIGNATURE_PREFIX: &str = "\u{2014} ";
/// The format asks every reader to take 16, and Go's takes this many.
const MAX_SIGNATURES: usize = 100;

/// A signed statement of how many lines a history had, and of the root of their tree. It prints as
/// the stored format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seal {
    pub(crate) head: TreeHead,
    /// The lines that are signed, each with its LF. The first is the name of the history.
    text: String,
    signatures: Vec<NoteSignature>,
    /// What findings call it.
    source: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct NoteSignature {
    key_name: String,
    /// The key's id, and then the signature itself.
    bytes: Vec<u8>,
}

impl Seal {
    pub(crate) fn signed(head: TreeHead, key: &SigningKey) -> Self {
        let public_key = key.public_key();
        let key_name = public_key.name().to_owned();
        let text = format!("{key_name}\n{}\n{}\n", head.count, to_base64(&head.root.0));
        let bytes = [&public_key.id()[..], &key.sign(&text)].concat();
        let signatures = vec![NoteSignature { key_name, bytes }];
        Self { head, text, signatures, source: "the seal".to_owned() }
    }

    /// Reads a seal. Its signatures are not checked: [`super::check`] does that.
    ///
    /// It fails if the file cannot be read, or is no seal.
    pub(crate) fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::of_file(path.as_ref(), Origin::Named)
    }

    pub(crate) fn of_file(path: &Path, origin: Origin) -> Result<Self> {
        Self::parse(&read_file(path, origin)?, path)
    }

    /// Reads a seal, which errors and findings call `name`. Only [`super::check`] checks its signatures.
    ///
    /// # Errors
    ///
    /// If it is no seal.
    pub fn parse(text: &[u8], name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        match decode(text).and_then(|text| Self::of_lines(Lines::new(&text))) {
            Ok(seal) => Ok(Self { source: name.display().to_string(), ..seal }),
            Err(malformed) => Err(Error::invalid(
                name,
                format!("not a seal: {malformed}; name a file that `proof seal` wrote"),
            )),
        }
    }

    /// Reads all the remaining `lines`.
    pub(super) fn of_lines(mut lines: Lines) -> Result<Self, Malformed> {
        let is_text = |line: &&str| !line.is_empty() && !line.contains(|one| one < ' ');
        let name = lines.expect("the seal's name is missing", |line| Some(line).filter(is_text))?;
        if name.starts_with('\u{feff}') {
            return Err(lines.malformed("it starts with a stray byte order mark"));
        }
        let count = lines.expect("it is not the seal's number of lines", number_from)?;
        let root = lines.expect("it is not the seal's root, in base64", hash_from)?;
        let mut text = format!("{name}\n{count}\n{}\n", to_base64(&root.0));
        // The format allows further lines, which are signed too.
        while let Some(extension) = lines.peek().filter(is_text) {
            lines.next();
            if extension.starts_with(SIGNATURE_PREFIX) {
                return Err(lines.malformed("an empty line must come before the signatures"));
            }
            text.extend([extension, "\n"]);
        }
        lines.expect("an empty line and a signature must follow", |line| {
            line.is_empty().then_some(())
        })?;

        let mut signatures = Vec::new();
        while signatures.is_empty() || lines.peek().is_some() {
            let cause = "it is not a signature, which is an em dash, a name and base64";
            signatures.push(lines.expect(cause, NoteSignature::parse)?);
            if signatures.len() > MAX_SIGNATURES {
                return Err(lines.malformed("a seal has 100 signatures at most"));
            }
        }
        Ok(Self { head: TreeHead { count, root }, text, signatures, source: "the seal".to_owned() })
    }

    /// The name of the history, which is that of its key.
    pub(crate) fn name(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    /// How many lines it covers, from the first on.
    pub(crate) fn count(&self) -> u64 {
        self.head.count
    }

    /// Requires `ledger` to still match it, as [`Ledger::against`] does for a checkpoint. No saved
    /// state can stand in for that.
    #[must_use]
    pub(crate) fn hold(&self, mut ledger: Ledger) -> Ledger {
        ledger.expected.seals.push(SealedTree { name: self.source.clone(), head: self.head });
        ledger
    }

    /// Whether both claim a signature of one key.
    pub(super) fn shares_a_key_with(&self, other: &Self) -> bool {
        let is_same_key = |one: &NoteSignature, other: &NoteSignature| {
            one.key_name == other.key_name && one.bytes[..4] == other.bytes[..4]
        };
        self.signatures
            .iter()
            .any(|one| other.signatures.iter().any(|other| is_same_key(one, other)))
    }

    /// Why this is no seal by `key`, if it is not. The signatures of other keys are ignored.
    pub(super) fn objection(&self, key: &PublicKey) -> Option<String> {
        let named = self.signatures.iter().filter(|signature| signature.key_name == key.name());
        let own: Vec<_> =
            named.filter_map(|signature| signature.bytes.strip_prefix(&key.id())).collect();
        if own.is_empty() {
            Some(format!("has no signature of the key {}+{}", key.name(), key.hex_id()))
        } else if !own.iter().all(|signature| key.verifies(&self.text, signature)) {
            Some("was changed after it was signed, or its signature is forged".to_owned())
        } else if self.name() != key.name() {
            Some(format!("is of another history, {}", clipped(self.name())))
        } else if self.head.count == 0 && self.head != TreeHead::of_nothing() {
            Some("covers no line, and has the root of some".to_owned())
        } else {
            None
        }
    }
}

impl NoteSignature {
    fn parse(line: &str) -> Option<Self> {
        let (key_name, encoded) = line.strip_prefix(SIGNATURE_PREFIX)?.split_once(' ')?;
        let bytes = from_base64(encoded).filter(|bytes| bytes.len() > 4)?;
        is_valid_name(key_name).then(|| Self { key_name: key_name.to_owned(), bytes })
    }
}

impl fmt::Display for Seal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}", self.text)?;
        for NoteSignature { key_name, bytes } in &self.signatures {
            writeln!(formatter, "{SIGNATURE_PREFIX}{key_name} {}", to_base64(bytes))?;
        }
        Ok(())
    }
}

//! A file that a history is held to, whichever of the two kinds it is.

use std::path::Path;

use super::note::{SIGNATURE_PREFIX, Seal};
use super::text::decode;
use crate::base::fs::{Origin, read_document};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Checkpoint;

/// What `verify --against` takes.
#[derive(Clone, Debug)]
pub(crate) enum Anchor {
    /// A checkpoint, or an old head.
    Checkpoint(Checkpoint),
    /// A seal. Like a checkpoint, it is trusted for where it was kept.
    Seal(Seal),
}

impl Anchor {
    /// Reads a file once, so it may be a pipe.
    ///
    /// It fails if it cannot be read, or is neither.
    pub(crate) fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = read_document(&Origin::Named.open(path)?, path)?;
        let is_signed = |text: String| text.lines().any(|line| line.starts_with(SIGNATURE_PREFIX));
        if decode(&bytes).is_ok_and(is_signed) {
            return Seal::parse(&bytes, path).map(Self::Seal);
        }
        Checkpoint::parse(&bytes, path).map(Self::Checkpoint)
    }

    /// Requires `ledger` to still match it.
    #[must_use]
    pub(crate) fn hold(self, ledger: Ledger) -> Ledger {
        match self {
            Self::Checkpoint(checkpoint) => ledger.against(checkpoint),
            Self::Seal(seal) => seal.hold(ledger),
        }
    }
}

//! A state on disk: a mark, a MAC, the state in postcard's format, and the mark again.
//!
//! The MAC is a hash of the state and of all that it depends on, signed if there are keys. So
//! damage, another version and other keys all look the same: the MAC does not fit.

use std::fs::Permissions;
use std::io::Read;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use subtle::ConstantTimeEq;

use super::state::State;
use crate::base::fs::{DirEntry, Draft, Origin};
use crate::base::text::pretty_json;
use crate::error::{Error, Result};
use crate::ledger::chain::Keys;
use crate::ledger::last_row::refuse_writing_during_a_command;
use crate::ledger::pass::Pass;
use crate::ledger::sha256::Digest;
use crate::project::resolve;

/// Marks a file as a state, which may be overwritten. It stands at both ends, so that damage to one
/// end does not make a state look like somebody else's file.
const MARK: &[u8; 17] = b"ledgerscan state\n";
/// Raise it when what is stored, or how rows are counted, changes within a version.
const LAYOUT: u32 = 14;

/// All that a state depends on, besides the ledger.
pub(super) struct Context {
    keys: Keys,
    text: String,
}

impl Context {
    pub(super) fn of(pass: &Pass) -> Self {
        let (keys, accepted) =
            (pass.expected().keys.clone(), pretty_json(&pass.expected().accepted));
        let text = format!("{} {LAYOUT} {:?}\n{accepted}", env!("CARGO_PKG_VERSION"), keys.changes);
        Self { keys, text }
    }

    pub(super) fn mac(&self, payload: &[u8]) -> Digest {
        let hash = blake3::Hasher::new().update(self.text.as_bytes()).update(payload).finalize();
        self.keys.mac(Digest(hash.into()))
    }
}

pub(super) struct StateFile {
    path: PathBuf,
    context: Context,
}

impl StateFile {
    pub(super) fn new(pass: &Pass, path: &Path) -> Result<Self> {
        crate::project::refuse_runner_folder(Some(pass.ledger.project()), path)?;
        refuse_writing_during_a_command(path)?;
        Ok(Self { path: resolve(path), context: Context::of(pass) })
    }

    /// `None` unless the file holds an undamaged state that was made with the same version, accepted
    /// findings and keys.
    pub(super) fn load(&self) -> Result<Option<State>> {
        if self.path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let cannot_read = |cause| Error::io("read", &self.path, cause);
        let mut file = Origin::Found.open(&self.path)?;
        let length = file.metadata().map_err(cannot_read)?.len();
        let [mut start, mut end] = [(); 2].map(|()| vec![0; MARK.len().min(length as usize)]);
        let end_offset = length - end.len() as u64;
        file.read_exact_at(&mut start, 0)
            .and_then(|()| file.read_exact_at(&mut end, end_offset))
            .map_err(cannot_read)?;
        let has_mark = MARK.starts_with(&start) || end == MARK;
        let not_a_state = || {
            Error::invalid(
                &self.path,
                "refused: it is not a saved state, and was left as it is; name another file",
            )
        };
        // A crash can leave a file of zeros.
        if !has_mark && start.iter().chain(&end).any(|byte| *byte != 0) {
            return Err(not_a_state());
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(cannot_read)?;
        if !has_mark && bytes.iter().any(|byte| *byte != 0) {
            return Err(not_a_state());
        }
        match mac_and_payload(&bytes) {
            Some((mac, payload)) if self.context.mac(payload).0.ct_eq(mac).into() => {
                Ok(State::decode(payload))
            }
            _ => Ok(None),
        }
    }

    /// Two scans may save at once. Each state is whole and right, so either may win.
    pub(super) fn save(&self, payload: &[u8]) -> Result<()> {
        refuse_writing_during_a_command(&self.path)?;
        let parts = [&MARK[..], &self.context.mac(payload).0, payload, MARK];
        let draft =
            Draft::with_permissions(DirEntry::at(&self.path)?, Permissions::from_mode(0o600))?;
        parts.into_iter().try_fold(draft.for_owner_of_folder(), Draft::filled)?.replace_cache()
    }
}

/// A file's MAC and its payload.
fn mac_and_payload(bytes: &[u8]) -> Option<(&[u8; 32], &[u8])> {
    bytes.strip_prefix(MARK)?.strip_suffix(MARK)?.split_first_chunk()
}

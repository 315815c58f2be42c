//! The keys that lie in the usual places, and which of them a ledger is held to.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use walkdir::WalkDir;

use super::Head;
use super::key_search::key_folder;
use super::keys::{KeySource, Keys, RunnerKey};
use crate::error::{Error, Result};

/// No more files of the keys' folder are looked at.
const MAX_FILES: usize = 10_000;

/// Every key that could be found.
#[derive(Debug)]
pub(crate) struct KeyRing {
    /// What [`KeySource::Search`] gives. It may have no key.
    runner: Keys,
    /// Why a place of the runner's key could not be read.
    fault: Option<Error>,
    /// One for each file in agentteams' folder of keys that could be one.
    pub(crate) in_folder: Vec<Keys>,
}

/// What follows if none of the keys signed a ledger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Insistence {
    /// It may be someone else's, so its signatures are not checked.
    #[default]
    None,
    /// It is held to the runner's key, if there is one.
    OnRunnersKey,
    /// The same, and it is an error if there is none.
    OnAnyKey,
}

/// A search that each scan makes, because its outcome depends on the ledger.
#[derive(Clone, Debug)]
pub(crate) struct KeySearch {
    pub(crate) ring: Arc<KeyRing>,
    pub(crate) insistence: Insistence,
}

impl KeyRing {
    pub(crate) fn read() -> Self {
        let (runner, fault) = match Keys::find([KeySource::Search]) {
            Ok(mut keys) => (keys.clone(), keys.skipped_file.take()),
            Err(error) => {
                let mut keys = Keys::default();
                keys.warnings.push(format!("The runner's key was not read: {error}."));
                (keys, Some(error))
            }
        };
        let walk = |folder| WalkDir::new(folder).follow_links(true).sort_by_file_name();
        let entries = key_folder().into_iter().flat_map(walk).take(MAX_FILES).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        let in_folder = files.filter_map(|file| Keys::configured(&[file.into_path()], &[]).ok());
        Self { runner, fault, in_folder: in_folder.collect() }
    }

    /// The key that agentteams itself would use, if there is one.
    pub(crate) fn runners_key(&self) -> Result<Keys> {
        self.fault
            .clone()
            .filter(|_| self.runner.skipped_file.is_none())
            .map_or_else(|| Ok(self.runner.clone()), Err)
    }

    fn candidates(&self) -> impl Iterator<Item = (&Keys, &RunnerKey)> {
        let all = std::iter::once(&self.runner).chain(&self.in_folder);
        all.filter_map(|keys| Some((keys, keys.in_order.first()?)))
    }

    /// The files that the keys were read from.
    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.candidates().flat_map(|(keys, _)| keys.files().to_vec())
    }

    /// `keys`, which then name any other key of the ring that turns out to have signed.
    pub(crate) fn beside(&self, mut keys: Keys) -> Keys {
        keys.passed_over.extend(self.candidates().map(|(_, key)| key.clone()));
        keys
    }
}

impl KeySearch {
    pub(crate) fn new(insistence: Insistence) -> Self {
        Self { ring: Arc::new(KeyRing::read()), insistence }
    }

    /// A key that signed the `head`, or else the first row.
    pub(crate) fn choose(
        &self,
        head: Option<&Head>,
        first_row: impl FnOnce() -> Result<Option<Head>>,
    ) -> Result<Keys> {
        let ring = &*self.ring;
        let signer = |signed: Option<&Head>| {
            ring.candidates()
                .find(|(_, key)| signed.is_some_and(|row| row.is_signed_with(&key.hmac)))
        };
        let mut found = signer(head);
        if found.is_none() && ring.candidates().next().is_some() {
            found = signer(first_row()?.as_ref());
        }
        let mut keys = match (found, self.insistence) {
            (Some((keys, _)), _) => keys.clone(),
            (None, Insistence::None) => {
                let mut keys = Keys::default();
                keys.warnings.extend(ring.fault.iter().flat_map(|_| ring.runner.warnings.clone()));
                keys
            }
            (None, Insistence::OnRunnersKey) => ring.runner.clone(),
            (None, Insistence::OnAnyKey) => {
                ring.fault.clone().map_or_else(|| ring.runner.clone().required(), Err)?
            }
        };
        if found.is_none() {
            let different: HashSet<_> =
                ring.candidates().map(|(_, key)| key.hmac.sign(b"").0).collect();
            keys.tried = different.len();
            keys.fault = ring.fault.clone().filter(|_| self.insistence != Insistence::None);
        }
        (keys.was_found_by_search, keys.are_configured) = (!keys.in_order.is_empty(), false);
        Ok(ring.beside(keys))
    }
}

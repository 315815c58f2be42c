//! The one place where a ledger is given all that it is held to.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::keeping::{CheckpointStatus, Keeping, KeptCheckpoint};
use super::store;
use super::subject::Subject;
use super::team::TeamSettings;
use crate::base::fs::{JsonFile, Origin};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{AcceptedFindings, Checkpoint, Insistence, KeySearch, Keys, Verdict};

/// What the user has named. Each takes the place of a team's own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    /// `-` stands for standard input.
    pub(crate) copy: Option<PathBuf>,
    pub(crate) head: Option<PathBuf>,
    pub(crate) archive: Option<PathBuf>,
    pub(crate) accepted: Option<(PathBuf, Origin)>,
    pub(crate) keys: KeyChoice,
    pub(crate) threads: Option<NonZeroUsize>,
    pub(crate) memory_map: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum KeyChoice {
    /// These, which may be none.
    Given(Box<Keys>),
    /// The team's, and without those what this search finds.
    Usual(KeySearch),
}

impl Default for KeyChoice {
    fn default() -> Self {
        Self::Given(Box::default())
    }
}

impl Overrides {
    /// None at all, as `status` has it.
    pub(crate) fn none() -> Self {
        Self { keys: KeyChoice::Usual(KeySearch::new(Insistence::OnRunnersKey)), ..Self::default() }
    }
}

/// Something that a ledger is held to, and that has a file of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Checkpoint,
    Keys,
    Accepted,
}

pub(crate) struct Target {
    /// It is held to all the parts that could be read.
    pub(crate) ledger: Ledger,
    pub(crate) settings: TeamSettings,
    /// The parts that could not. None of them hides what the others show.
    pub(crate) faults: Vec<(Part, Error)>,
    /// Where its checkpoint is renewed. `None` unless a scan of it proves all that `status` would.
    pub(crate) keeping: Option<Keeping>,
}

impl Target {
    /// It fails only if the project cannot be opened, or nothing about it could be shown because its
    /// team's `mask_from` cannot be read.
    pub(crate) fn new(subject: &Subject, overrides: &Overrides) -> Result<Self> {
        subject.prepare_masks()?;
        let Subject { project, team, settings, .. } = subject;
        let mut ledger =
            team.as_ref().map_or_else(|| Ok(Ledger::of(project)), |team| team.bare_ledger())?;
        (ledger.threads, ledger.memory_map) = (overrides.threads, overrides.memory_map);
        if let Some(head) = &overrides.head {
            ledger = ledger.head(head);
        }
        if let Some(folder) = &overrides.archive {
            ledger = ledger.archive(folder);
        }
        let ledger = match &overrides.copy {
            Some(path) if path.as_os_str() == "-" => ledger.stdin(),
            Some(path) => ledger.copy(path),
            None => ledger,
        };
        let mut target =
            Self { ledger, settings: settings.clone(), faults: Vec::new(), keeping: None };

        // A checkpoint may name findings that were accepted just before it, so it is read first.
        let keeping =
            team.as_ref().and_then(|team| target.tolerate(Part::Checkpoint, team.keeping()));
        for (_, kept) in keeping.iter().flat_map(|keeping| &keeping.held) {
            let name = "the kept checkpoint".to_owned();
            target.ledger.expected.checkpoints.push(Checkpoint { name, ..kept.checkpoint.clone() });
        }
        let has_own_keys = target.add_keys(&overrides.keys);
        let of_team = team
            .as_ref()
            .and_then(|team| Some((team.folder.existing(store::ACCEPTED)?, Origin::Found)));
        if let Some((file, origin)) = overrides.accepted.clone().or(of_team) {
            let accepted =
                JsonFile::read(&file, origin).and_then(|file| AcceptedFindings::of_file(&file));
            target.ledger.expected.accepted =
                target.tolerate(Part::Accepted, accepted).unwrap_or_default();
            target.ledger.expected.accepted_file = Some(file);
        }
        let Overrides { copy, head, archive, accepted, .. } = overrides;
        let is_own_history =
            [copy, head, archive].iter().all(|file| file.is_none()) && accepted.is_none();
        target.keeping = keeping.filter(|_| has_own_keys && is_own_history);
        Ok(target)
    }

    pub(crate) fn tolerate<T>(&mut self, part: Part, read: Result<T>) -> Option<T> {
        read.map_err(|error| self.faults.push((part, error))).ok()
    }

    /// Returns whether they are the keys that it has without any option.
    fn add_keys(&mut self, choice: &KeyChoice) -> bool {
        let TeamSettings { keys: own, key_changed_after: changes, .. } = &self.settings;
        // The keys of a project that is gone may have gone with it, and that error would hide the finding.
        let is_gone = self.ledger.is_own() && !self.ledger.project().has_files();
        match choice {
            KeyChoice::Given(keys) => {
                self.ledger.expected.keys = Keys::clone(keys);
                return !own.is_empty() && keys.files() == own && keys.changes == *changes;
            }
            KeyChoice::Usual(_) if is_gone => {}
            KeyChoice::Usual(search) if own.is_empty() => {
                self.ledger.expected.key_search = Some(search.clone())
            }
            KeyChoice::Usual(search) => {
                let keys = Keys::configured(own, changes).map(|keys| search.ring.beside(keys));
                self.ledger.expected.keys = self.tolerate(Part::Keys, keys).unwrap_or_default();
            }
        }
        true
    }

    /// For a command that gives one answer, and so needs every part.
    pub(crate) fn whole(self) -> Result<Self> {
        self.faults.first().map(|(_, error)| error.clone()).map_or(Ok(self), Err)
    }

    /// Renews its checkpoint if it keeps one, every part was read, and `verdict` has no finding.
    pub(crate) fn renew(&self, verdict: &Verdict) -> Result<CheckpointStatus> {
        let keeping = self.keeping.as_ref().filter(|_| self.faults.is_empty());
        match keeping.and_then(|own| Some((own, KeptCheckpoint::of(verdict, own.owner.clone())?))) {
            Some((keeping, checkpoint)) => keeping.renew(&checkpoint),
            None => {
                Ok(CheckpointStatus::unrenewed(verdict, self.ledger.expected.checkpoints.len()))
            }
        }
    }

    /// [`Self::renew`] for a command that has done its own job, so that a failure is only a warning.
    pub(crate) fn renew_or_warn(&self, verdict: &mut Verdict) {
        if let Err(error) = self.renew(verdict) {
            verdict.warnings.push(format!("The team's checkpoint was not renewed: {error}."));
        }
    }
}

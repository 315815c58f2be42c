//! One configured team, and where the store keeps its evidence.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::keeping::{Keeping, KeptCheckpoint, Owner};
use super::store::{self, TeamFolder};
use crate::audit::ViolationKind;
use crate::base::fs::StoredPath;
use crate::base::text::serialize_path;
use crate::base::time::{Age, Time};
use crate::error::{ErrorKind, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Keys, TeamOrigin};
use crate::ledger::input::archive::ArchiveIndex;
use crate::next_step::{Inputs, TeamInputs};
use crate::project::team::Team;
use crate::project::{LEDGER, Project, RUNNER_FOLDER, resolve};
use crate::report::{Budgets, ChangeSearch, Grouping, Sensitivity};

/// A [`Grouping`] that is not yet tied to a project.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum GroupBy {
    /// By a run's first words.
    #[default]
    Prefix,
    /// By the entry of the brief that let it run.
    Allowlist,
    /// By its shape.
    Shape,
}

impl GroupBy {
    pub(crate) const NAMES: [(Self, &str); 3] =
        [(Self::Prefix, "prefix"), (Self::Allowlist, "allowlist"), (Self::Shape, "shape")];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// An allowlist comes from the brief of `team`.
    pub(crate) fn grouping(self, team: Team) -> Grouping {
        match self {
            Self::Prefix => Grouping::Prefix,
            Self::Allowlist => Grouping::Allowlist(team),
            Self::Shape => Grouping::Shape,
        }
    }
}

/// What a team sets, or else takes from `[defaults]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct TeamSettings {
    /// The files of its keys, oldest first.
    #[serde(serialize_with = "serialize_paths")]
    pub(crate) keys: Vec<PathBuf>,
    /// The last line of each key but the newest. It is empty if those lines are not known.
    pub(crate) key_changed_after: Vec<u64>,
    /// How its runs form commands.
    #[serde(skip)]
    pub(crate) group_by: GroupBy,
    /// It is silent if its last row is this old.
    #[serde(skip)]
    pub(crate) silent: Option<Age>,
    /// The limits on its figures.
    #[serde(skip)]
    pub(crate) budgets: Budgets,
    /// The kinds of violation that are left out.
    #[serde(skip)]
    pub(crate) allow: Vec<ViolationKind>,
    /// The least change of a duration that counts, in percent.
    #[serde(skip)]
    pub(crate) min_change: Option<f64>,
    /// The first words of the commands whose changes fail nothing.
    #[serde(skip)]
    pub(crate) ignore_changes: Vec<Vec<String>>,
    /// The files of further values to mask.
    #[serde(skip)]
    pub(crate) mask_from: Vec<PathBuf>,
}

fn serialize_paths<S: serde::Serializer>(
    paths: &[PathBuf],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

fn serialize_folder<S: serde::Serializer>(
    folder: &TeamFolder,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serialize_path(folder.path(), serializer)
}

impl TeamSettings {
    pub(crate) fn change_search(&self) -> ChangeSearch {
        let sensitivity =
            self.min_change.map_or_else(Sensitivity::default, Sensitivity::of_min_change);
        ChangeSearch { sensitivity, ignore: self.ignore_changes.clone() }
    }
}

/// A team of the configuration. It serialises as an entry of `team list --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct ConfiguredTeam {
    pub(crate) name: String,
    /// Its project's root. The path is absolute.
    #[serde(serialize_with = "serialize_path")]
    pub(crate) path: PathBuf,
    #[serde(flatten)]
    pub(crate) settings: TeamSettings,
    #[serde(serialize_with = "serialize_folder")]
    pub(crate) folder: TeamFolder,
    /// The configuration's path as it was given, if a suggested command has to repeat it.
    #[serde(skip)]
    pub(crate) named_config: Option<PathBuf>,
}

impl ConfiguredTeam {
    /// Its project. If that is gone, it is one without files.
    ///
    /// It fails if the folder is there, and cannot be opened.
    pub(crate) fn project(&self) -> Result<Project> {
        match Project::open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Project::without_files()),
            project => project,
        }
    }

    /// The folder in the store that has its segments. It does not exist before the first.
    pub(crate) fn archive_folder(&self) -> PathBuf {
        self.folder.file(store::ARCHIVE)
    }

    /// Reads its keys. There may be none.
    pub(crate) fn keys(&self) -> Result<Keys> {
        Keys::configured(&self.settings.keys, &self.settings.key_changed_after)
    }

    /// The file to pass to [`crate::accept`]. Its folder is created if need be.
    pub(crate) fn accepted_file(&self) -> Result<PathBuf> {
        self.folder.create().map(|()| self.folder.file(store::ACCEPTED))
    }

    /// Its history, held to nothing that the store has.
    pub(crate) fn bare_ledger(&self) -> Result<Ledger> {
        self.folder.require_not_lost()?;
        let project = self.project()?;
        let mut ledger = Ledger::of(&project).archive_if_any(self.archive_folder());
        // A team that has been made and has not worked yet is not gone.
        let has_worked = self.folder.existing(store::CHECKPOINT).is_some();
        let has_lost_its_folder = || {
            !self.path.join(RUNNER_FOLDER).exists() && ledger.input.require_visible_ledger().is_ok()
        };
        ledger.expected.project_was_known = !project.has_files()
            || (self.ledger_bytes().is_none()
                && (has_worked || !project.has_sign_of_team())
                && (has_lost_its_folder() || ledger.was_never_started().unwrap_or(false)));

        let accepted_file = self.folder.file(store::ACCEPTED);

        ledger.expected.accepted_file = Some(accepted_file.clone());
        ledger.expected.team = Some(TeamOrigin { inputs: self.chosen_by(), accepted_file });
        Ok(ledger)
    }

    pub(crate) fn history_bytes(&self) -> u64 {
        ArchiveIndex::bytes_in(self.archive_folder()) + self.ledger_bytes().unwrap_or(0)
    }

    fn ledger_bytes(&self) -> Option<u64> {
        self.path.join(LEDGER).metadata().ok().map(|file| file.len())
    }

    pub(crate) fn kept_record(&self) -> Result<Option<KeptCheckpoint>> {
        self.folder.existing(store::CHECKPOINT).as_deref().map(KeptCheckpoint::read).transpose()
    }

    /// When its checkpoint was last renewed.
    pub(crate) fn checkpoint_time(&self) -> Option<Time> {
        let modified = self.folder.file(store::CHECKPOINT).metadata().ok()?.modified().ok()?;
        modified.try_into().ok()
    }

    /// Its checkpoint, if it has one, and where the next goes.
    pub(crate) fn keeping(&self) -> Result<Keeping> {
        let path = self.folder.file(store::CHECKPOINT);
        let held = Vec::from_iter(self.kept_record()?.map(|record| (path.clone(), record)));
        Ok(Keeping { path, owner: self.owner(), held, folder: Some(self.folder.clone()) })
    }

    pub(crate) fn owner(&self) -> Owner {
        Owner { project: Some(StoredPath::of(&resolve(&self.path))), accepted: None }
    }

    pub(crate) fn is_at(&self, real_path: &Path) -> bool {
        resolve(&self.path) == real_path
    }

    fn chosen_by(&self) -> TeamInputs {
        TeamInputs { name: self.name.clone(), config: self.named_config.clone() }
    }

    /// What a suggested command must repeat to choose it.
    pub(crate) fn inputs(&self) -> Inputs {
        Inputs::of_team(self.chosen_by())
    }
}

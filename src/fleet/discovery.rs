//! Finds the projects under some folders.

use std::collections::HashSet;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, ErrorKind, Result};
use crate::project::{
    DISPATCHES, HEAD, LEDGER, RUNNER_FOLDER, STATUS_FOLDER, hides_ledger, resolve,
};

/// The folders that a search skips, as agentteams' `--fleet` does.
const NEVER_ENTERED: [&str; 7] = [
    ".git",
    "node_modules",
    "__pycache__",
    ".venv",
    "venv",
    ".agentteams-backups",
    ".agentteams-fleet",
];

/// How many entries of a linked folder are looked at, to see whether it holds projects.
const MAX_BEHIND_LINK: usize = 1000;

/// A folder at or under one of those that are searched.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) name: PathBuf,
    /// Its path as reached from the arguments.
    pub(super) path: PathBuf,
    /// Its path from the folder that was searched.
    relative: PathBuf,
    /// Its absolute path, free of links. No argument changes that.
    pub(super) real_path: PathBuf,
}

impl Place {
    /// Its name if its folder is the only one that is searched, and its name if there are several.
    pub(super) fn possible_names(&self) -> [PathBuf; 2] {
        let is_the_folder = self.relative.as_os_str().is_empty();
        [if is_the_folder { ".".into() } else { self.relative.clone() }, self.path.clone()]
    }
}

/// What gets a line in the fleet's report.
pub(super) struct Found {
    pub(super) place: Place,
    pub(super) presence: Presence,
}

pub(super) enum Presence {
    Here {
        ledger_bytes: u64,
    },
    /// A runner has served it, and its ledger is hidden or gone.
    Hidden,
    /// It has a checkpoint, and is no longer there.
    Gone,
    /// It may hold projects, and could not be searched.
    Unsearchable(Error),
}

impl Found {
    pub(super) fn ledger_bytes(&self) -> u64 {
        match self.presence {
            Presence::Here { ledger_bytes } => ledger_bytes,
            _ => 0,
        }
    }

    pub(super) fn is_project(&self) -> bool {
        !matches!(self.presence, Presence::Unsearchable(_))
    }

    /// Whether it is a folder that exists, and could not be searched.
    pub(super) fn is_locked(&self) -> bool {
        let Presence::Unsearchable(error) = &self.presence else { return false };
        error.kind() != ErrorKind::NotFound
    }
}

/// One of the folders that are searched.
struct Root<'a> {
    path: &'a Path,
    real_path: PathBuf,
}

pub(super) struct Search<'a> {
    roots: Vec<Root<'a>>,
    excluded: GlobSet,
}

/// What a search has come across so far.
#[derive(Default)]
struct Sightings {
    found: Vec<Found>,
    /// The device and inode of each of those, so that one which is reached twice counts once.
    identities: HashSet<(u64, u64)>,
    links: Vec<Place>,
}

impl Sightings {
    fn add(&mut self, place: Place, presence: Presence) {
        let identity = place.path.metadata().map(|folder| (folder.dev(), folder.ino()));
        if identity.map_or(true, |identity| self.identities.insert(identity)) {
            self.found.push(Found { place, presence });
        }
    }
}

impl<'a> Search<'a> {
    pub(super) fn new(folders: &'a [PathBuf], exclude: &[String]) -> Result<Self> {
        let glob = |text: &String| {
            GlobBuilder::new(text.trim_start_matches("./").trim_end_matches('/'))
                .literal_separator(true)
                .build()
        };
        let globs = exclude.iter().map(glob).collect::<Result<Vec<_>, _>>();
        let excluded =
            globs.and_then(GlobSet::new).map_err(|cause| Error::usage(cause.to_string()))?;
        let roots = folders.iter().map(|path| Root { path, real_path: resolve(path) }).collect();
        Ok(Self { roots, excluded })
    }

    fn place(&self, root: &Root, relative: &Path) -> Place {
        let under = |folder: &Path| folder.join(relative).components().collect();
        let (path, real_path) = (under(root.path), under(&root.real_path));
        let place = Place { name: PathBuf::new(), path, relative: relative.to_owned(), real_path };
        let [alone, among_several] = place.possible_names();
        Place { name: if self.roots.len() == 1 { alone } else { among_several }, ..place }
    }

    /// Whether the search does not enter the folder at `path`, which is `relative` to its root.
    fn skips(&self, path: &Path, relative: &Path) -> bool {
        let Some(name) = relative.file_name() else { return false };
        // With several roots a project's name is its whole path, so a glob may give that too.
        let whole = (self.roots.len() > 1).then(|| path.strip_prefix(".").unwrap_or(path));
        let mut spellings = [relative, name.as_ref()].into_iter().chain(whole);
        NEVER_ENTERED.iter().any(|never| name == *never)
            || spellings.any(|spelling| self.excluded.is_match(spelling))
    }

    /// Whether the search was told to stop before it reached `place`.
    pub(super) fn passes_over(&self, place: &Place) -> bool {
        let mut on_the_way = place.path.ancestors().zip(place.relative.ancestors());
        on_the_way.any(|(path, relative)| self.skips(path, relative))
    }

    /// The place of a real path, if that is under one of the folders. If it is under several, one
    /// from which the search reaches it is preferred.
    pub(super) fn place_at(&self, real_path: &Path) -> Option<Place> {
        let under =
            |root: &Root| Some(self.place(root, real_path.strip_prefix(&root.real_path).ok()?));
        self.roots.iter().filter_map(under).min_by_key(|place| self.passes_over(place))
    }

    /// Where the project of this name would be.
    pub(super) fn place_named(&self, name: &Path) -> Place {
        let under = |root: &Root| Some(self.place(root, name.strip_prefix(root.path).ok()?));
        let among_several = self.roots.iter().find_map(under).filter(|_| self.roots.len() > 1);
        among_several.unwrap_or_else(|| {
            let (path, relative) = match &self.roots[..] {
                [only] => (only.path.join(name), name.to_owned()),
                _ => (name.to_owned(), name.to_owned()),
            };
            Place { name: name.to_owned(), real_path: resolve(&path), path, relative }
        })
    }

    /// The projects and the folders that cannot be searched, and a warning for each link that
    /// adds none of the projects behind it.
    pub(super) fn run(&self) -> (Vec<Found>, Vec<String>) {
        let mut sightings = Sightings::default();
        for root in &self.roots {
            match root.path.read_dir() {
                Ok(_) => self.walk(root, &mut sightings),
                Err(cause) => sightings.add(
                    self.place(root, Path::new("")),
                    Presence::Unsearchable(Error::io("search", root.path, cause)),
                ),
            }
        }
        // Links come last, so that a project keeps its own name if it has one.
        let (mut links, mut warnings) = (std::mem::take(&mut sightings.links), Vec::new());
        links.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        for link in links {
            warnings.extend(self.follow(link, &mut sightings));
        }
        (sightings.found, warnings)
    }

    fn walk(&self, root: &Root, sightings: &mut Sightings) {
        let place_of = |path: &Path| self.place(root, path.strip_prefix(root.path).unwrap_or(path));
        let is_entered = |entry: &DirEntry| {
            let path = entry.path();
            !entry.file_type().is_file()
                && !self.skips(path, path.strip_prefix(root.path).unwrap_or(path))
        };
        let mut walk = WalkDir::new(root.path).min_depth(1).into_iter().filter_entry(is_entered);
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(failure) => {
                    let place = place_of(failure.path().unwrap_or(root.path));
                    // A folder that has just been removed, as builds do all the time, holds nothing.
                    if let Some(cause) =
                        failure.into_io_error().filter(|cause| cause.kind() != NotFound)
                    {
                        let error = Error::io("search", &place.path, cause);
                        sightings.add(place, Presence::Unsearchable(error));
                    }
                    continue;
                }
            };
            if entry.file_name() == RUNNER_FOLDER || entry.file_name() == STATUS_FOLDER {
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                let folder = entry.path().parent().unwrap_or(root.path);
                if let Some(presence) = project_in(folder) {
                    sightings.add(place_of(folder), presence);
                }
            } else if entry.path_is_symlink() {
                sightings.links.push(place_of(entry.path()));
            }
        }
    }

    /// Adds the project that `link` leads straight to, or else may give a warning.
    fn follow(&self, link: Place, sightings: &mut Sightings) -> Option<String> {
        let target = link.path.canonicalize().ok().filter(|target| target.is_dir())?;
        let (name, shown) = (link.name.display(), target.display());
        if let Some(project) =
            sightings.found.iter().find(|project| project.place.real_path == target)
        {
            let own_name = project.place.name.display();
            return Some(format!("{name} is a link to {own_name}, which counts once."));
        }
        if let Some(presence) = project_in(&target) {
            sightings.add(Place { real_path: target, ..link }, presence);
            return None;
        }
        let mut entries = target.read_dir().into_iter().flatten().flatten().take(MAX_BEHIND_LINK);
        let is_project = |entry: std::fs::DirEntry| {
            entry.path().join(RUNNER_FOLDER).exists() && project_in(&entry.path()).is_some()
        };
        (self.place_at(&target).is_none() && entries.any(is_project)).then(|| {
            format!(
                "{name} is a link to a folder of projects, and was not checked. Add {shown} to \
                 the folders, or exclude the link."
            )
        })
    }
}

/// `None` if no runner has left a ledger, a head, dispatches or a heartbeat in `folder`.
fn project_in(folder: &Path) -> Option<Presence> {
    match ledger_bytes(folder) {
        Some(ledger_bytes) => Some(Presence::Here { ledger_bytes }),
        None => hides_ledger(folder).then_some(Presence::Hidden),
    }
}

/// The size of the ledger under `root`, or `None` if the runner has left nothing there.
///
/// A runner's folder that is a link, or cannot be looked into, counts as a project, so that its
/// trouble is reported.
fn ledger_bytes(root: &Path) -> Option<u64> {
    let is_linked = root.join(RUNNER_FOLDER).is_symlink();
    let size = |name| match root.join(name).symlink_metadata() {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => None,
        metadata => Some(metadata.map_or(0, |file| file.len())),
    };
    match size(LEDGER) {
        None if is_linked || size(HEAD).is_some() || size(DISPATCHES).is_some() => Some(0),
        size => size,
    }
}

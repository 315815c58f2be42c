//! Finds the folder that has a project's evidence.

use std::path::{Path, PathBuf};

use super::files::{ARCHIVE, CHECKPOINT, Label, Stored, has_evidence};
use super::folder::TeamFolder;
use super::uses::Uses;
use crate::base::fs::{JsonFile, Origin, StoredPath};
use crate::ledger::Ledger;
use crate::ledger::chain::Checkpoint;
use crate::ledger::input::archive::{ArchiveFolder, ArchiveIndex, ArchiveNote};
use crate::ledger::scan::scan;
use crate::project::{LEDGER, Project, RUNNER_FOLDER, resolve};

/// A folder that has evidence.
pub(crate) struct Shelved {
    pub(crate) folder: String,
    path: PathBuf,
    /// `None` for a folder of 0.3.0, and for one whose label is damaged.
    label: Option<Label>,
    /// As the label or else the checkpoint has it.
    pub(crate) project: Option<PathBuf>,
}

impl Shelved {
    fn read(store: &Path, folder: &str) -> Option<Self> {
        #[derive(serde::Deserialize)]
        struct Owned {
            project: StoredPath,
        }

        let path = store.join(folder);
        let label = Label::read_from(&path.join(Label::FILE)).ok();
        let of_checkpoint = || {
            let file = JsonFile::read(&path.join(CHECKPOINT), Origin::Found).ok()?;
            Some(file.parse::<Owned>().ok()?.project.to_path())
        };
        let project = label.as_ref().map(|label| label.project.to_path()).or_else(of_checkpoint);
        has_evidence(&path).then(|| Self { folder: folder.to_owned(), path, label, project })
    }

    /// The name that its team last had.
    pub(crate) fn team(&self) -> &str {
        self.label.as_ref().map_or(&self.folder, |label| &label.name)
    }

    /// Whether its project was at `path`, or has been moved there together with the `store`.
    fn is_at(&self, path: &Path, store: &Path) -> bool {
        let moved = self.label.as_ref().and_then(|own| own.project.moved_with(&own.store, store));
        self.project.iter().chain(&moved).any(|own| own == path || resolve(own) == resolve(path))
    }

    /// Whether a team of its name is taken for its own although nothing shows that. If the project has
    /// left its place, it has probably moved, and a rewritten ledger must not pass as a first day.
    fn goes_by_name(&self) -> bool {
        self.label.as_ref().is_none_or(|label| {
            !label.retired && !label.project.to_path().join(RUNNER_FOLDER).exists()
        })
    }

    fn archive(&self) -> ArchiveFolder {
        ArchiveFolder::new(self.path.join(ARCHIVE))
    }

    /// The last line of its checkpoint, as that is numbered in its own ledger, and the line's hash.
    fn last_line(&self) -> Option<(u64, String)> {
        let file = JsonFile::read(&self.path.join(CHECKPOINT), Origin::Found).ok()?;
        let Checkpoint { count, last, .. } = Checkpoint::parse(file.text().as_bytes(), "").ok()?;
        let segments = ArchiveIndex::read(&self.archive()).ok()?.segments;
        let within =
            |line: u64, count: u64| if line > count { Ok(line - count) } else { Err(line) };
        let line = segments.iter().try_fold(count, |line, segment| within(line, segment.count));
        Some((line.unwrap_or_else(|line| line), last?))
    }
}

/// The folders of a store that no team has taken yet.
pub(crate) struct Shelf {
    store: PathBuf,
    free: Vec<Shelved>,
    taken: Vec<String>,
}

impl Shelf {
    /// A store that cannot be listed has no folder to give. Each team then meets that error itself.
    pub(crate) fn read(store: &Path) -> Self {
        let entries = store.read_dir().into_iter().flatten().flatten();
        let mut free: Vec<_> =
            entries.filter_map(|entry| Shelved::read(store, entry.file_name().to_str()?)).collect();
        free.sort_unstable_by(|left, right| left.folder.cmp(&right.folder));
        Self { store: store.to_owned(), free, taken: Vec::new() }
    }

    /// Gives each team its folder. Each rule is tried for all teams before the next.
    pub(crate) fn assign(store: &Path, uses: &Uses, mut waiting: Vec<&mut TeamFolder>) {
        type Rule = fn(&mut Shelf, &str, &Path) -> Option<Shelved>;
        let rules: [Rule; 4] = [
            |shelf, name, path| {
                let store = shelf.store.clone();
                shelf.take(|one| one.team() == name && one.is_at(path, &store))
            },
            |shelf, _, path| shelf.take_at(path),
            |shelf, _, path| shelf.take_continued_at(path),
            |shelf, name, _| shelf.take(|one| one.team() == name && one.goes_by_name()),
        ];
        if waiting.is_empty() {
            return;
        }
        let (mut shelf, uses) = (Self::read(store), uses.read());
        for rule in rules {
            waiting.retain_mut(|team| {
                let found = rule(&mut shelf, &team.label.name, &team.label.project.to_path());
                let Some(Shelved { folder, label, .. }) = found else { return true };
                **team = team.named(&folder);
                team.is_recorded =
                    label.is_some_and(|own| own == team.label && uses.has(&own, &folder));
                false
            });
        }
        for team in waiting {
            *team = team.named(&shelf.take_new(&team.label.name));
        }
    }

    pub(crate) fn take(&mut self, fits: impl Fn(&Shelved) -> bool) -> Option<Shelved> {
        let found = self.free.remove(self.free.iter().position(fits)?);
        self.taken.push(found.folder.clone());
        Some(found)
    }

    /// Keeps a folder from being given out, whether it exists or not.
    pub(crate) fn reserve(&mut self, folder: &str) {
        self.free.retain(|one| one.folder != folder);
        self.taken.push(folder.to_owned());
    }

    /// The folder of the project that was at `path`.
    pub(crate) fn take_at(&mut self, path: &Path) -> Option<Shelved> {
        let store = self.store.clone();
        self.take(|one| one.is_at(path, &store))
    }

    /// The folder whose history the project at `path` goes on with: its ledger has the last line of
    /// the checkpoint, or its note is about the archive. The checkpoint alone would not do, since one
    /// that ends in the archive holds for any ledger.
    pub(crate) fn take_continued_at(&mut self, path: &Path) -> Option<Shelved> {
        let project = Project::open(path).ok().filter(|_| !self.free.is_empty())?;
        let note = ArchiveNote::read(&project).ok().flatten();
        if let Some(found) = note.and_then(|note| self.take(|one| note.is_about(&one.archive()))) {
            return Some(found);
        }
        let lines: Vec<_> = self
            .free
            .iter()
            .filter_map(|one| Some((one.folder.clone(), one.last_line()?)))
            .collect();
        let live = project.root().join(LEDGER);
        if lines.is_empty() || !live.is_file() {
            return None;
        }
        let mut ledger = Ledger::of(&project).copy(live);
        ledger.expected.bookmarks = lines.iter().map(|(_, (line, _))| *line).collect();
        let verdict = scan(&ledger, None, None, &[]).ok()?;
        let (folder, _) = lines.into_iter().find(|(_, (line, hash))| {
            verdict.bookmark(*line).is_some_and(|own| own.hash.equals_hex(hash.as_bytes()))
        })?;
        self.take(|one| one.folder == folder)
    }

    /// A free folder whose team had this name.
    pub(crate) fn namesake(&self, name: &str) -> Option<&Shelved> {
        self.free.iter().find(|one| one.team().eq_ignore_ascii_case(name))
    }

    /// The name for a new folder: the team's, with a number if that is in use in any letter case.
    pub(crate) fn take_new(&mut self, team: &str) -> String {
        let in_use = self.free.iter().map(|one| &one.folder).chain(&self.taken);
        let is_unused = |name: &String| !in_use.clone().any(|used| used.eq_ignore_ascii_case(name));
        let mut names =
            std::iter::once(team.to_owned()).chain((2..).map(|turn| format!("{team}-{turn}")));
        let name = names.find(is_unused).expect("numbers do not run out");
        self.taken.push(name.clone());
        name
    }
}

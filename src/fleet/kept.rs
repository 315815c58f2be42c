//! Gives each project its kept files, whatever the arguments have made of its name.
//!
//! A checkpoint is matched by the real path that it records, and else by its name. It then leads to
//! the project's state and accepted findings.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::discovery::{Found, Place, Presence, Search};
use super::options::FleetOptions;
use super::store::{JSON, STATE, Store, StoredFile};
use crate::base::fs::StoredPath;
use crate::error::Result;
use crate::target::KeptCheckpoint;

/// A fleet's folders, as far as they were given.
#[derive(Clone, Debug, Default)]
pub(super) struct Stores {
    pub(super) checkpoints: Option<Store>,
    pub(super) states: Option<Store>,
    pub(super) accepted: Option<Store>,
    pub(super) archives: Option<Store>,
}

/// A project, and the files that are kept for it.
pub(super) struct Member {
    pub(super) found: Found,
    /// It has several only if a renewal was cut short, or a file was copied. All must hold.
    pub(super) checkpoints: Vec<CheckpointFile>,
    /// Where its next checkpoint goes, if checkpoints are kept.
    pub(super) next_checkpoint: Option<PathBuf>,
    /// Its file of accepted findings, if it has one.
    pub(super) accepted: Option<PathBuf>,
}

pub(super) struct CheckpointFile {
    pub(super) file: StoredFile,
    pub(super) record: Result<KeptCheckpoint>,
}

impl CheckpointFile {
    fn real_path(&self) -> Option<PathBuf> {
        self.record.as_ref().ok()?.owner.project.as_ref().map(StoredPath::to_path)
    }
}

impl Member {
    fn new(found: Found) -> Self {
        Self { found, checkpoints: Vec::new(), next_checkpoint: None, accepted: None }
    }

    pub(super) fn place(&self) -> &Place {
        &self.found.place
    }

    /// The name of the file of accepted findings that its checkpoint records.
    pub(super) fn recorded_accepted(&self) -> Option<&StoredPath> {
        self.checkpoints.first()?.record.as_ref().ok()?.owner.accepted.as_ref()
    }
}

impl Stores {
    pub(super) fn open(options: &FleetOptions) -> Result<Self> {
        let create = |folder: &Option<PathBuf>, extension| {
            folder.as_deref().map(|folder| Store::create(folder, extension)).transpose()
        };
        Ok(Self {
            accepted: options
                .accepted
                .as_deref()
                .map(|folder| Store::open(folder, JSON))
                .transpose()?,
            archives: options
                .archives
                .as_deref()
                .map(|folder| Store::open(folder, ""))
                .transpose()?,
            checkpoints: create(&options.checkpoints, JSON)?,
            states: create(&options.states, STATE)?,
        })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Store> {
        [&self.checkpoints, &self.states, &self.accepted].into_iter().flatten()
    }

    /// Gives what was `found` its files, and adds the projects that have a checkpoint and are gone.
    /// A file that belongs to no project adds a warning.
    pub(super) fn assign(
        &self,
        found: Vec<Found>,
        search: &Search,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Member>> {
        let (projects, unsearched): (Vec<_>, Vec<_>) =
            found.into_iter().partition(Found::is_project);
        let mut members: Vec<_> = projects.into_iter().map(Member::new).collect();
        let mut spoken_for = HashSet::new();
        if let Some(store) = &self.checkpoints {
            for unmatched in match_checkpoints(store, &mut members, search)? {
                let owner = unmatched.record.as_ref().ok().map(|record| &record.owner);
                let recorded =
                    owner.and_then(|owner| owner.accepted.as_ref()).map(StoredPath::to_path);
                match missing_member(unmatched, search, &unsearched, warnings) {
                    Some(member) => members.push(member),
                    None => spoken_for.extend(recorded),
                }
            }
            for member in &mut members {
                member.next_checkpoint = Some(next_checkpoint(store, member));
                if matches!(member.found.presence, Presence::Hidden)
                    && !member.checkpoints.is_empty()
                {
                    member.found.presence = Presence::Gone;
                }
            }
        }
        if let Some(store) = &self.states {
            members.iter().for_each(|member| move_state(store, member));
        }
        if let Some(store) = &self.accepted {
            let spoken_for = spoken_for.iter().map(|name| store.folder().join(name)).collect();
            for file in match_accepted(store, &mut members, spoken_for)? {
                if !search.passes_over(&search.place_named(&file.project_name)) {
                    warnings.push(format!(
                        "The accepted findings in {} belong to no project here, and were not used.",
                        file.path.display()
                    ));
                }
            }
        }

        // A locked project that has a checkpoint is already listed, and its scan gives the error.
        for folder in unsearched {
            let is_same = |member: &Member| {
                member.place().real_path == folder.place.real_path
                    && matches!(member.found.presence, Presence::Here { .. })
            };
            if !members.iter().any(is_same) {
                members.push(Member::new(folder));
            }
        }
        Ok(members)
    }
}

/// For each file that a project would have under other arguments, the index of that project. It is
/// `None` if several would have the same.
fn by_other_name(store: &Store, members: &[Member]) -> HashMap<PathBuf, Option<usize>> {
    let mut owners = HashMap::new();
    for (index, member) in members.iter().enumerate() {
        for name in member.place().possible_names() {
            let owner = owners.entry(store.path_of(&name)).or_insert(Some(index));
            *owner = owner.filter(|owner| *owner == index);
        }
    }
    owners
}

/// Hands out the store's checkpoints, and returns those that match no project.
fn match_checkpoints(
    store: &Store,
    members: &mut [Member],
    search: &Search,
) -> Result<Vec<CheckpointFile>> {
    let index_by = |key: &dyn Fn(&Place) -> PathBuf| -> HashMap<_, _> {
        members.iter().map(|member| key(member.place())).zip(0..).collect()
    };
    let by_real_path = index_by(&|place| place.real_path.clone());
    let by_name = index_by(&|place| store.path_of(&place.name));
    let by_other_name = by_other_name(store, members);

    let mut without_path_match = Vec::new();
    for file in store.files()?.into_iter().filter(|file| store.has_named(file)) {
        let kept = CheckpointFile { record: KeptCheckpoint::read(&file.path), file };
        match kept.real_path().and_then(|path| by_real_path.get(&path)) {
            Some(&index) => members[index].checkpoints.push(kept),
            None => without_path_match.push(kept),
        }
    }

    let mut unmatched = Vec::new();
    for kept in without_path_match {
        let named = by_name.get(&kept.file.path).copied();
        let owner = match kept.real_path() {
            None => named.or_else(|| *by_other_name.get(&kept.file.path)?),
            Some(path)
                if search.place_at(&path).is_some_and(|place| search.passes_over(&place)) =>
            {
                None
            }
            // The project may have been moved, unless it has a checkpoint from where it is now.
            Some(_) => named.filter(|index| {
                members[*index].checkpoints.iter().all(|own| own.real_path().is_none())
            }),
        };
        match owner {
            Some(index) => members[index].checkpoints.push(kept),
            None => unmatched.push(kept),
        }
    }
    Ok(unmatched)
}

/// The project of a checkpoint that matches none, unless the search was not meant to find it.
fn missing_member(
    kept: CheckpointFile,
    search: &Search,
    unsearched: &[Found],
    warnings: &mut Vec<String>,
) -> Option<Member> {
    let named = search.place_named(&kept.file.project_name);
    let place = match kept.real_path() {
        None => named,
        // It was reached through a link, which no longer leads to a project.
        Some(_) if named.path.is_symlink() => named,
        Some(path) => search.place_at(&path).or_else(|| {
            warnings.push(format!(
                "The checkpoint {} was not checked, because its project, {}, is under none of \
                 these folders.",
                kept.file.path.display(),
                path.display()
            ));
            None
        })?,
    };
    if search.passes_over(&place) {
        return None;
    }
    // A project behind a locked folder is not known to be gone, so it is scanned to find out.
    let mut above =
        unsearched.iter().filter(|folder| place.real_path.starts_with(&folder.place.real_path));
    let presence = if above.any(Found::is_locked) {
        Presence::Here { ledger_bytes: 0 }
    } else {
        Presence::Gone
    };
    Some(Member { checkpoints: vec![kept], ..Member::new(Found { place, presence }) })
}

/// The file that is named for the project, unless that is another project's.
fn next_checkpoint(store: &Store, member: &Member) -> PathBuf {
    let (place, own) = (member.place(), &member.checkpoints);
    let usual = store.path_of(&place.name);
    if own.iter().any(|kept| kept.file.path == usual) || usual.symlink_metadata().is_err() {
        return usual;
    }
    match own.first() {
        Some(kept) => kept.file.path.clone(),
        None => store.second_path_of(&place.name, &place.real_path),
    }
}

/// Gives the state its project's present name, if the checkpoint shows that it had another.
fn move_state(store: &Store, member: &Member) {
    let path = store.path_of(&member.place().name);
    if let Some(old_path) = member.checkpoints.first().map(|kept| store.path_like(&kept.file.path))
        && old_path != path
        && path.symlink_metadata().is_err()
    {
        // A state is a cache, so a failure costs only a full scan.
        let _ = std::fs::rename(old_path, path);
    }
}

/// Hands out the store's accepted findings, and returns the files that are left. Those in `taken`
/// belong to projects that are not scanned this time.
fn match_accepted(
    store: &Store,
    members: &mut [Member],
    mut taken: HashSet<PathBuf>,
) -> Result<Vec<StoredFile>> {
    let recorded =
        |member: &Member| Some(store.folder().join(member.recorded_accepted()?.to_path()));
    let all_recorded: HashSet<_> = members.iter().filter_map(recorded).collect();
    let by_other_name = by_other_name(store, members);
    let mut hand_out = |file_of: &dyn Fn(usize, &Member) -> Option<PathBuf>| {
        for (index, member) in members.iter_mut().enumerate() {
            if member.accepted.is_none() {
                let exists = |file: &PathBuf| file.symlink_metadata().is_ok();
                member.accepted = file_of(index, member)
                    .filter(|file| exists(file) && taken.insert(file.clone()));
            }
        }
    };
    // A project's present name comes first, unless it used to be another's.
    hand_out(&|_, member| {
        store.find(&member.place().name).filter(|file| !all_recorded.contains(file))
    });
    hand_out(&|_, member| recorded(member));
    hand_out(&|_, member| Some(store.path_like(&member.checkpoints.first()?.file.path)));
    hand_out(&|index, member| {
        let mut files =
            member.place().possible_names().map(|name| store.path_of(&name)).into_iter();
        files.find(|file| by_other_name[file] == Some(index) && file.exists())
    });
    Ok(store.files()?.into_iter().filter(|file| !taken.contains(&file.path)).collect())
}

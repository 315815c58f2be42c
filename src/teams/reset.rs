//! Starts a team's evidence anew after its ledger was restored from a backup.

use std::path::PathBuf;

use serde::Serialize;

use super::alerts::AlertLog;
use super::seals::kept_seals;
use super::stored::{Acknowledgements, ResetEntry, Resets};
use crate::base::fs::{DirEntry, Draft, Origin, read_document};
use crate::base::text::{kept_reason, serialize_path};
use crate::base::time::Time;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::pass::Pass;
use crate::ledger::scan::scan;
use crate::project::resolve;
use crate::proof::Seal;
use crate::target::config::{ConfigFile, Editor};
use crate::target::team::ConfiguredTeam;
use crate::target::{KeptCheckpoint, Overrides, Part, Subject, Target, store};

/// The files that a reset may change, and so copies first.
const EVIDENCE: [&str; 5] =
    [store::CHECKPOINT, store::ACCEPTED, store::ACKNOWLEDGEMENTS, store::ALERTS, store::RESETS];

/// The outcome of [`reset`]. It serialises as `team reset --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Reset {
    /// Whether a new checkpoint was started. It is not while the ledger has a finding.
    pub(crate) ok: bool,
    pub(crate) team: String,
    /// The folder that has the team's files as they were before.
    #[serde(serialize_with = "serialize_path")]
    pub(crate) set_aside: PathBuf,
    /// How many accepted findings no longer held.
    pub(crate) acceptances_set_aside: u64,
    /// How many acknowledgements no longer held.
    pub(crate) acknowledgements_set_aside: u64,
    /// How many seals no longer held. Whoever has one of those will see that history was changed.
    pub(crate) seals_set_aside: u64,
    /// Whether a change of key was moved back to the ledger's last line.
    pub(crate) key_change_lowered: bool,
    /// The verdict with what still holds.
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
}

/// Sets aside a team's checkpoint, and the acceptances, acknowledgements and seals that no longer hold.
/// It lowers a change of key that is past the end, and starts a new checkpoint. Nothing is deleted.
///
/// It fails if `reason` is empty, there is no ledger, or a file cannot be read or written. A file
/// of the store that is damaged is no error: it is set aside too.
pub(crate) fn reset(file: &ConfigFile, name: &str, reason: &str) -> Result<Reset> {
    let mut editor = Editor::open(file)?;
    let mut team = editor.edited()?.team(name)?.clone();
    let _lock = team.folder.lock()?;

    let Target { mut ledger, faults, .. } =
        Target::new(&Subject::named(&team)?, &Overrides::default())?;
    // The target has read the team's `mask_from`.
    let reason = &kept_reason(reason, "why history differs")?;
    faults.into_iter().try_for_each(|(_, error)| unless_damaged::<()>(Err(error)).map(drop))?;
    let mut acknowledgements: Acknowledgements =
        unless_damaged(team.folder.read())?.unwrap_or_default();
    let counts = |ledger: &Ledger, acknowledgements: &Acknowledgements| {
        [ledger.expected.accepted.entries().len(), acknowledgements.entries.len()]
            .map(|count| count as u64)
    };
    let before = counts(&ledger, &acknowledgements);

    let (restored, broken_seals) =
        drop_what_no_longer_holds(&mut ledger, &mut acknowledgements, kept_seals(&team)?)?;
    let after = counts(&ledger, &acknowledgements);

    let changes = &mut team.settings.key_changed_after;
    let key_change_lowered = changes.iter().any(|line| *line > restored.rows);
    changes.iter_mut().for_each(|line| *line = restored.rows.min(*line));
    ledger.expected.checkpoints.clear();
    let keyed = Target::new(&Subject::named(&team)?, &Overrides::none())?;
    if let Some((_, error)) = keyed.faults.into_iter().find(|(part, _)| *part == Part::Keys) {
        return Err(error);
    }
    (ledger.expected.keys, ledger.expected.key_search) =
        (keyed.ledger.expected.keys, keyed.ledger.expected.key_search);
    let verdict = scan(&ledger, None, None, &[])?;
    verdict.require_answer()?;

    // The copies and the reason come first, and the checkpoint last. So a reset that is cut short
    // has lost nothing, hides nothing, and can be run again.
    let set_aside = set_aside(&team, reason)?;
    for path in &broken_seals {
        let place = set_aside.join(path.file_name().unwrap_or_default());
        std::fs::rename(path, place).map_err(|cause| Error::io("set aside", path, cause))?;
    }
    if team.folder.existing(store::ACCEPTED).is_some() {
        let path = team.folder.file(store::ACCEPTED);
        let text = ledger.expected.accepted.to_text(&path)?;
        Draft::holding(DirEntry::at(&resolve(&path))?, text.as_bytes())?.replace()?;
    }
    team.folder.draft(&acknowledgements)?.replace()?;
    if unless_damaged(team.folder.read::<AlertLog>())?.is_none() {
        team.folder.draft(&AlertLog::default())?.replace()?;
    }
    if key_change_lowered {
        editor.text.set_key_changes(&team.name, &team.settings.key_changed_after);
        editor.save()?;
    }
    match verdict.checkpoint() {
        Some(checkpoint) => KeptCheckpoint { checkpoint, owner: team.owner() }
            .write(&team.folder.file(store::CHECKPOINT))?,
        // A checkpoint that still holds is better than none.
        None if restored.checked.checkpoints_held > 0 => {}
        None => remove_checkpoint(&team)?,
    }
    Ok(Reset {
        ok: verdict.is_consistent(),
        team: team.name,
        set_aside,
        acceptances_set_aside: before[0] - after[0],
        acknowledgements_set_aside: before[1] - after[1],
        seals_set_aside: broken_seals.len() as u64,
        key_change_lowered,
        verdict,
    })
}

/// `None` for a file whose content cannot be used.
fn unless_damaged<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.kind() == ErrorKind::Invalid => Ok(None),
        read => read.map(Some),
    }
}

/// Scans the ledger, and returns its verdict from before anything was dropped. It also returns
/// those of the `seal_files` that do not hold, or are damaged.
fn drop_what_no_longer_holds(
    ledger: &mut Ledger,
    acknowledgements: &mut Acknowledgements,
    seal_files: Vec<PathBuf>,
) -> Result<(Verdict, Vec<PathBuf>)> {
    let mut seals = Vec::new();
    for path in seal_files {
        seals.push((unless_damaged(Seal::of_file(&path, Origin::Found))?, path));
    }
    ledger.expected.bookmarks =
        acknowledgements.entries.iter().map(|entry| entry.through.line).collect();
    let mut pass = Pass::open(ledger)?;
    pass.want_tree()
        .want_nodes(seals.iter().filter_map(|(seal, _)| Some(0..seal.as_ref()?.count())));
    let chain = pass.check()?;
    let verdict = pass.verdict(&chain);
    if !verdict.has_ledger() {
        return Err(Error::not_found(
            "the team has no ledger; restore it first, or remove the team",
        ));
    }
    acknowledgements.entries.retain(|entry| verdict.holds(entry.through));
    ledger.expected.accepted.retain(|entry| chain.holds(&entry.pin()));
    seals.retain(|(seal, _)| !seal.as_ref().is_some_and(|seal| chain.tree.holds(seal.head)));
    Ok((verdict, seals.into_iter().map(|(_, path)| path).collect()))
}

/// Copies the team's files into a new folder, and records the reset. Returns that folder.
fn set_aside(team: &ConfiguredTeam, reason: &str) -> Result<PathBuf> {
    let time = Time::now();
    let mut names = (1..).map(|number| format!("set-aside-{}-{number}", time.day()));
    let name =
        names.find(|name| team.folder.existing(name).is_none()).expect("numbers do not run out");
    let folder = team.folder.file(&name);
    std::fs::create_dir(&folder).map_err(|cause| Error::io("create", &folder, cause))?;
    for file in EVIDENCE {
        if let Some(path) = team.folder.existing(file) {
            let bytes = read_document(&Origin::Found.open(&path)?, &path)?;
            Draft::holding(DirEntry::at(&folder.join(file))?, &bytes)?.create()?;
        }
    }
    let mut resets: Resets = unless_damaged(team.folder.read())?.unwrap_or_default();
    resets.entries.push(ResetEntry { time, reason: reason.to_owned(), set_aside: name });
    team.folder.draft(&resets)?.replace()?;
    Ok(folder)
}

fn remove_checkpoint(team: &ConfiguredTeam) -> Result<()> {
    let Some(path) = team.folder.existing(store::CHECKPOINT) else { return Ok(()) };
    std::fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, cause))
}

//! Settles a loss: a ledger that was restored, a segment or a store that is gone, a damaged file.

mod plan;

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::alerts::{AlertLog, Outbox};
use super::stored::{FirstTerms, ResetEntry, Resets};
use crate::base::fs::{Origin, create_private_folder, read_document};
use crate::base::text::{kept_reason, serialize_optional_path};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::archiving::Repaired;
use crate::ledger::chain::Verdict;
use crate::ledger::scan::scan;
use crate::target::config::{ConfigFile, Editor};
use crate::target::team::ConfiguredTeam;
use crate::target::{KeptCheckpoint, Overrides, Subject, Target, store};
use plan::{Plan, unless_damaged};

/// The files that a reset may change, and so copies first.
const EVIDENCE: [&str; 6] = [
    store::CHECKPOINT,
    store::ACCEPTED,
    store::ACKNOWLEDGEMENTS,
    store::ALERTS,
    store::RESETS,
    store::RIGHTS,
];

/// The outcome of [`reset`]. It serialises as `team reset --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Reset {
    /// Whether the team is without a finding now.
    pub(crate) ok: bool,
    pub(crate) team: String,
    /// The folder that has the team's files as they were before. `None` if nothing was changed.
    #[serde(serialize_with = "serialize_optional_path")]
    pub(crate) set_aside: Option<PathBuf>,
    /// How many accepted findings no longer held.
    pub(crate) acceptances_set_aside: u64,
    /// How many acknowledgements no longer held.
    pub(crate) acknowledgements_set_aside: u64,
    /// How many seals no longer held. Whoever has one of those will see that history was changed.
    pub(crate) seals_set_aside: u64,
    #[serde(flatten)]
    pub(crate) archive: Repaired,
    /// Whether a change of key was moved back.
    pub(crate) key_change_lowered: bool,
    pub(crate) key_changed_after: Vec<u64>,
    /// How many others had lost the same store.
    pub(crate) other_teams_reset: u64,
    /// The verdict with what still holds.
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
}

/// Sets aside whatever of a team's evidence no longer holds, and starts a new checkpoint. Nothing is
/// deleted, and if a finding would remain, nothing is changed.
///
/// It fails if `reason` is empty, or a file cannot be read or written. A file
/// of the store that is damaged is no error: it is set aside too.
pub(crate) fn reset(file: &ConfigFile, name: &str, reason: &str) -> Result<Reset> {
    let mut editor = Editor::open(file)?;
    let config = editor.edited()?;
    let mut team = config.team(name)?.clone();
    let is_store_gone = team.folder.is_store_gone();
    team.folder = team.folder.afresh();
    let _lock = team.folder.path().is_dir().then(|| team.folder.lock()).transpose()?;

    let plan = Plan::of(&team)?;
    // The plan has read the team's `mask_from`.
    let reason = &kept_reason(reason, "why history differs")?;
    let mut outcome = Reset {
        ok: false,
        team: team.name.clone(),
        set_aside: None,
        acceptances_set_aside: 0,
        acknowledgements_set_aside: 0,
        seals_set_aside: 0,
        archive: Repaired::default(),
        key_change_lowered: false,
        key_changed_after: team.settings.key_changed_after.clone(),
        other_teams_reset: 0,
        verdict: plan.verdict.clone(),
    };
    if !plan.verdict.is_consistent() {
        return Ok(outcome);
    }

    // The copies and the reason come first. So a reset that is cut short has lost nothing, hides
    // nothing, and can be run again.
    let name = record(&team, reason)?;
    for other in config.teams.iter().filter(|other| is_store_gone && other.name != team.name) {
        record(&ConfiguredTeam { folder: other.folder.afresh(), ..other.clone() }, reason)?;
        outcome.other_teams_reset += 1;
    }
    replace_files(&team, &plan, &name)?;
    outcome.key_change_lowered = plan.key_changes != team.settings.key_changed_after;
    if outcome.key_change_lowered {
        editor.text.set_key_changes(&team.name, &plan.key_changes);
        editor.save()?;
    }
    let archive = plan.repair.carry_out(&name)?;

    team.settings.key_changed_after.clone_from(&plan.key_changes);
    let target = Target::new(&Subject::named(&team)?, &Overrides::none())?.whole()?;
    let verdict = scan(&target.ledger, None, None, &[])?;
    Ok(Reset {
        ok: verdict.is_consistent(),
        set_aside: Some(team.folder.file(&name)),
        acceptances_set_aside: plan.acceptances_lost,
        acknowledgements_set_aside: plan.acknowledgements_lost,
        seals_set_aside: plan.broken_seals.len() as u64,
        archive,
        key_changed_after: plan.key_changes,
        verdict,
        ..outcome
    })
}

/// Copies the team's files into a new folder, and records the reset. Returns that folder's name.
fn record(team: &ConfiguredTeam, reason: &str) -> Result<String> {
    let (folder, time) = (&team.folder, Time::now());
    folder.create()?;
    let mut names = (1..).map(|number| format!("set-aside-{}-{number}", time.day()));
    let is_unused = |name: &String| {
        folder.existing(name).is_none() && !team.archive_folder().join(name).exists()
    };
    let name = names.find(is_unused).expect("numbers do not run out");
    create_private_folder(&folder.file(&name))?;
    for file in EVIDENCE {
        if let Some(path) = folder.existing(file) {
            let bytes = read_document(&Origin::Found.open(&path)?, &path)?;
            folder.draft_of(Path::new(&name).join(file), &bytes)?.create()?;
        }
    }
    let mut resets: Resets = unless_damaged(folder.read())?.unwrap_or_default();
    resets.entries.push(ResetEntry {
        time,
        reason: reason.to_owned(),
        set_aside: name.clone(),
        key_changed_after: team.settings.key_changed_after.clone(),
    });
    folder.draft(&resets)?.replace().map(|()| name)
}

/// Gives the team's folder what still holds. The checkpoint comes before the archive is repaired, so
/// that a second try does not take the segments which have left it for lost.
fn replace_files(team: &ConfiguredTeam, plan: &Plan, set_aside: &str) -> Result<()> {
    let folder = &team.folder;
    for path in &plan.broken_seals {
        let place = folder.file(set_aside).join(path.file_name().unwrap_or_default());
        std::fs::rename(path, place).map_err(|cause| Error::io("set aside", path, cause))?;
    }
    if let Some(path) = folder.existing(store::ACCEPTED) {
        folder.draft_of(store::ACCEPTED, plan.accepted.to_text(&path)?.as_bytes())?.replace()?;
    }
    folder.draft(&plan.acknowledgements)?.replace()?;
    if unless_damaged(folder.read::<AlertLog>())?.is_none() {
        folder.draft(&AlertLog::default())?.replace()?;
    }
    Outbox::new(team).update(AlertLog::forget_old_findings);
    let remove = |name| match folder.existing(name) {
        Some(path) => {
            std::fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, cause))
        }
        None => Ok(()),
    };
    if unless_damaged(folder.read_if_there::<FirstTerms>())?.is_none() {
        remove(store::RIGHTS)?;
    }
    // It would tell of the loss once more.
    remove(store::STATE)?;
    match KeptCheckpoint::of(&plan.verdict, team.owner()) {
        Some(checkpoint) => checkpoint.write(&folder.file(store::CHECKPOINT)),
        None => remove(store::CHECKPOINT),
    }
}

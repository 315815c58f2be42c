//! Works out what of a team's evidence still holds. It changes nothing.

use std::path::PathBuf;

use crate::base::fs::Origin;
use crate::error::{ErrorKind, Result};
use crate::ledger::Ledger;
use crate::ledger::archiving::Repair;
use crate::ledger::chain::{Acceptance, AcceptedFindings, Bookmark, Verdict};
use crate::ledger::pass::Pass;
use crate::ledger::scan::scan;
use crate::proof::Seal;
use crate::target::team::ConfiguredTeam;
use crate::target::{Overrides, Part, Subject, Target};
use crate::teams::inbox::Acknowledgements;
use crate::teams::seals::kept_seals;

/// A team's evidence as a reset would leave it.
pub(super) struct Plan {
    pub(super) repair: Repair,
    pub(super) accepted: AcceptedFindings,
    pub(super) acceptances_lost: u64,
    pub(super) acknowledgements: Acknowledgements,
    pub(super) acknowledgements_lost: u64,
    /// The files of those that do not hold, or are damaged.
    pub(super) broken_seals: Vec<PathBuf>,
    pub(super) key_changes: Vec<u64>,
    /// With all of that, and no checkpoint.
    pub(super) verdict: Verdict,
}

/// `None` for a file whose content cannot be used.
pub(super) fn unless_damaged<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.kind() == ErrorKind::Invalid => Ok(None),
        read => read.map(Some),
    }
}

impl Plan {
    pub(super) fn of(team: &ConfiguredTeam) -> Result<Self> {
        let Target { mut ledger, faults, .. } =
            Target::new(&Subject::named(team)?, &Overrides::none())?;
        for (part, error) in faults {
            if part == Part::Keys || error.kind() != ErrorKind::Invalid {
                return Err(error);
            }
        }
        let known_ends = ends_that_may_be_lost(team, &ledger)?;
        ledger.expected.checkpoints.clear();
        // Which key signed which rows shows only without the lines of their changes.
        let mut key_changes = std::mem::take(&mut ledger.expected.keys.changes);
        let mut repair = Repair::plan(&ledger, team.archive_folder(), &known_ends)?;
        let mut repaired = repair.apply_to(ledger.clone());
        let (shift, moved) = move_live_acceptances(&ledger, &repaired)?;
        let acceptances = ledger.expected.accepted.entries().len();
        repaired.expected.accepted.add(moved);

        let mut acknowledgements: Acknowledgements =
            unless_damaged(team.folder.read())?.unwrap_or_default();
        let acknowledged = acknowledgements.entries.len();
        let (seen, broken_seals) =
            drop_what_no_longer_holds(&mut repaired, &mut acknowledgements, kept_seals(team)?)?;
        // Without its checkpoint, a team whose ledger was wiped is one that has not begun.
        repaired.expected.project_was_known &= seen.has_ledger()
            || !ledger.project().has_files()
            || !ledger.project().has_sign_of_team();
        lower_key_changes(&mut key_changes, &seen);
        if !key_changes.is_empty() {
            // The lines of the changes decide which key a segment's head needs.
            repaired.expected.keys.changes.clone_from(&key_changes);
            repair.fit_to(&repaired)?;
            repaired = repair.apply_to(repaired);
        }
        let mut verdict = scan(&repaired, None, None, &[])?;
        verdict.require_answer()?;
        verdict.inputs.live_line_shift = shift;

        let accepted = repaired.expected.accepted;
        Ok(Self {
            repair,
            acceptances_lost: acceptances.saturating_sub(accepted.entries().len()) as u64,
            accepted,
            acknowledgements_lost: (acknowledged - acknowledgements.entries.len()) as u64,
            acknowledgements,
            broken_seals,
            key_changes,
            verdict,
        })
    }
}

/// The ends of the segments that the team's checkpoint covers. None is lost if the archive is gone
/// and the checkpoint holds all the same, because the ledger then has those lines itself.
fn ends_that_may_be_lost(team: &ConfiguredTeam, ledger: &Ledger) -> Result<Vec<Bookmark>> {
    let kept = unless_damaged(team.kept_record())?.flatten();
    let holds =
        || scan(ledger, None, None, &[]).is_ok_and(|seen| seen.checked.checkpoints_held > 0);
    Ok(kept
        .map(|kept| kept.segment_ends())
        .filter(|ends| !ends.is_empty() && !holds())
        .unwrap_or_default())
}

/// A repair may renumber the live ledger. This gives how much higher its numbers are now, and its
/// accepted findings as they are numbered afterwards.
fn move_live_acceptances(now: &Ledger, repaired: &Ledger) -> Result<(i64, Vec<Acceptance>)> {
    let archived_lines = |pass: &Pass| pass.snapshot().numbering().archived_lines;
    let after = Pass::open(repaired)?;
    let (old, new) =
        (Pass::open(now).map_or(0, |pass| archived_lines(&pass)), archived_lines(&after));
    let last_archived = after.snapshot().segments().last().map(|newest| newest.entry.last);
    let moved = |entry: &Acceptance| Acceptance {
        line: entry.line - old + new,
        previous_hash: if entry.line == old + 1 { last_archived } else { entry.previous_hash },
        ..entry.clone()
    };
    let live = now.expected.accepted.on_lines(old + 1, u64::MAX);
    let moved = live.iter().map(moved).filter(|entry| !live.contains(entry));
    Ok((old as i64 - new as i64, moved.collect()))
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
    ledger.expected.bookmarks = acknowledgements.lines().collect();
    let mut pass = Pass::open(ledger)?;
    pass.want_tree()
        .want_nodes(seals.iter().filter_map(|(seal, _)| Some(0..seal.as_ref()?.count())));
    let chain = pass.check()?;
    let verdict = pass.verdict(&chain);
    acknowledgements.entries.retain(|entry| entry.holds(&verdict));
    ledger.expected.accepted.retain(|entry| chain.holds(&entry.pin()));
    seals.retain(|(seal, _)| !seal.as_ref().is_some_and(|seal| chain.tree.holds(seal.head)));
    Ok((verdict, seals.into_iter().map(|(_, path)| path).collect()))
}

/// Ends each key before the first row of any later one, and within the history. No change is moved up,
/// since that would let rows pass which were forged with a key after it was replaced.
fn lower_key_changes(changes: &mut [u64], verdict: &Verdict) {
    let keys = verdict.checked.signatures.as_ref().map_or(&[][..], |signatures| &signatures.keys);
    for (index, change) in changes.iter_mut().enumerate() {
        let later = keys.iter().skip(index + 1).filter_map(|key| Some(key.lines?.first - 1));
        *change = later.fold(verdict.rows.min(*change), u64::min);
    }
}

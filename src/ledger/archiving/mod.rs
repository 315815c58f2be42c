//! Moves a project's ledger into its archive. Nothing else here removes a user's data.
//!
//! The ledger is emptied only when its segment is durable and has been read back. Until then it stands
//! in for that segment, so after a failure at any step each row is there and counts once.

mod live;
mod refusals;
mod repair;
mod writing;

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Ledger;
use super::chain::{Chain, Verdict};
use super::input::Access;
use super::input::archive::{ArchiveFolder, ArchiveNote};
use super::pass::{Pass, picking};
use crate::base::text::serialize_optional_path;
use crate::error::{Error, Result};
use live::LockedLedger;
use refusals::LiveRows;
pub(crate) use repair::{Repair, Repaired};

const NO_HEAD: &str = "There is no key to sign a new head with, so the old one was removed. \
    agentteams' own checks will fail until the runner's next row.";

/// The options of [`archive`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ArchiveOptions {
    /// Archives even after a recent write under a grant. The runner counts a grant's writes from the ledger, so
    /// its allowance then starts afresh.
    pub reset_grant_counts: bool,
}

/// The outcome of [`archive`]. It serialises as `archive --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Archived {
    /// Whether the rows were moved. They are not if the history has a finding.
    pub ok: bool,
    /// The file that now has its rows.
    #[serde(serialize_with = "serialize_optional_path")]
    pub(crate) segment: Option<PathBuf>,
    /// How many lines that has.
    pub(crate) segment_rows: u64,
    /// The verdict on the whole history, as it now is.
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// Verifies a project's history, and moves its ledger's rows into `folder` as the next segment. The
/// ledger is left empty, so that its runner starts afresh, and later jobs read both as one history.
/// For a configured team use the command, which also renews its checkpoint.
///
/// # Errors
///
/// If a runner may be at work, a grant's allowance would be renewed, `folder` is inside the project
/// or is not its archive, there is no row, or a file cannot be read or written. The rows are then
/// still in the ledger, unless the message says that it was archived.
///
/// ```
/// use ledgerscan::{ArchiveOptions, Ledger, Project};
/// # let (folder, elsewhere) = (tempfile::tempdir()?, tempfile::tempdir()?);
/// # ledgerscan::write_sample(&folder, 200, 1)?;
///
/// let ledger = Ledger::of(&Project::open(&folder)?);
/// let mut options = ArchiveOptions::default();
/// options.reset_grant_counts = true;
/// assert!(ledgerscan::archive(&ledger, &elsewhere, &options)?.ok);
///
/// assert_eq!(ledgerscan::verify(&ledger, &Default::default())?.archived_rows, 200);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn archive(
    ledger: &Ledger,
    folder: impl AsRef<Path>,
    options: &ArchiveOptions,
) -> Result<Archived> {
    let (project, folder) = (ledger.project(), ArchiveFolder::new(folder.as_ref()));
    refusals::refuse_places(ledger, folder.path())?;
    refusals::refuse_live_runner(project)?;
    let live = LockedLedger::open(project)?;
    refusals::refuse_other_archive(ledger, &folder)?;
    let mut history = ledger.clone().archive_if_any(folder.path().to_owned());
    history.input.access = Access::Exclusive;

    let (mut pass, mut earlier_segments) = (Pass::open(&history)?, Chain::default());
    pass.read(&mut earlier_segments, pass.snapshot().live_start(), || (), |(), _| Ok(()))?;
    let (mut chain, mut rows) = (earlier_segments.clone(), LiveRows::default());
    pass.read_to_end(&mut chain, || picking(LiveRows::add_row), |later| rows.extend(later))?;
    rows.refuse_running_command(pass.snapshot().numbering())?;
    if !options.reset_grant_counts {
        rows.refuse_to_renew_a_grant(pass.snapshot().numbering())?;
    }
    let verdict = pass.verdict(&chain);
    verdict.require_answer()?;
    if !verdict.is_consistent() {
        return Ok(Archived { ok: false, segment: None, segment_rows: 0, verdict });
    }

    let entry = writing::add_segment(&folder, &live, &pass, &chain, rows.times)?;
    let segment = folder.segment(entry.number);
    let mut verdict = read_back(history.clone(), earlier_segments, &segment)?;
    refusals::refuse_live_runner(project)?;
    let key = pass.expected().keys.in_order.last().map(|newest| &newest.hmac);
    live.empty(&ArchiveNote::new(project, &folder, entry.last), key)?;
    verdict.warnings.extend(key.is_none().then(|| NO_HEAD.to_owned()));
    // From now on the note leads there.
    verdict.inputs.archive = None;
    Ok(Archived { ok: true, segment: Some(segment), segment_rows: entry.count, verdict })
}

/// Checks the new segment, its head and the index as every later scan will. `chain` has reached the
/// start of that segment.
fn read_back(mut history: Ledger, mut chain: Chain, segment: &Path) -> Result<Verdict> {
    let rows_before = chain.rows();
    history.input.access = Access::AsIfEmptied;
    let mut pass = Pass::open(&history)?;
    pass.read_to_end(&mut chain, || (), drop)?;
    let verdict = pass.verdict(&chain);
    let problem = match verdict.problems().into_iter().next() {
        None if verdict.archived_rows > rows_before => return Ok(verdict),
        None => "the index lacks it".to_owned(),
        Some(problem) => problem,
    };
    Err(Error::invalid(
        segment,
        format!(
            "it did not read back as it was written ({problem}), so the ledger was left in place"
        ),
    ))
}

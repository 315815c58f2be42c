//! Moves a project's ledger into its archive. Nothing else here removes a user's data.
//!
//! The ledger stays until its segment is durable and has been read back. Until then it stands in for
//! that segment, so after a failure at any step each row is there and counts once.

mod live;
mod refusals;
mod writing;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::Ledger;
use super::chain::{Chain, Verdict};
use super::input::Access;
use super::input::archive::ArchiveFolder;
use super::pass::{Pass, picking};
use crate::base::text::serialize_optional_path;
use crate::error::{Error, Result};
use live::LockedLedger;
use refusals::LiveRows;

/// Time enough for a writer that was waiting to get the lock.
const WRITERS_TURN: Duration = Duration::from_secs(1);

/// The options of [`archive`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ArchiveOptions {
    /// Archives even if a grant is active. The runner counts a grant's writes from the ledger, so
    /// its allowance then starts afresh.
    pub reset_grant_counts: bool,
    /// Spares this repository's tests the wait for a writer.
    pub(crate) has_no_writer: bool,
}

/// The outcome of [`archive`]. It serialises as `archive --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Archived {
    /// Whether the ledger was moved. It is not if the history has a finding.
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

/// Verifies a project's history, and moves its ledger into `folder` as the next segment. The project
/// is left without a ledger, so that its runner starts a new one. [`Ledger::archive`] reads them as
/// one. For a configured team use the command, which also renews its checkpoint.
///
/// It takes a second longer than the work, to see whether a writer was waiting for the ledger.
///
/// # Errors
///
/// If a runner is alive, a grant is active, `folder` is inside the project, there is no ledger, or a
/// file cannot be read or written. The ledger is then still in place, unless the message says that
/// it was archived.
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
/// let history = ledger.archive(elsewhere.path());
/// assert_eq!(ledgerscan::verify(&history, &Default::default())?.archived_rows, 200);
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
    let mut history = ledger.clone().archive_if_any(folder.path().to_owned());
    history.input.access = Access::Exclusive;

    let (mut pass, mut earlier_segments) = (Pass::open(&history)?, Chain::default());
    pass.read(&mut earlier_segments, pass.snapshot().live_start(), || (), |(), _| Ok(()))?;
    let (mut chain, mut rows) = (earlier_segments.clone(), LiveRows::default());
    pass.read_to_end(&mut chain, || picking(LiveRows::add_row), |later| rows.extend(later))?;
    if !options.reset_grant_counts {
        rows.refuse_active_grant(pass.snapshot().numbering())?;
    }
    let verdict = pass.verdict(&chain);
    verdict.require_answer()?;
    if !verdict.is_consistent() {
        return Ok(Archived { ok: false, segment: None, segment_rows: 0, verdict });
    }

    let entry = writing::add_segment(&folder, &live, &pass, &chain, rows.times)?;
    let segment = folder.segment(entry.number);
    let verdict = read_back(history.clone(), earlier_segments, &segment)?;
    refusals::refuse_live_runner(project)?;
    let writers_turn = if options.has_no_writer { Duration::ZERO } else { WRITERS_TURN };
    live.remove(&folder, entry.number, writers_turn)?;
    Ok(Archived { ok: true, segment: Some(segment), segment_rows: entry.count, verdict })
}

/// Checks the new segment, its head and the index as every later scan will. `chain` has reached the
/// start of that segment.
fn read_back(mut history: Ledger, mut chain: Chain, segment: &Path) -> Result<Verdict> {
    let rows_before = chain.rows();
    history.input.access = Access::AsIfRemoved;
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

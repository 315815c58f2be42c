//! Checking a ledger without reporting on it.

use super::Ledger;
use super::chain::Verdict;
use super::scan::scan;
use crate::error::Result;

/// The options of [`verify`]. There are none: keys and checkpoints belong to the [`Ledger`], where
/// every job finds them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct VerifyOptions {}

/// Checks a ledger.
///
/// # Errors
///
/// If a file cannot be read. Unless there is a finding, also if there is no ledger, the ledger is an
/// empty copy, or it is held to an old head that cannot vouch for all its lines.
///
/// ```
/// use ledgerscan::{KeySource, Keys, Ledger, Project};
/// # let folder = tempfile::tempdir()?;
/// # ledgerscan::write_sample(&folder, 200, 1)?;
///
/// let project = Project::open(&folder)?;
/// let keys = Keys::find([KeySource::File(project.root().join("sample.key"))])?;
/// let verdict = ledgerscan::verify(&Ledger::of(&project).keys(keys), &Default::default())?;
/// assert!(verdict.is_consistent() && verdict.signatures_verified);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn verify(ledger: &Ledger, _: &VerifyOptions) -> Result<Verdict> {
    let verdict = scan(ledger, None, None, &[])?;
    verdict.require_ledger(ledger.project().root())?;
    verdict.require_subject()?;
    Ok(verdict)
}

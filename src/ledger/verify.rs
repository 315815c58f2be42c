//! Checking a ledger without reporting on it.

use super::Ledger;
use super::chain::{Checkpoint, KeySource, Keys, Verdict};
use super::pass;
use crate::error::Result;

/// What [`verify`] checks besides the chain and the head. By default, nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// With a key, the signatures of the rows and the head are checked. It takes the place of
    /// any [`Ledger::keys`].
    pub key: KeySource,
    /// Makes it an error to find no key.
    pub require_key: bool,
    /// Checkpoints that the ledger must still match.
    pub against: Vec<Checkpoint>,
}

/// Checks a ledger.
///
/// # Errors
///
/// If there is neither a ledger nor a finding, a file cannot be read, or a required key is missing.
///
/// ```
/// use ledgerscan::{KeySource, Ledger, Project, VerifyOptions};
/// # let folder = tempfile::tempdir()?;
/// # ledgerscan::write_sample(&folder, 200, 1)?;
///
/// let project = Project::open(&folder)?;
/// let mut options = VerifyOptions::default();
/// options.key = KeySource::File(project.root().join("sample.key"));
/// let verdict = ledgerscan::verify(&Ledger::of(&project), &options)?;
/// assert!(verdict.is_consistent() && verdict.signatures_verified);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn verify(ledger: &Ledger, options: &VerifyOptions) -> Result<Verdict> {
    let mut ledger = ledger.clone();
    if !matches!(options.key, KeySource::Keyless) {
        ledger.expected.keys = Keys::find([options.key.clone()])?;
    }
    if options.require_key {
        ledger.expected.keys = ledger.expected.keys.required()?;
    }
    ledger.expected.checkpoints.extend_from_slice(&options.against);
    let (verdict, ()) = pass::fold(&ledger, || ())?;
    verdict.require_ledger(ledger.project().root())?;
    Ok(verdict)
}

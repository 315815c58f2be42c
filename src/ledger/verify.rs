//! Checking a ledger without reporting on it.

use super::Ledger;
use super::chain::{Checkpoint, KeySource, Keys, Verdict};
use super::pass;
use crate::error::Result;

/// The options of [`verify`]. Pass the default, and give keys and checkpoints to the [`Ledger`],
/// where every job finds them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// If this source has a key, that takes the place of any [`Ledger::keys`].
    #[deprecated(note = "use `Ledger::keys`")]
    pub key: KeySource,
    /// Makes it an error to have no key.
    #[deprecated(note = "use `Keys::required`")]
    pub require_key: bool,
    /// Further checkpoints that the ledger must still match.
    #[deprecated(note = "use `Ledger::against`")]
    pub against: Vec<Checkpoint>,
}

/// Checks a ledger.
///
/// # Errors
///
/// If there is neither a ledger nor a finding, a file cannot be read, or a required key is missing.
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
pub fn verify(ledger: &Ledger, options: &VerifyOptions) -> Result<Verdict> {
    let ledger = options.applied_to(ledger.clone())?;
    let (verdict, ()) = pass::fold(&ledger, || ())?;
    verdict.require_ledger(ledger.project().root())?;
    Ok(verdict)
}

impl VerifyOptions {
    #[allow(deprecated)]
    fn applied_to(&self, mut ledger: Ledger) -> Result<Ledger> {
        let found = Keys::find([self.key.clone()])?;
        if found.in_order.is_empty() {
            ledger.expected.keys.warnings.extend(found.warnings);
        } else {
            ledger.expected.keys = found;
        }
        if self.require_key {
            ledger.expected.keys = ledger.expected.keys.required()?;
        }
        ledger.expected.checkpoints.extend_from_slice(&self.against);
        Ok(ledger)
    }
}

//! Checking a ledger without reporting on it.

mod key;

pub use key::KeySource;

use crate::error::Result;
use crate::input::Ledger;
use crate::scan::{Checkpoint, Scan};
use crate::verdict::Verdict;

/// What [`verify`] checks besides the chain and the head. By default, nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// With a key, the signatures of the rows and the head are checked.
    pub key: KeySource,
    /// Makes it an error to find no key.
    pub require_key: bool,
    /// Checkpoints that the ledger must still match.
    pub against: Vec<Checkpoint>,
}

/// Checks a ledger. It is an error if there is neither a ledger nor a finding.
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
    let mut finder = key::KeyFinder::default();
    let key = finder.find(&options.key)?;
    if options.require_key && key.is_none() {
        return Err(key::no_key_error(&finder.warnings));
    }
    let scan = Scan {
        key: key.as_ref(),
        checkpoints: &options.against,
        ..Scan::default()
    };
    let mut verdict = scan.run(ledger, || ())?.verdict;
    verdict.require_ledger(ledger.project().root())?;
    verdict.warnings.extend(finder.warnings);
    Ok(verdict)
}

impl Verdict {
    /// The checkpoint of a ledger that has no finding.
    pub fn checkpoint(&self) -> Option<Checkpoint> {
        (self.is_consistent() && self.diagnosis.has_ledger).then(|| Checkpoint {
            count: self.rows,
            last: self.last_hash.clone(),
            name: "the checkpoint".to_owned(),
        })
    }
}

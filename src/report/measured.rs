//! The scan behind a report.

use super::options::Settings;
use super::tally::{Counter, Tally};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::{Chain, Verdict};
use crate::ledger::open_starts::{OpenStarts, StartPairer};
use crate::ledger::pass::Pass;

/// A ledger's verdict, and the tally of the rows that pass the filter.
pub(crate) struct Measured {
    pub(crate) verdict: Verdict,
    pub(crate) tally: Tally,
    /// The open starts of the whole ledger. They are sought only if the settings ask for that.
    pub(crate) open_starts: Option<OpenStarts>,
}

impl Measured {
    pub(super) fn scan(ledger: &Ledger, settings: &Settings) -> Result<Self> {
        let rules = settings.rules();
        let (mut pass, mut chain) = (Pass::open(ledger)?, Chain::default());
        let mut open_starts = settings.pairs_starts.then(OpenStarts::default);
        let counter = match &mut open_starts {
            Some(open) => {
                let new_job = || (Counter::new(rules), StartPairer::default());
                pass.read(&mut chain, u64::MAX, new_job, |batch, _| {
                    open.extend(batch);
                    Ok(())
                })?
            }
            None => pass.fold(&mut chain, || Counter::new(rules))?,
        };
        Ok(Self { verdict: pass.verdict(&chain), tally: counter.tally, open_starts })
    }
}

//! Follows a ledger that grows: reads only its new lines, and knows when that is not enough.

use serde::{Deserialize, Serialize};

use super::chain::{Chain, DefectLog, Ending, Position};
use super::pass::{Aggregator, Batcher, Pass};
use crate::base::time::Time;
use crate::error::Result;

/// Earlier lines are read again this often, because an edit in place shows in no other way.
const FULL_SCAN_SECONDS: i64 = 24 * 3600;

/// What is known of a ledger's lines so far. A saved state stores one, and `watch` keeps one.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Follower {
    pub(crate) chain: Chain,
    pub(crate) last_full_scan: Time,
}

/// Whether a follower can go on from where it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Continuity {
    Unbroken,
    /// The last line is in its place, but the lines before it have not been read for a day, or
    /// a segment has been touched since.
    FullScanDue,
    /// The ledger shrank, vanished or was replaced.
    LastLineGone,
}

/// How far a follower reads.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// To the last LF. The runner may still be writing what follows it.
    WholeLines,
    /// Into a last line that has no LF. No later scan can go on from there, so the follower must
    /// not be kept afterwards.
    EndOfText,
}

impl Follower {
    /// A follower at the start of a ledger.
    pub(crate) fn new(now: Time) -> Self {
        Self { chain: Chain::default(), last_full_scan: now }
    }

    pub(crate) fn continuity(&self, pass: &mut Pass, now: Time) -> Result<Continuity> {
        // A negative age means that the clock was set back, so the true age is unknown.
        let age = now.seconds_since(self.last_full_scan);
        let Chain { position, seams, .. } = &self.chain;
        Ok(if !pass.still_has(position)? {
            Continuity::LastLineGone
        } else if (0..=FULL_SCAN_SECONDS).contains(&age)
            && seams.still_describe(pass.snapshot().segments(), position.offset)
        {
            Continuity::Unbroken
        } else {
            Continuity::FullScanDue
        })
    }

    /// Reads all earlier lines again. If they are as they were, it goes on with what this reading
    /// found, and returns the defects that it had logged before.
    pub(crate) fn confirm_earlier_lines(
        &mut self,
        pass: &mut Pass,
        now: Time,
    ) -> Result<Option<DefectLog>> {
        let span = Position::default()..self.chain.position;
        let reread = pass.reread(&span, || ((), ()), |(), _| Ok(()))?;
        let Some((chain, ())) = reread.filter(|(chain, ())| self.chain.has_same_marks(chain))
        else {
            return Ok(None);
        };
        self.last_full_scan = now;
        Ok(Some(std::mem::replace(&mut self.chain, chain).log))
    }

    /// Reads the new lines, with a job as for [`Pass::read`]. Returns the job's result and the
    /// defects of those lines. After an error the follower stands where it stood.
    pub(crate) fn read_new_rows<A: Aggregator, B: Batcher>(
        &mut self,
        pass: &mut Pass,
        extent: Extent,
        new_job: impl Fn() -> (A, B) + Sync,
        sink: impl FnMut(B::Batch, Position) -> Result<()> + Send,
    ) -> Result<(A, DefectLog)> {
        let end = match extent {
            _ if self.chain.ending == Ending::GivenUp => self.chain.position.offset,
            Extent::WholeLines => pass.end_of_whole_lines()?,
            Extent::EndOfText => u64::MAX,
        };
        // The new defects get a log of their own, since the chain's may be full.
        let mut chain = self.chain.clone();
        let mut all_defects = std::mem::take(&mut chain.log);
        let aggregate = pass.read(&mut chain, end, new_job, sink)?;
        all_defects.append(&chain.log);
        let new_defects = std::mem::replace(&mut chain.log, all_defects);
        self.chain = chain;
        Ok((aggregate, new_defects))
    }
}

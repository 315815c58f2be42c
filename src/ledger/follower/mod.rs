//! Follows a history that grows. It parses only the new lines, and holds the earlier ones to a digest
//! of each of their bytes. That is the one rule for when earlier lines may be trusted.

mod stretch;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use stretch::{Stretch, grouped, prove_part};

use super::chain::{Chain, DefectLog, Ending, Position};
use super::input::Chunk;
use super::pass::{Batcher, Line, Pass, Visitor};
use crate::base::time::{Time, TimeRange};
use crate::error::Result;

/// Fewer stretches are hashed in less time than a thread takes to start.
const STRETCHES_PER_THREAD: usize = 8;

/// What is known of a history's lines so far. A saved state stores one, and `watch` keeps one.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Follower {
    pub(crate) chain: Chain,
    /// Together they are the whole chain.
    stretches: Vec<Stretch>,
    /// Whether a row was dated in the future when it was read.
    has_early_row: bool,
}

/// Whether the bytes that a follower has read are still there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Proof {
    Holds,
    /// They are, and the next proof will take less, so the follower is worth saving again.
    HoldsAndWasShortened,
    Fails,
}

/// How far a follower reads.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// To the last LF. The runner may still be writing what follows it.
    WholeLines,
    /// Into a last line that has no LF. No later scan can go on from there, so the follower must
    /// not be kept afterwards.
    EndOfText,
    /// To this offset, which is after a line.
    UpTo(u64),
}

impl Follower {
    /// Hashes every byte that it has read again, on all threads.
    pub(crate) fn prove(&mut self, pass: &mut Pass) -> Result<Proof> {
        pass.despite_archiving(|pass| self.prove_once(pass))
    }

    fn prove_once(&mut self, pass: &mut Pass) -> Result<Proof> {
        let (ledger, mut proof) = (pass.ledger, Proof::Holds);
        let mut stamps = self.chain.seams.stamps();
        let mut proven = Vec::new();
        for (index, of_part) in self.stretches.split_inclusive(Stretch::is_seam).enumerate() {
            let Some((part, stamp)) = pass.part(index)? else { return Ok(Proof::Fails) };
            let (of_text, seam) = of_part.split_at(of_part.partition_point(|one| !one.is_seam()));
            if !seam.is_empty() && stamp != stamps.next() {
                return Ok(Proof::Fails);
            }
            let groups = grouped(of_text, ledger.chunk_bytes as u64);
            let useful_threads = groups.len() / STRETCHES_PER_THREAD;
            let threads =
                if useful_threads > 1 { useful_threads.min(ledger.thread_limit()) } else { 1 };
            let Some(joined) = prove_part(&part, &groups, threads)? else {
                return Ok(Proof::Fails);
            };
            let packed = |stretch: &Stretch| stretch.packed_digest;
            if !joined.iter().map(packed).eq(of_text.iter().map(packed)) {
                proof = Proof::HoldsAndWasShortened;
            }
            proven.extend(joined.iter().chain(seam));
        }
        self.stretches = proven;
        Ok(proof)
    }

    /// Whether the last stretch is still there, so that the lines after it start where they should.
    pub(crate) fn has_its_end(&self, pass: &mut Pass) -> Result<bool> {
        let Some(last) = self.stretches.last().filter(|last| !last.is_seam()) else {
            return Ok(true);
        };
        pass.despite_archiving(|pass| match pass.part(self.chain.seams.stamps().count())? {
            Some((part, _)) => Ok(prove_part(&part, &[&[*last]], 1)?.is_some()),
            None => Ok(false),
        })
    }

    /// Each stretch, with the times of its rows.
    pub(crate) fn stretches(&self) -> impl Iterator<Item = (Range<Position>, TimeRange)> {
        let mut start = Position::default();
        self.stretches
            .iter()
            .map(move |one| (std::mem::replace(&mut start, one.end)..one.end, one.times))
    }

    /// A row that was dated in the future may be a sign of life by now. If there was one, this is a
    /// line of the last stretch that has a row from no later than `present`.
    pub(crate) fn unsettled_sign_of_life(&self, present: Time) -> Option<u64> {
        let has_past_row =
            |one: &&Stretch| one.times.0.is_some_and(|(earliest, _)| earliest <= present);
        Some(self.stretches.iter().rfind(has_past_row).filter(|_| self.has_early_row)?.end.rows)
    }

    /// Whether the stretches lead, one after another, to where the chain stands.
    pub(crate) fn is_coherent(&self) -> bool {
        let is_forward = |(span, _): (Range<Position>, _)| {
            span.start.offset < span.end.offset && span.start.rows <= span.end.rows
        };
        self.stretches().all(is_forward)
            && self.stretches.last().map_or(Position::default(), |last| last.end)
                == self.chain.position
    }

    /// A follower at the same place that knows nothing of the earlier bytes, to look ahead with.
    pub(crate) fn scout(&self) -> Self {
        Self { chain: self.chain.clone(), ..Self::default() }
    }

    /// Reads the new lines, with a job as for [`Pass::read`]. Returns the defects of
    /// those lines. After an error the follower stands where it stood.
    pub(crate) fn read_new_rows<B: Batcher>(
        &mut self,
        pass: &mut Pass,
        extent: Extent,
        new_job: impl Fn() -> B + Sync,
        mut sink: impl FnMut(B::Batch) + Send,
    ) -> Result<DefectLog> {
        let end = match extent {
            _ if self.chain.ending == Ending::GivenUp => self.chain.position.offset,
            Extent::WholeLines => pass.end_of_whole_lines()?,
            Extent::EndOfText => u64::MAX,
            Extent::UpTo(offset) => offset,
        };
        // The new defects get a log of their own, since the chain's may be full.
        let mut chain = self.chain.clone();
        let mut all_defects = std::mem::take(&mut chain.log);
        let (mut stretches, mut start) = (Vec::new(), chain.position.offset);
        let present = Time::end_of_the_present();
        let new_job = || (new_job(), Contents::default());
        let may_map = std::mem::replace(&mut pass.may_map, false);
        let read =
            pass.read(&mut chain, end, new_job, |(batch, Contents { times, digest }), end| {
                sink(batch);
                let start = std::mem::replace(&mut start, end.offset);
                stretches.push(Stretch { start, end, times, digest, packed_digest: None });
                Ok(())
            });
        pass.may_map = may_map;
        read?;
        let is_early = |one: &Stretch| one.times.0.is_some_and(|(_, latest)| latest > present);
        self.has_early_row |= stretches.iter().any(is_early);
        self.stretches.extend(stretches);
        all_defects.append(&chain.log);
        let new_defects = std::mem::replace(&mut chain.log, all_defects);
        self.chain = chain;
        Ok(new_defects)
    }
}

/// What a stretch keeps of one chunk.
#[derive(Default)]
struct Contents {
    times: TimeRange,
    digest: Option<blake3::Hash>,
}

impl Visitor for Contents {
    #[inline]
    fn visit(&mut self, line: &Line) {
        if let Some(time) = line.time {
            self.times.add(time);
        }
    }

    fn visit_chunk(&mut self, chunk: &Chunk, _: u64) {
        self.digest = Some(chunk.digest());
    }
}

impl Batcher for Contents {
    type Batch = Self;

    fn take_batch(&mut self) -> Self {
        std::mem::take(self)
    }
}

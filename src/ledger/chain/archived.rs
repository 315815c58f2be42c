//! Checks the segments of an archive: each against its entry and its head, and all against each other.

use std::collections::HashMap;

use super::seam::Seam;
use super::{Chain, Head, Keys};
use crate::ledger::finding::{LedgerDefect, SegmentDefect};
use crate::ledger::input::archive::{Archive, Segment};
use crate::ledger::lines::LineRange;

/// An archive, and a chain that has been read through all its segments.
#[derive(Clone, Copy)]
pub(super) struct ArchivedChain<'a> {
    pub(super) archive: &'a Archive,
    pub(super) chain: &'a Chain,
    pub(super) keys: &'a Keys,
}

impl ArchivedChain<'_> {
    pub(super) fn defects(&self) -> Vec<LedgerDefect> {
        let mut defects = Vec::new();
        for (number, (segment, seam)) in (1..).zip(self.segments()) {
            if let Some(defect) = self.defect_of(number, segment, seam) {
                defects.push(self.of_segment(segment.entry.number, Some(seam.lines), defect));
            } else if !self.is_signed(segment, seam) {
                let head = self.archive.folder.head(number).display().to_string();
                defects.push(LedgerDefect::SegmentHeadSignature { number, head });
            }
        }
        for number in &self.archive.unlisted {
            defects.push(self.of_segment(*number, None, SegmentDefect::Unlisted));
        }
        for (_, path) in &self.archive.late_files {
            defects.push(LedgerDefect::LateRows { file: path.display().to_string() });
        }
        defects.extend(self.repeated_starts());
        defects
    }

    /// Whether every row was there to be checked, and each head bears its signature. Dropped
    /// segments are left aside.
    pub(super) fn is_all_signed(&self) -> bool {
        self.segments().all(|(segment, seam)| {
            segment.is_dropped() || (seam.is_whole && self.is_signed(segment, seam))
        })
    }

    fn segments(&self) -> impl Iterator<Item = (&Segment, &Seam)> {
        self.archive.segments.iter().zip(self.chain.seams.all())
    }

    /// `number` is the one that belongs to the segment's place in the index.
    fn defect_of(&self, number: u64, segment: &Segment, seam: &Seam) -> Option<SegmentDefect> {
        // It had no finding when it was written. A file that still has its size is taken to be that
        // one, with findings that were accepted then.
        let was_edited = !segment.is_as_written() && self.chain.log.has_any_on(seam.lines);
        if segment.entry.number != number {
            Some(SegmentDefect::OutOfOrder)
        } else if segment.is_missing() {
            (!segment.is_dropped()).then_some(SegmentDefect::Missing)
        } else if !seam.is_whole || was_edited {
            Some(SegmentDefect::Changed)
        } else if !segment.has_head(&segment.head) {
            Some(SegmentDefect::WrongHead)
        } else {
            None
        }
    }

    /// Whether a segment's head has the key of its last row. It has if no key is checked.
    fn is_signed(&self, segment: &Segment, seam: &Seam) -> bool {
        let key = self.keys.in_order.get(usize::from(seam.key)).filter(|_| !segment.is_dropped());
        let head = || segment.head.text().and_then(Head::parse);
        key.is_none_or(|key| head().is_some_and(|head| head.is_signed_with(&key.hmac)))
    }

    /// A defect for each part that starts with the same readable line as an earlier one.
    fn repeated_starts(&self) -> Vec<LedgerDefect> {
        let (mut starts, mut defects) = (HashMap::new(), Vec::new());
        for (segment, seam) in self.segments() {
            if let Some(hash) = seam.first_hash
                && let Some(earlier) = starts.insert(hash.0, segment)
            {
                let defect =
                    SegmentDefect::SameStart { earlier: earlier.path.display().to_string() };
                defects.push(self.of_segment(segment.entry.number, Some(seam.lines), defect));
            }
        }
        let first_live_hash = self.chain.seams.first_hash_since_the_last();
        if let Some(segment) = first_live_hash.and_then(|hash| starts.remove(&hash.0)) {
            let (number, segment) = (segment.entry.number, segment.path.display().to_string());
            defects.push(LedgerDefect::RepeatsSegment { number, segment });
        }
        defects
    }

    fn of_segment(
        &self,
        number: u64,
        lines: Option<LineRange>,
        defect: SegmentDefect,
    ) -> LedgerDefect {
        let file = self.archive.folder.segment(number).display().to_string();
        LedgerDefect::Segment { number, file, lines, defect }
    }
}

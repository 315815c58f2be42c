//! Checks the segments of an archive: each against its entry and its head, and all against each other.

use std::collections::HashMap;
use std::path::Path;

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
            let head = head_of(segment);
            if let Some(defect) = self.defect_of(number, segment, seam, head.as_ref()) {
                defects.push(of_segment(&segment.path, Some(seam.lines), defect));
            } else if !self.is_signed(head.as_ref(), seam) {
                let head = self.archive.folder.head(number).display().to_string();
                defects.push(LedgerDefect::SegmentHeadSignature { head });
            }
        }
        for number in &self.archive.unlisted {
            let path = self.archive.folder.segment(*number);
            defects.push(of_segment(&path, None, SegmentDefect::Unlisted));
        }
        defects.extend(self.repeated_starts());
        defects
    }

    /// Whether every row of every segment was there to be checked, and each head bears its signature.
    pub(super) fn is_all_signed(&self) -> bool {
        self.segments()
            .all(|(segment, seam)| seam.is_whole && self.is_signed(head_of(segment).as_ref(), seam))
    }

    fn segments(&self) -> impl Iterator<Item = (&Segment, &Seam)> {
        self.archive.segments.iter().zip(self.chain.seams.all())
    }

    /// `number` is the one that belongs to the segment's place in the index.
    fn defect_of(
        &self,
        number: u64,
        segment: &Segment,
        seam: &Seam,
        head: Option<&Head>,
    ) -> Option<SegmentDefect> {
        let entry = &segment.entry;
        // It had no finding when it was written. A file that still has its size is taken to be that
        // one, with findings that were accepted then.
        let was_edited = !segment.is_as_written() && self.chain.log.has_any_on(seam.lines);
        let fits_entry = |head: &Head| {
            head.count == Some(entry.count) && head.last == Some(entry.last.to_string())
        };
        if entry.number != number {
            Some(SegmentDefect::OutOfOrder)
        } else if segment.is_missing() {
            Some(SegmentDefect::Missing)
        } else if !seam.is_whole || was_edited {
            Some(SegmentDefect::Changed)
        } else if !head.is_some_and(fits_entry) {
            Some(SegmentDefect::WrongHead)
        } else {
            None
        }
    }

    /// Whether a segment's head has the key of its last row. It has if no key is checked.
    fn is_signed(&self, head: Option<&Head>, seam: &Seam) -> bool {
        let key = self.keys.in_order.get(usize::from(seam.key));
        key.is_none_or(|key| head.is_some_and(|head| head.is_signed_with(&key.hmac)))
    }

    /// A defect for each part that starts with the same line as an earlier one.
    fn repeated_starts(&self) -> Vec<LedgerDefect> {
        let (mut starts, mut defects) = (HashMap::new(), Vec::new());
        for (segment, seam) in self.segments() {
            if let Some(hash) = seam.first_hash
                && let Some(earlier) = starts.insert(hash.0, segment.path.display().to_string())
            {
                let defect = SegmentDefect::SameStart { earlier };
                defects.push(of_segment(&segment.path, Some(seam.lines), defect));
            }
        }
        let first_live_hash = self.chain.seams.first_hash_since_the_last();
        if let Some(segment) = first_live_hash.and_then(|hash| starts.remove(&hash.0)) {
            defects.push(LedgerDefect::RepeatsSegment { segment });
        }
        defects
    }
}

fn head_of(segment: &Segment) -> Option<Head> {
    Head::parse(segment.head.text()?)
}

fn of_segment(path: &Path, lines: Option<LineRange>, defect: SegmentDefect) -> LedgerDefect {
    LedgerDefect::Segment { file: path.display().to_string(), lines, defect }
}

//! Reads a row by a plan that was learned from earlier rows: fixed stretches with gaps between.
//!
//! Most of a row is the same in every row of its action, or at least has the same length. After
//! its `argv`, a run is three stretches. Here `#` is any byte of plain text, and `…` is a gap:
//!
//! ```text
//! , "confined": "#####", "duration_ms": …
//! , "exit": #, "mac": "####(64)", "prev": "####(64)", "purpose": …
//! , "survivors_killed": false, "time": "####(25)", "undeclared_writes": []}
//! ```
//!
//! A stretch is validated by a few vector comparisons, and gives the places of all its values at
//! once. Only a gap is scanned.
//!
//! Stretches are kept under the key of the gap that they follow. Each was cut from a valid row, in
//! which it followed that key. So in any chain of them the keys are in order, and the row is valid
//! even if no earlier row had that chain. A row that leaves the plan goes to the scanner.

mod learn;
mod place;
mod stretch;

use std::ops::Range;

use learn::Lengths;
use place::{KeyIndex, Place};
use stretch::{GapKind, NO_STRETCH, Next, Stretch};

use super::beginning::Beginning;
use super::copy::ValidCopy;
use super::index::IndexedText;
use super::keys::Context;
use super::layout::RelativeMarks;
use super::scanner::Scanner;
use super::schema::{Action, Field};
use super::tokens::{scalar_end, string_end};
use crate::base::cache::CacheLimits;

/// The most stretches that may follow one key in the rows of one action. They are tried in turn.
const MAX_ALTERNATIVES: usize = 16;
/// The most stretches in all. That is many times what a runner's rows need.
const MAX_STRETCHES: usize = NO_STRETCH as usize;

/// All that one thread has learned of its rows' plans.
pub(super) struct Plans {
    /// The stretches in the order in which they were learned.
    stretches: Vec<Stretch>,
    /// For each place, the index of the first stretch to try there.
    firsts: Box<[u8; Place::COUNT]>,
    max_stretches: usize,
    lengths: Lengths,
    /// The blocks of all the stretches that were tried in vain.
    wasted_blocks: usize,
}

impl Plans {
    pub(super) fn new(limits: CacheLimits) -> Self {
        Self {
            stretches: Vec::new(),
            firsts: Box::new([NO_STRETCH; Place::COUNT]),
            max_stretches: limits.entries.min(MAX_STRETCHES),
            lengths: Lengths::default(),
            wasted_blocks: 0,
        }
    }

    /// Validates a line as [`Scanner::scan`] does, and fills the scanner's layout. With a
    /// `beginning`, it starts after that, and leaves its fields out.
    ///
    /// `None` means only that the line follows no known plan.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        scanner: &mut Scanner,
        source: &IndexedText,
        line: Range<usize>,
        beginning: Option<&Beginning>,
    ) -> Option<()> {
        let text = source.text;
        if line.len() > RelativeMarks::MAX {
            return None;
        }
        scanner.layout.clear_all_but_marks();
        let mut marks = RelativeMarks::ALL_ABSENT;
        let (mut at, mut place) = (line.start, Place::START);
        if let Some(known) = beginning {
            at += usize::from(known.length);
            place = Place { after: KeyIndex::ARGV, context: known.context };
            scanner.layout.action = known.action;
        }
        loop {
            let stretch = self.stretch_at(text.get(at..)?, place)?;
            marks.include(&stretch.marks, at - line.start);
            at += usize::from(stretch.length);
            let Next::Gap(gap) = stretch.next else {
                scanner.layout.set_marks(&marks, line.start);
                return (at == line.end).then_some(());
            };
            place.after = gap.key;
            at = match gap.kind {
                GapKind::Text => string_end(source, at)?,
                GapKind::Number => {
                    let (end, types) = scalar_end(text, at)?;
                    types.overlaps(gap.types).then_some(end)?
                }
                GapKind::Other if gap.field == Field::Action => {
                    let end = string_end(source, at)?;
                    scanner.layout.action = Action::named(text.get(at + 1..end - 1)?);
                    place.context = Context::of(scanner.layout.action);
                    end
                }
                GapKind::Other => {
                    let (end, types) = scanner.value_of(gap.field, source, at)?;
                    types.overlaps(gap.types).then_some(end)?
                }
            };
        }
    }

    #[inline(always)]
    fn stretch_at(&mut self, text: &[u8], place: Place) -> Option<&Stretch> {
        let mut index = self.firsts[place.index()];
        loop {
            let stretch = self.stretches.get(usize::from(index))?;
            if stretch.starts(text) {
                return Some(stretch);
            }
            self.wasted_blocks += stretch.block_count();
            index = stretch.alternative;
        }
    }

    /// How many blocks were compared in vain, at most, since the last call.
    pub(super) fn take_wasted_blocks(&mut self) -> usize {
        std::mem::take(&mut self.wasted_blocks)
    }

    /// Learns the plan of a row. What is known is forgotten if it is outdated or leaves no room.
    pub(super) fn learn(&mut self, mut row: ValidCopy) {
        let Some(members) = learn::members(&mut row) else { return };
        let (members, is_outdated) = self.lengths.classify(row.source.text, members);
        if is_outdated {
            self.forget();
        }
        for (place, stretch) in learn::stretches(row.source.text, &members) {
            self.add(place, stretch);
        }
    }

    /// Adds a stretch behind the others of its place, unless it is among them. If they are too
    /// many it replaces the last, which is probably the rarest.
    fn add(&mut self, place: Place, stretch: Stretch) {
        let (mut index, mut last, mut count) = (self.firsts[place.index()], None, 0);
        while let Some(known) = self.stretches.get(usize::from(index)) {
            if known.reads_like(&stretch) {
                return;
            }
            (last, index, count) = (Some(usize::from(index)), known.alternative, count + 1);
        }
        if let Some(last) = last.filter(|_| count == MAX_ALTERNATIVES) {
            self.stretches[last] = stretch;
            return;
        }
        if self.stretches.len() == self.max_stretches {
            self.forget();
            last = None;
        }
        let new = self.stretches.len() as u8;
        match last {
            Some(last) => self.stretches[last].alternative = new,
            None => self.firsts[place.index()] = new,
        }
        self.stretches.push(stretch);
    }

    fn forget(&mut self) {
        self.stretches.clear();
        self.firsts.fill(NO_STRETCH);
    }
}

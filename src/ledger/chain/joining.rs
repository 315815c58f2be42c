//! Joins batches into the whole chain, checking the link and the key at each seam.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::batch::{Ending, LineBatch, LineCheck, Mark, Mistyped, Successor, Wanted};
use super::links::Claim;
use super::seam::Seams;
use super::{Acceptance, AcceptedFindings, DefectLog, Pin};
use crate::base::time::Time;
use crate::ledger::finding::{FindingKind, RowDefect, RowDefects};
use crate::ledger::input::archive::{Segment, SegmentStamp};
use crate::ledger::lines::LineRange;
use crate::ledger::sha256::Digest;
use crate::ledger::tree::Tree;

/// A place between two lines, with all that a scan needs to start there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Position {
    /// The number of bytes before it, not counting a BOM, and one more for each seam.
    pub(crate) offset: u64,
    pub(crate) rows: u64,
    /// `None` where the next line starts a ledger, and so links to nothing.
    pub(crate) last_hash: Option<Digest>,
    /// The index of the newest key that has signed a row.
    pub(crate) key: u8,
    /// The last line that is unreadable or has a broken link, accepted or not, or that follows a
    /// seam. The hash of a later line says nothing about the lines before that one.
    last_break: Option<u64>,
    /// A sum over the line and kind of every defect so far. Reading the same lines again must
    /// arrive at the same sum.
    defect_sum: u64,
}

/// How many rows had which result, accepted or not.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct RowCounts {
    pub(super) unreadable: u64,
    pub(super) unsigned: u64,
    pub(super) bad_signatures: u64,
    /// Where the key came from that made the first bad signature, if it was found and not used.
    pub(super) other_signer: Option<String>,
    /// From the first line with a bad signature to the last.
    badly_signed_lines: Option<LineRange>,
    /// For each key's index, from the first line that it signed to the last.
    pub(super) signed_lines: BTreeMap<u8, LineRange>,
}

impl RowCounts {
    /// Whether the bad signatures all come before the good ones, or all after them.
    pub(super) fn looks_like_a_key_change(&self) -> bool {
        let Some(bad) = self.badly_signed_lines else { return false };
        let good = || self.signed_lines.values();
        !self.signed_lines.is_empty()
            && (good().all(|good| good.first > bad.last)
                || good().all(|good| good.last < bad.first))
    }
}

/// All that is known of the lines so far. A later pass can go on from it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Chain {
    pub(crate) position: Position,
    pub(crate) ending: Ending,
    pub(crate) log: DefectLog,
    pub(crate) seams: Seams,
    pub(super) counts: RowCounts,
    pub(super) mistyped: Mistyped,
    /// The time of the last row whose time was not in the future when it was read.
    pub(crate) last_sign_of_life: Option<Time>,
    /// From the first to the last line that a finding puts in doubt.
    pub(super) doubt: Option<LineRange>,
    /// Whether a replay is among the findings. Only its first row shows, so it may reach to the end.
    pub(super) has_replay: bool,
    /// The defects that an entry matched, each with its line.
    pub(super) accepted: Vec<(u64, RowDefect)>,
    /// The values of the rows that follow those lines.
    successors: BTreeSet<[u8; 32]>,
    /// The findings on the lines of [`Wanted::findings_on`], ready to be accepted.
    #[serde(skip)]
    pub(crate) collected: Vec<(Pin, FindingKind)>,
    /// It is empty unless [`Wanted::tree`] has a plan.
    #[serde(skip)]
    pub(crate) tree: Tree,
    /// What the last line gave as its `prev`, to tell whether the next line forks from it.
    last_claim: Claim,
    /// The hashes and times of the wanted lines, and of the lines in `edges`.
    marks: BTreeMap<u64, Mark>,
    /// The lines that a verdict may quote: the first, the last two, and the neighbours of `doubt`.
    /// They change as the chain grows, and their marks are then dropped.
    edges: Vec<u64>,
}

/// The most findings that can be accepted at once. Nobody could have looked at more.
pub(crate) const MAX_COLLECTED: usize = 100_000;

impl Chain {
    /// A chain that knows nothing of the lines before `position`.
    pub(crate) fn starting_at(position: Position) -> Self {
        Self { position, ..Self::default() }
    }

    pub(crate) fn rows(&self) -> u64 {
        self.position.rows
    }

    /// Adds the next batch, and checks the link from its first line to the chain's last.
    pub(crate) fn append(
        &mut self,
        batch: LineBatch,
        accepted: &AcceptedFindings,
        wanted: &Wanted,
    ) {
        let first_line = *batch.lines.start();
        debug_assert_eq!(first_line, self.rows() + 1);
        self.edges.extend(batch.marks.iter().map(|mark| mark.line));
        self.marks.extend(batch.marks.iter().map(|mark| (mark.line, *mark)));

        self.seams.note_first_hash(batch.first_readable_hash);
        if self.position.last_hash.is_none() {
            self.position.last_break = Some(first_line).filter(|line| *line > 1);
        }

        if self.counts.bad_signatures == 0 {
            self.counts.other_signer = batch.other_signer;
        }
        let mut first_check = batch.first_check;
        if let Some(defect) =
            batch.first_claim.check(self.position.last_hash.as_ref(), &self.last_claim)
        {
            first_check.defects.insert(defect);
        }
        let runs = [(first_line..=first_line, first_check)].into_iter().chain(batch.later_checks);
        let mut successors = batch.successors.into_iter().peekable();
        for (lines, check) in runs {
            let lines = LineRange { first: *lines.start(), last: *lines.end() };
            let defects = self.check_key_order(lines, check);
            self.note_breaks(lines, defects);
            self.count(lines, defects);

            // Whether a row is a replay depends on what was accepted on the line before it.
            let mut next = lines.first;
            while let Some(row) = successors.next_if(|row| row.line <= lines.last) {
                self.record(LineRange::new(next, row.line - 1), defects, accepted, wanted);
                let of_row = self.check_replay(row, defects);
                self.record(LineRange::new(row.line, row.line), of_row, accepted, wanted);
                next = row.line + 1;
            }
            self.record(LineRange::new(next, lines.last), defects, accepted, wanted);
        }
        self.position.rows = *batch.lines.end();
        self.position.last_hash = Some(batch.last_hash);
        self.last_claim = batch.last_claim;
        self.mistyped.add(batch.mistyped);
        self.last_sign_of_life = batch.last_sign_of_life.or(self.last_sign_of_life);
        if let Some((subtrees, plan)) = batch.subtrees.zip(wanted.tree.as_ref()) {
            self.tree.append(subtrees, plan);
        }
        self.drop_stale_marks(wanted);
    }

    /// Goes past the end of an archived `segment`, which has been read as far as it could be. Lines
    /// that are lost keep their numbers, so that the later ones keep theirs.
    pub(crate) fn cross_seam(&mut self, segment: &Segment, stamp: SegmentStamp) {
        let is_whole = stamp.is_file_whole
            && self.rows() == self.seams.archived_lines() + segment.entry.count
            && self.position.last_hash == Some(segment.entry.last);
        if self.rows() < segment.last_line() {
            // The index still has the last line's hash, so that line can still be pinned.
            let (line, hash, first) =
                (segment.last_line(), segment.entry.last, self.seams.archived_lines() + 1);
            let last_break = Some(first).filter(|first| *first > 1);
            self.marks.insert(line, Mark { line, hash, time: None, last_break });
            self.position.rows = line;
        }
        self.position.offset = segment.seam() + 1;
        self.position.last_hash = None;
        (self.ending, self.last_claim) = (Ending::LineEnd, Claim::default());
        self.seams.push(stamp, self.position.rows, is_whole, self.position.key);
    }

    /// Returns the defects of `lines`, with a bad signature added if their key is older than one
    /// that has already signed a row.
    fn check_key_order(&mut self, lines: LineRange, check: LineCheck) -> RowDefects {
        let mut defects = check.defects;
        match check.key {
            Some(key) if key < self.position.key => defects.insert(RowDefect::KeyOutOfTurn),
            Some(key) => {
                self.position.key = key;
                self.counts.signed_lines.entry(key).or_insert(lines).last = lines.last;
            }
            None => {}
        }
        defects
    }

    /// Returns the `defects` of `row`, with a replay added if it is one and its link seems whole.
    fn check_replay(&mut self, row: Successor, mut defects: RowDefects) -> RowDefects {
        let follows_accepted = self.accepted.last().is_some_and(|(line, _)| line + 1 == row.line);
        let is_repeat = follows_accepted && !self.successors.insert(row.value.0);
        if is_repeat && !defects.iter().any(RowDefect::breaks_the_chain) {
            defects.insert(RowDefect::Replayed);
        }
        defects
    }

    /// Brings the last break up to date, in the position and in the marks of `lines`.
    fn note_breaks(&mut self, lines: LineRange, defects: RowDefects) {
        let are_breaks = defects.iter().any(RowDefect::breaks_the_chain);
        if are_breaks {
            self.position.last_break = Some(lines.last);
        }
        for (line, mark) in self.marks.range_mut(lines.first..=lines.last) {
            mark.last_break = if are_breaks { Some(*line) } else { self.position.last_break };
        }
    }

    fn count(&mut self, lines: LineRange, defects: RowDefects) {
        let count = lines.count();
        let sum_of_lines = (u128::from(lines.first + lines.last) * u128::from(count) / 2) as u64;
        for kind in defects.iter().map(RowDefect::kind) {
            let weighted = sum_of_lines.wrapping_mul(1 + (1 << (16 * kind as u32)));
            self.position.defect_sum = self.position.defect_sum.wrapping_add(weighted);
            match kind {
                FindingKind::UnreadableRow => self.counts.unreadable += count,
                FindingKind::UnsignedRow => self.counts.unsigned += count,
                FindingKind::BadSignature => {
                    self.counts.bad_signatures += count;
                    self.counts.badly_signed_lines.get_or_insert(lines).last = lines.last;
                }
                _ => {}
            }
        }
    }

    /// Logs the defects of `lines`, apart from those that an intact entry accepts.
    fn record(
        &mut self,
        lines: Option<LineRange>,
        defects: RowDefects,
        accepted: &AcceptedFindings,
        wanted: &Wanted,
    ) {
        let Some(lines) = lines.filter(|_| !defects.is_empty()) else { return };
        let mut next = lines.first;
        for entries in accepted.on_lines(lines.first, lines.last).chunk_by(|a, b| a.line == b.line)
        {
            let line = entries[0].line;
            self.log_findings(next, line - 1, defects, wanted);
            let mut remaining = defects;
            for defect in defects.iter() {
                if entries.iter().any(|entry| self.accepts(entry, defect)) {
                    remaining.remove(defect);
                    self.accepted.push((line, defect));
                }
            }
            self.log_findings(line, line, remaining, wanted);
            next = line + 1;
        }
        self.log_findings(next, lines.last, defects, wanted);
    }

    fn log_findings(&mut self, first: u64, last: u64, defects: RowDefects, wanted: &Wanted) {
        if first > last || defects.is_empty() {
            return;
        }
        self.log.add(first, last, defects);

        // A broken link cannot tell which of its two ends was changed.
        let has_broken_link = defects.iter().any(|defect| defect.kind() == FindingKind::BrokenLink);
        let first_doubted = if has_broken_link { (first - 1).max(1) } else { first };
        self.doubt.get_or_insert(LineRange { first: first_doubted, last }).last = last;
        self.has_replay |= defects.iter().any(|defect| defect == RowDefect::Replayed);

        if wanted.findings_on.overlaps(first, last) && self.collected.len() <= MAX_COLLECTED {
            for line in (first..=last).filter(|line| wanted.findings_on.contains(*line)) {
                if let Some(pin) = self.pin_at(line) {
                    self.collected.extend(defects.iter().map(|defect| (pin, defect.kind())));
                }
            }
        }
    }

    fn drop_stale_marks(&mut self, wanted: &Wanted) {
        let (rows, doubt) = (self.rows(), self.doubt);
        let borders_doubt = |line: u64| {
            doubt.is_some_and(|doubt| line + 1 == doubt.first || line == doubt.last + 1)
        };
        self.edges.retain(|line| {
            let is_edge = *line == 1 || line + 1 >= rows || borders_doubt(*line);
            if !is_edge && wanted.lines.binary_search(line).is_err() {
                self.marks.remove(line);
            }
            is_edge
        });
    }

    pub(super) fn time_of(&self, line: u64) -> Option<Time> {
        self.marks.get(&line)?.time
    }

    /// The time of the last line, or of the one before it if the last has none.
    pub(super) fn last_time(&self) -> Option<Time> {
        self.time_of(self.rows()).or_else(|| self.time_of(self.rows().saturating_sub(1)))
    }

    /// The hash of a wanted line or of the last one, if it exists.
    pub(crate) fn hash_of(&self, line: u64) -> Option<Digest> {
        if self.ending == Ending::GivenUp && line >= self.rows() {
            return None;
        }
        self.marks.get(&line).map(|mark| mark.hash)
    }

    /// The last line up to a wanted `line` that is unreadable, has a broken link or follows a seam.
    pub(super) fn last_break_up_to(&self, line: u64) -> Option<u64> {
        self.marks.get(&line)?.last_break
    }

    pub(super) fn has_hash(&self, line: u64, hex: Option<&str>) -> bool {
        self.hash_of(line).zip(hex).is_some_and(|(hash, hex)| hash.equals_hex(hex.as_bytes()))
    }

    pub(super) fn pin_at(&self, line: u64) -> Option<Pin> {
        let has_previous = line > 1 && !self.seams.is_dropped(line);
        let previous_hash = if has_previous { Some(self.hash_of(line - 1)?) } else { None };
        Some(Pin { line, hash: self.hash_of(line)?, previous_hash })
    }

    /// Whether both of a pin's lines are as they were. That of a dropped segment has only one, which
    /// also holds if the segment comes back.
    pub(crate) fn holds(&self, pin: &Pin) -> bool {
        self.pin_at(pin.line).is_some_and(|own| {
            Pin { previous_hash: pin.previous_hash.and(own.previous_hash), ..own } == *pin
        })
    }

    /// Whether `entry`, which is for the line of `defect`, matches it and still holds.
    pub(super) fn accepts(&self, entry: &Acceptance, defect: RowDefect) -> bool {
        entry.kind == defect.kind() && self.holds(&entry.pin())
    }

    /// Those of `lines` that it has passed without keeping their hashes.
    pub(crate) fn unmarked(&self, lines: &[u64]) -> Vec<u64> {
        let is_unmarked = |line: &u64| {
            (1..=self.rows()).contains(line)
                && !self.marks.contains_key(line)
                && !self.seams.is_dropped(*line)
        };
        lines.iter().copied().filter(is_unmarked).collect()
    }

    /// Takes the hashes of `lines` from a second reading, as far as that has them.
    pub(crate) fn adopt_marks(&mut self, lines: &[u64], reread: &Self) {
        self.marks.extend(lines.iter().filter_map(|line| Some((*line, *reread.marks.get(line)?))));
    }

    /// Drops all marks but those of the edges and of the lines that are `still_wanted`, which ascend.
    pub(crate) fn forget_marks(&mut self, still_wanted: &[u64]) {
        self.marks.retain(|line, _| {
            self.edges.contains(line) || still_wanted.binary_search(line).is_ok()
        });
    }
}

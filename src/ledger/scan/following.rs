//! A state that stays in memory, for a watch. It scans as a saved one does, with two differences: the
//! earlier bytes are hashed only as often as is cheap, and a defect at the end has to last.

use std::path::PathBuf;
use std::time::Instant;

use super::analysis::{Analyses, Pickers, deliver};
use super::file::{Context, StateFile};
use super::settling::Settling;
use super::state::State;
use crate::base::fs::FileVersion;
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::chain::{Defect, DefectLog, DefectRange, Defects, Keys, Verdict};
use crate::ledger::finding::LedgerDefect;
use crate::ledger::follower::{Extent, Follower, Proof};
use crate::ledger::pass::Pass;
use crate::ledger::sha256::Digest;

/// After the earlier bytes were hashed, a ledger that only grows rests so many times as long.
const REST_FACTOR: u32 = 20;

#[derive(Default)]
pub(crate) struct Following {
    /// A saved state that the first scan goes on from, and renews.
    pub(crate) file: Option<PathBuf>,
    /// Whether a rewrite counts as a finding from then on.
    keeps_rewrite: bool,
    /// The time of the next scan, if that is not the system's.
    pub(crate) now: Option<Time>,
    /// What the scans have come across since this was last taken.
    pub(crate) news: News,
    state: State,
    /// Stands for the keys and accepted findings that the lines were checked with.
    context: Option<Digest>,
    /// The live ledger and the segments at the last scan.
    versions: Option<(FileVersion, Vec<FileVersion>)>,
    /// Whether they may have changed since the earlier bytes were last hashed.
    is_unproven: bool,
    rests_until: Option<Instant>,
    /// From a rewrite until rows are read again: the defects that were known before it.
    earlier_defects: Option<DefectLog>,
    first_rewrite: Option<LedgerDefect>,
    settling: Settling,
}

#[derive(Default)]
pub(crate) struct News {
    pub(crate) rewrite: Option<Rewrite>,
    pub(crate) has_new_rows: bool,
    /// Whether those are the first since a rewrite, and so may be old ones that are back.
    pub(crate) may_be_old_rows: bool,
    /// Those of whole lines that no earlier scan has given.
    pub(crate) defects_of_rows: Vec<DefectRange>,
    /// All that have lasted, of the head and of a last line that has no end.
    pub(crate) defects_at_the_end: Vec<Defect>,
    /// Those that were used, which a search may have found.
    pub(crate) keys: Keys,
}

/// The lines that had been read are no longer as they were.
#[derive(Clone, Copy)]
pub(crate) struct Rewrite {
    pub(crate) lines: u64,
    /// That of the last of them.
    last_hash: Option<Digest>,
    /// Whether even that one is gone or differs. Else an earlier one was edited in place.
    pub(crate) has_lost_last_line: bool,
}

impl Following {
    /// For a ledger that has no kept checkpoint, so that a rewrite would else be forgotten.
    pub(crate) fn keeping_rewrites() -> Self {
        Self { keeps_rewrite: true, ..Self::default() }
    }

    pub(crate) fn from_saved(file: PathBuf) -> Self {
        Self { file: Some(file), ..Self::default() }
    }

    /// The number of whole lines so far.
    pub(crate) fn rows(&self) -> u64 {
        self.state.follower.chain.rows()
    }

    /// Whether a later scan has to hash the earlier bytes, even if no file changes.
    pub(crate) fn is_unproven(&self) -> bool {
        self.is_unproven
    }

    /// Whether the last scan saw a defect at the end that has not lasted yet.
    pub(crate) fn is_settling(&self) -> bool {
        self.settling.is_waiting
    }

    /// After an error, the next scan reads the same rows again.
    pub(super) fn scan(&mut self, pass: &mut Pass, analyses: &Analyses) -> Result<Verdict> {
        if pass.is_stream() {
            return Err(Error::usage(
                "a pipe, a compressed copy or UTF-16 cannot be followed; watch a plain file",
            ));
        }
        let (now, context) = (self.now.unwrap_or_else(Time::now), Context::of(pass).mac(b""));
        // The file is only a cache, so whatever is wrong with it costs only time.
        let file = self.file.take().and_then(|path| StateFile::new(pass, &path).ok());
        if let Some(mut saved) = file.as_ref().and_then(|file| file.load().ok()?)
            && saved.follower.prove(pass)? != Proof::Fails
        {
            (self.state, self.versions) = (saved, Some(pass.snapshot().versions()));
        }
        self.hold_to_earlier_bytes(pass, self.context.is_some_and(|old| old != context), now)?;
        self.context = Some(context);
        self.news.keys = pass.expected().keys.clone();
        pass.want_hashes(self.news.rewrite.map(|rewrite| rewrite.lines));

        let rows_before = self.rows();
        let progress = self.state.catch_up(pass, analyses)?;
        if progress.is_news {
            self.state.keep(pass, analyses);
            drop(file.map(|file| file.save(&self.state.encode())));
        }
        if let Some(rewrite) = &mut self.news.rewrite {
            rewrite.has_lost_last_line =
                self.state.follower.chain.hash_of(rewrite.lines) != rewrite.last_hash;
        }
        if self.rows() > rows_before {
            let known = self.earlier_defects.take();
            self.news.has_new_rows = true;
            self.news.may_be_old_rows |= known.is_some();
            self.news.add_defects(&progress.new_defects, &known.unwrap_or_default());
        }
        self.judge_the_end(pass, analyses, now)
    }

    /// Starts over if they are not as they were, and else checks them anew if what they are held to
    /// `has_changed`.
    fn hold_to_earlier_bytes(
        &mut self,
        pass: &mut Pass,
        has_changed: bool,
        now: Time,
    ) -> Result<()> {
        if !self.has_earlier_bytes(pass, has_changed, now)? {
            let old = std::mem::take(&mut self.state).follower.chain;
            let lines = old.rows();
            self.news.rewrite.get_or_insert(Rewrite {
                lines,
                last_hash: old.hash_of(lines),
                has_lost_last_line: true,
            });
            if self.keeps_rewrite {
                self.first_rewrite.get_or_insert(LedgerDefect::Rewritten { lines });
            }
            self.earlier_defects = Some(old.log);
        } else if has_changed {
            let (mut again, end) = (Follower::default(), self.state.follower.chain.position.offset);
            let defects = again.read_new_rows(pass, Extent::UpTo(end), || (), drop)?;
            let known = std::mem::replace(&mut self.state.follower, again).chain.log;
            self.news.add_defects(&defects, &known);
        }
        Ok(())
    }

    /// Hashes them at once if it `is_urgent` or a file has changed and not grown, and else as often as
    /// a twentieth of a core allows. In between it looks only at the last stretch.
    fn has_earlier_bytes(&mut self, pass: &mut Pass, is_urgent: bool, now: Time) -> Result<bool> {
        let (versions, started) = (pass.snapshot().versions(), Instant::now());
        let has_changed = self.versions.as_ref() != Some(&versions);
        let has_grown = self.versions.as_ref().is_some_and(|(live, segments)| {
            versions.0.has_grown_from(*live) && versions.1 == *segments
        });
        self.is_unproven |= has_changed || (self.context.is_none() && versions.0.is_fresh(now));
        let is_rested = self.rests_until.is_none_or(|end| started >= end);
        let holds = if is_urgent || (has_changed && !has_grown) || (self.is_unproven && is_rested) {
            let proof = self.state.follower.prove(pass)?;
            let threads = pass.ledger.thread_limit() as u32;
            self.rests_until = Some(started + started.elapsed() * threads * REST_FACTOR);
            self.is_unproven = versions.0.is_fresh(now);
            proof != Proof::Fails
        } else {
            !has_changed || self.state.follower.has_its_end(pass)?
        };
        self.versions = Some(versions);
        Ok(holds)
    }

    /// Judges the head, and a line that has no end yet. That line is read on a copy, and again next
    /// time.
    fn judge_the_end(
        &mut self,
        pass: &mut Pass,
        analyses: &Analyses,
        now: Time,
    ) -> Result<Verdict> {
        let (whole, mut ahead) = (&self.state.follower.chain, self.state.follower.scout());
        let of_last_line =
            ahead.read_new_rows(pass, Extent::EndOfText, || Pickers::of(analyses), deliver)?;
        let of_ledger = pass.inspect(&ahead.chain).ledger_defects().into_iter().map(Defect::Ledger);
        let defects = of_last_line.ranges().iter().copied().map(Defect::Rows).chain(of_ledger);
        let lasting = self.settling.lasting(defects, ahead.chain.rows() > whole.rows(), now);
        self.news.defects_at_the_end.clone_from(&lasting);

        let rewrite = self.first_rewrite.clone().map(Defect::Ledger);
        let defects = Defects::new(&whole.log, lasting.into_iter().chain(rewrite));
        let chain = if self.settling.is_waiting { whole } else { &ahead.chain };
        let mut verdict = Verdict::with_defects(&pass.inspect(chain), defects);
        verdict.is_provisional = self.settling.is_waiting;
        verdict.ends_mid_line |= ahead.chain.rows() > whole.rows();
        Ok(verdict)
    }
}

impl News {
    fn add_defects(&mut self, found: &DefectLog, known: &DefectLog) {
        self.defects_of_rows.extend(found.ranges().iter().filter(|range| !known.has(range)));
    }
}

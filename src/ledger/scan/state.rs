//! What a saved state holds, and how a scan goes on from it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::analysis::{Analyses, Pickers, Sections, deliver};
use crate::base::time::Time;
use crate::error::Result;
use crate::ledger::chain::{DefectLog, Ending, Topic, Verdict};
use crate::ledger::follower::{Extent, Follower, Proof};
use crate::ledger::lines::LineRange;
use crate::ledger::pass::{self, Pass};

const REWRITTEN: &str = "The ledger no longer holds the lines that the saved state counted, so it \
    was replaced or rewritten. It was scanned in full; check it against a checkpoint.";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(super) follower: Follower,
    sections: Sections,
}

impl State {
    pub(crate) fn decode(payload: &[u8]) -> Option<Self> {
        postcard::from_bytes(payload).ok().filter(|state: &Self| state.follower.is_coherent())
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("every sequence has a length")
    }

    /// Brings the follower and all `analyses` to the last whole line. The bytes that it has read must
    /// still be there.
    pub(super) fn catch_up(&mut self, pass: &mut Pass, analyses: &Analyses) -> Result<Progress> {
        let start = self.follower.chain.position;
        let mut is_current = self.follower.chain.unmarked(pass.wanted_lines()).is_empty();
        for analysis in analyses {
            is_current &= analysis.restore(&self.sections, start.rows);
        }
        let rows_not_reread = start.rows - reread(&mut self.follower, pass, analyses)?;
        let new_defects = self.follower.read_new_rows(
            pass,
            Extent::WholeLines,
            || Pickers::of(analyses),
            deliver,
        )?;
        let is_news = !is_current || self.follower.chain.position != start;
        Ok(Progress { is_news, rows_not_reread, new_defects })
    }

    /// Takes the present sections of `analyses`, and drops the hashes that only earlier scans wanted.
    pub(super) fn keep(&mut self, pass: &Pass, analyses: &Analyses) {
        let mut sections = Sections::default();
        for analysis in analyses {
            analysis.save(&mut sections, self.follower.chain.rows());
        }
        // Each job keeps only the sections of its latest settings.
        let renewed: HashSet<_> = sections.0.iter().map(|section| section.name.clone()).collect();
        self.sections.0.retain(|old| !renewed.contains(&old.name));
        self.sections.0.extend(sections.0);
        self.follower.chain.forget_marks(pass.wanted_lines());
    }
}

/// What it took to catch up.
pub(super) struct Progress {
    /// Whether the follower or a job now knows more than the state has kept.
    pub(super) is_news: bool,
    pub(super) rows_not_reread: u64,
    pub(super) new_defects: DefectLog,
}

/// Goes on from the `saved` state if all its bytes are still there, and else scans in full. `save`
/// stores the next state.
pub(crate) fn resume(
    pass: &mut Pass,
    mut saved: Option<State>,
    analyses: &Analyses,
    save: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<Verdict> {
    let proof = saved.as_mut().map(|state| state.follower.prove(pass)).transpose()?;
    let mut state = saved.filter(|_| proof != Some(Proof::Fails)).unwrap_or_default();
    let progress = state.catch_up(pass, analyses)?;
    let is_news = progress.is_news || proof != Some(Proof::Holds);
    let mut saving = Ok(());
    if is_news && state.follower.chain.ending == Ending::LineEnd {
        state.keep(pass, analyses);
        saving = save(&state.encode());
    }
    // A last line without its LF counts in this result, and is read again next time.
    state.follower.read_new_rows(pass, Extent::EndOfText, || Pickers::of(analyses), deliver)?;

    let mut verdict = pass.verdict(&state.follower.chain);
    verdict.rows_not_reread = progress.rows_not_reread;
    if proof == Some(Proof::Fails) {
        verdict.add_warning(Topic::SavedState, REWRITTEN.to_owned());
    }
    if let Err(error) = saving {
        let warning = format!("The state was not saved, so the next scan starts over: {error}.");
        verdict.add_warning(Topic::SavedState, warning);
    }
    Ok(verdict)
}

/// Parses the stretches again that a job wants, and those with a line whose hash or time the verdict
/// needs. Returns how many rows they have.
fn reread(follower: &mut Follower, pass: &mut Pass, analyses: &Analyses) -> Result<u64> {
    let mut lines_needed = follower.chain.unmarked(pass.wanted_lines());
    let sign_of_life = follower.unsettled_sign_of_life(Time::end_of_the_present());
    lines_needed.extend(sign_of_life);
    let mut demands = Vec::new();
    analyses.iter().for_each(|analysis| analysis.add_demand(&mut demands));
    let wanted = follower.stretches().filter(|(span, times)| {
        LineRange::new(span.start.rows + 1, span.end.rows).is_some_and(|lines| {
            lines_needed.iter().any(|line| lines.contains(*line))
                || demands.iter().any(|demand| demand.touches(lines, *times))
        })
    });
    let mut rows = 0;
    for span in pass::joined(wanted.map(|(span, _)| span)) {
        let sink = |batches, _| {
            deliver(batches);
            Ok(())
        };
        let reread = pass.reread(&span, || Pickers::of(analyses), sink)?;
        follower.chain.adopt_marks(&lines_needed, &reread);
        if sign_of_life.is_some_and(|line| (span.start.rows + 1..=span.end.rows).contains(&line)) {
            follower.chain.last_sign_of_life = reread.last_sign_of_life;
        }
        rows += span.end.rows - span.start.rows;
    }
    Ok(rows)
}

//! The jobs that together find every kind of violation, in any scan.

use super::inspector::{Inspecting, Observations, add_deed};
use super::policy::Policy;
use super::staging::{Staged, Staging};
use super::violation::{LikeRows, Sorting};
use crate::base::time::Time;
use crate::ledger::conduct::{Starts, ViolationKind};
use crate::ledger::scan::{Analysis, AnyAnalysis, Fused};
use crate::report::grouping::Grouper;
use crate::report::tally::Rules;

pub(crate) struct Judging<'a> {
    job: Inspecting<'a>,
    rows: Analysis<Inspecting<'a>>,
    stage: Analysis<Staging<'a>>,
}

/// What they found.
pub(crate) struct Judged {
    /// Without the kinds that are allowed, in the order of their first lines.
    pub(crate) like_rows: Vec<LikeRows>,
    pub(crate) staged: Staged,
    pub(super) seen: Observations,
}

impl<'a> Judging<'a> {
    pub(crate) fn new(
        rules: Rules<'a>,
        policy: Option<&'a Policy>,
        allowed: &'a [ViolationKind],
        sorting: Sorting<'a>,
    ) -> Self {
        let job = Inspecting { rules, policy, allowed, sorting };
        Self { job, rows: Analysis::of(job), stage: Analysis::of(Staging(rules.filter, sorting)) }
    }

    pub(crate) fn analysis(&self) -> impl AnyAnalysis {
        Fused(&self.rows, &self.stage)
    }

    /// `starts` are those of the same scan, which has read so many `rows`.
    pub(crate) fn finish(self, starts: &Starts, rows: u64) -> Judged {
        let Inspecting { rules, allowed, sorting, .. } = self.job;
        let mut seen = self.rows.finish().unwrap_or_default();
        let (mut all, mut grouper) =
            (std::mem::take(&mut seen.violations), Grouper::new(rules.grouping));
        for deed in starts.violations_within(rules.filter, rows) {
            add_deed(&mut all, deed.into(), &mut grouper, sorting);
        }
        let (staged, not_staged) = self.stage.finish().conclude(Time::now());
        all.merge(not_staged, sorting);
        let mut like_rows = all.into_like_rows();
        like_rows.retain(|like| !allowed.contains(&like.spans[0].offence.kind));
        Judged { like_rows, staged, seen }
    }
}

//! Names the subject of a change, and says which rows are its own.

use super::change::{Change, ChangedFigure, Onset, Stretch, Stretches, Subject};
use super::figure::Shift;
use super::search::WINDOW;
use super::timeline::Course;
use crate::base::byte_map::ByteMap;
use crate::ledger::json::string;
use crate::next_step::RowChoice;
use crate::report::grouping::GroupName;

#[derive(Clone)]
pub(super) struct Label {
    pub(super) subject: Subject,
    pub(super) name: Vec<String>,
    rows: RowChoice,
}

impl Label {
    pub(super) fn command(agent: &str, name: GroupName) -> Self {
        let words = name.words[..name.literal_words].to_vec();
        let rows = RowChoice { agent: Some(agent.to_owned()), words, ..RowChoice::default() };
        Self { subject: Subject::Command, name: name.words, rows }
    }

    pub(super) fn gate(name: &[u8]) -> Self {
        let actions = ["apply-proposal", "stage-proposal", "apply-direct"].map(String::from);
        let rows = RowChoice { actions: actions.into(), ..RowChoice::default() };
        Self { subject: Subject::Gate, name: vec![string::decode(name)], rows }
    }

    /// The keys of `refusals` are the actions with which the agent was refused.
    pub(super) fn refusals(agent: &str, refusals: &ByteMap<()>) -> Self {
        let mut actions: Vec<_> =
            refusals.iter().map(|(action, ())| string::decode(action)).collect();
        actions.sort_unstable();
        actions.truncate(5);
        let rows = RowChoice { agent: Some(agent.to_owned()), actions, ..RowChoice::default() };
        Self { subject: Subject::Refusals, name: Vec::new(), rows }
    }

    pub(super) fn team() -> Self {
        let rows = RowChoice { actions: vec!["run-request".to_owned()], ..RowChoice::default() };
        Self { subject: Subject::Team, name: Vec::new(), rows }
    }

    pub(super) fn agent(&self) -> Option<&str> {
        self.rows.agent.as_deref()
    }

    /// Turns a shift into a change. `in_bucket` gives the figure in one of the course's buckets.
    pub(super) fn change(
        &self,
        figure: ChangedFigure,
        shift: &Shift,
        course: &Course,
        in_bucket: &dyn Fn(usize) -> Option<f64>,
    ) -> Change {
        let Self { subject, name, mut rows } = self.clone();
        rows.only_failed = subject == Subject::Command && figure == ChangedFigure::FailureRate;
        if subject == Subject::Gate && figure == ChangedFigure::FailureRate {
            // The runner records a gate that failed as a refusal of the write.
            let refusals: Vec<_> =
                rows.actions.iter().map(|write| format!("{write}-refused")).collect();
            rows.actions.extend(refusals);
        }
        let first = &course.buckets[shift.onset.start];
        let is_at_split = course.split.is_some_and(|split| split >= shift.onset.start);
        let onset = first.first_time.filter(|_| !is_at_split).map(|time| {
            let drawn = shift.onset.start.saturating_sub(WINDOW).max(course.split.unwrap_or(0))
                ..course.buckets.len().min(shift.onset.end + WINDOW);
            Onset {
                time,
                line: first.first_line,
                undone: shift.is_undone,
                trend: drawn
                    .filter_map(|at| course.buckets[at].first_time.zip(in_bucket(at)))
                    .collect(),
                is_by_day: course.timeline.is_by_day(),
            }
        });
        let difference = shift.difference;
        Change {
            subject,
            agent: rows.agent.clone(),
            name,
            figure,
            quantile: difference.quantile,
            before: difference.before,
            after: difference.after,
            worse: difference.is_worse,
            p_value: difference.p_value,
            gradual: shift.is_gradual(),
            ignored: false,
            // A quantile can fall while the runs together take longer, and then nothing was saved.
            cost_ms: if difference.is_worse { difference.cost_ms } else { -difference.cost_ms }
                as u64,
            stretches: stretches(shift, course),
            of_one_argv: shift.is_of_one_argv,
            onset,
            rows,
        }
    }
}

/// `None` if the shift sets all of the subject's earlier buckets beside all its later ones.
fn stretches(shift: &Shift, course: &Course) -> Option<Stretches> {
    let ([before, after], end) = (shift.sides.both(), course.buckets.len());
    let border = course.split.unwrap_or(after.start);
    if before.is_empty() || (before == (0..border) && after == (border..end)) {
        return None;
    }
    let time_of = |bucket: usize| course.buckets.get(bucket)?.first_time;
    let [before, after] = [before, after].map(|side| Stretch {
        since: time_of(side.start),
        until: time_of(side.end).filter(|_| Some(side.end) != course.split),
    });
    Some(Stretches { before, after, is_by_day: course.timeline.is_by_day() })
}

//! What a grant has saved: the cost of its row's commands on each day, before it was built and since.

use std::collections::BTreeSet;

use serde::Serialize;

use super::audit::Case;
use super::meter::Readings;
use crate::base::time::{Day, Time};
use crate::project::register::Column;

/// Only the days on which the agent ran or wrote anything count, so an idle agent saves nothing.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Saving {
    pub(crate) id: String,
    pub(crate) agent: String,
    /// The day on which the row last changed. It is on neither side.
    pub(crate) built: Day,
    /// The mean cost of a day before that. `None` without such a day.
    pub(crate) before_ms_per_day: Option<u128>,
    /// The same after it, within the window.
    pub(crate) after_ms_per_day: Option<u128>,
    pub(crate) days: Vec<DaySaving>,
}

/// One day of the window after a grant was built.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct DaySaving {
    pub(crate) day: Day,
    pub(crate) runs: u64,
    pub(crate) total_ms: u128,
    /// Against the mean day before. It is negative if the day cost more.
    pub(crate) saved_ms: Option<i128>,
}

impl Saving {
    /// `None` if the row has no citation, or no readable `updated`.
    pub(super) fn of(case: &Case, meter: &Readings, since: Option<Time>) -> Option<Self> {
        let (agent, built) = (case.row.agent(), case.row.cell(Column::Updated).parse().ok()?);
        let commands: BTreeSet<_> = case.probes().iter().map(|probe| probe.words).collect();
        commands.first()?;
        let costs = meter.by_day(agent, &commands);
        let worked =
            meter.by_day(agent, &[&[][..]].into()).into_iter().filter(|(_, all)| all.deeds > 0);
        let cost_on = |(day, _)| {
            let cost = costs.get(&day).copied().unwrap_or_default();
            DaySaving { day, runs: cost.runs, total_ms: cost.total_ms, saved_ms: None }
        };
        let (before, mut days): (Vec<_>, Vec<_>) =
            worked.map(cost_on).partition(|one| one.day < built);
        days.retain(|one| one.day > built && Some(one.day) >= since.map(Time::day));
        let mean = |days: &[DaySaving]| {
            days.iter().map(|one| one.total_ms).sum::<u128>().checked_div(days.len() as u128)
        };
        let (before_ms_per_day, after_ms_per_day) = (mean(&before), mean(&days));
        for one in &mut days {
            one.saved_ms = before_ms_per_day.map(|usual| usual as i128 - one.total_ms as i128);
        }
        let (id, agent) = (case.row.id().to_owned(), agent.to_owned());
        Some(Self { id, agent, built, before_ms_per_day, after_ms_per_day, days })
    }
}

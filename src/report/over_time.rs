//! The run time of all agents, in steps of one length.

use super::figures::DayFigures;
use super::record::{TimeSeries, Track, Width};
use crate::base::time::Time;
use crate::base::zone::Zone;

#[derive(Clone, Debug)]
pub(crate) struct CostOverTime {
    pub(crate) step_seconds: i64,
    /// Those that have a run, in order.
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// As the clocks of the chosen zone show it.
    pub(crate) start: Time,
    pub(crate) runs: u64,
    pub(crate) total_ms: u128,
}

impl CostOverTime {
    pub(crate) fn by_day(days: &[DayFigures]) -> Self {
        let step = |&DayFigures { day, runs, total_ms, .. }| Step {
            start: day.midnight(),
            runs,
            total_ms,
        };
        let steps = days.iter().filter(|day| day.runs > 0).map(step).collect();
        Self { step_seconds: Width::DAY.seconds(), steps }
    }

    /// `None` unless the ledger is so short that its record has steps of less than a day.
    pub(super) fn within_days(record: &TimeSeries) -> Option<Self> {
        let agents = record.agents.values();
        let width = Width::for_sides(&[agents.iter().map(|agent| &agent.resolution).collect()]);
        if width == Width::DAY {
            return None;
        }
        let mut steps = Vec::new();
        for bucket in Track::buckets(agents.iter().map(|agent| &agent.runs), width) {
            if let Some(start) = width.start_of(bucket.first_time).and_then(Time::from_unix_seconds)
            {
                let start = start.on_clocks_of(Zone::chosen());
                steps.push(Step { start, runs: bucket.runs, total_ms: bucket.total_ms.into() });
            }
        }
        Some(Self { step_seconds: width.seconds(), steps })
    }

    pub(crate) fn start_in_words(&self, step: &Step) -> String {
        let is_by_day = self.step_seconds == Width::DAY.seconds();
        if is_by_day { step.start.day().to_string() } else { step.start.formatted("%F %T") }
    }
}

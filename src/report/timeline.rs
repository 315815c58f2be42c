//! When the counted rows happened, and what each day cost.

use std::collections::BTreeMap;

use super::figures::Period;
use crate::time::{Day, Time};

#[derive(Default)]
pub(super) struct Timeline {
    earliest_and_latest: Option<(Time, Time)>,
    /// The day of the last run and its cost so far, which spares most runs a look-up.
    current: Option<(Day, u128)>,
    cost_by_day: BTreeMap<Day, u128>,
}

impl Timeline {
    #[inline]
    pub(super) fn note_row(&mut self, time: Option<Time>) {
        if let Some(time) = time {
            let (earliest, latest) = self.earliest_and_latest.unwrap_or((time, time));
            self.earliest_and_latest = Some((earliest.min(time), latest.max(time)));
        }
    }

    #[inline]
    pub(super) fn note_cost(&mut self, time: Option<Time>, duration_ms: Option<u64>) {
        let Some((day, cost)) = time.map(Time::day).zip(duration_ms.map(u128::from)) else {
            return;
        };
        match &mut self.current {
            Some((current, total)) if *current == day => *total += cost,
            _ => {
                self.close_day();
                self.current = Some((day, cost));
            }
        }
    }

    fn close_day(&mut self) {
        if let Some((day, cost)) = self.current.take() {
            *self.cost_by_day.entry(day).or_default() += cost;
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        let Period { first, last } = other.period();
        self.note_row(first);
        self.note_row(last);
        for (day, cost) in other.into_cost_by_day() {
            *self.cost_by_day.entry(day).or_default() += cost;
        }
    }

    pub(super) fn period(&self) -> Period {
        let (first, last) = self.earliest_and_latest.unzip();
        Period { first, last }
    }

    pub(super) fn into_cost_by_day(mut self) -> BTreeMap<Day, u128> {
        self.close_day();
        self.cost_by_day
    }
}

//! The geometry of the HTML report's charts. Positions are percentages.

use std::collections::BTreeMap;

use crate::base::text::units;
use crate::base::time::Day;
use crate::report::Spread;

/// Beyond this a bar stands for several days.
const MAX_BARS: i64 = 120;
/// A single day would be one bar as wide as the page.
const MIN_BARS: i64 = 7;
/// The part of its slot that a bar fills.
const BAR_FILL: f64 = 0.8;

pub(super) struct Bar {
    pub(super) left: f64,
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) label: String,
}

pub(super) struct CostChart {
    pub(super) bars: Vec<Bar>,
    pub(super) first_day: Day,
    pub(super) last_day: Day,
    pub(super) days_per_bar: i64,
    pub(super) highest: String,
}

impl CostChart {
    pub(super) fn new(cost_by_day: &BTreeMap<Day, u128>) -> Option<Self> {
        let (first_day, last_day) = (*cost_by_day.keys().next()?, *cost_by_day.keys().next_back()?);
        let span = (last_day.since_1970 - first_day.since_1970).max(MIN_BARS - 1);
        let last_day = Day { since_1970: first_day.since_1970 + span };
        let days_per_bar = span / MAX_BARS + 1;
        let mut costs = vec![0; (span / days_per_bar + 1) as usize];
        for (day, cost) in cost_by_day {
            costs[((day.since_1970 - first_day.since_1970) / days_per_bar) as usize] += cost;
        }
        let highest = costs.iter().copied().max()?;
        let slot = 100.0 / costs.len() as f64;
        let bar = |(index, cost): (usize, &u128)| {
            let day = Day { since_1970: first_day.since_1970 + index as i64 * days_per_bar };
            Bar {
                left: (index as f64 + (1.0 - BAR_FILL) / 2.0) * slot,
                width: slot * BAR_FILL,
                height: percent_of(*cost, highest),
                label: format!("{day}: {}", units::duration(*cost)),
            }
        };
        let bars = costs.iter().enumerate().map(bar).collect();
        Some(Self { bars, first_day, last_day, days_per_bar, highest: units::duration(highest) })
    }
}

pub(super) fn percent_of(part: u128, whole: u128) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// A logarithmic axis that all commands share, since their times differ a thousandfold.
pub(super) struct TimeAxis {
    pub(super) shortest_ms: u64,
    pub(super) longest_ms: u64,
}

/// A command's durations on a [`TimeAxis`].
pub(super) struct BoxPlot {
    pub(super) min: f64,
    pub(super) p25: f64,
    pub(super) median: f64,
    pub(super) p75: f64,
    pub(super) max: f64,
    pub(super) label: String,
}

impl TimeAxis {
    pub(super) fn spanning(spreads: impl Iterator<Item = Spread> + Clone) -> Self {
        Self {
            shortest_ms: spreads.clone().map(|spread| spread.min).min().unwrap_or(0),
            longest_ms: spreads.map(|spread| spread.max).max().unwrap_or(0),
        }
    }

    pub(super) fn plot(&self, spread: Spread) -> BoxPlot {
        let log = |milliseconds: u64| (milliseconds as f64).ln_1p();
        let length = (log(self.longest_ms) - log(self.shortest_ms)).max(f64::MIN_POSITIVE);
        // The margin keeps a mark at either end whole.
        let position =
            |milliseconds| 2.0 + 96.0 * (log(milliseconds) - log(self.shortest_ms)) / length;
        let values = [spread.min, spread.p25, spread.median, spread.p75, spread.max];
        let [min, p25, median, p75, max] = values.map(units::duration);
        let label = format!("min {min}, p25 {p25}, median {median}, p75 {p75}, max {max}");
        let [min, p25, median, p75, max] = values.map(position);
        BoxPlot { min, p25, median, p75, max, label }
    }
}

//! A command's durations as a box plot.

use crate::base::text::units;
use crate::report::Spread;

/// A logarithmic axis that all commands share, since their times differ a thousandfold.
pub(crate) struct TimeAxis {
    pub(crate) shortest_ms: u64,
    pub(crate) longest_ms: u64,
}

/// A command's durations on a [`TimeAxis`].
#[derive(Clone)]
pub(crate) struct BoxPlot {
    pub(crate) min: f64,
    pub(crate) p25: f64,
    pub(crate) median: f64,
    pub(crate) p75: f64,
    pub(crate) max: f64,
    pub(crate) label: String,
}

impl TimeAxis {
    pub(crate) fn spanning(spreads: impl Iterator<Item = Spread> + Clone) -> Self {
        Self {
            shortest_ms: spreads.clone().map(|spread| spread.min).min().unwrap_or(0),
            longest_ms: spreads.map(|spread| spread.max).max().unwrap_or(0),
        }
    }

    pub(crate) fn plot(&self, spread: Spread) -> BoxPlot {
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

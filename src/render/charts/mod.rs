//! The geometry of the charts. Positions and heights are percentages.

mod cost;
mod spread;
mod strays;
mod trend;

pub(super) use cost::cost_chart;
pub(super) use spread::{BoxPlot, TimeAxis};
pub(super) use strays::usual_days;
pub(super) use trend::Trend;

/// One figure over time.
pub(crate) struct BarChart {
    pub(crate) bars: Vec<Bar>,
    /// When it starts and ends, in words.
    pub(crate) ends: [String; 2],
    /// The top of the scale, which starts at 0.
    pub(crate) highest: String,
    pub(crate) caption: String,
}

pub(crate) struct Bar {
    pub(crate) height: f64,
    pub(crate) label: String,
    pub(crate) kind: BarKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BarKind {
    Usual,
    /// The costliest, or one since a change.
    Marked,
    /// The first since a change.
    Onset,
    /// A long time without runs.
    Gap,
}

pub(super) fn percent_of(part: u128, whole: u128) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

//! How sure and how large a change must be.

use crate::error::{Error, Result};
use crate::next_step::flag::{ALPHA, MIN_CHANGE};

const DEFAULT_MIN_CHANGE: f64 = 40.0;
const DEFAULT_MIN_LASTING_CHANGE: f64 = 15.0;

/// How sure and how large a change must be to be listed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The least change of a duration, in percent of the shorter one. The default is 40.
    pub min_change: f64,
    /// The same for a change with three days or more on each side, which show how much days differ.
    /// If it is `None`, that is 15 while `min_change` has its default, and else `min_change`.
    pub min_lasting_change: Option<f64>,
    /// The highest adjusted p-value of a change. The default is 0.01, and a lower one is stricter.
    pub alpha: f64,
}

impl Default for Sensitivity {
    fn default() -> Self {
        Self { min_change: DEFAULT_MIN_CHANGE, min_lasting_change: None, alpha: 0.01 }
    }
}

impl Sensitivity {
    /// The default, with one least change of a duration however long it has lasted.
    pub(crate) fn of_min_change(percent: f64) -> Self {
        Self { min_change: percent, min_lasting_change: Some(percent), ..Self::default() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        for percent in [self.min_change, self.lasting_percent()] {
            if !(0.0..=1e6).contains(&percent) {
                return Err(Error::usage(format!(
                    "{MIN_CHANGE} {percent} is out of range; give a percentage such as 40"
                )));
            }
        }
        if !(self.alpha > 0.0 && self.alpha < 1.0) {
            return Err(Error::usage(format!(
                "{ALPHA} {} is out of range; give a p-value such as 0.01",
                self.alpha
            )));
        }
        Ok(())
    }

    fn lasting_percent(&self) -> f64 {
        match self.min_lasting_change {
            Some(percent) => percent,
            None if self.min_change == DEFAULT_MIN_CHANGE => DEFAULT_MIN_LASTING_CHANGE,
            None => self.min_change,
        }
    }

    /// The least change of a duration, as the logarithm of a ratio.
    pub(super) fn least_log_ratio(&self, is_lasting: bool) -> f64 {
        let percent = if is_lasting { self.lasting_percent() } else { self.min_change };
        libm::log1p(percent / 100.0)
    }
}

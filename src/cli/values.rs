//! Parsers for the values of options.

use std::str::FromStr;

pub(super) fn at_least_one<T: FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "give a whole number of at least 1")
}

/// `20` or `20%`.
pub(super) fn percentage(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%').parse().map_err(|_| "give a percentage such as 20")
}

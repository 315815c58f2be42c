//! Parsers for the values of options.

use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};

pub(super) fn at_least_one<T: FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "give a whole number of at least 1")
}

/// The words that a command starts with.
#[derive(Clone)]
pub(super) struct Words(pub(super) Vec<String>);

/// Splits them as a shell would.
pub(super) fn words(text: &str) -> Result<Words, &'static str> {
    match shlex::split(text) {
        None => Err("a quote is not closed"),
        Some(words) if words.is_empty() => Err("give a command's first words, such as 'make docs'"),
        Some(words) => Ok(Words(words)),
    }
}

/// `20` or `20%`.
pub(super) fn percentage(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%').parse().map_err(|_| "give a percentage such as 20")
}

/// A parser for one of some named values.
pub(super) fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &[(T, &'static str)],
) -> impl TypedValueParser<Value = T> + use<T> {
    let choices = choices.to_vec();
    PossibleValuesParser::new(choices.iter().map(|(_, name)| *name)).map(move |typed| {
        let chosen = choices.iter().find(|(_, name)| name.eq_ignore_ascii_case(&typed));
        chosen.expect("clap has checked it").0
    })
}

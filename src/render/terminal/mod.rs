//! Results as text for a terminal or a log.

mod catalog;
mod ledger;
mod need;
mod page;

/// How text is laid out. The default suits a pipe: no colour, and no wrapping.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Style {
    /// The number of columns to wrap at.
    pub width: Option<usize>,
    /// Whether to use ANSI colours.
    pub color: bool,
}

/// A result that has a form for people. The wording may change between versions, except for the
/// start of a verdict's first line: `chain/head: consistent` or `chain/head: NOT CONSISTENT`.
pub trait ToText {
    /// The text, with a final line end.
    fn to_text(&self, style: &Style) -> String;
}

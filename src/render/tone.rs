//! How much attention something needs.

/// Each format has one colour or weight for each tone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Strong,
    Quiet,
    Good,
    Caution,
    Bad,
}

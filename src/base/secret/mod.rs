//! Finds text that looks like a credential, and masks it. It is a heuristic.
//!
//! Every kind of credential has some fixed text, its anchor: `ghp_`, `://` or `pass`. One search finds
//! all anchors, and then a rule for each looks at the text around it. A [`Masker`] replaces what the
//! rules find, and remembers it for the rest of one output.

mod anchors;
mod context;
mod extent;
mod find;
mod json;
mod known;
mod masker;
mod named;
mod names;
mod serialize;
mod sieve;
pub(crate) mod tables;
mod tokens;
mod values;

pub(crate) use anchors::{has_anchor, suspect_lines};
pub(crate) use json::{Secret, secrets_in_line};
pub(crate) use masker::{
    Masker, Masks, always_masked, masked_for_keeping, masked_line, masked_words, swept, thoroughly,
};
pub use masker::{masked, redacted_json, unmasked};
pub(crate) use serialize::Masked;
pub(crate) use values::{Certainty, is_random};
#[cfg(feature = "internals")]
pub(crate) use {anchors::assert_sieves_agree, context::Context, find::find};

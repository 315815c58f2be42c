//! Finds text that looks like a credential, and masks it. It is a heuristic.
//!
//! Every kind of credential has some fixed text, its anchor: `ghp_`, `://` or `password`. One search
//! finds all anchors, and then a rule for each looks at the text around it.

mod find;
mod kind;
mod masking;
mod named;
mod tokens;

pub(crate) use find::{Context, find, has_anchor};
pub(crate) use kind::Kind;
pub(crate) use masking::masked_words;
pub use masking::{masked, redacted_json};

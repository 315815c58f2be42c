//! Credentials in canonical JSON.

use std::collections::BTreeSet;

use super::{Json, string};
use crate::base::secret::{Context, Kind, find, has_anchor, redacted_json};
use crate::base::text::owned_text;

/// The value with its credentials masked, or `None` if it cannot have any.
pub(crate) fn redacted(value: Json) -> Option<Vec<u8>> {
    has_anchor(value.0)
        .then(|| redacted_json(&owned_text(value.0.to_vec())).into_owned().into_bytes())
}

/// The kinds of credentials in a value's strings.
pub(crate) fn kinds_in(value: Json) -> BTreeSet<Kind> {
    let mut kinds = BTreeSet::new();
    if has_anchor(value.0) {
        search(value, Context::Text, &mut kinds);
    }
    kinds
}

/// Only the parts that have an anchor, or whose name has one, are decoded.
fn search(value: Json, context: Context, kinds: &mut BTreeSet<Kind>) {
    if let Some(text) = value.raw_str() {
        let found = find(&string::decode(text), context);
        kinds.extend(
            found.into_iter().filter(|secret| !secret.is_doubtful).map(|secret| secret.kind),
        );
    } else if value.0.starts_with(b"[") {
        let mut earlier = String::new();
        for item in value.items() {
            search(item, Context::WordAfter(&earlier), kinds);
            earlier = item.raw_str().map(string::decode).unwrap_or_default();
        }
    } else if value.0.starts_with(b"{") {
        for (key, member) in
            value.members().filter(|(key, member)| has_anchor(key.0) || has_anchor(member.0))
        {
            search(member, Context::ValueOf(&key.text()), kinds);
        }
    }
}

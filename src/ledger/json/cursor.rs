//! Reads values out of canonical JSON that has already been validated.
//!
//! Nothing here panics on other bytes, because a mapped file can change after it was validated.

use super::string;
use crate::base::text::owned_text;

/// The canonical text of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Json<'a>(pub(crate) &'a [u8]);

impl<'a> Json<'a> {
    /// A string's content, still in canonical form.
    #[inline]
    pub(crate) fn raw_str(self) -> Option<&'a [u8]> {
        match self.0 {
            [b'"', content @ .., b'"'] => Some(content),
            _ => None,
        }
    }

    /// A string's text, or any other value as JSON.
    pub(crate) fn text(self) -> String {
        self.raw_str().map_or_else(|| owned_text(self.0.to_vec()), string::decode)
    }

    /// An integer, if it fits.
    #[inline]
    pub(crate) fn integer(self) -> Option<i64> {
        match self.0 {
            [digit @ b'0'..=b'9'] => Some((digit - b'0').into()),
            digits => owned_text(digits.to_vec()).parse().ok(),
        }
    }

    /// A whole number of zero or more, which may be written as `5.0`.
    pub(crate) fn whole_number(self) -> Option<u64> {
        let digits = self.0.strip_suffix(b".0").unwrap_or(self.0);
        owned_text(digits.to_vec()).parse().ok()
    }

    /// The values of `a, b, c`: a list without its brackets.
    pub(crate) fn sequence(mut rest: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let (value, after) = rest.split_at(value_length(rest));
            // A comma or a colon follows, and a space.
            rest = after.get(2..).unwrap_or_default();
            (!value.is_empty()).then_some(Self(value))
        })
    }

    /// What follows the first member of `"a": 1, "b": 2`.
    pub(crate) fn after_member(members: &'a [u8]) -> &'a [u8] {
        let after_value =
            |text: &'a [u8]| text.get(value_length(text) + ", ".len()..).unwrap_or_default();
        after_value(after_value(members))
    }

    /// The texts of `"a", "b"`.
    pub(crate) fn words(raw: &'a [u8]) -> Vec<String> {
        Self::sequence(raw).map(|word| word.text()).collect()
    }

    /// A list's items.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        Self::sequence(self.0.get(1..self.0.len().saturating_sub(1)).unwrap_or_default())
    }

    /// An object's keys and values.
    pub(crate) fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut parts = self.items();
        std::iter::from_fn(move || Some((parts.next()?, parts.next()?)))
    }

    pub(crate) fn get(self, wanted: &str) -> Option<Self> {
        let is_wanted = |key: Self| key.raw_str() == Some(wanted.as_bytes());
        self.members().find_map(|(key, value)| is_wanted(key).then_some(value))
    }

    /// Appends this value as JSON that any parser accepts: a lone surrogate becomes text, and
    /// NaN and infinity become null.
    pub(crate) fn push_strict(self, out: &mut Vec<u8>) {
        // Only a lone surrogate, `NaN` and `Infinity` change.
        let may_change = |at| {
            matches!(
                self.0[at..],
                [b'\\', b'u', b'd', ..] | [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..]
            )
        };
        if !memchr::memchr3_iter(b'\\', b'N', b'I', self.0).any(may_change) {
            return out.extend_from_slice(self.0);
        }
        let mut rest = self.0;
        while let Some(&first) = rest.first() {
            let is_punctuation = b"{}[],: ".contains(&first);
            let length = if is_punctuation { 1 } else { value_length(rest) };
            let (token, after) = rest.split_at(length);
            match token {
                [b'"', text @ .., b'"'] => string::push_strict(out, text),
                b"NaN" | b"Infinity" | b"-Infinity" => out.extend_from_slice(b"null"),
                _ => out.extend_from_slice(token),
            }
            rest = after;
        }
    }
}

/// The length of the value that starts `text`.
#[inline]
fn value_length(text: &[u8]) -> usize {
    if let [b'"', rest @ ..] = text
        && let length = string::plain_length(rest)
        && rest.get(length) == Some(&b'"')
    {
        return length + "\"\"".len();
    }
    walked_length(text)
}

fn walked_length(text: &[u8]) -> usize {
    let (mut at, mut depth, mut in_string) = (0, 0_usize, false);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\\' => at += 1,
            b'"' => in_string = !in_string,
            _ if in_string => at += string::plain_length(&text[at + 1..]),
            b'{' | b'[' => depth += 1,
            b',' | b':' | b'}' | b']' if depth == 0 => break,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at.min(text.len())
}

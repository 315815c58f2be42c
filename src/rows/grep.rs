//! Finds text in any of a row's values.

use memchr::memmem::Finder;

use crate::ledger::json::{Json, string};

/// Setting this bit makes a capital letter small. It also merges a few signs, which does no harm in
/// a first test.
const SMALL: u8 = 0x20;

pub(crate) struct Grep {
    text: String,
    ignores_case: bool,
    /// Bytes that the canonical form of every match has, each with [`SMALL`] set.
    hint: Finder<'static>,
}

impl Grep {
    pub(crate) fn new(text: &str) -> Self {
        let is_escaped =
            |character: char| !(' '..='~').contains(&character) || "\"\\".contains(character);
        let hint = match text.split(is_escaped).max_by_key(|plain| plain.len()) {
            Some("") if !text.is_empty() => "\\",
            plain => plain.unwrap_or_default(),
        };
        let hint: Vec<_> = hint.bytes().map(|byte| byte | SMALL).collect();
        let ignores_case = !text.contains(char::is_uppercase);
        let text = if ignores_case { folded(text) } else { text.to_owned() };
        Self { text, ignores_case, hint: Finder::new(&hint).into_owned() }
    }

    /// `scratch` is only room to work in.
    pub(crate) fn is_in(&self, row: Json, scratch: &mut Vec<u8>) -> bool {
        let is_searched = |key: Json| !matches!(key.raw_str(), Some(b"prev" | b"mac"));
        self.may_be_in(row, scratch)
            && row
                .members()
                .any(|(key, value)| is_searched(key) && self.is_in_value(value, scratch))
    }

    fn may_be_in(&self, value: Json, scratch: &mut Vec<u8>) -> bool {
        scratch.clear();
        scratch.extend(value.0.iter().map(|byte| byte | SMALL));
        self.hint.find(scratch).is_some()
    }

    fn is_in_value(&self, value: Json, scratch: &mut Vec<u8>) -> bool {
        if !self.may_be_in(value, scratch) {
            return false;
        }
        match value.0.first() {
            Some(b'[') => value.items().any(|item| self.is_in_value(item, scratch)),
            Some(b'{') => value.members().any(|(_, member)| self.is_in_value(member, scratch)),
            _ => {
                let text = string::decode(value.raw_str().unwrap_or(value.0));
                if self.ignores_case { folded(&text) } else { text }.contains(&self.text)
            }
        }
    }
}

/// `text` in small letters. The few letters outside ASCII whose small form is inside it, such as the
/// Kelvin sign, stay as they are, because the hint would not find them.
fn folded(text: &str) -> String {
    let small = |letter: char| {
        let small = letter.to_lowercase().next().unwrap_or(letter);
        if small.is_ascii() == letter.is_ascii() { small } else { letter }
    };
    text.chars().map(small).collect()
}

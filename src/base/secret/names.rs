//! The names of options, variables and members that take a credential.

use std::ops::Range;

use smallvec::SmallVec;

use super::tables::{
    HARMLESS_QUALIFIERS, KEY_QUALIFIERS, KEYWORDS, PASS_QUALIFIERS, SUFFIXES, is_listed,
};
use super::values::Look;

/// The most bytes of a name on each side of its keyword's start.
const REACH: usize = 64;
const SIGNS: [char; 3] = ['_', '-', '.'];

/// What a name says of its value.
#[derive(Clone, Copy)]
pub(super) struct Name {
    pub(super) what: &'static str,
    pub(super) look: Look,
    /// Whether a scheme may come before the credential.
    pub(super) is_authorization: bool,
    pub(super) is_option: bool,
    /// Whether it is only `secret` or `token`, which have other meanings too.
    pub(super) is_vague: bool,
}

fn is_part(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(byte)
}

/// The whole name around an offset.
pub(super) fn around(text: &str, at: usize) -> Range<usize> {
    let (before, after) = text.as_bytes().split_at(at);
    let length =
        after.iter().take(REACH).take_while(|byte| is_part(byte) && **byte != b'.').count();
    at - before.iter().rev().take(REACH).take_while(|byte| is_part(byte)).count()..at + length
}

fn without<'a>(text: &'a str, ending: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(rest)
}

fn without_suffix(name: &str) -> &str {
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit() || "_-".contains(last));
    let stem =
        SUFFIXES.split_ascii_whitespace().find_map(|suffix| without(stem, suffix)).unwrap_or(stem);
    stem.trim_end_matches(['_', '-'])
}

/// Whether a name may be that of a credential, if this text follows its last keyword.
pub(super) fn may_end_name(after: &[u8]) -> bool {
    let rest = after.iter().take(REACH).take_while(|byte| is_part(byte) && **byte != b'.');
    let rest: SmallVec<[u8; REACH]> = rest.copied().collect();
    rest.len() >= REACH / 2
        || str::from_utf8(&rest).is_ok_and(|rest| without_suffix(rest).is_empty())
}

fn ends_with_one_of(list: &str, text: &str) -> bool {
    list.split(' ').any(|ending| without(text, ending).is_some())
}

/// `page`, of both `next_page` and `nextPage`.
fn last_word(text: &str) -> &str {
    let word = text.rsplit(SIGNS).next().unwrap_or_default();
    let is_hump = |[left, right]: &[u8; 2]| left.is_ascii_lowercase() && right.is_ascii_uppercase();
    &word[word.as_bytes().array_windows().rposition(is_hump).map_or(0, |at| at + 1)..]
}

impl Name {
    /// `None` unless the whole of `name` is that of a credential.
    pub(super) fn of(name: &str) -> Option<Self> {
        if name.len() > 2 * REACH || !name.bytes().all(|byte| is_part(&byte)) {
            return None;
        }
        let stem = without_suffix(name);

        let (keyword, what, start) = KEYWORDS
            .iter()
            .find_map(|&(keyword, what)| Some((keyword, what, without(stem, keyword)?)))?;
        let qualifier = start.trim_end_matches(SIGNS);
        let is_own_word = last_word(stem).len() == keyword.len();
        let look = match keyword {
            _ if is_listed(HARMLESS_QUALIFIERS, last_word(qualifier)) => return None,
            "key" if ends_with_one_of(KEY_QUALIFIERS, qualifier) => Look::Any,
            "key" if is_own_word && !qualifier.is_empty() => Look::Random,
            "pass" | "pwd" if start.is_empty() => Look::Mixed,
            "pass" | "pwd" if is_own_word || ends_with_one_of(PASS_QUALIFIERS, qualifier) => {
                Look::Any
            }
            "auth" if is_own_word => Look::Random,
            "key" | "pass" | "pwd" | "auth" => return None,
            _ => Look::Any,
        };
        Some(Self {
            what,
            look,
            is_authorization: keyword == "authorization",
            is_option: name.starts_with('-'),
            is_vague: start.is_empty() && ["secret", "token"].contains(&keyword),
        })
    }

    /// What the next word must look like, if it is to be the value of a name that is no option.
    pub(super) fn look_of_next_word(self, word: &str, is_after_set: bool) -> Look {
        let is_commit = (word.len() <= 12 || word.len() == 40)
            && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        self.look.max(match is_after_set {
            true => Look::Mixed,
            false if is_commit || self.is_vague || word.contains('/') => Look::Random,
            false => Look::Jumbled,
        })
    }
}

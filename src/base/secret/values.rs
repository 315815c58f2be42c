//! Whether a value can be a credential, given that what stands around it says so.

use super::tables::{FILE_ENDINGS, MARKERS, NO_VALUES, PLACEHOLDERS, REFERENCES, is_listed};

/// What stands in the place of a credential.
pub(super) const MASK: &str = "[masked]";
/// So many bytes of a value decide whether it is a credential. The limit keeps the search linear.
const REACH: usize = 256;

/// All three are masked where they are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// A placeholder, or a word of a sentence.
    Harmless,
    /// It is masked everywhere, which costs little, and an audit does not fail for it.
    Doubtful,
    Sure,
}

/// What a value must look like. The less its surroundings say, the more that is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Look {
    Any,
    /// Letters and digits, as in `hunter2`.
    Mixed,
    /// Letters and digits in turns, as in `vq83-Lw2x`.
    Jumbled,
    Random,
}

pub(super) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// How often a digit stands beside a letter, or a capital follows a small letter.
fn changes(text: &str) -> usize {
    let is_change = |&&[left, right]: &&[u8; 2]| {
        (left.is_ascii_digit() && right.is_ascii_alphabetic())
            || (left.is_ascii_alphabetic() && right.is_ascii_digit())
            || (left.is_ascii_lowercase() && right.is_ascii_uppercase())
    };
    text.as_bytes().array_windows().filter(is_change).count()
}

/// Whether it looks as if a program had drawn it.
pub(crate) fn is_random(text: &str) -> bool {
    let least_changes = (text.len() / if has_digit(text) { 6 } else { 4 }).max(4);
    let mut runs = text.split(|next: char| !next.is_ascii_alphanumeric());
    text.len() >= 16
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_.~-".contains(&byte))
        && (changes(text) >= least_changes || runs.any(|run| run.len() >= 32))
}

impl Look {
    pub(super) fn fits(self, value: &str) -> bool {
        let has_both = has_digit(value) && value.bytes().any(|byte| byte.is_ascii_alphabetic());
        match self {
            Self::Any => true,
            Self::Mixed if has_both && value.len() >= 6 => true,
            Self::Jumbled if has_both && value.len() >= 8 && changes(value) >= 3 => true,
            _ => is_random(value),
        }
    }
}

/// The part of a text that decides.
pub(super) fn beginning(text: &str) -> &str {
    &text[..text.floor_char_boundary(REACH)]
}

/// `None` if it is no credential.
pub(super) fn judge(value: &str, look: Look) -> Option<Certainty> {
    let value = beginning(value);
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    // A count, a port, or a pair of ports.
    let is_count = value
        .split(':')
        .all(|part| part.len() < 6 && part.bytes().all(|byte| byte.is_ascii_digit()));
    if value.len() < 3 || is_count || !look.fits(value) || stands_for_one(value) {
        return None;
    }
    let is_marked = |marker| value.to_ascii_lowercase().contains(marker);
    Some(if is_number {
        Certainty::Doubtful
    } else if is_placeholder(value) {
        Certainty::Harmless
    } else if changes(value) <= 1 && MARKERS.split(' ').any(is_marked) {
        Certainty::Doubtful
    } else {
        Certainty::Sure
    })
}

/// Whether it only stands for a credential: `$TOKEN`, `<token>`, `MY_TOKEN`, a path, `***` or our mask.
fn stands_for_one(value: &str) -> bool {
    let is_all =
        |text: &str, test: fn(&u8) -> bool| text.bytes().all(|byte| test(&byte) || byte == b'_');
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        is_all(name, u8::is_ascii_alphabetic)
            || is_all(name, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
    });
    let is_bracketed = |pair: &&str| value.starts_with(&pair[..1]) && value.ends_with(&pair[1..]);
    // A shape has ARG for an argument, and a mask may have been cut short.
    is_variable
        || ["<>", "{}", "%%"].iter().any(is_bracketed)
        || ((value.contains('_') || value == "ARG") && is_all(value, u8::is_ascii_uppercase))
        || value.starts_with(MASK)
        || MASK.starts_with(value.trim_end_matches('…'))
        || value.chars().all(|next| "*.…".contains(next))
        || REFERENCES.split(' ').any(|start| value.starts_with(start))
        || is_listed(NO_VALUES, value)
        || is_path(value)
}

fn is_path(value: &str) -> bool {
    // Base64 may start with a slash too, but seldom with a short word after it.
    let first_step = value.strip_prefix('/').and_then(|rest| rest.split('/').next());
    let is_folder =
        |step: &str| step.len() <= 10 && step.bytes().all(|byte| byte.is_ascii_alphabetic());
    (first_step.is_some_and(is_folder) && !is_random(value))
        || value.rsplit_once('.').is_some_and(|(_, ending)| is_listed(FILE_ENDINGS, ending))
}

/// Whether it has only placeholder words, digits and signs.
fn is_placeholder(value: &str) -> bool {
    let (value, mut is_reached) = (value.to_ascii_lowercase().into_bytes(), [false; REACH + 1]);
    is_reached[0] = true;
    for (at, byte) in value.iter().enumerate() {
        if is_reached[at] {
            is_reached[at + 1] |= byte.is_ascii() && !byte.is_ascii_alphabetic();
            for word in
                PLACEHOLDERS.split(' ').filter(|word| value[at..].starts_with(word.as_bytes()))
            {
                is_reached[at + word.len()] = true;
            }
        }
    }
    is_reached[value.len()] && value.iter().any(u8::is_ascii_alphabetic)
}

//! The sets of characters that one place in a Python pattern matches.

use unicode_general_category::{GeneralCategory, get_general_category};

/// Characters whose other case does not map back to them, such as the Kelvin sign.
const ONE_WAY_CASES: [char; 9] = ['İ', 'ı', 'ſ', '\u{212a}', '\u{212b}', '\u{2126}', 'µ', 'ς', 'ẞ'];

/// A member of a set. Characters are code points, because Python's strings may hold surrogates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Member {
    Range(u32, u32),
    /// `\d`, `\s` or `\w`, or in upper case the opposite.
    Class(char),
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct CharSet {
    pub(super) members: Vec<Member>,
    pub(super) is_negated: bool,
    pub(super) ignores_case: bool,
    pub(super) is_ascii_only: bool,
}

impl CharSet {
    /// Its one character, if it has no other and that is visible ASCII.
    pub(super) fn only_graphic(&self) -> Option<char> {
        let [Member::Range(first, last)] = self.members[..] else { return None };
        let is_alone = first == last && !self.is_negated && !self.ignores_case;
        char::from_u32(first).filter(|only| is_alone && only.is_ascii_graphic())
    }

    pub(super) fn contains(&self, code_point: u32) -> bool {
        let cases = self.cases_of(code_point);
        let has = |member: &Member| match *member {
            Member::Range(first, last) => cases.iter().any(|case| (first..=last).contains(case)),
            Member::Class(letter) => {
                self.is_in_class(letter.to_ascii_lowercase(), code_point) == letter.is_lowercase()
            }
        };
        self.members.iter().any(has) != self.is_negated
    }

    /// The characters that count as `code_point`.
    fn cases_of(&self, code_point: u32) -> Vec<u32> {
        let character = match char::from_u32(code_point) {
            Some(character) if self.ignores_case => character,
            _ => return vec![code_point],
        };
        if self.is_ascii_only {
            return vec![
                character.to_ascii_lowercase().into(),
                character.to_ascii_uppercase().into(),
            ];
        }
        let folded = fold_case(character);
        let others = ONE_WAY_CASES.into_iter().filter(|other| fold_case(*other) == folded);
        [character, folded, upper_case(folded)].into_iter().chain(others).map(u32::from).collect()
    }

    /// Whether `code_point` matches `\d`, `\s` or `\w`. Python defines those by `str.isdecimal`,
    /// `str.isspace` and `str.isalnum`, which differ from Unicode's classes for regular
    /// expressions.
    fn is_in_class(&self, class: char, code_point: u32) -> bool {
        let Some(character) = char::from_u32(code_point)
            .filter(|character| character.is_ascii() || !self.is_ascii_only)
        else {
            return false;
        };
        let category = get_general_category(character);
        match class {
            'd' => category == GeneralCategory::DecimalNumber,
            's' => {
                character.is_whitespace()
                    || (!self.is_ascii_only && ('\x1c'..='\x1f').contains(&character))
            }
            _ => character == '_' || category.abbreviation().starts_with(['L', 'N']),
        }
    }
}

/// A character that has several in upper case, as `ß` has, stays itself.
fn upper_case(character: char) -> char {
    let mut upper = character.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(character) } else { character }
}

pub(super) fn fold_case(character: char) -> char {
    upper_case(character).to_lowercase().next().unwrap_or(character)
}

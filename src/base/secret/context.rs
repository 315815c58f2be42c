//! Where a text stands. That may say what it is.

use super::anchors::has_anchor;
use super::names::Name;
use super::tables::{PROGRAMS, Program, SEARCHERS, SETTERS, Takes, is_among};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// Prose, or a command line.
    #[default]
    Text,
    /// One of a command's words.
    Word,
    /// A word that a shell or an interpreter reads.
    Script,
    /// A word that sets a variable.
    Setting,
}

impl Role {
    /// That of the word after this one.
    pub(super) fn after(word: &str) -> Self {
        let is_c = word.strip_prefix('-').and_then(|cluster| cluster.strip_suffix('c'));
        if is_c.is_some_and(|others| others.len() < 4 && !others.contains('-')) || word == "eval" {
            Self::Script
        } else if is_among(&SETTERS, word)
            || (word.as_bytes().contains(&b'=') && !word.starts_with('-'))
        {
            Self::Setting
        } else {
            Self::Word
        }
    }
}

/// The default is that of prose.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    pub(super) role: Role,
    /// The word before it, or the name of its member.
    pub(super) name: Option<Name>,
    /// Whether the last word and the one before it were `set`.
    pub(super) after_set: [bool; 2],
    /// The program whose arguments these are.
    pub(super) program: Option<&'static Program>,
    /// Whether the last word was that program's own option.
    pub(super) is_after_option: bool,
    is_search: bool,
}

impl Program {
    /// The one that a word names, with or without its folder.
    pub(super) fn named(word: &str) -> Option<&'static Self> {
        let name = word.rsplit('/').next()?;
        let is_named = |start: &str| {
            name.strip_prefix(start).is_some_and(|rest| {
                rest.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
            })
        };
        PROGRAMS.iter().find(|program| program.names.split(' ').any(is_named))
    }

    /// The length of its option at the start of `word`, with the `=` of a long one.
    pub(super) fn option_in(&self, word: &str) -> Option<usize> {
        let cluster = word.strip_prefix('-').filter(|letters| {
            letters.len() < 8 && letters.bytes().all(|byte| byte.is_ascii_alphabetic())
        });
        self.options.split(' ').find_map(|option| match word.strip_prefix(option) {
            Some(rest) if rest.is_empty() || option.len() == 2 => Some(option.len()),
            Some(rest) => rest.starts_with('=').then_some(option.len() + 1),
            None => (self.takes == Takes::UserAndValue && cluster?.ends_with(&option[1..]))
                .then_some(word.len()),
        })
    }
}

fn name_in(word: &str) -> Option<Name> {
    // npm writes `//HOST/:_authToken`.
    Name::of(word.rsplit_once("/:").map_or(word, |(_, name)| name))
}

impl Context {
    pub(crate) fn first_word() -> Self {
        Self { role: Role::Word, ..Self::default() }
    }

    /// That of the value of a member.
    pub(crate) fn value_of(key: &str) -> Self {
        Self { name: has_anchor(key.as_bytes()).then(|| name_in(key)).flatten(), ..Self::default() }
    }

    /// That of the next word, after one that has this context.
    pub(crate) fn after(self, word: &str) -> Self {
        if ["&&", "||", "|", ";"].contains(&word) {
            return Self::first_word();
        }
        let option =
            self.program.and_then(|program| Some((program.takes, program.option_in(word)?)));
        let (is_after_option, is_used_up) = match option {
            _ if self.is_after_option => {
                (false, self.program.is_some_and(|program| program.takes == Takes::Value))
            }
            Some((Takes::JoinedValue, _)) | None => (false, false),
            Some((takes, length)) => {
                (length == word.len(), length < word.len() && takes == Takes::Value)
            }
        };
        let is_search = self.is_search || is_among(&SEARCHERS, word);
        let is_special = has_anchor(word.as_bytes());
        let program = if is_special { Program::named(word) } else { None };
        Self {
            role: Role::after(word),
            name: if is_special && !is_search { name_in(word) } else { None },
            after_set: [word == "set", self.after_set[0]],
            program: program.or(self.program.filter(|_| !is_used_up)),
            is_after_option: is_after_option && program.is_none(),
            is_search,
        }
    }
}

//! Decides which group a run belongs to.
//!
//! A group's key is its words in canonical form, `"a", "b"`, or for an allowlist entry its
//! index in digits.

mod admission;
mod allowlist;
mod keys;
pub(crate) mod python_regex;
mod refusal;
pub(crate) mod shape;
mod shell;
mod vocabulary;

pub(crate) use admission::{Admission, EntryFinder, Stdin};
pub(crate) use keys::GroupKeys;
pub(crate) use refusal::{gate_runs, refused_words};
pub(crate) use vocabulary::runs_a_shell;

use std::borrow::Cow;
use std::io::Write;

use allowlist::{Allowlists, Matcher};

use crate::base::byte_map::ByteMap;
use crate::base::short_key::IndexCache;
use crate::error::Result;
use crate::ledger::json::{Json, string};
use crate::ledger::row::{Field, Row, Words};
use crate::project::team::Team;

/// How much each thread may spend on remembering the groups of whole commands.
const CACHE_BYTES: usize = 2 << 20;
/// What a remembered command takes besides its text.
const CACHE_ENTRY_BYTES: usize = 32;

/// How runs are grouped into commands.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Grouping {
    /// By their first words.
    #[default]
    Prefix,
    /// By the entry in this team's brief that let them run. Other runs are grouped by prefix.
    Allowlist(Team),
    /// By what names the command, with `ARG` for what varies. Shapes may improve between versions.
    Shape,
}

impl Grouping {
    /// `prefix`, `allowlist` or `shape`.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Prefix => "prefix",
            Self::Allowlist(_) => "allowlist",
            Self::Shape => "shape",
        }
    }
}

enum Method {
    Prefix,
    Allowlist(Allowlists),
    Shape,
}

/// A [`Grouping`] with its brief read.
pub(crate) struct GroupingRules {
    method: Method,
    prefix_words: usize,
}

/// What a report calls a group.
#[derive(Clone)]
pub(crate) struct GroupName {
    pub(crate) words: Vec<String>,
    pub(crate) entry: Option<usize>,
    /// How many of the words every run of the group starts with.
    pub(crate) literal_words: usize,
}

impl GroupName {
    /// The name of a group whose key is its words, if they are all literal.
    pub(crate) fn of_words(key: &[u8]) -> Self {
        let words = Json::words(key);
        Self { literal_words: words.len(), words, entry: None }
    }
}

impl GroupingRules {
    pub(crate) fn new(grouping: &Grouping, prefix_words: usize) -> Result<Self> {
        let method = match grouping {
            Grouping::Prefix => Method::Prefix,
            Grouping::Allowlist(team) => Method::Allowlist(Allowlists::read(team)?),
            Grouping::Shape => Method::Shape,
        };
        Ok(Self { method, prefix_words })
    }

    pub(crate) fn warnings(&self) -> &[String] {
        match &self.method {
            Method::Allowlist(allowlists) => &allowlists.warnings,
            _ => &[],
        }
    }

    /// All that decides a run's group, as text.
    pub(crate) fn fingerprint(&self) -> String {
        let method = match &self.method {
            Method::Prefix => "prefix",
            Method::Allowlist(allowlists) => &allowlists.fingerprint,
            Method::Shape => "shape",
        };
        format!("{} {method}", self.prefix_words)
    }

    /// A key for a group that means the same in any project: its name's words in canonical form.
    pub(crate) fn shared_key<'k>(&self, agent: &[u8], key: &'k [u8]) -> Cow<'k, [u8]> {
        match self.method {
            Method::Allowlist(_) => string::encode_words(&self.name_of(agent, key).words).into(),
            Method::Prefix | Method::Shape => key.into(),
        }
    }

    pub(crate) fn name_of(&self, agent: &[u8], key: &[u8]) -> GroupName {
        if let Method::Allowlist(allowlists) = &self.method
            && let Some(entry) = Json(key).whole_number().map(|entry| entry as usize)
            && let Some([prefix, patterns]) = allowlists.words_of(agent, entry)
        {
            return GroupName {
                words: [prefix, patterns].concat(),
                entry: Some(entry),
                literal_words: prefix.len(),
            };
        }
        let mut name = GroupName::of_words(key);
        if matches!(self.method, Method::Shape) {
            name.literal_words = shape::literal_words(&name.words);
        }
        name
    }
}

/// Finds the groups of one thread's runs, with caches of its own.
pub(crate) struct Grouper<'a> {
    rules: &'a GroupingRules,
    /// For each agent of the thread's tally: from a whole command to the index of its group.
    caches: Vec<ByteMap<usize>>,
    cached_bytes: usize,
    prefix_indices: IndexCache<8>,
    matcher: Matcher,
    key: Vec<u8>,
    word_ends: Vec<u32>,
}

impl<'a> Grouper<'a> {
    pub(crate) fn new(rules: &'a GroupingRules) -> Self {
        Self {
            rules,
            caches: Vec::new(),
            cached_bytes: 0,
            prefix_indices: IndexCache::default(),
            matcher: Matcher::default(),
            key: Vec::new(),
            word_ends: Vec::new(),
        }
    }

    /// The index in `groups` of the group that `argv` belongs to.
    #[inline]
    pub(crate) fn group_of<V: Default>(
        &mut self,
        agent: &[u8],
        agent_index: usize,
        argv: Words,
        groups: &mut ByteMap<V>,
    ) -> usize {
        match self.rules.method {
            Method::Prefix => {
                let words = self.rules.prefix_words;
                self.prefix_indices.index_of(agent_index, argv.first_as_key(words), |prefix| {
                    groups.index_or_add(prefix, V::default)
                })
            }
            _ => self.cached_group_of(agent, agent_index, argv, groups),
        }
    }

    #[inline(never)]
    fn cached_group_of<V: Default>(
        &mut self,
        agent: &[u8],
        agent_index: usize,
        argv: Words,
        groups: &mut ByteMap<V>,
    ) -> usize {
        if self.cached_bytes > CACHE_BYTES {
            self.forget_commands();
        }
        if self.caches.len() <= agent_index {
            self.caches.resize_with(agent_index + 1, ByteMap::default);
        }
        let cache = &mut self.caches[agent_index];
        let cached = cache.index_or_derive(argv.all(), |command| {
            self.cached_bytes += command.len() + CACHE_ENTRY_BYTES;
            let argv = argv.in_copy(command, &mut self.word_ends);
            write_key(self.rules, &mut self.matcher, agent, argv, &mut self.key);
            groups.index_or_add(&self.key, V::default)
        });
        cache.values_mut()[cached]
    }

    fn forget_commands(&mut self) {
        self.caches.clear();
        self.cached_bytes = 0;
    }

    /// The group that a run of `words` would belong to.
    pub(crate) fn group_name(&mut self, agent: &str, words: &[String]) -> GroupName {
        let (agent, rules) = (string::encode(agent), self.rules);
        rules.name_of(&agent, self.key_of(&agent, &string::encode_words(words)))
    }

    /// The key of that group. `words` are an `argv` in canonical form, without its brackets.
    pub(crate) fn key_of(&mut self, agent: &[u8], words: &[u8]) -> &[u8] {
        let ends = &mut self.word_ends;
        ends.clear();
        for word in Json::sequence(words) {
            ends.push(ends.last().map_or(0, |end| end + ", ".len() as u32) + word.0.len() as u32);
        }
        write_key(self.rules, &mut self.matcher, agent, Words::new(words, ends), &mut self.key);
        &self.key
    }

    /// The same as [`GroupingRules::shared_key`] gives it.
    pub(crate) fn shared_key_of(&mut self, agent: &[u8], words: &[u8]) -> Cow<'_, [u8]> {
        let rules = self.rules;
        rules.shared_key(agent, self.key_of(agent, words))
    }

    /// The key of the command that this row refuses, if it refuses one.
    pub(crate) fn refused_prefix(&mut self, row: &Row) -> Option<&[u8]> {
        refused_words(row.raw_str(Field::Reason)?, self.rules.prefix_words, &mut self.key)?;
        Some(&self.key)
    }

    /// The allowlist patterns that ran out of steps on some word.
    pub(crate) fn exhausted_patterns(&self) -> Vec<String> {
        match &self.rules.method {
            Method::Allowlist(allowlists) => self.matcher.exhausted_patterns(allowlists),
            _ => Vec::new(),
        }
    }
}

fn write_key(
    rules: &GroupingRules,
    matcher: &mut Matcher,
    agent: &[u8],
    argv: Words,
    key: &mut Vec<u8>,
) {
    key.clear();
    let entry = match &rules.method {
        Method::Shape => return shape::write_shape(argv.iter().filter_map(Json::raw_str), key),
        Method::Allowlist(allowlists) => matcher.first_entry(allowlists, agent, argv),
        Method::Prefix => None,
    };
    match entry {
        Some(entry) => write!(key, "{entry}").expect("a Vec accepts any bytes"),
        None => key.extend_from_slice(argv.first(rules.prefix_words)),
    }
}

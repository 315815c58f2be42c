//! Decides which group a run belongs to.
//!
//! A group's key is its words in canonical spelling, `"a", "b"`, or for an allowlist entry its
//! index in digits.

mod allowlist;
mod python_regex;
mod shape;
mod vocabulary;

use std::collections::BTreeSet;
use std::io::Write;

use allowlist::{Allowlists, Matcher};

use super::command_tally::CommandTally;
use super::refusal::refused_words;
use crate::error::Result;
use crate::json::Json;
use crate::row::{Field, Row, Words};
use crate::table::Table;
use crate::team::Team;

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
    pub fn name(&self) -> &'static str {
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
pub(super) struct GroupingRules {
    method: Method,
    prefix_words: usize,
}

pub(super) struct GroupName {
    pub(super) words: Vec<String>,
    pub(super) entry: Option<usize>,
}

impl GroupingRules {
    pub(super) fn new(grouping: &Grouping, prefix_words: usize) -> Result<Self> {
        let method = match grouping {
            Grouping::Prefix => Method::Prefix,
            Grouping::Allowlist(team) => Method::Allowlist(Allowlists::read(team)?),
            Grouping::Shape => Method::Shape,
        };
        Ok(Self {
            method,
            prefix_words,
        })
    }

    pub(super) fn name_of(&self, agent: &[u8], key: &[u8]) -> GroupName {
        if let Method::Allowlist(allowlists) = &self.method
            && let Some(entry) = Json(key).whole_number().map(|entry| entry as usize)
        {
            return GroupName {
                words: allowlists.words_of(agent, entry),
                entry: Some(entry),
            };
        }
        GroupName {
            words: Json::words(key),
            entry: None,
        }
    }
}

/// One thread's means of grouping.
pub(super) struct Grouper<'a> {
    rules: &'a GroupingRules,
    /// For each agent of the thread's tally: from a whole command to the index of its group.
    caches: Vec<Table<usize>>,
    cached_bytes: usize,
    matcher: Matcher,
    key: Vec<u8>,
}

impl<'a> Grouper<'a> {
    pub(super) fn new(rules: &'a GroupingRules) -> Self {
        Self {
            rules,
            caches: Vec::new(),
            cached_bytes: 0,
            matcher: Matcher::default(),
            key: Vec::new(),
        }
    }

    /// The index in `groups` of the group that `argv` belongs to.
    #[inline]
    pub(super) fn group_of(
        &mut self,
        agent: &[u8],
        agent_index: usize,
        argv: Words,
        groups: &mut Table<CommandTally>,
    ) -> usize {
        match self.rules.method {
            Method::Prefix => {
                groups.index_or_add(argv.first(self.rules.prefix_words), CommandTally::default)
            }
            _ => self.cached_group_of(agent, agent_index, argv, groups),
        }
    }

    #[inline(never)]
    fn cached_group_of(
        &mut self,
        agent: &[u8],
        agent_index: usize,
        argv: Words,
        groups: &mut Table<CommandTally>,
    ) -> usize {
        if self.cached_bytes > CACHE_BYTES {
            self.caches.clear();
            self.cached_bytes = 0;
        }
        if self.caches.len() <= agent_index {
            self.caches.resize_with(agent_index + 1, Table::default);
        }
        let cache = &mut self.caches[agent_index];
        let cached = cache.index_or_add(argv.all(), || {
            self.cached_bytes += argv.all().len() + CACHE_ENTRY_BYTES;
            self.key.clear();
            if let Method::Allowlist(allowlists) = &self.rules.method {
                match self.matcher.first_entry(allowlists, agent, argv) {
                    Some(entry) => write!(self.key, "{entry}").expect("a Vec accepts any bytes"),
                    None => self
                        .key
                        .extend_from_slice(argv.first(self.rules.prefix_words)),
                }
            } else {
                shape::write_shape(argv.iter().filter_map(Json::spelled_text), &mut self.key);
            }
            groups.index_or_add(&self.key, CommandTally::default)
        });
        cache.values_mut()[cached]
    }

    /// The key of the command that this row refuses, if it refuses one.
    pub(super) fn refused_prefix(&mut self, row: &Row) -> Option<&[u8]> {
        refused_words(
            row.spelled(Field::Reason)?,
            self.rules.prefix_words,
            &mut self.key,
        )?;
        Some(&self.key)
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.matcher.exhausted.extend(other.matcher.exhausted);
    }

    pub(super) fn warnings(&self) -> BTreeSet<String> {
        match &self.rules.method {
            Method::Allowlist(allowlists) => self.matcher.warnings(allowlists),
            _ => BTreeSet::new(),
        }
    }
}

//! Finds the entry of an agent's allowlist that let a command run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fancy_regex::Regex;
use serde::Deserialize;

use super::python_regex;
use crate::error::{Error, Result};
use crate::json::{Json, string};
use crate::row::Words;
use crate::table::Table;
use crate::team::{Team, null_as_default};
use crate::text::clipped;

#[derive(Deserialize)]
struct Brief {
    #[serde(default, deserialize_with = "null_as_default")]
    agent_policies: BTreeMap<String, Option<Policy>>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object with \"commands\"")]
struct Policy {
    #[serde(default, deserialize_with = "null_as_default")]
    commands: Vec<DeclaredEntry>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with \"prefix\"")]
struct DeclaredEntry {
    prefix: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    args: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    variadic: bool,
}

struct Entry {
    declared: DeclaredEntry,
    /// `"a", "b"` in canonical spelling.
    spelled_prefix: Vec<u8>,
    /// Indices into the patterns of all entries.
    patterns: Vec<usize>,
}

struct Pattern {
    source: String,
    regex: Regex,
}

#[derive(Default)]
pub(super) struct Allowlists {
    /// By name in canonical spelling.
    agents: Table<Vec<Entry>>,
    /// Agents share most of their patterns, and compiling one takes as long as thousands of rows.
    patterns: Vec<Pattern>,
}

impl Allowlists {
    pub(super) fn read(team: &Team) -> Result<Self> {
        let file = team.read_brief()?;
        let mut allowlists = Self::default();
        let mut known = HashMap::new();
        for (agent, policy) in file.parse::<Brief>()?.agent_policies {
            for (index, declared) in policy.unwrap_or_default().commands.into_iter().enumerate() {
                let patterns =
                    allowlists
                        .compile(&declared.args, &mut known)
                        .map_err(|problem| {
                            Error::invalid(
                                file.path(),
                                format!("agent_policies.{agent}.commands[{index}]: {problem}"),
                            )
                        })?;
                let spelled_prefix = string::encode_words(&declared.prefix);
                allowlists
                    .agents
                    .entry(&string::encode(&agent))
                    .push(Entry {
                        declared,
                        spelled_prefix,
                        patterns,
                    });
            }
        }
        Ok(allowlists)
    }

    fn compile(
        &mut self,
        sources: &[String],
        known: &mut HashMap<String, usize>,
    ) -> Result<Vec<usize>, String> {
        let mut indices = Vec::new();
        for source in sources {
            if !known.contains_key(source) {
                let regex = python_regex::compile_full_match(source).map_err(|cause| {
                    format!(
                        "the pattern `{}` cannot be compiled ({cause}); correct it",
                        clipped(source)
                    )
                })?;
                known.insert(source.clone(), self.patterns.len());
                self.patterns.push(Pattern {
                    source: source.clone(),
                    regex,
                });
            }
            indices.push(known[source]);
        }
        Ok(indices)
    }

    fn entries_of(&self, agent: &[u8]) -> &[Entry] {
        self.agents.get(agent).map_or(&[], Vec::as_slice)
    }

    /// An entry's words, then its patterns.
    pub(super) fn words_of(&self, agent: &[u8], entry: usize) -> Vec<String> {
        let declared = &self.entries_of(agent)[entry].declared;
        [&declared.prefix[..], &declared.args[..]].concat()
    }
}

/// One thread's matching.
#[derive(Default)]
pub(super) struct Matcher {
    /// Patterns that ran out of backtracking steps on some word.
    pub(super) exhausted: BTreeSet<usize>,
    word: String,
}

impl Matcher {
    pub(super) fn first_entry(
        &mut self,
        allowlists: &Allowlists,
        agent: &[u8],
        argv: Words,
    ) -> Option<usize> {
        allowlists
            .entries_of(agent)
            .iter()
            .position(|entry| self.matches(allowlists, entry, argv))
    }

    fn matches(&mut self, allowlists: &Allowlists, entry: &Entry, argv: Words) -> bool {
        let prefix_length = entry.declared.prefix.len();
        if argv.first(prefix_length) != entry.spelled_prefix {
            return false;
        }
        let remaining = argv.iter().skip(prefix_length);
        let repeated = entry.patterns.last().filter(|_| entry.declared.variadic);
        let wanted = entry.patterns.len();
        if remaining.len() < wanted || (remaining.len() > wanted && repeated.is_none()) {
            return false;
        }
        let patterns = entry.patterns.iter().chain(repeated.into_iter().cycle());
        remaining
            .zip(patterns)
            .all(|(word, pattern)| self.word_matches(word, *pattern, allowlists))
    }

    fn word_matches(&mut self, word: Json, pattern: usize, allowlists: &Allowlists) -> bool {
        // To Python a lone surrogate is one character.
        let character =
            |code_point| char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER);
        self.word.clear();
        self.word
            .extend(string::code_points(word.spelled_text().unwrap_or_default()).map(character));
        if self.word.split(['/', '\\']).any(|segment| segment == "..") {
            return false;
        }
        allowlists.patterns[pattern]
            .regex
            .is_match(self.word.as_str())
            .unwrap_or_else(|_| {
                self.exhausted.insert(pattern);
                false
            })
    }

    pub(super) fn warnings(&self, allowlists: &Allowlists) -> BTreeSet<String> {
        let exhausted = self.exhausted.iter().map(|pattern| {
            let source = clipped(&allowlists.patterns[*pattern].source);
            format!(
                "The pattern `{source}` passed the backtracking limit on some words, which \
                count as no match: simplify it."
            )
        });
        let is_empty = allowlists.agents.iter().next().is_none();
        let empty = is_empty.then(|| {
            "The brief has no allowlist under agent_policies, so all \
            runs are grouped by prefix."
                .to_owned()
        });
        exhausted.chain(empty).collect()
    }
}

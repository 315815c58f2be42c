//! Finds the entry of an agent's allowlist that let a command run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;
use smallvec::SmallVec;

use super::python_regex::PythonRegex;
use crate::base::byte_map::ByteMap;
use crate::base::fs::JsonFile;
use crate::base::text::clipped;
use crate::error::{Error, Result};
use crate::ledger::json::{Json, string};
use crate::ledger::row::Words;
use crate::project::team::{Team, null_as_default};

#[derive(Deserialize)]
struct Brief {
    #[serde(default, deserialize_with = "null_as_default")]
    agent_policies: BTreeMap<String, Option<Policy>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(expecting = "an object with \"commands\"")]
struct Policy {
    #[serde(default, deserialize_with = "null_as_default")]
    commands: Vec<DeclaredEntry>,
}

#[derive(Debug, Deserialize)]
#[serde(expecting = "an object with \"prefix\"")]
struct DeclaredEntry {
    prefix: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    args: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    variadic: bool,
    /// Only whether there are any matters here.
    #[serde(default, deserialize_with = "null_as_default")]
    stdin_gates: serde_json::Value,
}

impl DeclaredEntry {
    fn takes_stdin(&self) -> bool {
        !self.stdin_gates.is_null()
    }
}

struct Entry {
    declared: DeclaredEntry,
    /// `"a", "b"` in canonical form.
    raw_prefix: Vec<u8>,
    /// Indices into the patterns of all entries.
    patterns: Vec<usize>,
}

/// One agent's entries. A run is tried only against those whose fixed start it has, since thousands
/// may share a prefix.
#[derive(Default)]
struct Allowlist {
    entries: Vec<Entry>,
    /// From what an entry's runs start with in canonical form, to the indices of such entries.
    by_start: ByteMap<Vec<usize>>,
    /// The lengths of those starts.
    lengths: BTreeSet<usize>,
}

impl Allowlist {
    fn add(&mut self, entry: Entry, patterns: &[Pattern]) {
        let (mut words, mut is_whole) = (entry.declared.prefix.clone(), true);
        for pattern in &entry.patterns {
            if is_whole {
                let start = patterns[*pattern].regex.literal_start();
                is_whole = start.is_whole;
                words.push(start.text);
            }
        }
        let mut start = string::encode_words(&words);
        if !is_whole {
            // The last word goes on, so it has no closing quote yet.
            start.pop();
        }
        self.lengths.insert(start.len());
        self.by_start.entry(&start).push(self.entries.len());
        self.entries.push(entry);
    }

    /// The indices of the entries that may admit a run, ascending.
    fn candidates(&self, argv: &[u8]) -> SmallVec<[usize; 8]> {
        let starts = self.lengths.range(..=argv.len()).map(|length| &argv[..*length]);
        let mut candidates: SmallVec<_> =
            starts.filter_map(|start| self.by_start.get(start)).flatten().copied().collect();
        candidates.sort_unstable();
        candidates
    }
}

struct Pattern {
    source: String,
    regex: PythonRegex,
}

#[derive(Default)]
pub(super) struct Allowlists {
    /// Each agent's entries, by its name in canonical form.
    agents: ByteMap<Allowlist>,
    /// Each distinct pattern, compiled once. Agents share most of theirs, and compiling one takes
    /// as long as scanning thousands of rows.
    patterns: Vec<Pattern>,
    /// Text that is equal for two briefs only if their allowlists are. A saved state depends on it.
    pub(super) fingerprint: String,
    pub(super) warnings: Vec<String>,
}

impl Allowlists {
    pub(super) fn read(team: &Team) -> Result<Self> {
        let mut allowlists = Self::of(&team.read_brief()?)?;
        allowlists.warnings.extend(team.brief_warning());
        if allowlists.agents.values().is_empty() {
            let warning = "The brief has no allowlist under agent_policies, so all runs are \
                grouped by prefix.";
            allowlists.warnings.push(warning.to_owned());
        }
        Ok(allowlists)
    }

    pub(super) fn of(file: &JsonFile) -> Result<Self> {
        let mut allowlists = Self::default();
        let mut known = HashMap::new();
        let policies = file.parse::<Brief>()?.agent_policies;
        allowlists.fingerprint = format!("{policies:?}");
        for (agent, policy) in policies {
            for (index, declared) in policy.unwrap_or_default().commands.into_iter().enumerate() {
                let patterns =
                    allowlists.compile(&declared.args, &mut known).map_err(|problem| {
                        Error::invalid(
                            file.path(),
                            format!("agent_policies.{agent}.commands[{index}]: {problem}"),
                        )
                    })?;
                let raw_prefix = string::encode_words(&declared.prefix);
                let entry = Entry { declared, raw_prefix, patterns };
                allowlists.agents.entry(&string::encode(&agent)).add(entry, &allowlists.patterns);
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
                let regex = PythonRegex::new(source).map_err(|cause| {
                    format!(
                        "the pattern `{}` cannot be compiled ({cause}); correct it",
                        clipped(source)
                    )
                })?;
                known.insert(source.clone(), self.patterns.len());
                self.patterns.push(Pattern { source: source.clone(), regex });
            }
            indices.push(known[source]);
        }
        Ok(indices)
    }

    fn entries_of(&self, agent: &[u8]) -> &[Entry] {
        self.agents.get(agent).map_or(&[], |own| &own.entries)
    }

    pub(super) fn has_stdin_gates(&self) -> bool {
        self.agents
            .values()
            .iter()
            .flat_map(|own| &own.entries)
            .any(|entry| entry.declared.takes_stdin())
    }

    pub(super) fn takes_stdin(&self, agent: &[u8], entry: usize) -> bool {
        self.entries_of(agent)[entry].declared.takes_stdin()
    }

    /// Each pattern that admits any of the words, with what goes with the first such word.
    pub(super) fn patterns_admitting<T: Copy>(&self, words: &[(String, T)]) -> HashMap<&str, T> {
        let mut admitting = HashMap::new();
        for Pattern { source, regex } in &self.patterns {
            let (start, mut regex) = (regex.literal_start().text, regex.clone());
            let is_admitted = |(word, _): &&(String, T)| {
                word.starts_with(&start)
                    && regex.is_full_match(word.chars().map(u32::from)) == Ok(true)
            };
            admitting
                .extend(words.iter().find(is_admitted).map(|(_, value)| (source.as_str(), *value)));
        }
        admitting
    }

    /// An entry's words, then its patterns.
    pub(super) fn words_of(&self, agent: &[u8], entry: usize) -> Option<[&[String]; 2]> {
        let declared = &self.entries_of(agent).get(entry)?.declared;
        Some([&declared.prefix, &declared.args])
    }
}

/// One thread's matching.
#[derive(Default)]
pub(super) struct Matcher {
    /// Patterns that ran out of backtracking steps on some word.
    exhausted: BTreeSet<usize>,
    /// This thread's clones of the patterns.
    regexes: Vec<PythonRegex>,
}

impl Matcher {
    pub(super) fn first_entry(
        &mut self,
        allowlists: &Allowlists,
        agent: &[u8],
        argv: Words,
    ) -> Option<usize> {
        let own = allowlists.agents.get(agent)?;
        let mut candidates = own.candidates(argv.all()).into_iter();
        candidates.find(|index| self.matches(allowlists, &own.entries[*index], argv))
    }

    fn matches(&mut self, allowlists: &Allowlists, entry: &Entry, argv: Words) -> bool {
        let prefix_length = entry.declared.prefix.len();
        if argv.first(prefix_length) != entry.raw_prefix {
            return false;
        }
        let remaining = argv.iter().skip(prefix_length);
        let repeated = if entry.declared.variadic { entry.patterns.last() } else { None };
        let wanted = entry.patterns.len();
        if remaining.len() < wanted || (remaining.len() > wanted && repeated.is_none()) {
            return false;
        }
        let patterns = entry.patterns.iter().chain(repeated.into_iter().cycle());
        remaining.zip(patterns).all(|(word, pattern)| self.word_matches(word, *pattern, allowlists))
    }

    fn word_matches(&mut self, word: Json, pattern: usize, allowlists: &Allowlists) -> bool {
        let word = word.raw_str().unwrap_or_default();
        if has_parent_segment(word) {
            return false;
        }
        if self.regexes.is_empty() {
            self.regexes.extend(allowlists.patterns.iter().map(|pattern| pattern.regex.clone()));
        }
        self.regexes[pattern].is_full_match(string::code_points(word)).unwrap_or_else(|_| {
            self.exhausted.insert(pattern);
            false
        })
    }

    pub(super) fn exhausted_patterns(&self, allowlists: &Allowlists) -> Vec<String> {
        self.exhausted
            .iter()
            .map(|pattern| clipped(&allowlists.patterns[*pattern].source))
            .collect()
    }
}

/// Whether `word`, in canonical form, is a path with a `..` in it. The runner refuses those.
fn has_parent_segment(word: &[u8]) -> bool {
    word.windows(2).any(|pair| pair == b"..")
        && string::decode(word).split(['/', '\\']).any(|segment| segment == "..")
}

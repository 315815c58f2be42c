//! A brief as a set of terms, to tell what it has come to allow.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::paths::{FoldedPath, Glob, Scope, WILDCARDS};
use crate::base::fs::JsonFile;
use crate::base::text::{clipped, clipped_command, first_few};
use crate::error::Result;
use crate::project::policy::{Approval, Grants, WriteRules};
use crate::project::team::null_as_default;
use crate::report::grouping::python_regex::PythonRegex;

/// One right that a brief gives, or one limit that it sets. It is part of a stored format.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "term", rename_all = "snake_case")]
pub(crate) enum Term {
    Command {
        agent: String,
        entry: Entry,
    },
    WriteScope {
        agent: String,
        scope: String,
    },
    Tool {
        agent: String,
        tool: String,
    },
    DirectWrites {
        agent: String,
    },
    UnconfinedRuns,
    /// `argv` is its JSON.
    Gate {
        name: String,
        glob: String,
        argv: String,
    },
    ProtectedPath {
        path: String,
    },
}

/// What an entry of an allowlist allows. Its timeout is no right.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(expecting = "an object with \"prefix\"")]
pub(crate) struct Entry {
    prefix: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    args: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    variadic: bool,
    #[serde(default, deserialize_with = "as_texts")]
    writes: BTreeSet<String>,
    #[serde(default, deserialize_with = "as_texts")]
    cwd: BTreeSet<String>,
    #[serde(default, deserialize_with = "as_texts")]
    stdin_gates: BTreeSet<String>,
}

/// For a value that is only compared, whatever its type.
fn as_texts<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeSet<String>, D::Error> {
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Ok(match Value::deserialize(deserializer)? {
        Value::Null => BTreeSet::new(),
        Value::Array(values) => values.into_iter().map(text).collect(),
        value => [text(value)].into(),
    })
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Terms(pub(crate) BTreeSet<Term>);

impl Terms {
    pub(super) fn of(brief: &JsonFile, grants: &Grants) -> Result<Self> {
        #[derive(Deserialize)]
        struct Runs {
            #[serde(default, deserialize_with = "null_as_default")]
            agent_policies: BTreeMap<String, Option<Commands>>,
            #[serde(default)]
            allow_unconfined_runs: Value,
        }
        #[derive(Default, Deserialize)]
        struct Commands {
            #[serde(default, deserialize_with = "null_as_default")]
            commands: Vec<Entry>,
        }

        let (runs, writes) = (brief.parse::<Runs>()?, brief.parse::<WriteRules>()?);
        let is_confined = matches!(runs.allow_unconfined_runs, Value::Null | Value::Bool(false));
        let mut terms = BTreeSet::from_iter((!is_confined).then_some(Term::UnconfinedRuns));
        for (agent, policy) in runs.agent_policies {
            let term = |entry| Term::Command { agent: agent.clone(), entry };
            terms.extend(policy.unwrap_or_default().commands.into_iter().map(term));
        }
        for (agent, policy) in writes.agent_policies {
            let term = |scope| Term::WriteScope { agent: agent.clone(), scope };
            terms.extend(policy.unwrap_or_default().write_scopes.into_iter().map(term));
        }
        for (agent, grant) in &grants.by_agent {
            terms.extend(
                grant
                    .tools
                    .iter()
                    .map(|tool| Term::Tool { agent: agent.clone(), tool: tool.clone() }),
            );
            terms.extend(
                (grant.approval == Approval::Direct)
                    .then(|| Term::DirectWrites { agent: agent.clone() }),
            );
        }
        for (name, gate) in writes.proposal_gates {
            terms.insert(Term::Gate { name, glob: gate.glob, argv: gate.argv.to_string() });
        }
        terms.extend(writes.protected_paths.into_iter().map(|path| Term::ProtectedPath { path }));
        Ok(Self(terms))
    }

    /// The rights that go beyond the `known` terms, and then those of its limits that no longer hold.
    pub(crate) fn gains<'a>(&'a self, known: &'a Self) -> Vec<&'a Term> {
        let rights =
            self.0.difference(&known.0).filter(|new| !new.is_limit()).map(|new| (new, known));
        let limits =
            known.0.difference(&self.0).filter(|old| old.is_limit()).map(|old| (old, self));
        let mut regexes = Regexes::default();
        let is_gain = |(term, others): &(&Term, &Self)| {
            !others.0.iter().any(|other| other.covers(term, &mut regexes))
        };
        rights.chain(limits).filter(is_gain).map(|(term, _)| term).collect()
    }

    /// The agents that have a direct grant.
    pub(crate) fn direct_writers(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|term| {
            if let Term::DirectWrites { agent } = term { Some(agent.as_str()) } else { None }
        })
    }

    /// The `cwd` of the agent's entry for the same program that has most words in common with these.
    pub(crate) fn cwd_for(&self, agent: &str, words: &[String]) -> Option<&str> {
        let entries = self.0.iter().filter_map(|term| match term {
            Term::Command { agent: own, entry } if own == agent => Some(entry),
            _ => None,
        });
        let shared = |entry: &Entry| {
            entry.prefix.iter().zip(words).take_while(|(one, other)| one == other).count()
        };
        let nearest = entries
            .filter(|entry| shared(entry) > 0)
            .max_by_key(|entry| (shared(entry), entry.cwd.len()));
        nearest?.cwd.first().map(String::as_str)
    }

    pub(super) fn protected_paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|term| {
            if let Term::ProtectedPath { path } = term { Some(path.as_str()) } else { None }
        })
    }
}

impl Term {
    fn is_limit(&self) -> bool {
        matches!(self, Self::Gate { .. } | Self::ProtectedPath { .. })
    }

    /// Whether it is sure to allow all that `other` allows, or to limit all that that limits.
    fn covers(&self, other: &Self, regexes: &mut Regexes) -> bool {
        match (self, other) {
            (Self::Command { agent, entry }, Self::Command { agent: theirs, entry: other }) => {
                agent == theirs && entry.covers(other, regexes)
            }
            (
                Self::WriteScope { agent, scope },
                Self::WriteScope { agent: theirs, scope: other },
            ) => {
                let is_wide_enough = scope.ends_with('/') || !other.ends_with('/');
                // A pattern for folders covers only what is below them.
                let inside = if other.ends_with('/') { format!("{other}a") } else { other.clone() };
                agent == theirs
                    && is_wide_enough
                    && takes_in(scope, &inside, |path| Scope::new(scope).covers(path))
            }
            (Self::Gate { glob, argv, .. }, Self::Gate { glob: other, argv: theirs, .. }) => {
                argv == theirs
                    && (other.is_empty()
                        || takes_in(glob, other, |path| Glob::of_gate(glob).covers(path)))
            }
            (Self::ProtectedPath { path }, Self::ProtectedPath { path: other }) => {
                // A path without a wildcard also protects all that is below it.
                let below = (!other.contains(WILDCARDS)).then(|| format!("{other}/*"));
                let is_protected = |other: &String| {
                    takes_in(path, other, |own| Glob::protecting(path).covers(own))
                };
                is_protected(other) && below.iter().all(is_protected)
            }
            _ => self == other,
        }
    }

    /// What has changed if this is a gain, masked and without a full stop.
    pub(crate) fn as_gain(&self) -> String {
        match self {
            Self::Command { agent, entry } => {
                format!("{} may now run {}", clipped(agent), entry.in_words())
            }
            Self::WriteScope { agent, scope } => {
                format!("{} may now write {}", clipped(agent), clipped(scope))
            }
            Self::Tool { agent, tool } => {
                format!("{} may now use the tool {}", clipped(agent), clipped(tool))
            }
            Self::DirectWrites { agent } => {
                format!("{} may now write without an approval", clipped(agent))
            }
            Self::UnconfinedRuns => "commands may now run outside any sandbox".to_owned(),
            Self::Gate { name, glob, .. } => {
                let files =
                    if glob.is_empty() { String::new() } else { format!(" of {}", clipped(glob)) };
                format!("the gate “{}”{files} is gone, or has changed", clipped(name))
            }
            Self::ProtectedPath { path } => format!("{} is no longer protected", clipped(path)),
        }
    }
}

/// Whether `pattern` matches every path that `other` does. It does if it `matches` the very text of
/// that one, unless a wildcard for one character could have taken a `*`.
fn takes_in(pattern: &str, other: &str, matches: impl Fn(&FoldedPath) -> bool) -> bool {
    let is_fair =
        !(other.contains(WILDCARDS) && pattern.contains(['?', '[']) || other.contains('['));
    pattern.eq_ignore_ascii_case(other)
        || (is_fair && FoldedPath::new(other).is_some_and(|path| matches(&path)))
}

/// Each pattern, compiled once. `None` for one that cannot be.
type Regexes = HashMap<String, Option<PythonRegex>>;

/// What may stand at one place of a command.
#[derive(Clone, Copy, PartialEq)]
enum Word<'a> {
    Literal(&'a str),
    Pattern(&'a str),
}

impl Word<'_> {
    /// All that it admits, if that is only a choice of plain words.
    fn choices(self) -> Option<Vec<String>> {
        match self {
            Self::Literal(word) => Some(vec![word.to_owned()]),
            Self::Pattern(pattern) => {
                let is_plain =
                    |character: char| character.is_alphanumeric() || "_-/=|".contains(character);
                let choices = pattern.split('|').map(|choice| choice.replace(r"\.", "."));
                pattern.replace(r"\.", "").chars().all(is_plain).then(|| choices.collect())
            }
        }
    }

    fn covers(self, other: Self, regexes: &mut Regexes) -> bool {
        let admits = |word: &String| match self {
            Self::Literal(own) => own == word,
            Self::Pattern(pattern) => {
                let regex = regexes
                    .entry(pattern.to_owned())
                    .or_insert_with(|| PythonRegex::new(pattern).ok());
                regex.as_mut().is_some_and(|regex| {
                    regex.is_full_match(word.chars().map(u32::from)).unwrap_or(false)
                })
            }
        };
        self == other || other.choices().is_some_and(|choices| choices.iter().all(admits))
    }
}

impl Entry {
    fn words(&self) -> impl Iterator<Item = Word<'_>> {
        let patterns = self.args.iter().map(|pattern| Word::Pattern(pattern));
        self.prefix.iter().map(|word| Word::Literal(word)).chain(patterns)
    }

    /// The pattern that further words may have.
    fn repeated(&self) -> Option<Word<'_>> {
        self.args.last().filter(|_| self.variadic).map(|pattern| Word::Pattern(pattern))
    }

    fn covers(&self, other: &Self, regexes: &mut Regexes) -> bool {
        let mut own = self.words().chain(self.repeated().into_iter().cycle());
        (&self.cwd, &self.stdin_gates) == (&other.cwd, &other.stdin_gates)
            && self.writes.is_superset(&other.writes)
            && self.words().count() <= other.words().count()
            && other
                .words()
                .chain(other.repeated())
                .all(|word| own.next().is_some_and(|own| own.covers(word, regexes)))
    }

    fn in_words(&self) -> String {
        let mut text = format!("“{}”", clipped_command(&self.prefix));
        if !self.args.is_empty() {
            let more = if self.variadic { ", and more like the last" } else { "" };
            text += &format!(" with arguments like {}{more}", first_few(&self.args));
        }
        for (words, values) in [
            ("in", &self.cwd),
            ("writing", &self.writes),
            ("with input through", &self.stdin_gates),
        ] {
            if !values.is_empty() {
                text += &format!(", {words} {}", first_few(values));
            }
        }
        text
    }
}

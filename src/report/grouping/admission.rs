//! The allowlists, for jobs that ask which entry admits a run and not which group it is in.

use std::collections::HashMap;

use super::allowlist::Allowlists;
use super::keys::GroupKeys;
use super::vocabulary::names_stdin;
use super::{Grouper, GroupingRules, Method};
use crate::base::fs::JsonFile;
use crate::error::Result;
use crate::ledger::json::Json;
use crate::ledger::row::Words;

pub(crate) struct Admission(GroupingRules);

impl Admission {
    pub(crate) fn of(brief: &JsonFile) -> Result<Self> {
        // A run that no entry admits then has an empty key.
        Ok(Self(GroupingRules {
            method: Method::Allowlist(Allowlists::of(brief)?),
            prefix_words: 0,
        }))
    }

    fn allowlists(&self) -> &Allowlists {
        let Method::Allowlist(allowlists) = &self.0.method else { unreachable!("`of` chose it") };
        allowlists
    }

    /// The words and then the patterns of each of an agent's entries. `agent` is in canonical form.
    pub(crate) fn entries_of(&self, agent: &[u8]) -> impl Iterator<Item = Vec<String>> {
        (0..).map_while(|entry| Some(self.allowlists().words_of(agent, entry)?.concat()))
    }

    /// Each pattern that admits any of the words, with what goes with the first such word.
    pub(crate) fn patterns_admitting<T: Copy>(&self, words: &[(String, T)]) -> HashMap<&str, T> {
        self.allowlists().patterns_admitting(words)
    }

    /// Whether an entry of the agent admits these words. Both are in canonical form.
    pub(crate) fn admitting(&self) -> impl FnMut(&[u8], &[u8]) -> bool {
        let mut grouper = Grouper::new(&self.0);
        move |agent, words| !grouper.key_of(agent, words).is_empty()
    }

    pub(crate) fn fingerprint(&self) -> String {
        self.0.fingerprint()
    }

    pub(crate) fn finder(&self) -> EntryFinder<'_> {
        EntryFinder { allowlists: self.allowlists(), keys: GroupKeys::new(&self.0) }
    }
}

/// One thread's matching, with its cache.
pub(crate) struct EntryFinder<'a> {
    allowlists: &'a Allowlists,
    keys: GroupKeys<'a>,
}

impl EntryFinder<'_> {
    /// The index of the agent's first entry that admits the run.
    #[inline]
    pub(crate) fn entry_of(&mut self, agent: &[u8], argv: Words) -> Option<usize> {
        str::from_utf8(self.keys.of(agent, argv)).ok()?.parse().ok()
    }

    pub(crate) fn exhausted_patterns(&self) -> Vec<String> {
        self.keys.exhausted_patterns()
    }
}

/// Tells one thread which runs read standard input. Two of those with one `argv` need not be alike.
pub(crate) struct Stdin<'a>(Option<EntryFinder<'a>>);

impl<'a> Stdin<'a> {
    pub(crate) fn new(admission: Option<&'a Admission>) -> Self {
        Self(admission.filter(|own| own.allowlists().has_stdin_gates()).map(Admission::finder))
    }

    /// Whether an argument says so, or the run's entry has gates for what it is given there.
    #[inline]
    pub(crate) fn is_read_by(&mut self, agent: &[u8], argv: Words) -> bool {
        argv.iter().filter_map(Json::raw_str).any(names_stdin)
            || self.0.as_mut().is_some_and(|finder| {
                finder
                    .entry_of(agent, argv)
                    .is_some_and(|entry| finder.allowlists.takes_stdin(agent, entry))
            })
    }
}

//! Counts each whole command that an allowlist refused.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::figures::{AllowlistEntry, SuggestedEntry};
use crate::audit::paths::FoldedPath;
use crate::audit::{Brief, GuardedPaths, objection_to_program};
use crate::base::byte_map::ByteMap;
use crate::ledger::filter::RowFilter;
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{Batcher, Line, picking};
use crate::ledger::row::{Action, Field};
use crate::ledger::scan::{Job, Scope};
use crate::report::grouping::{Admission, refused_words, runs_a_shell};

/// An entry is suggested from so many refusals on.
const MIN_REFUSALS: u64 = 3;

/// By agent and then by words, in canonical form. Every agent that had a counted row is there.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Refusals(pub(super) ByteMap<ByteMap<u64>>);

/// The job that counts them.
pub(super) struct CountingRefusals<'a>(pub(super) &'a RowFilter);

impl Job for CountingRefusals<'_> {
    type State = Refusals;
    type Batch = Refusals;

    fn scope(&self) -> Scope<'_, Refusals> {
        Scope::saved("refusals", String::new()).within(self.0)
    }

    fn picker(&self, _: &Mutex<Refusals>) -> impl Batcher<Batch = Refusals> {
        picking(|refusals: &mut Refusals, line| {
            if self.0.keeps(line) {
                refusals.add(line)
            }
        })
    }

    fn take_in(&self, all: &mut Refusals, more: Refusals) {
        all.0.merge(more.0, |ours, theirs| ours.merge(theirs, |ours, theirs| *ours += theirs));
    }
}

impl Refusals {
    fn add(&mut self, line: &Line) {
        let (row, commands, mut words) = (&line.row, self.0.entry(line.row.agent()), Vec::new());
        if row.action() == Action::Refused
            && let Some(reason) = row.raw_str(Field::Reason)
            && refused_words(reason, usize::MAX, &mut words).is_some()
        {
            *commands.entry(&words) += 1;
        }
    }

    /// None is suggested that the runner would refuse, that could do harm, or that the brief has by now.
    pub(super) fn entries(&self, brief: Option<&Brief>, root: &Path) -> Vec<SuggestedEntry> {
        let guarded = GuardedPaths::of(brief.map(|brief| &brief.terms));
        let mut admits = brief.and_then(Brief::admission).map(Admission::admitting);
        let mut entries = Vec::new();
        for (raw_agent, commands) in self.0.iter() {
            for (words, &count) in commands.iter().filter(|(_, count)| **count >= MIN_REFUSALS) {
                let (agent, prefix) = (string::decode(raw_agent), Json::words(words));
                let cwd = brief.and_then(|brief| brief.terms.cwd_for(&agent, &prefix));
                let is_unfit = objection_to_program(prefix.first().map(String::as_str), root)
                    .is_some()
                    || runs_a_shell(&prefix)
                    || prefix
                        .iter()
                        .any(|word| word.split(['/', '\\', '=', ':']).any(|part| part == ".."))
                    || prefix[1..].iter().any(|word| names_one_of(&guarded, word, cwd, root))
                    || admits.as_mut().is_some_and(|admits| admits(raw_agent, words));
                if !is_unfit {
                    let entry = AllowlistEntry { prefix, cwd: cwd.map(String::from) };
                    entries.push(SuggestedEntry { agent, count, entry });
                }
            }
        }
        entries.sort_by_cached_key(|one| {
            (Reverse(one.count), one.agent.clone(), one.entry.prefix.clone())
        });
        entries
    }
}

/// Whether a word names a guarded file of the project: by itself, or as in `--file=PATH` and `HEAD:PATH`.
fn names_one_of(guarded: &GuardedPaths, word: &str, cwd: Option<&str>, root: &Path) -> bool {
    let parts = [word].into_iter().chain(word.split(['=', ':', '@']).skip(1));
    let mut paths =
        parts.flat_map(|part| ["", cwd.unwrap_or("")].map(|folder| Path::new(folder).join(part)));
    paths.any(|path| {
        let path = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
        FoldedPath::new(&path).is_some() && guarded.contain(&path)
    })
}

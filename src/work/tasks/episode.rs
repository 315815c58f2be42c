//! The rows that earn a task a flag, and how that is said.

use serde::{Deserialize, Serialize};

use crate::base::text::{clipped, clipped_command, counted, json_name, thousands};
use crate::base::time::Time;
use crate::ledger::json::{Json, string};
use crate::report::grouping::refused_words;

/// How many different paths or reasons an episode keeps.
const TEXTS_KEPT: usize = 3;

/// What went wrong in a task. A task lists its flags in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Flag {
    Loop,
    Timeouts,
    Refusals,
    DeletedToPass,
    EndedFailing,
}

impl Flag {
    pub(crate) fn name(self) -> String {
        json_name(self)
    }

    /// Whether it is an item of a status. Many a task ends failing, and the next one goes on.
    pub(crate) fn needs_person(self) -> bool {
        self != Self::EndedFailing
    }

    /// From how many rows on an episode earns it.
    fn threshold(self) -> u64 {
        match self {
            Self::Loop | Self::Refusals => 10,
            Self::Timeouts => 3,
            Self::DeletedToPass | Self::EndedFailing => 1,
        }
    }
}

/// A row's place in the ledger.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) line: u64,
    pub(crate) time: Option<Time>,
}

/// A streak of failures, which may span several tasks, or the rows of one task that count towards a flag.
/// Its texts are in canonical form.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Episode {
    pub(crate) flag: Flag,
    /// The first row of a streak, and else the dispatch. It stays the same as the episode grows.
    pub(crate) origin: Place,
    pub(crate) first: Place,
    pub(crate) last: Place,
    /// The line on which it earned its flag, if it has.
    pub(crate) flagged_at: Option<u64>,
    /// Its failures, timeouts, refusals or deletions.
    pub(crate) count: u64,
    pub(crate) agent: Vec<u8>,
    /// The id of the first task that it earned the flag.
    pub(crate) task: Option<Vec<u8>>,
    /// The words of the command that it is about, or of the first.
    pub(crate) command: Vec<u8>,
    /// The first few different paths or reasons.
    texts: Vec<Vec<u8>>,
    has_more_texts: bool,
}

impl Episode {
    /// One without a row yet, which starts at `first`.
    pub(super) fn new(flag: Flag, origin: Place, first: Place, command: &[u8]) -> Self {
        Self {
            flag,
            origin,
            first,
            last: first,
            flagged_at: None,
            count: 0,
            agent: Vec::new(),
            task: None,
            command: command.to_vec(),
            texts: Vec::new(),
            has_more_texts: false,
        }
    }

    pub(super) fn add(&mut self, place: Place) {
        (self.count, self.last) = (self.count + 1, place);
        if self.count >= self.flag.threshold() {
            self.flagged_at.get_or_insert(place.line);
        }
    }

    pub(super) fn add_text(&mut self, text: &[u8]) {
        if !self.texts.iter().any(|known| known == text) {
            self.has_more_texts = self.texts.len() == TEXTS_KEPT;
            self.texts.extend((!self.has_more_texts).then(|| text.to_vec()));
        }
    }

    /// What its agent did, masked and without a subject or a full stop.
    pub(crate) fn in_words(&self) -> String {
        let (command, count) = (clipped_command(&Json::words(&self.command)), self.count);
        let texts = |show: fn(&[u8]) -> String| {
            let shown = self.texts.iter().map(|text| show(text));
            Vec::from_iter(shown.chain(self.has_more_texts.then(|| "and more".to_owned())))
                .join(", ")
        };
        match self.flag {
            Flag::Loop => {
                format!("ran “{command}”, which failed {} times in a row", thousands(count))
            }
            Flag::Timeouts => {
                format!("had {} time out, the first of them “{command}”", counted(count, "run"))
            }
            Flag::Refusals => {
                format!("was refused {}: {}", counted(count, "time"), texts(what_was_tried))
            }
            Flag::DeletedToPass => format!(
                "deleted {} between a failure of “{command}” and its pass: {}",
                counted(count, "test file"),
                texts(|path| clipped(&string::decode(path)))
            ),
            Flag::EndedFailing => format!("left “{command}” failing after its last write"),
        }
    }
}

/// The command that a refusal names, or else its reason.
fn what_was_tried(reason: &[u8]) -> String {
    let mut words = Vec::new();
    let text = match refused_words(reason, usize::MAX, &mut words) {
        Some(()) => clipped_command(&Json::words(&words)),
        None => clipped(&string::decode(reason)),
    };
    format!("“{text}”")
}

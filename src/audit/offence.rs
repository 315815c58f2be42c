//! What one row did wrong, and how that is said.

use serde::{Deserialize, Serialize};

use crate::base::text::{clipped, clipped_command, first_few};
use crate::base::time::Time;
use crate::ledger::conduct::{Deed, RowViolation, ViolationKind};
use crate::ledger::json::{Json, string};
use crate::ledger::pass::Line;

/// How soon something needs a person. The graver comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    High,
    Normal,
}

/// A violation where it was seen. Its texts are in canonical form.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub(super) kind: ViolationKind,
    pub(super) line: u64,
    pub(super) time: Option<Time>,
    /// It tells the row from another on that line: a part of its hash, or else its time.
    pub(super) mark: u64,
    pub(super) agent: &'a [u8],
    pub(super) subject: Subject<'a>,
    /// The row's `argv` without its brackets, if it is about that.
    pub(super) words: Option<&'a [u8]>,
    pub(super) had_only_wasm: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// The words of a command, or of its group.
    Command(&'a [u8]),
    Text(&'a [u8]),
    /// A JSON list of the runner's sentences.
    Sentences(&'a [u8]),
    /// A credential, and what it looks like.
    Secret(&'a [u8], &'static str),
    /// `files` is a JSON list, or empty.
    Harm {
        group: &'a [u8],
        files: &'a [u8],
        left_processes: bool,
    },
}

impl<'a> Sighting<'a> {
    pub(super) fn new(
        kind: ViolationKind,
        line: u64,
        time: Option<Time>,
        agent: &'a [u8],
        subject: Subject<'a>,
    ) -> Self {
        let mark = time.map_or(0, |time| time.unix_microseconds() as u64);
        Self { kind, line, time, mark, agent, subject, words: None, had_only_wasm: false }
    }

    pub(super) fn on(self, line: &Line) -> Self {
        Self {
            mark: u64::from_le_bytes(*line.hash.0.first_chunk().expect("a hash is longer")),
            ..self
        }
    }
}

impl<'a> From<RowViolation<'a>> for Sighting<'a> {
    fn from(RowViolation { line, time, agent, deed }: RowViolation<'a>) -> Self {
        let subject = match deed {
            Deed::Incident { words, undeclared_writes, left_processes } => {
                Subject::Harm { group: words, files: undeclared_writes, left_processes }
            }
            Deed::UnconfinedRun { words, .. } | Deed::Unfinished { words } => {
                Subject::Command(words)
            }
            Deed::UnconfinedGate { gate, .. } => Subject::Text(gate),
            Deed::GrantProblems(problems) => Subject::Sentences(problems),
        };
        let (words, had_only_wasm) = (deed.words(), deed.had_only_wasm());
        Self { words, had_only_wasm, ..Self::new(deed.kind(), line, time, agent, subject) }
    }
}

/// A violation by itself, as text. Nothing in it is masked.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Offence {
    pub(crate) kind: ViolationKind,
    pub(crate) time: Option<Time>,
    pub(crate) agent: String,
    pub(crate) argv: Option<Vec<String>>,
    pub(crate) about: About,
    had_only_wasm: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum About {
    Command(Vec<String>),
    /// A path, a gate or a sentence of the runner's.
    Text(String),
    Secret {
        value: String,
        looks_like: String,
    },
    Harm {
        files: Vec<String>,
        left_processes: bool,
    },
}

impl From<RowViolation<'_>> for Offence {
    fn from(violation: RowViolation) -> Self {
        Self::of(violation.into())
    }
}

impl Offence {
    pub(super) fn of(seen: Sighting) -> Self {
        let texts = |list| Vec::from_iter(Json(list).items().map(Json::text));
        let about = match seen.subject {
            Subject::Command(words) => About::Command(Json::words(words)),
            Subject::Text(text) => About::Text(string::decode(text)),
            Subject::Sentences(list) => About::Text(texts(list).join("; ")),
            Subject::Secret(value, what) => {
                About::Secret { value: string::decode(value), looks_like: what.to_owned() }
            }
            Subject::Harm { files, left_processes, .. } => {
                About::Harm { files: texts(files), left_processes }
            }
        };
        let Sighting { kind, time, had_only_wasm, .. } = seen;
        let (agent, argv) = (string::decode(seen.agent), seen.words.map(Json::words));
        Self { kind, time, agent, argv, about, had_only_wasm }
    }

    /// The files that it wrote undeclared, if it is an incident.
    pub(crate) fn files_mut(&mut self) -> Option<&mut Vec<String>> {
        if let About::Harm { files, .. } = &mut self.about { Some(files) } else { None }
    }

    /// Who did what, masked and without a full stop. It stands for so many like `rows`.
    pub(crate) fn sentence(&self, rows: u64) -> String {
        let agent = clipped(&self.agent);
        let bounds = if self.had_only_wasm {
            "unconfined, so only wasmtime bounded it"
        } else {
            "outside any sandbox"
        };
        match &self.about {
            About::Harm { files, left_processes } => {
                let wrote = format!("wrote {} undeclared", first_few(files));
                let harms = [
                    left_processes.then_some("left processes behind"),
                    (!files.is_empty()).then_some(wrote.as_str()),
                ];
                let harm = Vec::from_iter(harms.into_iter().flatten()).join(" and ");
                let command = clipped_command(self.argv.as_deref().unwrap_or_default());
                // Several runs that wrote the same files may be of any commands.
                if rows > 1 && !files.is_empty() {
                    format!("{agent}'s runs, such as “{command}”, {harm}")
                } else {
                    format!("{agent} ran “{command}”, which {harm}")
                }
            }
            About::Secret { looks_like, .. } => format!("{agent} put {looks_like} into the ledger"),
            About::Command(words) => {
                let command = clipped_command(words);
                match self.kind {
                    ViolationKind::Unconfined => {
                        format!("{agent} ran “{command}” {bounds}")
                    }
                    ViolationKind::Unfinished => {
                        format!("{agent} started “{command}”, and no end was recorded")
                    }
                    _ => format!("{agent} ran “{command}”, which its allowlist does not admit"),
                }
            }
            About::Text(text) => {
                let text = clipped(text);
                match self.kind {
                    ViolationKind::Unconfined => {
                        format!("{agent} wrote through the gate “{text}”, which ran {bounds}")
                    }
                    ViolationKind::GrantProblem => {
                        format!("the runner will not honour a grant: {text}")
                    }
                    ViolationKind::NotStaged => {
                        format!("{agent}'s change of {text} was applied, and had not been staged")
                    }
                    ViolationKind::GateSkipped => {
                        format!("{agent} wrote without the gate “{text}”")
                    }
                    ViolationKind::DirectWithoutGrant => {
                        format!("{agent} wrote {text} directly, and has no grant for that")
                    }
                    _ => format!("{agent} wrote {text}, which the brief does not allow"),
                }
            }
        }
    }
}

/// What to do about a violation of this kind, without a capital or a full stop.
pub(crate) fn remedy_for(kind: ViolationKind) -> &'static str {
    match kind {
        ViolationKind::Incident => "if that is meant, declare it under \"writes\"",
        ViolationKind::Unconfined => "give the runner a sandbox, and drop allow_unconfined_runs",
        ViolationKind::Unfinished => "that is a crash or tampering, so find out what it did",
        ViolationKind::GrantProblem => "sign it again, or take it away",
        ViolationKind::Secret => "revoke it, since the ledger keeps it for good",
        ViolationKind::NotStaged => "find out who applied it",
        _ => "the brief has changed since, or the runner was started with another",
    }
}

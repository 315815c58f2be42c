//! Words the alerts about what agents do.

use super::alert::{Alert, AlertKind};
use crate::base::secret::{masked, masked_words, thoroughly};
use crate::base::text::{clipped, cut, first_few, masked_command};
use crate::base::time::Time;
use crate::ledger::conduct::{Deed, RowViolation};
use crate::ledger::json::{Json, string};
use crate::ledger::lines::Numbering;

/// An agent and its command, in canonical form.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) agent: &'a [u8],
    /// The `argv` without its brackets.
    pub(super) words: Option<&'a [u8]>,
}

impl Request<'_> {
    /// The command, as a message quotes it.
    pub(super) fn command(&self) -> String {
        cut(&masked_command(&Json::words(self.words.unwrap_or_default())))
    }

    /// An alert about the row on `line`. `deed` completes a sentence that starts with the agent.
    pub(super) fn alert(&self, kind: AlertKind, line: u64, deed: &str, now: Time) -> Alert {
        let agent = masked(&string::decode(self.agent)).into_owned();
        let argv = self.words.map(Json::words);
        let argv = argv.map(|words| masked_words(&words).map(String::from).collect());
        let message = format!("line {line}: {} {deed}", clipped(&agent));
        Alert { line: Some(line), agent: Some(agent), argv, ..Alert::new(kind, message, now) }
    }
}

impl Alert {
    /// For an alert about one row: if it is in the live ledger of a history, the message gives its
    /// number there too.
    pub(crate) fn with_live_line(mut self, numbering: Numbering) -> Self {
        if let Some(line) = self.line
            && let Some(rest) = self.message.strip_prefix(&format!("line {line}:"))
        {
            self.message = format!("{}:{rest}", numbering.line(line));
        }
        self
    }
}

impl From<Deed<'_>> for AlertKind {
    fn from(deed: Deed) -> Self {
        match deed {
            Deed::Incident { .. } => Self::Incident,
            Deed::UnconfinedRun { .. } | Deed::UnconfinedGate { .. } => Self::Unconfined,
            Deed::Unfinished { .. } => Self::Unfinished,
            Deed::GrantProblems(_) => Self::Grant,
        }
    }
}

/// The alert for one violation. Among an incident's files, those that are `named` already come last.
pub(crate) fn violation_alert(
    violation: RowViolation,
    named: impl Fn(&[u8]) -> bool,
    now: Time,
) -> Alert {
    thoroughly(|| worded(violation, &named, now))
}

fn worded(violation: RowViolation, named: impl Fn(&[u8]) -> bool, now: Time) -> Alert {
    let RowViolation { line, agent, deed, .. } = violation;
    let (request, kind) = (Request { agent, words: deed.words() }, deed.into());
    let bounds =
        if deed.had_only_wasm() { "so only wasmtime bounded it" } else { "outside any sandbox" };
    let (command, mut files) = (request.command(), None);
    let what = match deed {
        Deed::Incident { undeclared_writes, left_processes, .. } => {
            let mut paths: Vec<_> = Json(undeclared_writes).items().collect();
            paths.sort_by_key(|path| named(path.0));
            let paths = files
                .insert(Vec::from_iter(paths.iter().map(|path| masked(&path.text()).into_owned())));
            let mut harms =
                Vec::from_iter(left_processes.then(|| "left processes behind".to_owned()));
            if !paths.is_empty() {
                harms.push(format!("wrote undeclared files: {}", first_few(&*paths)));
            }
            format!("ran “{command}”, which {}", harms.join(" and "))
        }
        Deed::UnconfinedRun { .. } => format!("ran “{command}” unconfined, {bounds}"),
        Deed::UnconfinedGate { gate, .. } => {
            format!(
                "wrote through the gate “{}”, which ran unconfined, {bounds}",
                clipped(&string::decode(gate))
            )
        }
        Deed::Unfinished { .. } => format!(
            "started “{command}”, and no end was recorded: it tampered with the ledger, or the runner crashed"
        ),
        Deed::GrantProblems(problems) => {
            let problems = first_few(Json(problems).items().map(Json::text));
            let message = format!("line {line}: the runner will not honour a grant: {problems}");
            return Alert { line: Some(line), ..Alert::new(kind, message, now) };
        }
    };
    Alert { undeclared_writes: files, ..request.alert(kind, line, &what, now) }
}

//! Words the alerts about what agents do.

use super::alert::{Alert, AlertKind};
use crate::base::secret::{masked, masked_words};
use crate::base::text::{clipped, first_few, masked_command};
use crate::base::time::Time;
use crate::ledger::json::{Json, string};
use crate::ledger::lines::Numbering;
use crate::report::journal::{Deed, Lapse, LapseKind};

/// An agent and its command, in canonical form.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Request {
    pub(super) agent: Vec<u8>,
    /// The `argv` without its brackets.
    pub(super) words: Option<Vec<u8>>,
}

/// One thing that a run did and had not declared.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Harm {
    Wrote(String),
    LeftProcesses,
}

impl Harm {
    /// `undeclared_writes` is a list.
    pub(super) fn all(undeclared_writes: Option<Json>, left_processes: bool) -> Vec<Self> {
        let paths = undeclared_writes.into_iter().flat_map(Json::items);
        let mut harms: Vec<_> = paths.map(|path| Self::Wrote(path.text())).collect();
        harms.extend(left_processes.then_some(Self::LeftProcesses));
        harms
    }
}

impl Request {
    /// The command, as a message quotes it.
    pub(super) fn command(&self) -> String {
        clipped(&masked_command(&Json::words(self.words.as_deref().unwrap_or_default())))
    }

    /// An alert about the row on `line`. `deed` completes a sentence that starts with the agent.
    pub(super) fn alert(&self, kind: AlertKind, line: u64, deed: &str, now: Time) -> Alert {
        let agent = masked(&string::decode(&self.agent)).into_owned();
        let argv = self.words.as_deref().map(Json::words);
        let argv = argv.map(|words| masked_words(&words).map(String::from).collect());
        let message = format!("line {line}: {} {deed}", clipped(&agent));
        Alert { line: Some(line), agent: Some(agent), argv, ..Alert::new(kind, message, now) }
    }

    /// Its message names the first of `harms` first.
    pub(super) fn incident_alert(&self, line: u64, harms: &[&Harm], now: Time) -> Alert {
        let mut paths = Vec::new();
        for harm in harms {
            if let Harm::Wrote(path) = harm {
                paths.push(masked(path).into_owned());
            }
        }
        let mut deeds =
            Vec::from_iter((paths.len() < harms.len()).then(|| "left processes behind".to_owned()));
        if !paths.is_empty() {
            deeds.push(format!("wrote undeclared files: {}", first_few(&paths)));
        }
        let deed = format!("ran “{}”, which {}", self.command(), deeds.join(" and "));
        Alert {
            undeclared_writes: Some(paths),
            ..self.alert(AlertKind::Incident, line, &deed, now)
        }
    }

    pub(super) fn unconfined_alert(&self, line: u64, now: Time) -> Alert {
        let deed = format!("ran “{}” unconfined, outside any sandbox", self.command());
        self.alert(AlertKind::Unconfined, line, &deed, now)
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

pub(super) fn grant_alert(line: u64, problems: &[String], now: Time) -> Alert {
    let message =
        format!("line {line}: the runner will not honour a grant: {}", first_few(problems));
    Alert { line: Some(line), ..Alert::new(AlertKind::Grant, message, now) }
}

impl From<LapseKind> for AlertKind {
    fn from(kind: LapseKind) -> Self {
        match kind {
            LapseKind::Incident => Self::Incident,
            LapseKind::Unconfined => Self::Unconfined,
            LapseKind::Grant => Self::Grant,
        }
    }
}

/// The alert for a lapse in a journal.
pub(crate) fn lapse_alert(lapse: &Lapse, deed: &Deed, now: Time) -> Alert {
    let request = Request { agent: deed.agent.to_vec(), words: Some(deed.words.to_vec()) };
    let details = (!deed.details.is_empty()).then_some(Json(deed.details));
    match lapse.kind {
        LapseKind::Incident => {
            let harms = Harm::all(details, deed.left_processes);
            request.incident_alert(lapse.line, &Vec::from_iter(&harms), now)
        }
        LapseKind::Unconfined => request.unconfined_alert(lapse.line, now),
        LapseKind::Grant => {
            let problems: Vec<_> =
                details.into_iter().flat_map(Json::items).map(Json::text).collect();
            grant_alert(lapse.line, &problems, now)
        }
    }
}

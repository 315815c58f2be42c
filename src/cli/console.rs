//! Standard output, standard error and the exit code.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::config::ConfigOptions;
use crate::base::secret::{swept, thoroughly};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::ledger::chain::Verdict;
use crate::ledger::last_row::refuse_writing_during_a_command;
use crate::ledger::{Ledger, Progress};
use crate::project::{OutputFile, live_runner_warning};
use crate::render::{self, Style, ToText, printable};
use crate::watch::Alert;

/// How long a scan runs before it gets a progress bar.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);

/// The exit code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Done = 0,
    /// The ledger has a finding, or a path was refused.
    Finding = 1,
    NotDone = 2,
    GateFailed = 3,
}

impl Outcome {
    pub(super) fn of(verdict: &Verdict) -> Self {
        Self::of_gate(verdict, true)
    }

    /// The outcome of a job that has a gate. A finding outranks a gate that failed.
    pub(super) fn of_gate(verdict: &Verdict, passed: bool) -> Self {
        match (verdict.is_consistent(), passed) {
            (false, _) => Self::Finding,
            (true, false) => Self::GateFailed,
            (true, true) => Self::Done,
        }
    }

    pub(super) fn of_error(error: &Error) -> Self {
        if error.kind() == ErrorKind::Refused { Self::Finding } else { Self::NotDone }
    }

    /// The outcome of two jobs together: a finding, else an error, else a gate that failed.
    pub(super) fn or_graver(self, other: Self) -> Self {
        let gravest_first = [Self::Finding, Self::NotDone, Self::GateFailed];
        gravest_first.into_iter().find(|grave| [self, other].contains(grave)).unwrap_or(Self::Done)
    }
}

impl From<Outcome> for ExitCode {
    fn from(outcome: Outcome) -> Self {
        Self::from(outcome as u8)
    }
}

/// Writes `bytes`, and ignores a closed pipe. That is the reader's choice, and the job still ends
/// with its own exit code.
pub(super) fn write_unless_closed(output: &mut OutputFile, bytes: &[u8]) -> io::Result<()> {
    match output.write_all(bytes) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

pub(super) fn stdout() -> Result<OutputFile> {
    OutputFile::of_stream(io::stdout(), "the output")
}

/// The error with its remedy worded as options.
fn with_advice(error: &Error) -> Error {
    let advice = match error.remedy() {
        Some(Remedy::ChooseLedger) => {
            "name the team's root with --project, or a copy with --ledger"
        }
        Some(Remedy::NameBrief) => "name the team's brief with --brief",
        Some(Remedy::SupplyKey) => "if you have the key, put it there or pass --key-file",
        Some(Remedy::SupplyKeyToSeal) => {
            "pass --key-file, or --keyless to seal rows that may be forged"
        }

        Some(Remedy::LeaveSandbox) => {
            "an agent's sandbox hides that folder, so have the operator run this outside it"
        }
        _ => return error.clone(),
    };
    Error::new(error.kind(), format!("{error}; {advice}"))
}

/// The streams, and the options that every command takes.
pub(super) struct Console {
    pub(super) config: ConfigOptions,
    pub(super) json: bool,
    /// The files of `--mask-from`.
    pub(super) mask_files: Vec<PathBuf>,
    /// Whether the JSON is a stream with a value on each line, so that an error is one line too.
    is_json_by_line: bool,
}

#[derive(Serialize)]
struct Failure<'a> {
    error: &'a Error,
}

impl Console {
    pub(super) fn new(json: bool, is_json_by_line: bool) -> Self {
        Self { config: ConfigOptions::default(), json, mask_files: Vec::new(), is_json_by_line }
    }

    pub(super) fn style(&self) -> Style {
        let columns = std::env::var("COLUMNS")
            .ok()
            .and_then(|columns| columns.parse().ok())
            .filter(|columns| *columns > 0);
        let of_terminal =
            || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
        Style {
            width: columns.or_else(of_terminal),
            color: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        }
    }

    pub(super) fn print(&self, text: &str) -> Result<()> {
        write_unless_closed(&mut stdout()?, text.as_bytes()).map_err(Error::output)
    }

    /// Prints a result as JSON or as text.
    pub(super) fn present(&self, result: &(impl Serialize + ToText)) -> Result<()> {
        self.print(&if self.json { render::json(result) } else { result.to_text(&self.style()) })
    }

    /// Prints an alert as one line. Returns false if nobody is listening any more.
    pub(super) fn print_alert(&self, alert: &Alert, output: &mut OutputFile) -> Result<bool> {
        let line = if self.json { render::json_line(alert) } else { alert.to_text(&self.style()) };
        match output.write_all(line.as_bytes()) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(false),
            written => written.map(|()| true).map_err(Error::output),
        }
    }

    /// Writes to standard error, where a failure has nowhere to be reported.
    pub(super) fn note(&self, text: &str) {
        if let Ok(mut stderr) = OutputFile::of_stream(io::stderr(), "standard error") {
            let _ = stderr.write_all(text.as_bytes());
        }
    }

    pub(super) fn note_each(&self, label: &str, lines: &[String]) {
        let note = |line: &String| format!("{label}{}\n", printable(&swept(line)));
        thoroughly(|| Vec::from_iter(lines.iter().map(note)))
            .iter()
            .for_each(|text| self.note(text));
    }

    /// Warns if writing to `path` could become an incident of an agent's command.
    pub(super) fn warn_of_writing(&self, path: &Path) {
        self.note_each("warning: ", live_runner_warning(path).as_slice());
    }

    /// Fails if writing to `path` is certain to become one, and else warns if it may.
    pub(super) fn before_writing(&self, path: &Path) -> Result<()> {
        refuse_writing_during_a_command(path).map(|()| self.warn_of_writing(path))
    }

    /// For output that has no room for the verdict: says it on standard error if it has news.
    pub(super) fn note_verdict(&self, verdict: &Verdict) {
        self.note_verdict_under("", verdict);
    }

    /// The same, with a `heading` in front.
    pub(super) fn note_verdict_under(&self, heading: &str, verdict: &Verdict) {
        let has_remarks = !verdict.warnings.is_empty() || !verdict.accepted.is_empty();
        if has_remarks || !verdict.is_consistent() || !verdict.checked.head {
            self.note(&format!("{heading}{}", verdict.to_text(&Style::default())));
        }
    }

    /// What an error puts on standard output, and on standard error.
    fn failure_texts(&self, error: &Error) -> [String; 2] {
        let error = &with_advice(error);
        let json = match (self.json, self.is_json_by_line) {
            (false, _) => String::new(),
            (true, false) => render::json(&Failure { error }),
            (true, true) => render::json_line(&Failure { error }),
        };
        [json, format!("error: {}\n", printable(&swept(&error.to_string())))]
    }

    pub(super) fn fail(&self, error: &Error) -> Outcome {
        let [json, message] = self.failure_texts(error);
        let _ = self.print(&json);
        self.note(&message);
        Outcome::of_error(error)
    }

    /// Prints the argument parser's message. Unlike other errors, it keeps its line ends.
    pub(super) fn fail_with_usage(&self, message: &str) {
        let [json, _] = self.failure_texts(&Error::usage(message));
        let _ = self.print(&json);
        let message = swept(message);
        let lines: Vec<_> = message.lines().map(printable).collect();
        self.note(&format!("error: {}\n", lines.join("\n")));
    }
}

/// Draws a bar once a scan has run for a second, if someone is watching. Dropping the ledger
/// clears the bar.
pub(super) fn with_progress_bar(ledger: Ledger) -> Ledger {
    if !io::stderr().is_terminal() {
        return ledger;
    }
    let (started, bar) = (Instant::now(), OnceLock::new());
    ledger.on_progress(move |progress| {
        if started.elapsed() >= PROGRESS_DELAY {
            bar.get_or_init(|| new_bar(progress)).set_position(progress.bytes);
        }
    })
}

/// Runs a `job` of many scans, whose length is not known. Once that has taken a second, it shows for
/// how long it has run, if someone is watching.
pub(super) fn with_spinner<T>(job: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return job();
    }
    let (running, ended) = mpsc::channel::<()>();
    let spin = move || {
        let style =
            ProgressStyle::with_template("scanning {spinner} {elapsed}").expect("a valid template");
        let (spinner, mut pause) = (ProgressBar::no_length().with_style(style), PROGRESS_DELAY);
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            spinner.tick();
            pause = PROGRESS_DELAY / 10;
        }
        spinner.finish_and_clear();
    };
    std::thread::scope(|scope| {
        // If no thread can be started, the job goes without.
        let _ = std::thread::Builder::new().spawn_scoped(scope, spin);
        let _running = running;
        job()
    })
}

fn new_bar(progress: Progress) -> ProgressBar {
    let (bar, template) = match progress.total_bytes {
        Some(total) => (
            ProgressBar::new(total),
            "scanning {wide_bar} {decimal_bytes} of {decimal_total_bytes}",
        ),
        None => (ProgressBar::no_length(), "scanning {spinner} {decimal_bytes}"),
    };
    let style = ProgressStyle::with_template(template).expect("a valid template");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

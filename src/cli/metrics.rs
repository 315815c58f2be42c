//! Metrics files, which must never stay green when a scan fails.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::console::Console;
use crate::error::{Error, Result};
use crate::ledger::filter::Filter;
use crate::ledger::last_row::refuse_writing_during_a_command;
use crate::project::{OutputFile, Project};
use crate::render;
use crate::target::check_output;

/// How often a watch writes its metrics while rows arrive.
const WHEN_BUSY: Duration = Duration::from_secs(1);
/// How often it writes them without new rows, since the head may still have changed.
const WHEN_IDLE: Duration = Duration::from_secs(15);

#[derive(Args)]
pub(super) struct LabelOption {
    /// The metrics' `project` label, for projects whose folders have one name [default: that name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new(), hide_short_help = true)]
    pub(super) label: Option<String>,
}

impl LabelOption {
    /// `project` is the project's name, and `copy` the value of `--ledger`.
    pub(super) fn or_name_of(&self, project: String, copy: Option<&Path>) -> String {
        self.label.clone().unwrap_or_else(|| match copy {
            Some(copy) if copy.as_os_str() == "-" => "the input".to_owned(),
            Some(copy) => last_step(copy),
            None => project,
        })
    }
}

/// The name of a folder, which need not exist.
pub(super) fn folder_name(folder: &Path) -> String {
    last_step(&folder.canonicalize().unwrap_or_else(|_| folder.to_owned()))
}

fn last_step(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

fn write(path: &Path, text: &str) -> Result<()> {
    refuse_writing_during_a_command(path)?;
    let mut file = OutputFile::create(&Project::without_files(), path)?;
    file.write_all(text.as_bytes()).map_err(Error::output)?;
    file.finish()
}

/// The file in which a watch keeps its metrics up to date.
pub(super) struct MetricsFile<'a> {
    path: &'a Path,
    written: Option<Instant>,
    /// Whether the figures may have changed since it was written.
    pub(super) is_stale: bool,
}

impl<'a> MetricsFile<'a> {
    pub(super) fn new(path: &'a Path, console: &Console) -> Self {
        console.warn_of_writing(path);
        Self { path, written: None, is_stale: true }
    }

    /// Writes the metrics if they are due, and `text` has any.
    ///
    /// A failure of the first write is an error. A later one is only a warning, because a disk that
    /// fills up must not end the alerts.
    pub(super) fn refresh(
        &mut self,
        has_alerts: bool,
        console: &Console,
        text: impl FnOnce() -> Option<String>,
    ) -> Result<()> {
        let pause = if self.is_stale { WHEN_BUSY } else { WHEN_IDLE };
        if !has_alerts && self.written.is_some_and(|when| when.elapsed() < pause) {
            return Ok(());
        }
        let Some(text) = text() else { return Ok(()) };
        let is_first = self.written.replace(Instant::now()).is_none();
        self.is_stale = false;
        match write(self.path, &text) {
            Err(error) if !is_first => console.note_each("warning: ", &[error.to_string()]),
            written => written?,
        }
        Ok(())
    }
}

/// Replaces the metrics in `file` with those of a scan that ended in `error`.
///
/// The scan may have failed before it could check that `file` is none of its inputs. So only a file
/// of metrics is replaced.
fn record_failure(file: &Path, label: &str, error: &Error, console: &Console) {
    if error.path() == Some(file) || (file.exists() && !is_metrics_file(file)) {
        return;
    }
    let text = render::prometheus_of_failure(label);
    if let Err(error) =
        check_output(file, &console.config.all_files()).and_then(|()| write(file, &text))
    {
        console.note_each("warning: ", &[error.to_string()]);
    }
}

/// Whether it is a regular file that is empty, or names one of our metrics at its start.
fn is_metrics_file(path: &Path) -> bool {
    let mut start = String::new();
    let read_start = |file: File| file.take(32).read_to_string(&mut start);
    path.is_file()
        && File::open(path).and_then(read_start).is_ok()
        && (start.is_empty() || start.contains("ledgerscan_"))
}

/// Runs a job that writes metrics to `output`, or else to standard output. If it fails, the metrics
/// say so.
pub(super) fn with_failure_recorded<T>(
    output: Option<&Path>,
    label: &str,
    console: &Console,
    job: impl FnOnce() -> Result<T>,
) -> Result<T> {
    job().inspect_err(|error| match output {
        Some(file) => record_failure(file, label, error, console),
        None => drop(console.print(&render::prometheus_of_failure(label))),
    })
}

pub(super) fn warn_of_a_window(filter: &Filter, console: &Console) {
    if filter.since.is_some() || filter.until.is_some() {
        let warning = "With a time filter the counters can fall, which Prometheus takes for a \
            restart. Leave the filter out, and choose the period in the query.";
        console.note_each("warning: ", &[warning.to_owned()]);
    }
}

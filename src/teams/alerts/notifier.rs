//! Runs the `notify` command for one alert.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use wait_timeout::ChildExt;

use crate::base::text::json_line;
use crate::error::{Error, ErrorKind, Result};
use crate::target::config::Config;
use crate::watch::Alert;

const TIMEOUT: Duration = Duration::from_secs(30);

pub(in crate::teams) struct Notifier {
    /// The program and its arguments. It is never empty.
    command: Vec<String>,
    /// It runs in the configuration's folder, and never in a project.
    folder: PathBuf,
    timeout: Duration,
}

pub(in crate::teams) struct SendFailure {
    pub(in crate::teams) error: Error,
    pub(in crate::teams) timed_out: bool,
}

impl Notifier {
    pub(in crate::teams) fn of(config: &Config) -> Option<Self> {
        let (command, folder) = (config.notify.clone()?, config.path.parent()?.to_owned());
        Some(Self { command, folder, timeout: TIMEOUT })
    }

    pub(in crate::teams) fn required(config: &Config) -> Result<Self> {
        let problem = "no alert can be sent, because it has no `notify`; set that to a command, as in \
                       notify = [\"page-me\"]";
        Self::of(config).ok_or_else(|| Error::invalid(&config.path, problem))
    }

    pub(super) fn send(&self, alert: &Alert) -> Result<(), SendFailure> {
        let outcome = self.run(json_line(alert));
        let what = match &outcome {
            Ok(Some(status)) if status.success() => return Ok(()),
            Ok(Some(status)) => format!("failed ({status})"),
            Ok(None) => format!("was stopped after {} s", self.timeout.as_secs()),
            Err(cause) => format!("could not be run ({cause})"),
        };
        let (program, team) = (&self.command[0], alert.team.as_deref().unwrap_or_default());
        let message = format!(
            "the notify command {program} {what}, so the alerts of {team} wait to be sent again"
        );
        Err(SendFailure {
            error: Error::new(ErrorKind::Io, message),
            timed_out: matches!(outcome, Ok(None)),
        })
    }

    /// `None` if it took too long.
    fn run(&self, line: String) -> std::io::Result<Option<ExitStatus>> {
        // Its output must not get into ours. In a group of its own, all that it starts can be stopped.
        let mut child = Command::new(&self.command[0])
            .args(&self.command[1..])
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .process_group(0)
            .spawn()?;
        // A command that never reads would block the write of a long line. It need not read at all.
        let stdin = child.stdin.take();
        let writer = std::thread::Builder::new()
            .spawn(move || stdin.map(|mut pipe| pipe.write_all(line.as_bytes())));
        let status = writer.and_then(|_| child.wait_timeout(self.timeout));
        if !matches!(status, Ok(Some(_))) {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            // It may have left its group.
            let _ = child.kill().and_then(|()| child.wait());
        }
        status
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::time::Time;
    use crate::watch::AlertKind;

    #[test]
    fn a_command_that_hangs_is_stopped_with_all_that_it_started() {
        let folder = tempfile::tempdir().unwrap();
        let script = "mkfifo alive; sleep 600 > alive & sleep 600";
        let command = ["sh", "-c", script].map(String::from).to_vec();
        let notifier =
            Notifier { command, folder: folder.path().to_owned(), timeout: Duration::from_secs(1) };
        // It never reads, and this is more than a pipe holds.
        let alert = Alert::new(AlertKind::Incident, "x".repeat(1 << 20), Time::now());

        std::thread::scope(|scope| {
            let sending = scope.spawn(|| notifier.send(&alert));
            let pipe = folder.path().join("alive");
            while !pipe.exists() {
                std::thread::sleep(Duration::from_millis(2));
            }
            // The read ends only when the command's child has.
            assert_eq!(std::fs::read(pipe).unwrap(), b"");
            assert!(sending.join().unwrap().is_err_and(|failure| failure.timed_out));
        });
    }
}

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
use crate::watch::{Alert, AlertKind};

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
    pub(super) timed_out: bool,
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

    pub(in crate::teams) fn send(&self, alert: &Alert) -> Result<(), SendFailure> {
        let outcome = self.run(json_line(alert));
        let what = match &outcome {
            Ok(Some(status)) if status.success() => return Ok(()),
            Ok(Some(status)) => format!("failed ({status})"),
            Ok(None) => format!("was stopped after {} s", self.timeout.as_secs()),
            Err(cause) => format!("could not be run ({cause})"),
        };
        let (program, team) = (&self.command[0], alert.team.as_deref().unwrap_or_default());
        let mut message = format!("the notify command {program} {what}");
        if alert.alert != AlertKind::Test {
            message += &format!(", so alerts of {team} wait to be sent again");
        }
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
        // The line is shorter than any pipe, so the write never waits. The command need not read it.
        drop(child.stdin.take().map(|mut pipe| pipe.write_all(line.as_bytes())));
        let status = child.wait_timeout(self.timeout);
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

    #[test]
    fn a_command_that_hangs_is_stopped_with_all_that_it_started() {
        let folder = tempfile::tempdir().unwrap();
        let script = "mkfifo alive; sleep 600 > alive & sleep 600";
        let command = ["sh", "-c", script].map(String::from).to_vec();
        let notifier =
            Notifier { command, folder: folder.path().to_owned(), timeout: Duration::from_secs(1) };
        let alert = Alert::new(AlertKind::Incident, String::new(), Time::now());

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

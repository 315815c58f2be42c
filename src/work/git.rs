//! Asks `git` about a project's repository, which nobody vouches for.
//!
//! Only plumbing is run. That starts no filter, pager, diff driver or signature check. What it could still
//! start, a file monitor or the fetch of a missing object, is switched off.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::base::text::clipped;
use crate::base::time::Time;
use crate::error::{Error, ErrorKind, Result};

/// With these, git would read another repository than the project's.
const FOREIGN_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];
const VARIABLES: [(&str, &str); 6] = [
    ("GIT_NO_LAZY_FETCH", "1"),
    // An older git knows only this one. No protocol has that name.
    ("GIT_ALLOW_PROTOCOL", "none"),
    // Either could show one commit in the place of another.
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_GRAFT_FILE", ""),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("LC_ALL", "C"),
];

pub(crate) struct Repository<'a> {
    folder: &'a Path,
    /// The project's path from the repository's root. It is empty, or ends in `/`.
    pub(super) prefix: Vec<u8>,
    pub(super) is_shallow: bool,
}

impl<'a> Repository<'a> {
    /// The repository that the project in `folder` lies in.
    pub(crate) fn around(folder: &'a Path) -> Result<Self> {
        let repository = Self { folder, prefix: Vec::new(), is_shallow: false };
        let output =
            repository.output(&["rev-parse", "--is-shallow-repository", "--show-prefix"], b"");
        let output = output.map_err(|error| match error.kind() {
            ErrorKind::Invalid => {
                Error::invalid(folder, format!("{error}; name a project that is in a git checkout"))
            }
            _ => error,
        })?;
        let mut lines =
            output.strip_suffix(b"\n").unwrap_or(&output).splitn(2, |byte| *byte == b'\n');
        let is_shallow = lines.next() == Some(b"true");
        Ok(Self { prefix: lines.next().unwrap_or_default().to_vec(), is_shallow, ..repository })
    }

    /// Runs git with this input, and lets `read` take its output as it comes.
    pub(super) fn run<T>(
        &self,
        arguments: &[&str],
        input: &[u8],
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T> {
        let mut command = Command::new("git");
        command.args([OsStr::new("-C"), self.folder.as_os_str()]).args([
            "--no-pager",
            "-c",
            "core.fsmonitor=",
        ]);
        command
            .args(arguments)
            .envs(VARIABLES)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        for name in FOREIGN_VARIABLES {
            command.env_remove(name);
        }
        let missing = || Error::not_found("git is not on the PATH; install it");
        let mut child = command.spawn().map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => missing(),
            _ => Error::io("run", Path::new("git"), cause),
        })?;
        let piped = "it was piped";
        let (mut stdin, mut stderr) =
            (child.stdin.take().expect(piped), child.stderr.take().expect(piped));
        let stdout = child.stdout.take().expect(piped);
        let mut complaint = Vec::new();
        let value = std::thread::scope(|scope| {
            // If git stops early, its status says why.
            std::thread::Builder::new().spawn_scoped(scope, move || stdin.write_all(input).ok())?;
            std::thread::Builder::new()
                .spawn_scoped(scope, || stderr.read_to_end(&mut complaint).ok())?;
            read(&mut BufReader::with_capacity(1 << 16, stdout))
        });
        let status = child.wait().map_err(|cause| Error::io("run", Path::new("git"), cause))?;
        // POSIX lets a start fail only with this status, and under qemu it does.
        if status.code() == Some(127) && complaint.is_empty() {
            return Err(missing());
        }
        // `merge-base` says that there is none by status 1 alone.
        if !status.success() && (status.code() != Some(1) || !complaint.is_empty()) {
            let complaint = String::from_utf8_lossy(&complaint);
            let complaint = complaint
                .lines()
                .find_map(|line| line.strip_prefix("fatal: "))
                .unwrap_or(complaint.trim());
            if value.is_ok() || !complaint.is_empty() {
                let message = format!("git {} failed: {}", arguments[0], clipped(complaint));
                return Err(Error::new(ErrorKind::Invalid, message));
            }
        }
        value.map_err(|cause| Error::io("read the repository of", self.folder, cause))
    }

    pub(super) fn output(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.run(arguments, input, |reader| {
            let mut output = Vec::new();
            reader.read_to_end(&mut output).map(|_| output)
        })
    }

    /// The same for output that is ASCII.
    pub(super) fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(arguments, b"")?).into_owned())
    }

    /// The full id of the commit that a revision names. As input, it cannot be taken for an option.
    pub(super) fn commit(&self, revision: &str) -> Result<String> {
        let input = format!("{revision}^{{commit}}\n");
        let output = self.output(&["cat-file", "--batch-check=%(objectname)"], input.as_bytes())?;
        match output.strip_suffix(b"\n") {
            Some(id) if id.iter().all(u8::is_ascii_hexdigit) => {
                Ok(String::from_utf8_lossy(id).into_owned())
            }
            _ if self.is_shallow => {
                Err(too_shallow(&format!("has no commit `{}`", clipped(revision))))
            }
            _ => Err(Error::not_found(format!(
                "git knows no commit `{}`; check its spelling, or fetch it and name it as in origin/main",
                clipped(revision)
            ))),
        }
    }

    /// When a commit was made.
    pub(crate) fn time_of(&self, revision: &str) -> Result<Time> {
        let line = self.text(&[
            "rev-list",
            "--max-count=1",
            "--timestamp",
            &self.commit(revision)?,
            "--",
        ])?;
        let time = line
            .split(' ')
            .next()
            .and_then(|seconds| Time::from_unix_seconds(seconds.parse().ok()?));
        time.ok_or_else(|| {
            Error::invalid(
                self.folder,
                format!("the commit `{}` has no usable time", clipped(revision)),
            )
        })
    }
}

/// `lack` completes "this clone is shallow, and".
pub(super) fn too_shallow(lack: &str) -> Error {
    Error::not_found(format!(
        "this clone is shallow, and {lack}; fetch both branches with `git fetch --unshallow`, or in GitHub Actions set fetch-depth: 0"
    ))
}

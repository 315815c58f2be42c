//! The one way to write a file: whole or not at all, and durably.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags};

use super::project::RUNNER_FOLDER;
use super::{Place, Project};
use crate::error::{Error, Result};

/// A temporary file beside its destination. Dropping it unpublished removes it.
pub(crate) struct Draft {
    place: Place,
    temporary_name: OsString,
    file: File,
}

impl Draft {
    /// Starts the next version of the file at `place`, with the mode and owner that it has now.
    pub(crate) fn new(place: Place) -> Result<Self> {
        let current = place.open()?;
        let temporary_name = OsString::from(format!(".ledgerscan-{:016x}.tmp", fastrand::u64(..)));
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mode = Mode::from_raw_mode(if current.is_some() { 0o600 } else { 0o666 });
        let file = rustix::fs::openat(&place.folder, &temporary_name, flags, mode)
            .map_err(|cause| Error::io("write", place.path(), cause))?;
        let draft = Self {
            place,
            temporary_name,
            file: file.into(),
        };
        if let Some(current) = current {
            draft
                .inherit_access(&current)
                .map_err(|cause| draft.failure(cause))?;
        }
        Ok(draft)
    }

    /// A draft with all its content.
    pub(crate) fn holding(place: Place, content: &[u8]) -> Result<Self> {
        let mut draft = Self::new(place)?;
        draft
            .file
            .write_all(content)
            .map_err(|cause| draft.failure(cause))?;
        Ok(draft)
    }

    fn inherit_access(&self, current: &File) -> io::Result<()> {
        let metadata = current.metadata()?;
        // Only root may give a file away, and only a member may give it to a group.
        let _ = fchown(&self.file, None, Some(metadata.gid()));
        let _ = fchown(&self.file, Some(metadata.uid()), None);
        self.file.set_permissions(metadata.permissions())
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        Error::io("write", self.place.path(), cause)
    }

    /// Puts the draft in place of whatever is there.
    pub(crate) fn replace(self) -> Result<()> {
        let Place { folder, name, .. } = &self.place;
        self.publish(|| rustix::fs::renameat(folder, &self.temporary_name, folder, name))
    }

    /// Puts the draft in place, and fails if something is there.
    pub(crate) fn create(self) -> Result<()> {
        let Place { folder, name, .. } = &self.place;
        let link =
            || rustix::fs::linkat(folder, &self.temporary_name, folder, name, AtFlags::empty());
        // Some file systems have no hard links.
        let rename = || rustix::fs::renameat(folder, &self.temporary_name, folder, name);
        self.publish(|| {
            link().or_else(|cause| {
                if self.place.is_taken() {
                    Err(cause)
                } else {
                    rename()
                }
            })
        })
    }

    fn publish(&self, give_name: impl Fn() -> rustix::io::Result<()>) -> Result<()> {
        let steps = || {
            self.file.sync_all()?;
            give_name()?;
            self.place.folder.sync_all()
        };
        steps().map_err(|cause| self.failure(cause))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = rustix::fs::unlinkat(&self.place.folder, &self.temporary_name, AtFlags::empty());
    }
}

/// Refuses a path that is under a `.agentteams` folder, or under the one that this project's links to.
pub(crate) fn refuse_runner_folder(project: &Project, path: &Path) -> Result<()> {
    let resolved = resolve(path);
    let own = project.root().join(RUNNER_FOLDER).canonicalize();
    let is_named_so = resolved
        .iter()
        .any(|step| step.eq_ignore_ascii_case(RUNNER_FOLDER));
    if is_named_so || own.is_ok_and(|own| resolved.starts_with(own)) {
        return Err(Error::refused(
            path,
            "only the runner writes under .agentteams; choose another place",
        ));
    }
    Ok(())
}

/// `path` with the links resolved in as much of it as exists.
fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let from_ancestor = |ancestor: &Path| {
        let mut resolved = ancestor.canonicalize().ok()?;
        resolved.extend(absolute.strip_prefix(ancestor).ok()?);
        Some(resolved)
    };
    absolute
        .ancestors()
        .find_map(from_ancestor)
        .unwrap_or(absolute.clone())
}

/// A file that appears, or replaces the one before it, only when it is finished.
///
/// ```
/// use std::io::Write;
/// # let folder = tempfile::tempdir()?;
/// # let project = ledgerscan::Project::open(&folder)?;
/// let path = project.root().join("report.txt");
/// let mut file = ledgerscan::OutputFile::create(&project, &path)?;
/// file.write_all(b"text")?;
/// assert!(!path.exists());
/// file.finish()?;
/// assert!(path.exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct OutputFile(Destination);

enum Destination {
    Regular(Draft),
    /// A pipe or a device, which must not be replaced.
    Special(File),
}

impl OutputFile {
    /// Starts the file, following a link to it. A path under `.agentteams` is refused.
    pub fn create(project: &Project, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        refuse_runner_folder(project, path)?;
        let cannot_write = |cause| Error::io("write", path, cause);
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            let special = File::options()
                .write(true)
                .open(path)
                .map_err(cannot_write)?;
            return Ok(Self(Destination::Special(special)));
        }
        let target = resolve(path);
        let (Some(folder), Some(name)) = (target.parent(), target.file_name()) else {
            return Err(cannot_write(io::ErrorKind::IsADirectory.into()));
        };
        let place = Place::new(File::open(folder).map_err(cannot_write)?, folder, name);
        Ok(Self(Destination::Regular(Draft::new(place)?)))
    }

    /// Puts the file in place. Without this call nothing changes.
    pub fn finish(self) -> Result<()> {
        match self.0 {
            Destination::Regular(draft) => draft.replace(),
            Destination::Special(_) => Ok(()),
        }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.0 {
            Destination::Regular(draft) => draft.file.write(bytes),
            Destination::Special(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

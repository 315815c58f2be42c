//! Files that the user names for output, and where they must not be.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::root::{Project, RUNNER_FOLDER};
use crate::base::fs::{DirEntry, Draft};
use crate::error::{Error, Result};

/// Refuses a path that is under any `.agentteams` folder, or under the folder that `project`'s
/// links to.
pub(crate) fn refuse_runner_folder(project: Option<&Project>, path: &Path) -> Result<()> {
    let resolved = resolve(path);
    let own = project.and_then(|project| project.root().join(RUNNER_FOLDER).canonicalize().ok());
    let is_named_so = resolved.iter().any(|step| step.eq_ignore_ascii_case(RUNNER_FOLDER));
    if is_named_so || own.is_some_and(|own| resolved.starts_with(own)) {
        let reason = "only the runner writes under .agentteams; choose another place";
        return Err(Error::refused(path, reason));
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
    absolute.ancestors().find_map(from_ancestor).unwrap_or(absolute.clone())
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
        refuse_runner_folder(Some(project), path)?;
        let cannot_write = |cause| Error::io("write", path, cause);
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            let special = File::options().write(true).open(path).map_err(cannot_write)?;
            return Ok(Self(Destination::Special(special)));
        }
        let target = resolve(path);
        let (Some(folder), Some(name)) = (target.parent(), target.file_name()) else {
            return Err(cannot_write(io::ErrorKind::IsADirectory.into()));
        };
        let entry = DirEntry::new(File::open(folder).map_err(cannot_write)?, folder, name);
        Ok(Self(Destination::Regular(Draft::new(entry)?)))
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
            Destination::Regular(draft) => draft.file().write(bytes),
            Destination::Special(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! Where `--output`, or its absence, sends a command's result.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ledgerscan::{Error, ErrorKind, OutputFile, Project, Result};

use super::console::{Stdout, write_failure};

/// Streamed output is held back up to this size, so that a short job that fails prints only its
/// error.
const HELD_BYTES: usize = 1 << 20;

pub(super) enum Destination {
    Stdout { held: Vec<u8> },
    File { file: OutputFile, path: PathBuf },
}

impl Destination {
    /// `inputs` are files that the command reads, and so must not replace.
    pub(super) fn open<'a>(
        project: &Project,
        output: Option<&Path>,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        let Some(path) = output.filter(|path| path.as_os_str() != "-") else {
            return Ok(Self::stdout());
        };
        refuse_inputs(path, inputs)?;
        Ok(Self::File { file: OutputFile::create(project, path)?, path: path.to_owned() })
    }

    pub(super) fn stdout() -> Self {
        Self::Stdout { held: Vec::new() }
    }

    pub(super) fn is_file(&self) -> bool {
        matches!(self, Self::File { .. })
    }

    /// Writes the last of the output, and puts a file in place.
    pub(super) fn finish_with(self, text: &str) -> Result<()> {
        match self {
            Self::Stdout { held } => {
                let written =
                    Stdout.write_all(&held).and_then(|()| Stdout.write_all(text.as_bytes()));
                written.map_err(|cause| write_failure("the output", &cause))
            }
            Self::File { mut file, path } => {
                file.write_all(text.as_bytes())
                    .map_err(|cause| write_failure(path.display(), &cause))?;
                file.finish()
            }
        }
    }
}

pub(super) fn refuse_inputs<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let identity = |path: &Path| {
        path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()))
    };
    if identity(output)
        .is_some_and(|own| inputs.into_iter().any(|input| identity(input) == Some(own)))
    {
        let message = format!(
            "refused {}: this command reads that file; choose another --output",
            output.display()
        );
        return Err(Error::new(ErrorKind::Refused, message));
    }
    Ok(())
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File { file, .. } => file.write(bytes),
            Self::Stdout { held } => {
                held.extend_from_slice(bytes);
                if held.len() > HELD_BYTES {
                    Stdout.write_all(held)?;
                    held.clear();
                }
                Ok(bytes.len())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

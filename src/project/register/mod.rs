//! The need register, `mcp-needs.csv`: finding it, reading it and rewriting it.

mod edit;
pub(crate) mod encoding;
mod lock;
mod records;
mod row;
mod sheet;

use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

pub(crate) use edit::Edit;
use encoding::Encoding;
use lock::WriteLock;
pub(crate) use lock::lock_folder;
pub use row::RegisterRow;
pub(crate) use row::{Column, Status};
pub(crate) use sheet::Sheet;

use crate::base::fs::{DirEntry, MAX_DOCUMENT, read_document};
use crate::base::text::{Decoded, UTF8_BOM, decode_as};
use crate::error::{Error, Result};
use crate::next_step::flag::REGISTER;
use crate::next_step::{Inputs, NextStep};
use crate::project::{Project, REGISTER_NAME, refuse_runner_folder};

/// A register that exists, as it was when it was read.
pub(crate) struct RegisterFile {
    entry: DirEntry,
    pub(crate) sheet: Sheet,
    /// Warnings about which file was chosen, and about its lines.
    pub(crate) warnings: Vec<String>,
    /// Held from before reading until the change is saved.
    lock: Option<WriteLock>,
}

impl RegisterFile {
    /// The `named` register, which must exist, or else the project's, if it has one.
    pub(crate) fn read(project: &Project, named: Option<&Path>) -> Result<Option<Self>> {
        let found = locate(project, named)?;
        found
            .map(|(entry, warnings)| Self::open(entry, warnings, None, &project.inputs(named)))
            .transpose()
    }

    /// [`Self::read`] for a change: other writers wait, and all of the file must be understood.
    pub(crate) fn read_locked(project: &Project, named: Option<&Path>) -> Result<Option<Self>> {
        let Some((entry, warnings, lock)) = locate_and_lock(project, named)? else {
            return Ok(None);
        };
        let file = Self::open(entry, warnings, Some(lock), &project.inputs(named))?;
        file.sheet.require_whole(file.path())?;
        Ok(Some(file))
    }

    fn open(
        entry: DirEntry,
        mut warnings: Vec<String>,
        lock: Option<WriteLock>,
        inputs: &Inputs,
    ) -> Result<Self> {
        let path = entry.path();
        let bytes = match &lock {
            Some(lock) => read_document(lock.file(), path)?,
            None => read_document(
                &entry.open()?.ok_or_else(|| Error::io("open", path, NotFound))?,
                path,
            )?,
        };
        let mut sheet = Sheet::parse(&bytes, path, inputs)?;
        warnings.append(&mut sheet.warnings);
        Ok(Self { entry, sheet, warnings, lock })
    }

    pub(crate) fn path(&self) -> &Path {
        self.entry.path()
    }

    /// Replaces the file, and gives the row as it now reads.
    pub(crate) fn save(self, edit: &Edit) -> Result<RegisterRow> {
        let (bytes, mut edited) = self.sheet.edited(edit, self.path())?;
        let lock = self.lock.expect("a register is read under its lock before it is changed");
        lock.replace(&self.entry, &bytes)?;
        Ok(edited.rows.swap_remove(edit.row.unwrap_or(self.sheet.rows.len())))
    }
}

/// Saves the register again as UTF-8 with a BOM, if there is one. Returns its path, and false if it was
/// left alone because it can be read as it is.
pub(crate) fn convert(
    project: &Project,
    named: Option<&Path>,
    from: &'static encoding_rs::Encoding,
) -> Result<Option<(PathBuf, bool)>> {
    let Some((entry, _, lock)) = locate_and_lock(project, named)? else { return Ok(None) };
    let (path, inputs) = (entry.path(), project.inputs(named));
    let bytes = read_document(lock.file(), path)?;
    if Encoding::read(&bytes, path, &inputs).is_ok() {
        return Ok(Some((path.to_owned(), false)));
    }
    let Decoded { text, bad_line, .. } = decode_as(from, &bytes);
    let (name, converted) = (from.name(), [UTF8_BOM, text.as_bytes()].concat());
    let problem = match bad_line {
        Some(line) => format!("line {line} is not valid {name}"),
        None if converted.len() > MAX_DOCUMENT => "it would pass the limit of 64 MiB".to_owned(),
        None if Sheet::parse(&converted, path, &inputs)?.header.is_none() => {
            format!("it has no header when it is read as {name}")
        }
        None => return lock.replace(&entry, &converted).map(|()| Some((path.to_owned(), true))),
    };
    Err(Error::invalid(
        path,
        format!("{problem}, so nothing was changed; is that the right encoding?"),
    ))
}

fn locate_and_lock(
    project: &Project,
    named: Option<&Path>,
) -> Result<Option<(DirEntry, Vec<String>, WriteLock)>> {
    if let Some(path) = named {
        refuse_runner_folder(Some(project), path)?;
    }
    let Some((entry, warnings)) = locate(project, named)? else { return Ok(None) };
    refuse_runner_folder(Some(project), entry.path())?;
    if entry.is_read_only() {
        return Err(Error::invalid(
            entry.path(),
            "it is read-only, so nothing was changed; make it writable first",
        ));
    }
    let lock = WriteLock::take(&entry)?;
    Ok(Some((entry, warnings, lock)))
}

fn locate(project: &Project, named: Option<&Path>) -> Result<Option<(DirEntry, Vec<String>)>> {
    let candidates: Vec<PathBuf> = match named {
        Some(path) => {
            path.symlink_metadata().map_err(|_| no_such_register(project, path))?;
            vec![std::path::absolute(path).map_err(|cause| Error::io("open", path, cause))?]
        }
        None => project.reference_files(REGISTER_NAME),
    };
    let Some((first, others)) = candidates.split_first() else {
        return Ok(None);
    };
    let ignored = |other: &PathBuf| {
        let (used, other) = (first.display(), other.display());
        format!(
            "There are several registers: {used} is used and {other} is not. Merge them, \
             or choose with {REGISTER}."
        )
    };
    let entry = project.confine(first)?.ok_or_else(|| no_such_register(project, first))?;
    Ok(Some((entry, others.iter().map(ignored).collect())))
}

fn no_such_register(project: &Project, path: &Path) -> Error {
    Error::not_found(format!(
        "the register {} does not exist; check the path, or create it with `{}`",
        path.display(),
        NextStep::StartRegister.typed(&project.inputs(Some(path)))
    ))
}

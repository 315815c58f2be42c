//! Saves a checkpoint without losing the evidence that the one before it may be.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Ledger;
use super::chain::{Chain, Checkpoint, Verdict};
use super::pass::Pass;
use crate::base::fs::{DirEntry, Draft, Origin, read_document};
use crate::base::text::pretty_json;
use crate::error::{Error, Result};
use crate::project::{OutputFile, resolve};

/// Checks a ledger, and replaces `file` with its checkpoint if there is no finding.
///
/// If `file` held a checkpoint that this ledger does not match, history may have been rewritten. So
/// that one is kept as `FILE.mismatched`, and the verdict has a warning. To make it a finding
/// instead, also pass it to [`Ledger::against`].
///
/// It fails if `file` cannot be read or written, or is one that the job reads.
pub(crate) fn save_checkpoint(ledger: &Ledger, file: impl AsRef<Path>) -> Result<Verdict> {
    let file = file.as_ref();
    ledger.project().check_output(file, &ledger.files())?;
    let mut output = OutputFile::create(ledger.project(), file)?;
    let mut old_bytes = Vec::new();
    if !output.is_stream() && file.exists() {
        old_bytes = read_document(&Origin::Found.open(file)?, file)?;
    }
    let old = Checkpoint::parse(&old_bytes, file).ok();

    let (mut pass, mut chain) = (Pass::open(ledger)?, Chain::default());
    pass.want_hashes(old.iter().flat_map(Checkpoint::lines));
    pass.fold(&mut chain, || ())?;
    let mut verdict = pass.verdict(&chain);
    verdict.require_ledger(ledger.project().root())?;
    let Some(checkpoint) = verdict.checkpoint() else { return Ok(verdict) };

    if old.is_some_and(|old| !old.verify(&chain).is_match()) {
        let kept = unused_name_beside(file);
        Draft::holding(DirEntry::at(&resolve(&kept))?, &old_bytes)?.create()?;
        verdict.warnings.push(format!(
            "{} held a checkpoint that this ledger does not match. Unless that is another \
             project's, history was rewritten or rolled back. It is kept as {}.",
            file.display(),
            kept.display()
        ));
    }
    output.write_all(pretty_json(&checkpoint).as_bytes()).map_err(Error::output)?;
    output.finish()?;
    Ok(verdict)
}

/// The name does not end in `.json`, so a fleet does not take it for a project's checkpoint.
fn unused_name_beside(file: &Path) -> PathBuf {
    let (mut path, mut number) = (file.with_added_extension("mismatched"), 1);
    while path.symlink_metadata().is_ok() {
        number += 1;
        path = file.with_added_extension(format!("mismatched-{number}"));
    }
    path
}

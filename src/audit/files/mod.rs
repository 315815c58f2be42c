//! Sets each file that the runner wrote beside what is on disk now.

mod disk;
mod figures;
mod histories;
mod spellings;

use std::fs::File;
use std::path::PathBuf;

pub(crate) use disk::{Content, Transition};
pub use figures::{FileCheck, FileStatus, WrittenFile};
pub(crate) use figures::{HistoricWrite, UndeclaredRun};
use histories::Tracing;

use crate::base::sync::map_on;
use crate::base::text::clipped;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::filter::Filter;
use crate::ledger::scan::{Analysis, Kept, scan};
use crate::rows::PathPattern;

/// Fewer files are hashed in less time than a thread takes to start.
const FILES_PER_THREAD: usize = 20;

/// Which files [`files`] looks at. By default, all that the runner wrote.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FileOptions {
    /// Only the files that match one of these, if there are any, each with its history. They are
    /// globs in which `*` does not cross `/`, and `**` does.
    pub paths: Vec<String>,
    /// Only the files that have a write which passes it. Each is still judged by its last write of all.
    pub filter: Filter,
    /// Leaves every file unchecked, for a copy of a ledger that may not be the project's.
    pub(crate) is_without_project: bool,
    /// Whether a file that is not [`FileStatus::Same`] makes the check not `ok`. So does a path
    /// that no write matches.
    pub fail_on_change: bool,
    /// As [`crate::report::ReportOptions::state`].
    pub state: Option<PathBuf>,
}

/// Checks a ledger, and holds each file that it records to its last write.
///
/// Nothing outside the project is opened, and no link is followed.
///
/// # Errors
///
/// If a path is no glob and matches no file, there is neither a ledger nor a finding, or the ledger or
/// the project's folder cannot be read.
pub fn files(ledger: &Ledger, options: &FileOptions) -> Result<FileCheck> {
    let (project, filter) = (ledger.project(), options.filter.compile()?);
    let patterns: Vec<_> =
        options.paths.iter().map(|path| PathPattern::new(path, project)).collect();
    let mut root = None;
    if project.has_files() && !options.is_without_project {
        let opened = File::open(project.root());
        root = Some(opened.map_err(|cause| Error::io("open", project.root(), cause))?);
    }
    let root = root.as_ref();
    let histories = Analysis::of(Tracing { filter: &filter, patterns: &patterns, root });
    let mut verdict =
        scan(ledger, Some(&filter), options.state.as_deref().map(Kept::InFile), &[&histories])?;
    let histories = histories.finish();
    verdict.require_ledger(project.root())?;
    if options.fail_on_change {
        verdict.require_subject()?;
    }

    let (chosen, others): (Vec<_>, Vec<_>) =
        histories.all().into_iter().partition(|file| file.is_chosen(patterns.is_empty()));
    let pool = ledger.pool(chosen.len() / FILES_PER_THREAD);
    let mut files = map_on(pool.as_ref(), &chosen, |_, file| {
        histories.figures(file, disk::judge(root, file.path, &file.history.last))
    });
    files.sort_by(|left, right| left.path.cmp(&right.path));

    let mut has_unknown_path = false;
    for (typed, pattern) in options.paths.iter().zip(&patterns) {
        if !chosen.iter().any(|file| file.matches(pattern)) {
            if let Some(error) = pattern.glob_error.clone().filter(|_| verdict.is_consistent()) {
                return Err(error);
            }
            has_unknown_path |= !others.iter().any(|file| file.matches(pattern));
            let typed = clipped(typed);
            verdict.warnings.push(format!(
                "No write that was counted matches `{typed}`, so that was not checked."
            ));
        }
    }
    if let Some(filter) =
        options.filter.description().filter(|_| files.is_empty() && patterns.is_empty())
    {
        verdict
            .warnings
            .push(format!("No write matches the filter ({filter}), so no file was checked."));
    }
    verdict.warnings.extend(filter.suggestions());
    let has_change = files.iter().any(|file| file.status != FileStatus::Same);
    let ok =
        verdict.is_consistent() && !(options.fail_on_change && (has_change || has_unknown_path));
    Ok(FileCheck { ok, verdict, files, filter: options.filter.clone() })
}

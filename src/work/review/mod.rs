//! Tells a reviewer where each change of a branch came from. The ledger has each file's hash before and
//! after a write, and git has the rest.

mod blobs;
mod branch;
mod figures;
mod judge;
mod trail;

use std::fs::File;
use std::path::Path;

use blobs::Blobs;
use branch::{Branch, ChangedFile};
pub(crate) use figures::{BranchReview, FileChange, Origin, ReviewedFile, Revisions};
#[cfg(feature = "internals")]
pub(crate) use judge::Stored;
pub(crate) use judge::{BranchFile, judge};

use super::git::Repository;
use crate::audit::{Brief, GuardedPaths};
use crate::base::text::clipped;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::json::string;
use crate::project::team::Team;
use crate::project::{DISPATCHES, HEAD, LEDGER};
use crate::report::{Counting, Settings};
use crate::rows::PathPattern;

/// The runner's own record, which a project may commit. It has no row of its own writing.
const RECORD: [&str; 3] = [LEDGER, HEAD, DISPATCHES];

pub(crate) struct ReviewOptions {
    pub(crate) revisions: Revisions,
    /// Only these files and folders, if there are any. They may be globs.
    pub(crate) paths: Vec<String>,
    /// The words that each test starts with.
    pub(crate) tests: Vec<Vec<String>>,
    /// How runs are grouped. Its filter does not apply.
    pub(crate) counting: Counting,
    pub(crate) team: Team,
}

/// Checks a ledger, and sets each file that a branch changes beside its writes.
///
/// It fails if git cannot tell what the branch changes, there is neither a ledger nor a finding, or the
/// ledger or a brief cannot be read.
pub(crate) fn review(ledger: &Ledger, options: &ReviewOptions) -> Result<BranchReview> {
    let (project, settings) = (options.team.project(), Settings::new(&options.counting, None)?);
    let guarded = GuardedPaths::of(Brief::of(&options.team)?.as_ref().map(|brief| &brief.terms));
    let repository = Repository::around(project.root())?;
    let mut branch = Branch::read(&repository, &options.revisions)?;
    let warnings = choose_files(&mut branch.files, options)?;
    let blobs = Blobs::read(&repository, &branch.files)?;

    let root =
        File::open(project.root()).map_err(|cause| Error::io("open", project.root(), cause))?;
    let files: Vec<_> =
        branch.files.iter().map(|file| with_contents(file, &blobs, &guarded, &root)).collect();
    let (mut verdict, mut files) = judge(ledger, &files, &options.tests, &settings.grouping)?;
    verdict.require_ledger(project.root())?;
    verdict.warnings.extend([settings.grouping.warnings(), &warnings].concat());
    files.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(BranchReview {
        ok: verdict.is_consistent() && files.iter().all(ReviewedFile::passes),
        verdict,
        merge_base: branch.merge_base,
        tip: branch.tip,
        commit_count: branch.commits.len() as u64,
        files,
        files_elsewhere: if options.paths.is_empty() { branch.files_elsewhere } else { 0 },
        revisions: options.revisions.clone(),
    })
}

fn with_contents(
    file: &ChangedFile,
    blobs: &Blobs,
    guarded: &GuardedPaths,
    root: &File,
) -> BranchFile {
    let (path, after) = (file.canonical_path(), blobs.of(&file.after));
    BranchFile {
        is_protected: guarded.contain(&string::decode(&path)),
        path,
        oddity: file.oddity(),
        is_converted: file.is_converted,
        before: blobs.of(&file.before),
        after,
        unconverted: after.and_then(|after| blobs::unconverted(root, &file.path, after.content)),
        commits: file
            .commits
            .iter()
            .map(|(commit, version)| (commit.clone(), blobs.of(version)))
            .collect(),
    }
}

/// Keeps the files that were asked for, and gives a warning for each path that has none.
fn choose_files(files: &mut Vec<ChangedFile>, options: &ReviewOptions) -> Result<Vec<String>> {
    files.retain(|file| !RECORD.iter().any(|own| own.as_bytes() == file.path));
    let mut is_chosen = vec![options.paths.is_empty(); files.len()];
    let mut warnings = Vec::new();
    for typed in &options.paths {
        let folder = typed.trim_end_matches('/');
        let pattern =
            PathPattern::new(if folder == "." { "" } else { folder }, options.team.project());
        let mut has_match = false;
        for (file, is_chosen) in files.iter().zip(&mut is_chosen) {
            let path = string::decode(&file.canonical_path());
            if Path::new(&path)
                .ancestors()
                .filter_map(Path::to_str)
                .any(|part| pattern.matches(part))
            {
                (has_match, *is_chosen) = (true, true);
            }
        }
        if !has_match {
            pattern.glob_error.map_or(Ok(()), Err)?;
            warnings.push(format!("The branch changes no file that matches `{}`.", clipped(typed)));
        }
    }
    let mut is_chosen = is_chosen.into_iter();
    files.retain(|_| is_chosen.next() == Some(true));
    Ok(warnings)
}

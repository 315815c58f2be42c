//! Which files `log` or `files` is asked for.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};

use crate::error::Error;
use crate::project::{Project, resolve};

/// A glob that also matches itself, since real paths such as `app/[id]/page.tsx` look like globs.
pub(crate) struct PathPattern<'a> {
    root: &'a Path,
    /// Relative to the project's root, if it lies under that.
    text: String,
    globs: GlobSet,
    /// The same in small letters.
    folded_globs: GlobSet,
    /// Why it is no glob. That matters only if it is no file's path either.
    pub(crate) glob_error: Option<Error>,
}

impl<'a> PathPattern<'a> {
    pub(crate) fn new(typed: &str, project: &'a Project) -> Self {
        let root = project.root();
        let mut text = relative_to(root, typed).to_owned();
        if text.starts_with('/') && project.has_files() {
            // The project may have been reached through a link, as `/tmp` is on a Mac.
            let mut folders = Path::new(typed).ancestors();
            let own = folders.find(|folder| resolve(folder) == root).unwrap_or(root);
            text = relative_to(own, typed).to_owned();
        }
        let compile = |glob: &str| GlobBuilder::new(glob).literal_separator(true).build();
        let as_typed = compile(&text);
        let mistake = as_typed.as_ref().err().filter(|cause| !is_of_a_plain_path(cause));
        let glob_error = mistake.map(|cause| Error::usage(cause.to_string()));
        let [globs, folded_globs] = [text.clone(), text.to_lowercase()].map(|glob| {
            let with_plain_brackets = glob.replace('[', r"\[").replace(']', r"\]");
            let both = [glob, with_plain_brackets].into_iter().flat_map(|glob| compile(&glob));
            GlobSet::new(both).unwrap_or_default()
        });
        Self { root, text, globs, folded_globs, glob_error }
    }

    pub(crate) fn matches(&self, path: &str) -> bool {
        let path = relative_to(self.root, path);
        path == self.text || self.globs.is_match(path)
    }

    pub(crate) fn matches_in_any_case(&self, path: &str) -> bool {
        let path = relative_to(self.root, path).to_lowercase();
        path == self.text.to_lowercase() || self.folded_globs.is_match(path)
    }
}

/// Whether an ordinary path explains the error. In `app/[user-id]`, `r-i` would be a range that runs
/// backwards.
fn is_of_a_plain_path(cause: &globset::Error) -> bool {
    matches!(cause.kind(), globset::ErrorKind::InvalidRange(..))
}

/// `path` without `root` or `./` in front.
fn relative_to<'a>(root: &Path, path: &'a str) -> &'a str {
    let under_root = Path::new(path).strip_prefix(root).ok().and_then(Path::to_str);
    under_root.unwrap_or(path).trim_start_matches("./")
}

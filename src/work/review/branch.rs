//! What git says of a branch: its files, and the commits that changed each.

use std::collections::HashMap;

use super::figures::Revisions;
use crate::base::text::clipped;
use crate::error::{Error, Result};
use crate::ledger::json::string;
use crate::work::git::{Repository, too_shallow};

const DIFF: [&str; 7] =
    ["diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];
/// With one of these attributes, git may store something quite other than the file holds.
const CONVERSIONS: [&str; 3] = ["filter", "ident", "working-tree-encoding"];

/// A file in one commit.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Version {
    mode: String,
    object: String,
}

impl Version {
    pub(super) fn exists(&self) -> bool {
        self.mode != "000000"
    }

    /// Its object, unless it is absent, a link or a submodule.
    pub(super) fn blob(&self) -> Option<&str> {
        self.mode.starts_with("100").then_some(&self.object)
    }

    fn is_executable(&self) -> bool {
        self.mode == "100755"
    }
}

/// A file that differs between the merge base and the tip.
pub(super) struct ChangedFile {
    /// From the project's root, as the system spells it.
    pub(super) path: Vec<u8>,
    pub(super) before: Version,
    pub(super) after: Version,
    /// Each commit of the range that gave it a version which no parent had, the oldest first.
    pub(super) commits: Vec<(String, Version)>,
    /// Whether it has an attribute that converts it.
    pub(super) is_converted: bool,
}

impl ChangedFile {
    /// Its path as a row has it. Python spells each byte that is not UTF-8 as a lone surrogate.
    pub(super) fn canonical_path(&self) -> Vec<u8> {
        let mut path = Vec::new();
        for chunk in self.path.utf8_chunks() {
            string::push_text(&mut path, chunk.valid());
            chunk
                .invalid()
                .iter()
                .for_each(|byte| string::push_code_point(&mut path, 0xdc00 + u32::from(*byte)));
        }
        path
    }

    /// What no write could have done to it, whatever it holds.
    pub(super) fn oddity(&self) -> Option<&'static str> {
        if [&self.before, &self.after].iter().any(|side| side.exists() && side.blob().is_none()) {
            return Some("a link or a submodule");
        }
        (self.after.exists() && self.after.is_executable() != self.before.is_executable())
            .then_some("another mode")
    }
}

pub(super) struct Branch {
    pub(super) merge_base: String,
    pub(super) tip: String,
    pub(super) commits: Vec<String>,
    /// Those of the project.
    pub(super) files: Vec<ChangedFile>,
    /// How many lie outside the project's folder.
    pub(super) files_elsewhere: u64,
}

impl Branch {
    /// It starts the same number of processes for any branch.
    pub(super) fn read(repository: &Repository, revisions: &Revisions) -> Result<Self> {
        let (base, tip) = (repository.commit(&revisions.base)?, repository.commit(&revisions.tip)?);
        let merge_base = repository.text(&["merge-base", &base, &tip])?.trim().to_owned();
        let listed = repository.text(&[
            "rev-list",
            "--parents",
            "--topo-order",
            "--reverse",
            &tip,
            "--not",
            &base,
            "--",
        ])?;
        let names = format!("`{}` and `{}`", clipped(&revisions.base), clipped(&revisions.tip));
        // Where a shallow history is cut off, a commit seems to have no parent.
        if repository.is_shallow
            && (merge_base.is_empty() || listed.lines().any(|line| !line.contains(' ')))
        {
            return Err(too_shallow(&format!("does not reach back to where {names} part")));
        }
        if merge_base.is_empty() {
            return Err(Error::not_found(format!(
                "{names} share no commit; name the branch that this one started from"
            )));
        }
        let commits: Vec<_> =
            listed.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect();

        let (mut files, mut files_elsewhere) = (Vec::new(), 0);
        let whole = repository.output(&[&DIFF[..], &[&merge_base, &tip, "--"]].concat(), b"")?;
        for Difference { path, before, after, .. } in differences(&whole) {
            let Some(path) = path.strip_prefix(&repository.prefix[..]).map(Vec::from) else {
                files_elsewhere += 1;
                continue;
            };
            files.push(ChangedFile {
                path,
                before,
                after,
                commits: Vec::new(),
                is_converted: false,
            });
        }
        let places: HashMap<_, _> =
            files.iter().enumerate().map(|(place, file)| (file.path.clone(), place)).collect();

        let input = commits.iter().map(|commit| format!("{commit}\n")).collect::<String>();
        let each = repository
            .output(&[&DIFF[..], &["--stdin", "--root", "-c"]].concat(), input.as_bytes())?;
        for Difference { commit, path, after, .. } in differences(&each) {
            if let Some(place) =
                path.strip_prefix(&repository.prefix[..]).and_then(|path| places.get(path))
            {
                files[*place].commits.push((commit, after));
            }
        }

        let paths: Vec<_> =
            files.iter().flat_map(|file| file.path.iter().copied().chain([0])).collect();
        let attributes = repository
            .output(&[&["check-attr", "-z", "--stdin"][..], &CONVERSIONS].concat(), &paths)?;
        for [path, _, value] in Vec::from_iter(attributes.split(|byte| *byte == 0)).as_chunks().0 {
            if let Some(place) =
                places.get(*path).filter(|_| !matches!(*value, b"unspecified" | b"unset"))
            {
                files[*place].is_converted = true;
            }
        }
        Ok(Self { merge_base, tip, commits, files, files_elsewhere })
    }
}

/// One record of `diff-tree --raw -z`. `before` is the first parent's.
struct Difference<'a> {
    commit: String,
    path: &'a [u8],
    before: Version,
    after: Version,
}

/// A record is a colon for each parent, the modes and then the objects of the parents and the result, a
/// status, and a path. The id of a commit may come before its records.
fn differences(output: &[u8]) -> Vec<Difference<'_>> {
    let (mut fields, mut commit, mut all) =
        (output.split(|byte| *byte == 0), String::new(), Vec::new());
    while let Some(field) = fields.next() {
        let field = String::from_utf8_lossy(field);
        let words: Vec<_> = field.trim_start_matches(':').split(' ').collect();
        let sides = words.len() / 2;
        if !field.starts_with(':') || sides == 0 {
            commit = field.into_owned();
            continue;
        }
        let [before, after] = [0, sides - 1].map(|side| Version {
            mode: words[side].to_owned(),
            object: words[sides + side].to_owned(),
        });
        all.push(Difference {
            commit: commit.clone(),
            path: fields.next().unwrap_or_default(),
            before,
            after,
        });
    }
    all
}

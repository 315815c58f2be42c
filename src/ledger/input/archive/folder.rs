//! The names of the files in an archive.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

const INDEX: &str = "index.json";
const SEGMENT: &str = "jsonl.zst";
const HEAD: &str = "head";
const LATE: &str = "late-";

/// The folder of an archive, as it was named. It may hold other files too.
#[derive(Clone, Debug)]
pub(crate) struct ArchiveFolder(PathBuf);

/// The archive's own files in a folder, apart from the index.
#[derive(Default)]
pub(crate) struct Listing {
    /// The numbers that have a segment or a head.
    pub(crate) numbers: BTreeSet<u64>,
    /// Each with the number in its name.
    pub(crate) late_files: Vec<(u64, PathBuf)>,
}

impl ArchiveFolder {
    pub(crate) fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn index(&self) -> PathBuf {
        self.0.join(INDEX)
    }

    pub(crate) fn segment(&self, number: u64) -> PathBuf {
        self.numbered(number, SEGMENT)
    }

    pub(crate) fn head(&self, number: u64) -> PathBuf {
        self.numbered(number, HEAD)
    }

    fn numbered(&self, number: u64, extension: &str) -> PathBuf {
        self.0.join(format!("{number:06}.{extension}"))
    }

    /// All files of the archive, as far as they can be seen. They need not exist.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let Listing { numbers, late_files } = self.list().unwrap_or_default();
        let numbered =
            numbers.into_iter().flat_map(|number| [self.segment(number), self.head(number)]);
        numbered.chain(late_files.into_iter().map(|(_, path)| path)).chain([self.index()]).collect()
    }

    /// Whether anything was ever archived here. What cannot be seen counts as something.
    pub(crate) fn is_used(&self) -> bool {
        match self.list() {
            Ok(listing) => !listing.numbers.is_empty() || self.index().symlink_metadata().is_ok(),
            Err(cause) => cause.kind() != io::ErrorKind::NotFound,
        }
    }

    pub(crate) fn list(&self) -> io::Result<Listing> {
        let mut listing = Listing::default();
        for entry in self.0.read_dir()? {
            let name = entry?.file_name();
            let Some((digits, extension)) = name.to_str().and_then(|name| name.split_once('.'))
            else {
                continue;
            };
            match digits.parse::<u64>().ok().filter(|number| format!("{number:06}") == digits) {
                Some(number) if [SEGMENT, HEAD].contains(&extension) => {
                    listing.numbers.insert(number);
                }
                Some(number) if extension.starts_with(LATE) => {
                    listing.late_files.push((number, self.0.join(name)))
                }
                _ => {}
            }
        }
        listing.late_files.sort_unstable();
        Ok(listing)
    }
}

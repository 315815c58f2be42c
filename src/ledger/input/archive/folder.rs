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
pub(super) struct Listing {
    /// The numbers that have a segment or a head.
    pub(super) numbers: BTreeSet<u64>,
    pub(super) late_files: Vec<PathBuf>,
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

    /// An unused name for rows that came too late for a segment.
    pub(crate) fn new_late_file(&self, number: u64) -> PathBuf {
        let mut names = (1..).map(|turn| self.numbered(number, &format!("{LATE}{turn}.jsonl")));
        names.find(|path| path.symlink_metadata().is_err()).expect("numbers do not run out")
    }

    fn numbered(&self, number: u64, extension: &str) -> PathBuf {
        self.0.join(format!("{number:06}.{extension}"))
    }

    /// All files of the archive, as far as they can be seen. They need not exist.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let Listing { numbers, late_files } = self.list().unwrap_or_default();
        let numbered =
            numbers.into_iter().flat_map(|number| [self.segment(number), self.head(number)]);
        numbered.chain(late_files).chain([self.index()]).collect()
    }

    pub(super) fn list(&self) -> io::Result<Listing> {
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
                Some(_) if extension.starts_with(LATE) => {
                    listing.late_files.push(self.0.join(name))
                }
                _ => {}
            }
        }
        listing.late_files.sort_unstable();
        Ok(listing)
    }
}

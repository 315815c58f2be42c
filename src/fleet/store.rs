//! A folder that holds one file for each project, named by percent-encoding the project's name.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use crate::base::fs::{Origin, create_private_folder};
use crate::error::{Error, Result};
use crate::ledger::sha256::Digest;
use crate::project::{Project, refuse_runner_folder, resolve};

/// All but the characters that a URL leaves as they are.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The most bytes of a file's name on Linux and macOS.
const MAX_FILE_NAME: usize = 255;
/// How much of a name is kept when a hash is added to it.
const KEPT_OF_NAME: usize = 200;
/// Stands before such a hash. An encoded name never has it.
const HASH_MARK: char = '+';
const HASH_DIGITS: usize = 32;

pub(super) const JSON: &str = ".json";
pub(super) const STATE: &str = ".state";
/// How the file starts that macOS keeps beside another as `._NAME`, on a drive without attributes.
const APPLE_DOUBLE: [u8; 4] = [0, 5, 0x16, 7];

#[derive(Clone, Debug)]
pub(super) struct Store {
    folder: PathBuf,
    /// What each file's name ends in, such as `.json`. With it, not even a project named `..` has a
    /// path outside the folder.
    extension: &'static str,
}

/// A file in a [`Store`].
pub(super) struct StoredFile {
    pub(super) path: PathBuf,
    /// The name that its own spells out. It is not whole if it has a hash.
    pub(super) project_name: PathBuf,
}

impl Store {
    /// A folder that must exist.
    pub(super) fn open(folder: &Path, extension: &'static str) -> Result<Self> {
        folder.read_dir().map_err(|cause| Error::io("open", folder, cause))?;
        Ok(Self { folder: folder.to_owned(), extension })
    }

    pub(super) fn create(folder: &Path, extension: &'static str) -> Result<Self> {
        refuse_runner_folder(None, folder)?;
        if extension == STATE {
            create_private_folder(folder)?;
        }
        std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
        Self::open(folder, extension)
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn path_of(&self, project: &Path) -> PathBuf {
        self.folder.join(file_name(project, self.extension))
    }

    /// A path for a project whose usual one belongs to another.
    pub(super) fn second_path_of(&self, project: &Path, real_path: &Path) -> PathBuf {
        self.folder.join(with_hash(encoded(project), real_path) + self.extension)
    }

    /// The path of a project that has the file `other` in another store.
    pub(super) fn path_like(&self, other: &Path) -> PathBuf {
        let mut name = other.file_stem().unwrap_or_default().to_owned();
        name.push(self.extension);
        self.folder.join(name)
    }

    /// The project's file, if there is one. One that was saved without the extension serves too.
    pub(super) fn find(&self, project: &Path) -> Option<PathBuf> {
        let path = self.path_of(project);
        if path.symlink_metadata().is_ok() {
            return Some(path);
        }
        let bare = path.with_extension("");
        bare.is_file().then_some(bare)
    }

    /// All that has the extension, in name order.
    pub(super) fn files(&self) -> Result<Vec<StoredFile>> {
        let cannot_list = |cause| Error::io("read", &self.folder, cause);
        let mut files = Vec::new();
        for entry in self.folder.read_dir().map_err(cannot_list)? {
            let name = entry.map_err(cannot_list)?.file_name();
            if let Some(stem) = name.as_bytes().strip_suffix(self.extension.as_bytes())
                && !(stem.starts_with(b"._") && is_apple_double(&self.folder.join(&name)))
            {
                let project_name = OsString::from_vec(percent_decode(stem).collect()).into();
                files.push(StoredFile { path: self.folder.join(name), project_name });
            }
        }
        files.sort_unstable_by(|left, right| left.path.cmp(&right.path));
        Ok(files)
    }

    /// Whether a fleet could have given `file` its name.
    pub(super) fn has_named(&self, file: &StoredFile) -> bool {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        let hash =
            name.rsplit_once(HASH_MARK).and_then(|(_, end)| end.strip_suffix(self.extension));
        self.path_of(&file.project_name) == file.path
            || hash.is_some_and(|hash| hash.len() == HASH_DIGITS)
    }

    /// Refuses an `output` that is one of its files, or would be taken for one next time.
    pub(super) fn check_output(&self, output: &Path) -> Result<()> {
        let output_path = resolve(output);
        if output_path.parent() == Some(&resolve(&self.folder))
            && output_path.as_os_str().as_bytes().ends_with(self.extension.as_bytes())
        {
            let reason = "the fleet keeps a file like that for each project there; choose another";
            return Err(Error::refused(output, reason));
        }
        let files: Vec<_> = self.files()?.into_iter().map(|file| file.path).collect();
        Project::without_files().check_output(output, &files)
    }
}

/// The name of a project's file. One that would be too long is cut, and gets a hash.
pub(super) fn file_name(project: &Path, extension: &str) -> String {
    let name = encoded(project);
    let fits = name.len() + extension.len() <= MAX_FILE_NAME;
    (if fits { name } else { with_hash(name, project) }) + extension
}

fn encoded(project: &Path) -> String {
    percent_encode(project.as_os_str().as_bytes(), ENCODED).to_string()
}

/// The start of an encoded `name`, and the start of the SHA-256 of `unique`.
fn with_hash(mut name: String, unique: &Path) -> String {
    name.truncate(KEPT_OF_NAME);
    let hash = Digest::of(unique.as_os_str().as_bytes()).to_string();
    format!("{name}{HASH_MARK}{}", &hash[..HASH_DIGITS])
}

fn is_apple_double(path: &Path) -> bool {
    let mut start = [0; APPLE_DOUBLE.len()];
    Origin::Found.open(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
        && start == APPLE_DOUBLE
}

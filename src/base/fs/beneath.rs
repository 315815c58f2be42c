//! Opens a path that nobody vouches for. Nothing outside its folder is touched, and no link followed.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Component, Path};

use rustix::fs::{AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

/// What is at a path.
pub(crate) enum Beneath {
    File(File),
    Nothing,
    /// The path is absolute, or has a `..`.
    Outside,
    /// It is a symbolic link, or lies behind one.
    Link,
    /// A folder, a pipe, a device or a socket.
    Other,
}

pub(crate) fn open_beneath(root: &File, path: &Path) -> io::Result<Beneath> {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name),
            Component::CurDir => {}
            _ => return Ok(Beneath::Outside),
        }
    }
    // Something else may be put in place after a name was looked at. These flags then keep the open
    // from following a link, or from waiting for a pipe's writer.
    let flags =
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let mut opened: Option<OwnedFd> = None;
    for (index, name) in names.iter().enumerate() {
        let (folder, is_last) =
            (opened.as_ref().map_or(root.as_fd(), AsFd::as_fd), index + 1 == names.len());
        let kind = match rustix::fs::statat(folder, *name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => return Ok(Beneath::Nothing),
            status => FileType::from_raw_mode(status?.st_mode),
        };
        let flags = match (kind, is_last) {
            (FileType::Symlink, _) => return Ok(Beneath::Link),
            (FileType::Directory, false) => flags | OFlags::DIRECTORY,
            (FileType::RegularFile, true) => flags,
            (_, false) => return Ok(Beneath::Nothing),
            (_, true) => return Ok(Beneath::Other),
        };
        opened = Some(rustix::fs::openat(folder, *name, flags, Mode::empty())?);
    }
    Ok(match opened.map(File::from) {
        Some(file) if file.metadata()?.is_file() => Beneath::File(file),
        _ => Beneath::Other,
    })
}

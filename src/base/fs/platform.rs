//! Everything in which Linux and macOS differ.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode};
use rustix::io::Errno;

/// The most symbolic links that are followed in a row. More are taken to form a loop.
const MAX_LINKS: usize = 40;

/// A file in `folder` that has no name yet, where the system and the file system allow that.
#[cfg(target_os = "linux")]
pub(super) fn open_unnamed(folder: &File, mode: Mode) -> Option<File> {
    use rustix::fs::OFlags;
    let flags = OFlags::WRONLY | OFlags::TMPFILE | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::openat(folder, ".", flags, mode).ok()?);
    path_of_handle(&file).exists().then_some(file)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn open_unnamed(_: &File, _: Mode) -> Option<File> {
    None
}

/// Gives a name to a file from [`open_unnamed`].
pub(super) fn link_unnamed(file: &File, folder: &File, name: &OsStr) -> rustix::io::Result<()> {
    rustix::fs::linkat(CWD, path_of_handle(file), folder, name, AtFlags::SYMLINK_FOLLOW)
}

fn path_of_handle(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Gives `to` the access control list of `from`, or none if that has none.
#[cfg(target_os = "linux")]
pub(super) fn copy_acl(from: &File, to: &File) -> io::Result<()> {
    const ACL: &str = "system.posix_acl_access";
    // The kernel's limit for one attribute.
    let mut value = vec![0; 64 << 10];
    match rustix::fs::fgetxattr(from, ACL, &mut value[..]) {
        Ok(length) => {
            Ok(rustix::fs::fsetxattr(to, ACL, &value[..length], rustix::fs::XattrFlags::empty())?)
        }
        Err(_) => {
            // A new file inherits its folder's default list. There may be nothing to remove.
            let _ = rustix::fs::fremovexattr(to, ACL);
            Ok(())
        }
    }
}

#[cfg(target_os = "macos")]
pub(super) fn copy_acl(from: &File, to: &File) -> io::Result<()> {
    // SAFETY: both descriptors are open, and `fcopyfile` takes a null state.
    let status = unsafe {
        libc::fcopyfile(from.as_raw_fd(), to.as_raw_fd(), std::ptr::null_mut(), libc::COPYFILE_ACL)
    };
    match (status, io::Error::last_os_error()) {
        (..0, cause) if !is_unsupported(&cause) => Err(cause),
        _ => Ok(()),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(super) fn copy_acl(_: &File, _: &File) -> io::Result<()> {
    Ok(())
}

/// Lets a pipe hold a few chunks, so that its two ends seldom wait for each other. It leaves anything
/// else as it is.
#[cfg(target_os = "linux")]
pub(crate) fn widen_pipe(stream: impl AsFd) {
    // This is the most that any user may ask for.
    const BYTES: usize = 1 << 20;
    if rustix::pipe::fcntl_getpipe_size(&stream).is_ok_and(|size| size < BYTES) {
        let _ = rustix::pipe::fcntl_setpipe_size(&stream, BYTES);
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn widen_pipe(_: impl AsFd) {}

/// Makes a file or a folder durable, as far as its file system can.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    // On macOS `sync_all` asks for F_FULLFSYNC, which network drives refuse even if `fsync` works.
    let synced = match file.sync_all() {
        Err(cause) if is_unsupported(&cause) => rustix::fs::fsync(file).map_err(io::Error::from),
        synced => synced,
    };
    match synced {
        Err(cause) if is_unsupported(&cause) => Ok(()),
        synced => synced,
    }
}

fn is_unsupported(cause: &io::Error) -> bool {
    let codes =
        [Errno::INVAL, Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::NOTTY, Errno::BADF];
    Errno::from_io_error(cause).is_some_and(|code| codes.contains(&code))
}

/// A second handle on the open stream that `path` names, as `/dev/stdout` and `/dev/fd/3` do.
///
/// Opening the path would not do. On Linux that gives a file with an offset of its own, and fails
/// for a socket.
pub(crate) fn stream_named_by(path: &Path) -> Option<File> {
    // This is /proc/PID/fd on Linux, and /dev/fd itself on macOS.
    let descriptors = ["/dev/fd", "/proc/self/fd"]
        .into_iter()
        .find_map(|folder| Path::new(folder).canonicalize().ok())?;
    let mut path = std::path::absolute(path).ok()?;
    for _ in 0..MAX_LINKS {
        let folder = path.parent()?.canonicalize().ok()?;
        if folder == descriptors {
            let number = path.file_name()?.to_str()?.parse::<u16>().ok()?;
            path.symlink_metadata().ok()?;
            // SAFETY: the folder has just listed the descriptor as open, the caller named it, and
            // it is borrowed only to be duplicated.
            let descriptor = unsafe { BorrowedFd::borrow_raw(number.into()) };
            return descriptor.try_clone_to_owned().ok().map(File::from);
        }
        path = folder.join(path.read_link().ok()?);
    }
    None
}

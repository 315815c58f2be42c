//! Turns signals that would kill the process into errors and exit codes.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ledgerscan::{Error, ErrorKind};

use super::console::{Console, Outcome};

/// What the SIGBUS handler writes to standard output and to standard error. A handler must not
/// allocate, so both are made beforehand.
static MESSAGES: OnceLock<[String; 2]> = OnceLock::new();
static IS_EXITING: AtomicBool = AtomicBool::new(false);

pub(super) fn install(console: &Console) {
    let message = "the ledger shrank during the scan, or its disk failed; find out what \
        truncated it, then run again";
    MESSAGES.get_or_init(|| console.failure_texts(&Error::new(ErrorKind::Io, message)));
    let handler: extern "C" fn(libc::c_int) = on_lost_page;
    // SAFETY: the handler has the signature that `signal` expects, and makes only
    // async-signal-safe calls. Ignoring SIGXFSZ makes a write past the size limit fail instead.
    unsafe {
        libc::signal(libc::SIGBUS, handler as libc::sighandler_t);
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// Touching a mapped page that the file no longer has raises SIGBUS, in each thread that does.
extern "C" fn on_lost_page(_: libc::c_int) {
    while IS_EXITING.swap(true, Ordering::SeqCst) {
        // SAFETY: `pause` is async-signal-safe. The first thread ends the process.
        unsafe { libc::pause() };
    }
    for (descriptor, text) in [libc::STDOUT_FILENO, libc::STDERR_FILENO]
        .into_iter()
        .zip(MESSAGES.get().into_iter().flatten())
    {
        // SAFETY: `write` is async-signal-safe, and the text is never freed.
        unsafe { libc::write(descriptor, text.as_ptr().cast(), text.len()) };
    }
    // SAFETY: `_exit` is async-signal-safe.
    unsafe { libc::_exit(Outcome::NotDone as libc::c_int) }
}

/// Makes SIGINT and SIGTERM end the process with exit 0, even while it waits for a lock. SIGHUP,
/// which asks a service to reload, does not end it.
pub(super) fn exit_quietly_when_asked() {
    extern "C" fn exit(_: libc::c_int) {
        // SAFETY: `_exit` is async-signal-safe.
        unsafe { libc::_exit(Outcome::Done as libc::c_int) }
    }

    let handler: extern "C" fn(libc::c_int) = exit;
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler has the signature that `signal` expects.
        unsafe { libc::signal(signal, handler as libc::sighandler_t) };
    }
    // SAFETY: ignoring a signal runs no code.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
}

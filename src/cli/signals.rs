//! Turns signals that would kill the process into errors and exit codes.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::console::{Console, Outcome};
use crate::error::{Error, ErrorKind};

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

extern "C" fn exit_quietly(_: libc::c_int) {
    // SAFETY: `_exit` is async-signal-safe.
    unsafe { libc::_exit(Outcome::Done as libc::c_int) }
}

/// `handler` must make only async-signal-safe calls.
fn handle(signal: libc::c_int, handler: extern "C" fn(libc::c_int)) {
    // SAFETY: the handler has the signature that `signal` expects, and is one of this module's.
    unsafe { libc::signal(signal, handler as libc::sighandler_t) };
}

/// Makes SIGINT and SIGTERM end the process with exit 0, even while it waits for a lock. SIGHUP,
/// which asks a service to reload, does not end it.
pub(super) fn exit_quietly_when_asked() {
    handle(libc::SIGINT, exit_quietly);
    handle(libc::SIGTERM, exit_quietly);
    // SAFETY: ignoring a signal runs no code.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
}

/// What signals have asked of a process that has to record what it has done before it ends.
pub(super) struct Requests(());

static IS_TO_STOP: AtomicBool = AtomicBool::new(false);
static IS_TO_RELOAD: AtomicBool = AtomicBool::new(false);

impl Requests {
    /// From now on SIGINT and SIGTERM ask it to stop, and SIGHUP to reload. If it has not stopped
    /// after three seconds, it is ended with exit 0 all the same.
    pub(super) fn listen() -> Self {
        extern "C" fn ask_to_stop(_: libc::c_int) {
            if !IS_TO_STOP.swap(true, Ordering::SeqCst) {
                // SAFETY: `alarm` is async-signal-safe.
                unsafe { libc::alarm(3) };
            }
        }
        extern "C" fn ask_to_reload(_: libc::c_int) {
            IS_TO_RELOAD.store(true, Ordering::SeqCst);
        }

        handle(libc::SIGALRM, exit_quietly);
        handle(libc::SIGINT, ask_to_stop);
        handle(libc::SIGTERM, ask_to_stop);
        handle(libc::SIGHUP, ask_to_reload);
        Self(())
    }

    pub(super) fn is_to_stop(&self) -> bool {
        IS_TO_STOP.load(Ordering::SeqCst)
    }

    pub(super) fn take_reload(&self) -> bool {
        IS_TO_RELOAD.swap(false, Ordering::SeqCst)
    }
}

//! Turns signals that would kill the process into errors and exit codes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

use super::console::{Console, Outcome};
use crate::error::{Error, ErrorKind, Result};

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
    // async-signal-safe calls. `signal-hook` has no safe way to write from a handler.
    unsafe { libc::signal(libc::SIGBUS, handler as libc::sighandler_t) };
    // Once SIGXFSZ is caught, a write past the size limit fails instead of killing the process.
    let _ = flag::register(SIGXFSZ, Arc::default());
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
    low_level::exit(Outcome::NotDone as i32)
}

fn cannot_listen(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot listen for signals: {cause}"))
}

/// Makes SIGINT and SIGTERM end the process with exit 0, even while it waits for a lock. SIGHUP,
/// which asks a service to reload, does not end it.
pub(super) fn exit_quietly_when_asked() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, Outcome::Done as i32, Arc::new(true.into()))
            .map_err(cannot_listen)?;
    }
    flag::register(SIGHUP, Arc::default()).map(drop).map_err(cannot_listen)
}

/// What signals have asked of a process that has to record what it has done before it ends.
#[derive(Default)]
pub(super) struct Requests {
    stop: Arc<AtomicBool>,
    reload: Arc<AtomicBool>,
}

impl Requests {
    /// From now on SIGINT and SIGTERM ask it to stop, and SIGHUP to reload. If it has not stopped
    /// after three seconds, it is ended with exit 0 all the same.
    pub(super) fn listen() -> Result<Self> {
        let requests = Self::default();
        flag::register(SIGHUP, Arc::clone(&requests.reload)).map_err(cannot_listen)?;
        let mut signals = Signals::new([SIGINT, SIGTERM]).map_err(cannot_listen)?;
        let stop = Arc::clone(&requests.stop);
        let wait = move || {
            signals.forever().next();
            stop.store(true, Ordering::SeqCst);
            std::thread::sleep(Duration::from_secs(3));
            low_level::exit(Outcome::Done as i32)
        };
        std::thread::Builder::new().spawn(wait).map_err(cannot_listen)?;
        Ok(requests)
    }

    pub(super) fn is_to_stop(&self) -> bool {
        self.stop.load(Ordering::SeqCst)
    }

    pub(super) fn take_reload(&self) -> bool {
        self.reload.swap(false, Ordering::SeqCst)
    }
}

//! Turns signals that would kill the process into errors and exit codes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

use super::console::Outcome;
use crate::base::fs::lose_map_at;
use crate::error::{Error, ErrorKind, Result};

pub(super) fn install() {
    let handler: extern "C" fn(_, _, _) = on_lost_page;
    // SAFETY: zeros are a valid `sigaction`. The handler has the signature that `SA_SIGINFO` asks
    // for, and takes no lock. `signal-hook` has no safe way to give it the address.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler as libc::sighandler_t, libc::SA_SIGINFO);
        libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
    }
    // Once SIGXFSZ is caught, a write past the size limit fails instead of killing the process.
    let _ = flag::register(SIGXFSZ, Arc::default());
}

/// Touching a mapped page that the file no longer has raises SIGBUS. This puts zeros in the place of
/// that map, so that the scan comes to the end of its chunk, and there sees that the map is lost.
extern "C" fn on_lost_page(signal: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel passes a valid `info`, which has an address for this signal.
    let address = unsafe { (*info).si_addr() }.addr();
    let is_replaced = lose_map_at(address).is_some_and(|map| {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
        // SAFETY: this thread is reading that map, so it is still there. It stays readable, and
        // nothing depends on its bytes keeping their values. `mmap` is a plain system call.
        let zeros = unsafe { libc::mmap(map.start as _, map.len(), libc::PROT_READ, flags, -1, 0) };
        zeros != libc::MAP_FAILED
    });
    if !is_replaced {
        let _ = low_level::emulate_default_handler(signal);
    }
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

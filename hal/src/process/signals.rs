//! Takes back the signal handlers that a driver installs. Merely listing PoCL's devices replaces fifteen.

use std::ffi::{c_int, c_void};
use std::mem::zeroed;
use std::ptr::{null, null_mut};

use crate::fork::{Lock, generation};

/// The signals by which a user or a batch system asks for a checkpoint or an orderly end.
const REQUESTS: [c_int; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGXCPU];

/// Guards that overlap share one record, since the later would take a driver's handlers for the application's.
struct Record {
    guards: usize,
    /// The process whose guards are counted. A child has none of its parent's other threads.
    generation: u32,
    actions: Vec<(c_int, libc::sigaction)>,
}

static RECORD: Lock<Record> = Lock::new(Record { guards: 0, generation: 0, actions: Vec::new() });

/// Restores the process's handlers, and this thread's signal mask and stack, when dropped.
pub struct CallersSignals {
    mask: libc::sigset_t,
    stack: libc::stack_t,
}

impl CallersSignals {
    /// Requests that the application handles are held back from this thread meanwhile, or a driver would get them.
    pub fn save() -> Self {
        let mut record = RECORD.lock();
        if record.guards == 0 || record.generation != generation() {
            (record.guards, record.generation) = (0, generation());
            record.actions =
                (1..=libc::SIGRTMAX()).filter_map(|signal| Some((signal, action(signal)?))).collect();
        }
        record.guards += 1;
        // SAFETY: zeros are valid for these C structs, and each call gets the addresses of live ones.
        unsafe {
            let (mut held_back, mut callers) = (zeroed(), Self { mask: zeroed(), stack: zeroed() });
            libc::sigemptyset(&mut held_back);
            for (signal, action) in &record.actions {
                if REQUESTS.contains(signal) && is_function(action) {
                    libc::sigaddset(&mut held_back, *signal);
                }
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &held_back, &mut callers.mask);
            libc::sigaltstack(null(), &mut callers.stack);
            callers
        }
    }
}

impl Drop for CallersSignals {
    fn drop(&mut self) {
        // Naming a handler's file takes the loader's lock, which a thread that waits for the record may hold.
        let before = RECORD.lock().actions.clone();
        for (signal, saved) in &before {
            let Some(now) = action(*signal) else { continue };
            if now.sa_sigaction != saved.sa_sigaction && !is_the_applications(&now, &before) {
                // SAFETY: it is the action that the application had for this signal.
                unsafe { libc::sigaction(*signal, saved, null_mut()) };
            }
        }
        RECORD.lock().guards -= 1;
        // SAFETY: they are what this thread had in `save`. The stack's pointer keeps the guard on that thread.
        unsafe {
            libc::sigaltstack(&self.stack, null_mut());
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.mask, null_mut());
        }
    }
}

/// Whether a new action is the work of another of the application's threads, and so must stay. That is so if it is
/// no function, or one of the program itself, or one of a library that had a handler already, as Python's has.
fn is_the_applications(new: &libc::sigaction, before: &[(c_int, libc::sigaction)]) -> bool {
    // SAFETY: it only reads a value that the kernel gave the process.
    let program = unsafe { libc::getauxval(libc::AT_ENTRY) } as usize;
    let handlers = before.iter().filter(|(_, old)| is_function(old)).map(|(_, old)| old.sa_sigaction);
    !is_function(new)
        || file_of(new.sa_sigaction)
            .is_some_and(|file| handlers.chain([program]).any(|known| file_of(known) == Some(file)))
}

/// `None` for a signal that the C library keeps to itself.
fn action(signal: c_int) -> Option<libc::sigaction> {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action = zeroed();
        (libc::sigaction(signal, null(), &mut action) == 0).then_some(action)
    }
}

fn is_function(action: &libc::sigaction) -> bool {
    !matches!(action.sa_sigaction, libc::SIG_DFL | libc::SIG_IGN)
}

/// Where the program or library that holds some code is loaded.
fn file_of(code: usize) -> Option<*mut c_void> {
    // SAFETY: zeros are a valid `Dl_info`, and the address is only compared.
    unsafe {
        let mut found: libc::Dl_info = zeroed();
        (libc::dladdr(std::ptr::without_provenance(code), &mut found) != 0).then_some(found.dli_fbase)
    }
}

//! What lets a child of `fork` work, or be refused at once, and never hang.
//!
//! The child has only the thread that forked. A lock that another thread held stays locked there for good, and a
//! driver's threads are gone. So a fork waits for the short [`Section`]s that guard the process's tables, and anything
//! that is held for longer notes the [`generation`] that it belongs to.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::{DeviceKind, Error, ErrorKind, Result};

/// What to do instead, for the end of a message.
pub const REMEDY: &str = "fork before devmath is first used, or start a new program in the child, as Python's \
                          `spawn` and `forkserver` do";

/// How long a fork waits for other threads' sections. One may be waiting for the thread that forks.
const PATIENCE: Duration = Duration::from_secs(1);

static GENERATION: AtomicU32 = AtomicU32::new(0);
static IS_WATCHING: AtomicBool = AtomicBool::new(false);
/// The threads that are in a section. Each counts itself on one of these cache lines, so that they do not slow each other.
static INSIDE: [Count; 64] = [const { Count(AtomicUsize::new(0)) }; 64];
static THREADS: AtomicUsize = AtomicUsize::new(0);
/// The threads that are forking.
static FORKING: AtomicUsize = AtomicUsize::new(0);
static WAS_CUT_SHORT: AtomicBool = AtomicBool::new(false);

#[repr(align(64))]
struct Count(AtomicUsize);

thread_local! {
    static OWN_COUNT: &'static AtomicUsize = &INSIDE[THREADS.fetch_add(1, Relaxed) % INSIDE.len()].0;
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// Whether the fork that this thread is making has stopped waiting.
    static GAVE_UP: Cell<bool> = const { Cell::new(false) };
}

/// The number of forks that led to this process since the first [`Section`].
#[inline]
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// Refuses a child that was forked in the middle of another thread's section.
#[inline]
pub fn check_whole() -> Result<()> {
    if WAS_CUT_SHORT.load(Relaxed) { Err(was_in_use()) } else { Ok(()) }
}

/// The error for what another thread was using at the fork.
#[cold]
pub fn was_in_use() -> Error {
    let message = format!("another thread was in the middle of a call at the `fork`; {REMEDY}");
    Error::new(ErrorKind::InvalidArgument, message)
}

/// A stretch of work that a fork on another thread waits for. Sections nest, and do not exclude each other.
pub struct Section(PhantomData<*const ()>);

impl Section {
    /// Begins one, after any fork that is under way.
    #[inline]
    pub fn enter() -> Self {
        if DEPTH.replace(DEPTH.get() + 1) == 0 {
            if !IS_WATCHING.load(Relaxed) {
                watch();
            }
            own_count().fetch_add(1, SeqCst);
            if FORKING.load(SeqCst) > 0 {
                give_way();
            }
        }
        Self(PhantomData)
    }
}

impl Drop for Section {
    #[inline]
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            own_count().fetch_sub(1, SeqCst);
        }
    }
}

#[inline]
fn own_count() -> &'static AtomicUsize {
    OWN_COUNT.with(|&count| count)
}

#[cold]
fn give_way() {
    while FORKING.load(SeqCst) > 0 {
        own_count().fetch_sub(1, SeqCst);
        while FORKING.load(SeqCst) > 0 {
            std::thread::sleep(Duration::from_micros(50));
        }
        own_count().fetch_add(1, SeqCst);
    }
}

/// It takes no `Once`, which a fork could itself leave locked.
#[cold]
fn watch() {
    extern "C" fn before() {
        FORKING.fetch_add(1, SeqCst);
        let (began, own) = (Instant::now(), DEPTH.get().min(1));
        GAVE_UP.set(false);
        while INSIDE.iter().map(|count| count.0.load(SeqCst)).sum::<usize>() > own {
            if began.elapsed() > PATIENCE {
                return GAVE_UP.set(true);
            }
            std::thread::sleep(Duration::from_micros(50));
        }
    }
    extern "C" fn in_parent() {
        FORKING.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
        WAS_CUT_SHORT.fetch_or(GAVE_UP.get(), Relaxed);
        INSIDE.iter().for_each(|count| count.0.store(0, SeqCst));
        own_count().store(DEPTH.get().min(1), SeqCst);
        FORKING.store(0, SeqCst);
    }
    #[cfg(unix)]
    if !IS_WATCHING.swap(true, SeqCst) {
        // SAFETY: the handlers touch only atomics, the clock and this thread's cells.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    }
}

/// A lock for a table of the whole process. It is held only briefly, and a child never finds it locked.
#[derive(Debug, Default)]
pub struct Lock<T>(Mutex<T>);

/// Fields drop in order: the lock is released inside the section.
pub struct Locked<'a, T> {
    guard: MutexGuard<'a, T>,
    _section: Section,
}

impl<T> Lock<T> {
    /// An unlocked one.
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Waits for it. A panic while it was held does not matter.
    #[inline]
    pub fn lock(&self) -> Locked<'_, T> {
        let _section = Section::enter();
        Locked { guard: self.0.lock().unwrap_or_else(PoisonError::into_inner), _section }
    }
}

impl<T> Deref for Locked<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for Locked<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

/// The process in which a vendor's driver was started. It does not work in that one's children.
#[derive(Debug)]
pub struct DriverHome {
    driver: &'static str,
    /// One more than its generation, or 0.
    home: AtomicU32,
    devices: OnceLock<Result<Vec<DeviceKind>>>,
}

impl DriverHome {
    /// For a driver of this name that has not been started.
    pub const fn new(driver: &'static str) -> Self {
        Self { driver, home: AtomicU32::new(0), devices: OnceLock::new() }
    }

    /// Lists the devices. A child is told what its parent found, so that it knows whether it has lost a GPU.
    pub fn devices(&self, find: impl FnOnce() -> Result<Vec<DeviceKind>>) -> Result<Vec<DeviceKind>> {
        if let Err(refusal) = self.claim() {
            return self.devices.get().cloned().unwrap_or(Err(refusal));
        }
        let found = find();
        self.devices.get_or_init(|| found.clone());
        found
    }

    /// Comes before any other use of the driver. Only the first process to use it passes.
    pub fn claim(&self) -> Result<()> {
        let (_watching, here) = (Section::enter(), generation() + 1);
        if self.home.compare_exchange(0, here, Relaxed, Relaxed).is_err_and(|home| home != here) {
            let message =
                format!("{} was started before a `fork`, and does not survive one; {REMEDY}", self.driver);
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        Ok(())
    }
}

//! Running out of memory is an error, wherever in a call it happens.
#![cfg(target_os = "linux")]

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fmt::Debug;
use std::os::fd::AsRawFd;
use std::process::{Command, Stdio};

use devmath::{Context, DataLocation, Direction, ErrorKind, Result};
use support::{assert_refused, skip};

/// The inputs below make every list that grows with them at least this large, and no other list is.
const LARGE: usize = 16 << 10;
const MIB: usize = 1 << 20;

thread_local! {
    /// How many large allocations this thread is granted before all fail.
    static GRANTED: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Rationed;

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

// SAFETY: it gives null, or passes the call on to the system's allocator.
unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE && GRANTED.replace(GRANTED.get().saturating_sub(1)) == 0 {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller promises a size that is not zero.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, first: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System` with this layout.
        unsafe { System.dealloc(first, layout) }
    }
}

/// Runs out at each large allocation of a call in turn. One that cannot fail aborts the test.
#[track_caller]
fn sweep<T: Debug + PartialEq>(ctx: &Context, call: impl Fn() -> Result<T>) {
    let expected = call().unwrap();
    for granted in 0.. {
        ctx.trim_pool();
        GRANTED.set(granted);
        let outcome = call();
        GRANTED.set(usize::MAX);
        match outcome {
            Ok(found) => return assert!(granted > 0 && found == expected, "with {granted} allocations"),
            Err(error) => assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}"),
        }
    }
}

#[test]
fn every_table_of_a_mask() {
    let (ctx, len) = (Context::new("reference").unwrap(), LARGE);
    let (sorted, dense, sparse) = (|k| k / 2, |k| k * 7 % (LARGE / 2), |k| k * 7 % (LARGE / 2) * 8);
    for index in [sorted, dense, sparse] {
        let indices = Vec::from_iter((0..len).map(index));
        sweep(&ctx, || ctx.mask(&indices, 4 * len).map(|mask| mask.len()));
    }
}

#[test]
fn transfers_fields_and_the_tree_of_a_sum() {
    let (ctx, other) = (Context::new("reference").unwrap(), Context::new("host").unwrap());
    let (x, y) = (ctx.upload(&vec![1.0; 4 * LARGE]).unwrap(), other.zeros(4 * LARGE).unwrap());
    sweep(&ctx, || ctx.download(&x));
    sweep(&ctx, || other.copy_across(&y, &x));
    sweep(&ctx, || ctx.glsum(&x));
    sweep(&ctx, || {
        let field = ctx.field_pool::<f32>([17, 33, 17], [false; 3], 16)?.take(Direction::X)?;
        field.set_location(DataLocation::Vertex);
        ctx.field_sum(&field)
    });
}

#[test]
fn the_lists_of_many_vectors() {
    for backend in ["reference", "host"] {
        let ctx = Context::new(backend).unwrap();
        let (x, y) = (ctx.upload(&[1.0]).unwrap(), ctx.zeros(1).unwrap());
        let (xs, ss) = (vec![&x; LARGE / 8], vec![1.0; LARGE / 8]);
        sweep(&ctx, || ctx.add2s2_many(&y, &xs, &ss));
        sweep(&ctx, || ctx.glsc3_many(&x, &xs, &x));
    }
}

/// Runs the calling test again in a child, which does the work and must then exit cleanly.
fn alone(work: impl FnOnce()) {
    const CHILD: &str = "DEVMATH_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        return work();
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", std::thread::current().name().unwrap()]).env(CHILD, "1").stderr(Stdio::inherit());
    // Each further arena of glibc's takes 64 MiB of addresses, whenever a thread first allocates.
    let output = child.env("MALLOC_ARENA_MAX", "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains(" 1 passed"), "{}\n{report}", output.status);
}

/// Limits the process's addresses to `bytes` more than it has.
fn leave_addresses(bytes: usize) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let used = status.split_once("VmSize:").unwrap().1.split_whitespace().next().unwrap();
    let most = used.parse::<u64>().unwrap() * 1024 + bytes as u64;
    let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
    // SAFETY: the pointer is to a live `rlimit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

fn opencl() -> Option<Context> {
    Context::new("opencl").inspect_err(|reason| skip("opencl", reason)).ok()
}

#[test]
fn opencl_takes_the_addresses_of_an_allocation_once_and_is_refused_past_their_limit() {
    alone(|| {
        let Some(ctx) = opencl() else { return };
        if !ctx.info().details.to_lowercase().contains("pocl") {
            return skip("pocl", "only its use of addresses is known");
        }
        // A compiler that runs out of memory cannot be caught, so the kernel is compiled first.
        let zeros = |bytes| ctx.zeros::<f32>(bytes / 4).and_then(|x| ctx.synchronize().map(|()| x));
        zeros(4 * MIB).unwrap();
        leave_addresses(300 * MIB);
        let first = zeros(200 * MIB).unwrap();
        assert_refused(zeros(200 * MIB), ErrorKind::OutOfMemory, "cannot allocate");
        drop(first);
        zeros(250 * MIB).unwrap();
    });
}

#[test]
fn the_address_of_opencl_memory_cannot_be_read() {
    let Some(ctx) = opencl() else { return };
    let (x, (_reader, writer)) = (ctx.upload(&[1_i8]).unwrap(), std::io::pipe().unwrap());
    // SAFETY: the kernel reads the byte, and reports a fault as an error.
    let written = unsafe { libc::write(writer.as_raw_fd(), std::ptr::without_provenance(x.address()), 1) };
    assert_eq!((written, std::io::Error::last_os_error().raw_os_error()), (-1, Some(libc::EFAULT)));
}

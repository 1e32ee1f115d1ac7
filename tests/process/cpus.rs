//! How many threads `host` takes, and on which CPUs threads run.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use devmath::Context;

use crate::child::Child;
use crate::support::skip;

/// The CPUs that this process may use, if there are enough to tell one count from another.
fn several_cpus() -> Option<usize> {
    let cpus = std::thread::available_parallelism().unwrap().get();
    if cpus < 2 {
        skip("two-cpus", "the process has one CPU");
    }
    (cpus >= 2).then_some(cpus)
}

fn threads_of(ctx: &Context) -> usize {
    ctx.info().details.rsplit(' ').nth(1).unwrap().parse().unwrap()
}

fn cpu_list(thread: impl AsRef<Path>) -> String {
    let status = fs::read_to_string(thread.as_ref().join("status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap().to_owned()
}

fn cpu_lists() -> BTreeMap<PathBuf, String> {
    let threads = fs::read_dir("/proc/self/task").unwrap().map(|entry| entry.unwrap().path());
    threads.map(|thread| (thread.clone(), cpu_list(thread))).collect()
}

fn bind_to_one_cpu() {
    // SAFETY: zeros are an empty set, which has the size that is given.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut set);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
    }
}

/// libgomp binds the thread that loads it. Its symbols stay local, as a Python module's do.
fn load_openmp() -> bool {
    // SAFETY: libgomp's initialiser only reads its settings and binds this thread.
    !unsafe { libc::dlopen(c"libgomp.so.1".as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) }.is_null()
}

fn work_under_openmp(child: Child, spec: &str) {
    let log = child.with("OMP_PROC_BIND=true").run(|| {
        let (cpus, given) = (several_cpus().unwrap(), cpu_list("/proc/thread-self"));
        if !load_openmp() {
            return skip("openmp", "libgomp.so.1 was not found");
        }
        let (bound, before) = (cpu_list("/proc/thread-self"), cpu_lists());
        assert_ne!(bound, given);

        let ctx = Context::new(spec).unwrap();
        ctx.download(&ctx.upload(&vec![0_i8; 1 << 20]).unwrap()).unwrap();
        assert!(spec != "host" || threads_of(&ctx) == cpus, "{:?}", ctx.info());
        let mut started = cpu_lists();
        started.retain(|thread, _| !before.contains_key(thread));
        assert!(!started.is_empty() && started.values().all(|list| *list == given), "{started:?}");
        assert_eq!(cpu_list("/proc/thread-self"), bound);
    });
    if let Some(reason) = log.as_deref().and_then(|log| log.strip_prefix("SKIPPED openmp: ")) {
        skip("openmp", reason.trim());
    }
}

#[test]
fn threads_get_the_processs_cpus_when_openmp_has_bound_the_caller() {
    let Some(_) = several_cpus() else { return };
    work_under_openmp(Child::new("host"), "host");
    let Some(child) = Child::new("opencl").with_opencl("pocl") else { return };
    work_under_openmp(child, "opencl");
}

#[test]
fn a_process_that_was_given_one_cpu_takes_no_more() {
    let Some(_) = several_cpus() else { return };
    Child::new("bound").with("OMP_PROC_BIND=true OMP_NUM_THREADS=2 DEVMATH_THREADS=2").run(|| {
        bind_to_one_cpu();
        load_openmp();
        assert_eq!(threads_of(&Context::new("host").unwrap()), 1);
    });
}

#[test]
fn our_setting_comes_before_openmps_and_that_before_the_ranks_share() {
    let Some(cpus) = several_cpus() else { return };
    for (variables, expected) in [
        ("", cpus),
        ("OMP_NUM_THREADS=1", 1),
        ("OMP_NUM_THREADS=1,4", 1),
        ("OMP_NUM_THREADS=100000", cpus),
        ("OMP_NUM_THREADS=many", cpus),
        ("OMP_NUM_THREADS=1 DEVMATH_THREADS=2", 2),
        ("MPI_LOCALNRANKS=1", cpus),
        ("MPI_LOCALNRANKS=100000", 1),
        ("MPI_LOCALNRANKS=100000 OMP_NUM_THREADS=2", 2),
        ("MPI_LOCALNRANKS=100000 DEVMATH_THREADS=2", 2),
    ] {
        let child = Child::new(variables).with(variables);
        child.run(|| assert_eq!(threads_of(&Context::new("host").unwrap()), expected));
    }
}

#[test]
fn the_jobs_cpus_are_the_same_for_a_bound_rank() {
    use devmath::hal::process::Cpus;
    let Some(cpus) = several_cpus() else { return };
    Child::new("job").run(|| {
        let unbound = Cpus::of_job().count().get();
        bind_to_one_cpu();
        assert!(unbound >= cpus && Cpus::of_job().count().get() == unbound);
        assert_eq!(Cpus::of_process().count().get(), 1);
    });
}

use tempfile::TempDir;

use super::*;

const MIB: usize = 1 << 20;
const UNIFIED: &str = "30 24 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

fn write(root: &TempDir, file: &str, contents: impl ToString) {
    let path = root.path().join(file);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, contents.to_string() + "\n").unwrap();
}

fn machine(memberships: &str, mounts: &str) -> TempDir {
    let root = TempDir::new().unwrap();
    write(&root, "proc/self/cgroup", memberships);
    write(&root, "proc/self/mountinfo", format!("24 1 8:1 / / rw - ext4 /dev/sda1 rw\n{mounts}"));
    root
}

#[track_caller]
fn assert_room(root: &TempDir, bytes: usize) {
    let limits = Limits::read(root.path());
    limits.check_room(bytes).unwrap();
    let error = limits.check_room(bytes + 1).unwrap_err();
    assert!(error.kind() == ErrorKind::OutOfMemory && error.to_string().contains("the cgroup"), "{error}");
}

#[test]
fn the_group_with_the_least_room_decides_and_cached_files_do_not_count() {
    let root = machine("0::/job/step/task", UNIFIED);
    write(&root, "cg/job/memory.max", 100 * MIB);
    write(&root, "cg/job/step/memory.max", 80 * MIB);
    write(&root, "cg/job/step/task/memory.max", "max");
    assert_eq!(Limits::read(root.path()).memory(), Some(80 * MIB));
    assert_room(&root, 80 * MIB);
    let [active, inactive, cached] = [30 * MIB, 20 * MIB, 40 * MIB];
    let used = format!("inactive_anon {inactive}\nactive_anon {active}\nactive_file {cached}");
    write(&root, "cg/job/memory.stat", used);
    assert_room(&root, 50 * MIB);
}

#[test]
fn version_1_is_found_in_a_container_that_sees_a_part_of_the_tree() {
    let mounts = "31 24 0:27 /box /cg/cpu rw - cgroup cgroup rw,cpu\n\
                  32 24 0:28 /box /cg/memory rw - cgroup cgroup rw,memory\n";
    let root = machine("5:cpu:/box/other\n4:memory:/box/job\n0::/", mounts);
    write(&root, "cg/memory/job/memory.limit_in_bytes", 9_223_372_036_854_771_712_usize);
    assert_eq!(Limits::read(root.path()).memory(), None);
    write(&root, "cg/memory/memory.limit_in_bytes", 64 * MIB);
    write(&root, "cg/memory/other/memory.limit_in_bytes", 8 * MIB);
    write(&root, "cg/memory/memory.stat", format!("active_anon 1\ntotal_active_anon {}", 4 * MIB));
    assert_room(&root, 60 * MIB);
    write(&root, "proc/meminfo", "SwapTotal:  102400 kB");
    write(&root, "cg/memory/memory.memsw.limit_in_bytes", 74 * MIB);
    assert_room(&root, 70 * MIB);
}

#[test]
fn swap_counts_as_far_as_the_machine_has_it_and_the_group_may_use_it() {
    let root = machine("0::/", UNIFIED);
    write(&root, "cg/memory.max", 64 * MIB);
    write(&root, "cg/memory.swap.max", "max");
    write(&root, "proc/meminfo", "MemTotal: 1 kB\nSwapTotal:  16384 kB");
    assert_room(&root, 80 * MIB);
    write(&root, "cg/memory.swap.max", 0);
    assert_room(&root, 64 * MIB);
}

#[test]
fn small_allocations_add_up_to_a_refusal() {
    let root = machine("0::/", UNIFIED);
    write(&root, "cg/memory.max", 64 * MIB);
    write(&root, "cg/memory.stat", format!("active_anon {}", 64 * MIB));
    let limits = Limits::read(root.path());
    assert_eq!([(); 5].map(|()| limits.check_room(MIB).is_ok()), [true, true, true, false, false]);
    write(&root, "cg/memory.stat", "active_anon 0");
    limits.check_room(MIB).unwrap();
}

#[test]
fn what_is_missing_garbled_or_another_groups_sets_no_limit() {
    let (empty, garbled) = (TempDir::new().unwrap(), machine("0::/", UNIFIED));
    let outside = machine("0::/../other", UNIFIED);
    write(&garbled, "cg/memory.max", "-1");
    write(&outside, "cg/memory.max", MIB);
    for root in [empty, garbled, outside] {
        let limits = Limits::read(root.path());
        assert!(limits.memory().is_none() && limits.check_room(usize::MAX).is_ok());
    }
}

//! The control of the sanitizer's run: it does see a stray access to memory that the pool has.

use std::process::Command;

use devmath::Context;

const CHILD: &str = "DEVMATH_TEST_ACCESS";

/// Reads one element of a block of 100, which a buffer of 99 has taken over or the pool holds.
fn read(access: &str) {
    let ctx = Context::new("host").unwrap();
    let address = ctx.zeros::<f64>(100).unwrap().address();
    let reused = (access != "dropped").then(|| ctx.zeros::<f64>(99).unwrap());
    assert!(reused.as_ref().is_none_or(|reused| reused.address() == address));
    let element = if access == "past the end" { 99 } else { 98 };
    // SAFETY: the block is allocated and filled with zeros for as long as the context lives.
    let found = unsafe { std::ptr::with_exposed_provenance::<f64>(address).add(element).read_volatile() };
    assert_eq!(found, 0.0);
}

#[test]
#[ignore = "scripts/sanitizer-check runs it"]
fn the_sanitizer_sees_a_dropped_buffer_and_the_end_of_a_reused_block() {
    if let Ok(access) = std::env::var(CHILD) {
        return read(&access);
    }
    for (access, is_stray) in [("inside", false), ("dropped", true), ("past the end", true)] {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--ignored", "--exact", std::thread::current().name().unwrap()]).env(CHILD, access);
        let output = child.env("ASAN_OPTIONS", "symbolize=0").output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        let seen = (log.contains("use-after-poison"), output.status.success());
        assert_eq!(seen, (is_stray, !is_stray), "{access}: {log}");
    }
}

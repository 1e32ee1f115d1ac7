//! Gives a test a process to itself.

use std::process::Command;

/// Runs the calling test again in a child, which does the work and must then exit cleanly.
pub fn alone(work: impl FnOnce()) {
    const CHILD: &str = "DEVMATH_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        return work();
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output =
        child.args(["--exact", std::thread::current().name().unwrap()]).env(CHILD, "1").output().unwrap();
    let (out, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && out.contains(" 1 passed"), "{}\n{out}\n{log}", output.status);
}

//! Runs a program so that nothing of it outlives the call, even if this process is killed meanwhile.

use std::process::ExitStatus;

pub use self::system::{is_executable, run};

pub enum Ending {
    /// With success, or with a status that the application has collected in our place.
    Finished,
    Failed(ExitStatus),
    TimedOut,
}

#[cfg(unix)]
mod system {
    use std::io;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command, Stdio};
    use std::time::{Duration, Instant};

    use super::Ending;

    /// Its input ends only if this process dies. It then stops its process group and removes the workspace.
    const WATCHDOG: &str =
        r#"trap '' TERM; read -r _; kill -TERM 0; command -p rm -rf -- "$0"; kill -KILL 0"#;

    pub fn is_executable(file: &Path) -> bool {
        file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
    }

    /// Neither command asks for anything that would make the standard library `fork`, which is slow in a large
    /// process and unsafe under some MPI libraries.
    pub fn run(command: &mut Command, workspace: &Path, limit: Duration) -> io::Result<Ending> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).arg(workspace).env_clear().process_group(0);
        let mut watchdog =
            watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let group = watchdog.id() as libc::pid_t;
        let mut child = command.process_group(group).spawn();
        let ending = child.as_mut().ok().map(|child| wait(child, limit));
        // SAFETY: it takes only numbers. The watchdog still waits for its input, so the group is still ours.
        unsafe { libc::killpg(group, libc::SIGKILL) };
        let _ = watchdog.wait();
        if let Some(Ending::TimedOut) = ending {
            // It may have left the group.
            let _ = child.as_mut().map(|child| child.kill().and_then(|()| child.wait()));
        }
        child.map(|_| ending.unwrap_or(Ending::Finished))
    }

    fn wait(child: &mut Child, limit: Duration) -> Ending {
        let began = Instant::now();
        loop {
            match child.try_wait() {
                Ok(Some(status)) if !status.success() => return Ending::Failed(status),
                // An application that ignores or handles SIGCHLD leaves no status to be had.
                Ok(Some(_)) | Err(_) => return Ending::Finished,
                Ok(None) if began.elapsed() > limit => return Ending::TimedOut,
                Ok(None) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }
}

#[cfg(not(unix))]
mod system {
    use std::io;
    use std::path::Path;
    use std::process::Command;
    use std::time::Duration;

    pub fn is_executable(_: &Path) -> bool {
        false
    }

    pub fn run(_: &mut Command, _: &Path, _: Duration) -> io::Result<super::Ending> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

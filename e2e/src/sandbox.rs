//! Processes and files that cannot outlive this process, however it ends.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::wait::{eventually, eventually_within};

/// Generous, since many JVMs may be starting on few cores.
const START_LIMIT: Duration = Duration::from_secs(180);

/// A temporary directory and a process group.
///
/// Destructors do not run after SIGKILL, Ctrl-C or for a `static`, but pipes always close. So the
/// group's leader waits for our pipe to close and then kills the group, and a janitor outside the
/// group waits for the leader's pipe to close and then removes the directory.
pub struct Sandbox {
    dir: PathBuf,
    leader: Child,
    janitor: Child,
}

impl Sandbox {
    pub fn new(name: &str) -> Result<Self> {
        let dir = tempfile::Builder::new().prefix(&format!("weir-{name}-")).tempdir()?;
        let mut leader = shell("read -r _; kill -KILL 0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        // A process that is still dying can add a file under the first attempt.
        let janitor = shell(r#"read -r _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#)
            .arg(dir.path())
            .stdin(leader.stdout.take().context("the group's leader has no pipe")?)
            .spawn()?;
        Ok(Self { dir: dir.keep(), leader, janitor })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Makes whatever `command` starts end with the sandbox.
    pub fn confine<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.process_group(self.leader.id().cast_signed())
    }

    /// Starts `command`, with its output appended to `NAME.log`.
    pub fn spawn(&self, name: &str, command: &mut Command) -> Result<Process> {
        let log = self.dir.join(format!("{name}.log"));
        let output = File::options().create(true).append(true).open(&log)?;
        let child = self
            .confine(command)
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Process { name: name.to_owned(), child, log })
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // `wait` closes the leader's pipe first.
        let _ = self.leader.wait();
        let _ = self.janitor.wait();
    }
}

/// A process in a sandbox. Dropping it kills it.
pub struct Process {
    name: String,
    child: Child,
    log: PathBuf,
}

impl Process {
    /// Waits for `is_ready`, and fails at once, with the end of the log, if the process exits.
    pub fn await_ready(&mut self, mut is_ready: impl FnMut() -> bool) -> Result<()> {
        eventually_within(START_LIMIT, "it to be ready", || match self.child.try_wait()? {
            Some(status) => bail!("it ended with {status}"),
            None => Ok(is_ready()),
        })
        .with_context(|| format!("{} did not start:\n{}", self.name, self.log_tail()))
    }

    pub fn await_success(&mut self) -> Result<()> {
        let status = self.child.wait()?;
        ensure!(status.success(), "{} ended with {status}:\n{}", self.name, self.log_tail());
        Ok(())
    }

    /// Sends SIGTERM and waits for the exit.
    pub fn stop(&mut self) -> Result<()> {
        self.signal("TERM").map(drop)
    }

    /// Sends a signal, such as `INT`, and waits for the exit. Gives the status, if there is one.
    pub fn signal(&mut self, name: &str) -> Result<Option<i32>> {
        if self.is_running() {
            shell(r#"kill -s "$1" "$2""#).args([name, &self.id().to_string()]).status()?;
        }
        self.await_exit()
    }

    /// Gives the exit status, or `None` after death by a signal.
    pub fn await_exit(&mut self) -> Result<Option<i32>> {
        eventually(&format!("{} to stop", self.name), || Ok(!self.is_running()))?;
        Ok(self.child.wait()?.code())
    }

    /// Sends SIGKILL and waits for the exit.
    pub fn kill(&mut self) -> Result<()> {
        self.child.kill()?;
        self.child.wait()?;
        Ok(())
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(40)..].join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}

/// A silent script in a process group of its own, out of Ctrl-C's reach. Arguments start at `$1`.
fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script, "weir-sandbox"]).process_group(0);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

//! Running `weir`, or any other command, to its end.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::sandbox::{Process, Sandbox};

/// The binary under test: `WEIR_BIN`, or else the debug build.
pub fn weir_binary() -> PathBuf {
    env::var_os("WEIR_BIN").map_or_else(
        || Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/debug/weir"),
        PathBuf::from,
    )
}

/// Runs `weir ARGS` once, with a fresh store and no terminal.
pub fn weir(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Output> {
    Weir::new()?.run(args)
}

/// [`weir`], with `input` on its standard input.
pub fn weir_with_input(args: &[&str], input: impl AsRef<[u8]>) -> Result<Output> {
    let weir = Weir::new()?;
    run(weir.command().args(args).stdin(File::open(weir.file("input", input)?)?))
}

/// What `weir hash-password` prints for it, without the line's end.
pub fn password_hash(password: impl AsRef<[u8]>) -> Result<String> {
    Ok(weir_with_input(&["hash-password"], password)?.success()?.stdout.trim().to_owned())
}

/// The command line with a store and a working directory that last from one command to the next.
pub struct Weir {
    pub(crate) sandbox: Sandbox,
}

impl Weir {
    pub fn new() -> Result<Self> {
        Ok(Self { sandbox: Sandbox::new("store")? })
    }

    pub fn run(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Output> {
        run(self.command().args(args))
    }

    /// Starts a command, and leaves it running.
    pub fn spawn(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Process> {
        self.sandbox.spawn("weir", self.command().args(args))
    }

    /// Starts `weir LINE` on a terminal, which util-linux's `script` provides. Killing the process
    /// closes that terminal.
    pub fn spawn_on_terminal(&self, line: &str) -> Result<Process> {
        let mut command = Command::new("script");
        command.args(["--quiet", "--command", &format!("exec \"$BINARY\" {line}"), "/dev/null"]);
        command.env("SHELL", "/bin/sh").env("BINARY", self.command().get_program());
        self.sandbox.spawn("weir", self.settle_in(&mut command))
    }

    /// Runs a script that stops at its first failure, with `weir` on this store, and `tools` on
    /// `PATH`.
    pub fn shell(&self, script: &str, tools: &Path) -> Result<Output> {
        let mut command = Command::new("sh");
        let prelude = r#"binary=$1; PATH=$2:$PATH; weir() { "$binary" "$@"; }"#;
        command.args(["-ec", &format!("{prelude}\n{script}"), "sh"]);
        run(self.settle_in(command.arg(self.command().get_program()).arg(tools)))
    }

    /// `weir` on this store, untouched by the developer's own `WEIR_…` variables.
    pub fn command(&self) -> Command {
        let binary = weir_binary();
        let mut command = Command::new(std::path::absolute(&binary).unwrap_or(binary));
        self.settle_in(&mut command);
        command
    }

    /// [`Self::command`], in a process that has first run this line of shell.
    pub fn command_after(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!(r#"{line}; exec "$0" "$@""#)]);
        self.settle_in(command.arg(self.command().get_program()));
        command
    }

    fn settle_in<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        for (name, _) in env::vars_os() {
            if name.to_string_lossy().starts_with("WEIR_") {
                command.env_remove(name);
            }
        }
        command.env("WEIR_DATA_DIR", self.data_dir()).current_dir(self.sandbox.dir());
        self.sandbox.confine(command)
    }

    /// Writes a file into the working directory, and gives its full path.
    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<String> {
        let path = self.sandbox.dir().join(name);
        fs::write(&path, contents)?;
        Ok(path.display().to_string())
    }

    /// The store's directory, which `weir` itself creates.
    pub fn data_dir(&self) -> PathBuf {
        self.sandbox.dir().join("data")
    }
}

/// Runs any command to its end, such as one from [`Cluster::tool`](crate::Cluster::tool).
pub fn run(command: &mut Command) -> Result<Output> {
    let output = command.output();
    let program = command.get_program().display();
    let output = output.with_context(|| format!("cannot run {program}"))?;
    Ok(Output {
        status: output.status.code().with_context(|| format!("{program}: {}", output.status))?,
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    })
}

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// An error with all that was printed, unless the exit status is 0.
    pub fn success(self) -> Result<Self> {
        ensure!(self.status == 0, "exit status {}\n{}{}", self.status, self.stdout, self.stderr);
        Ok(self)
    }

    /// Standard output as one JSON document.
    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(&self.stdout).with_context(|| format!("not JSON: {self:?}"))
    }
}

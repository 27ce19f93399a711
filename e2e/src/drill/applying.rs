//! A `weir plans apply` that is under way.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

use super::site::{Site, text};
use crate::run;

/// Dropping it kills it.
pub struct Applying(Child);

impl Applying {
    pub fn start(site: &Site, plan: &Value, bootstrap: &str) -> Result<Self> {
        let line = format!("plans apply {} --yes --accept-risk offline-broker", text(&plan["id"]));
        // With the signal ignored, a write past the limit on files fails as on a full disk. That
        // limit spares pipes.
        let mut command = site.weir.command_after("trap '' XFSZ");
        command.args(site.args(&line, bootstrap));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Self(command.spawn()?))
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }

    pub fn kill(&mut self) -> Result<()> {
        self.0.kill()?;
        Ok(self.0.wait().map(drop)?)
    }

    /// While the disk is full, the process can write to no file. It needs no privilege.
    pub fn set_disk_full(&mut self, is_full: bool) -> Result<()> {
        let (pid, limit) = (self.0.id().to_string(), if is_full { "0" } else { "unlimited" });
        let set = run(Command::new("prlimit").args(["--pid", &pid, &format!("--fsize={limit}:")]))?;
        if self.is_running() { set.success().map(drop) } else { Ok(()) }
    }

    /// Returns once it has said how its run stands, or has ended.
    pub fn await_progress(&mut self) -> Result<()> {
        let said = BufReader::new(self.0.stderr.as_mut().context("no standard error")?);
        let _ = said.lines().map_while(Result::ok).find(|line| line.starts_with("Run "));
        Ok(())
    }

    /// Once it has ended: the finished run that it printed, if it got that far.
    pub fn report(&mut self) -> Result<Option<Value>> {
        let mut printed = String::new();
        self.0.stdout.as_mut().context("no standard output")?.read_to_string(&mut printed)?;
        Ok(serde_json::from_str::<Value>(&printed).ok().filter(|run| run["state"] == "finished"))
    }
}

impl Drop for Applying {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}

//! How much memory a process takes.

use std::fs;

use anyhow::{Context, Result};

/// The most bytes that a running process has had resident.
pub fn peak_memory(pid: u32) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"));
    let status = status.context("memory is read from Linux's /proc")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kib: u64 = peak.context("the process has ended")?.trim_end_matches("kB").trim().parse()?;
    Ok(kib << 10)
}

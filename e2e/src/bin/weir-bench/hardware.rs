//! What the figures were measured on.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::process::Command;
use std::thread::available_parallelism;

pub fn describe() -> String {
    let processor = linux("cpuinfo", "model name").or_else(|| mac("machdep.cpu.brand_string"));
    let memory = linux("meminfo", "MemTotal")
        .and_then(|kib| Some(kib.trim_end_matches(" kB").parse::<u64>().ok()? << 10))
        .or_else(|| mac("hw.memsize")?.parse().ok());
    let parts = [
        processor,
        available_parallelism().ok().map(|cores| format!("{cores} cores")),
        memory.map(|bytes| format!("{} GiB of memory", bytes.div_ceil(1 << 30))),
        Some(format!("{OS} on {ARCH}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn linux(file: &str, key: &str) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{file}")).ok()?;
    let (_, value) = text.lines().find(|line| line.starts_with(key))?.split_once(':')?;
    Some(value.trim().to_owned())
}

fn mac(key: &str) -> Option<String> {
    let output = weir_e2e::run(Command::new("sysctl").args(["-n", key])).ok()?.success().ok()?;
    Some(output.stdout.trim().to_owned())
}

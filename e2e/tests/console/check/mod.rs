//! `weir check`, and the faults of a `weir.toml`.

mod clusters;
mod file;

use crate::support::*;

/// `weir check --output json` on this `weir.toml`.
fn check(weir: &Weir, config: impl AsRef<[u8]>) -> Result<Output> {
    weir.run(["check", "--output", "json", "--config", &weir.file("weir.toml", config)?])
}

fn entry(name: &str, bootstrap: impl std::fmt::Display) -> String {
    format!("[[cluster]]\nname = \"{name}\"\nbootstrap_server = \"{bootstrap}\"\n")
}

/// `status: message` of every finding of one check, for a cluster or for the console itself.
fn finding(output: &Output, cluster: Option<&str>, check: &str) -> Result<String> {
    let report = output.json()?;
    let all = elements(&report["findings"]).iter();
    let found = all.filter(|one| one["cluster"].as_str() == cluster && one["check"] == check);
    Ok(found.map(|one| format!("{}: {}\n", text(&one["status"]), text(&one["message"]))).collect())
}

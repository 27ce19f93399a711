//! The fault drill, from the command line.

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use weir_e2e::drill::Drill;

fn main() -> Result<ExitCode> {
    let report = Drill::parse().run()?;
    println!("\n{report}");
    Ok(if report.has_passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

use std::process::ExitCode;

use clap::Parser;
use weir_console::cli::Cli;

#[tokio::main]
async fn main() -> ExitCode {
    Cli::parse().run().await
}

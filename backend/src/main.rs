use std::{io, process::ExitCode};

use clap::Parser;
use weir_console::cli::Cli;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Unoptimised, the Avro library takes 35 kB for each level of a record, and the deepest that Weir
/// decodes would overflow the usual 2 MiB. Only what is used takes memory.
const STACK_BYTES: usize = 8 << 20;

fn main() -> io::Result<ExitCode> {
    let cli = Cli::parse();
    // Huge pages spare a short command most of its page faults, but would add tens of megabytes to
    // a server. Where the kernel declines, it only takes more memory.
    #[cfg(target_os = "linux")]
    if cli.is_server() {
        nix::sys::prctl::set_thp_disable(true).ok();
    }
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.enable_all().thread_stack_size(STACK_BYTES).build()?;
    Ok(runtime.block_on(cli.run()))
}

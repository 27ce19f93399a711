//! `weir completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Exit, output::Output};
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

impl Args {
    pub fn run(self, out: Output) -> Result<Exit> {
        // Straight to standard output, the library would panic on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "weir", &mut script);
        out.for_data("completions")?.data(&String::from_utf8_lossy(&script));
        Ok(Exit::Done)
    }
}

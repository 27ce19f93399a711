use std::{io, process::ExitCode};

fn main() -> io::Result<ExitCode> {
    weir_console::cli::main()
}

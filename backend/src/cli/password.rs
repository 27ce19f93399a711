//! `weir hash-password`, and reading a password.

use std::io::{self, IsTerminal, Read};

use weir_shared::{files, input::Invalid};

use super::{Exit, output::Output};
use crate::{auth::password, error::Result};

/// In bytes. A sign-in has room for it, however it is escaped.
const LONGEST: usize = 1024;

pub fn print_hash(out: Output) -> Result<Exit> {
    let out = out.for_data("hash-password")?;
    let password = read("Password: ")?;
    if io::stdin().is_terminal() && read("Once more: ")? != password {
        return Err(Invalid::new("password", "was not the same both times").into());
    }
    if password.chars().count() < 12 {
        out.warn("warning: A password of fewer than 12 characters is easy to guess.");
    }
    out.data(&format!("{}\n", password::hash(&password)?));
    Ok(Exit::Done)
}

/// From the terminal without echo, or else as the one line of standard input. Never from an
/// argument, which other users and the shell's history would see.
pub fn read(prompt: &str) -> Result<String, Invalid> {
    let fault = |cause: &dyn ToString| Invalid::new("password", cause.to_string());
    let text = if io::stdin().is_terminal() {
        rpassword::prompt_password(prompt).map_err(|error| fault(&error))?
    } else {
        let mut bytes = Vec::new();
        let mut input = io::stdin().take(4 * LONGEST as u64);
        input.read_to_end(&mut bytes).map_err(|error| fault(&error))?;
        files::decode(&bytes).map_err(|invalid| invalid.at("password"))?.into_owned()
    };
    let password = text.trim_end_matches(['\r', '\n']);
    if password.is_empty() || password.len() > LONGEST || password.contains(['\r', '\n']) {
        return Err(fault(&format!("must be one line of 1 to {LONGEST} bytes")));
    }
    Ok(password.into())
}

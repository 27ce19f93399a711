//! A real nginx in front of a console.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::port::Port;
use crate::sandbox::{Process, Sandbox};

/// One process, with all its files in a temporary directory.
pub struct Nginx {
    _process: Process,
    _sandbox: Sandbox,
    port: Port,
}

impl Nginx {
    /// Starts a site on `port` whose `server` block holds these lines.
    pub fn start(port: Port, site: &str) -> Result<Self> {
        let sandbox = Sandbox::new("nginx")?;
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let folders = folders.map(|name| format!("{name}_temp_path {name};")).join(" ");
        // Only root heeds `user`, whose default may name a group that this system lacks.
        let config = format!(
            "daemon off; master_process off; user root; pid nginx.pid; error_log stderr;\n\
             events {{}}\n\
             http {{ access_log off; {folders}\n server {{ listen {port};\n{site}\n}} }}\n"
        );
        fs::write(sandbox.dir().join("nginx.conf"), config)?;
        let mut command = Command::new("nginx");
        command.arg("-p").arg(sandbox.dir()).args(["-c", "nginx.conf", "-e", "stderr"]);
        let mut process = sandbox.spawn("nginx", &mut command)?;
        process.await_ready(|| port.is_listening())?;
        Ok(Self { _process: process, _sandbox: sandbox, port })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        format!("http://{}", self.port)
    }
}

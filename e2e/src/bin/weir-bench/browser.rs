//! One Chromium for all the jobs. `e2e/bench/jobs.ts` drives it, and takes a job a line.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use weir_e2e::{Console, eventually};

use crate::jobs::{Call, Row, many_groups};

#[derive(Debug)]
pub struct Browser {
    /// Playwright ends when this closes, and so also when this process is killed.
    line: TcpStream,
    playwright: Child,
}

impl Browser {
    pub fn start(console: &Console) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let setting = json!({ "url": console.url(), "token": console.token(), "port": port });
        let mut playwright = Command::new("npm")
            .args(["test", "--silent", "--", "--config", "bench/jobs.config.ts"])
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .env("WEIR_BENCH", setting.to_string())
            .stdout(std::io::stderr())
            .spawn()?;
        let mut line = None;
        eventually("the browser", || {
            ensure!(playwright.try_wait()?.is_none(), "the browser did not start");
            line = listener.accept().ok();
            Ok(line.is_some())
        })?;
        let (line, _) = line.context("the browser did not connect")?;
        line.set_nonblocking(false)?;
        Ok(Self { line, playwright })
    }

    /// How long a person waits for the page, and for a job that changes nothing, its rows.
    pub fn perform(&self, row: &Row, run: &str) -> Result<(Duration, String)> {
        let address = (row.job.page.replace("RUN", run))
            .replace("PARTITIONS", &row.partitions.to_string())
            .replace("GROUPS", &json!(many_groups()).to_string());
        let (press, table, applies) = match row.job.api {
            Call::Change(_) => ("Review", None, true),
            Call::Undo => ("Undo", None, true),
            Call::Plan(_) => ("Review", None, false),
            Call::Ask(..) => ("Look up", Some("Offsets"), false),
            Call::Read(_) => ("Moves", Some("Moves"), false),
        };
        let file = (row.job.file)(row);
        let job = json!({ "address": address, "file": file, "press": press, "table": table, "applies": applies });
        (&self.line).write_all(format!("{job}\n").as_bytes())?;

        let answer = BufReader::new(&self.line).lines().next().context("the browser failed")??;
        let (millis, rows): (f64, String) = serde_json::from_str(&answer)?;
        Ok((Duration::try_from_secs_f64(millis / 1000.0)?, rows))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.line.shutdown(Shutdown::Write);
        let _ = self.playwright.wait();
    }
}

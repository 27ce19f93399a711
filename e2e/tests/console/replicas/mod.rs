//! Several consoles on one PostgreSQL.

mod duties;
mod people;
mod sharing;
mod takeover;

use std::fs;
use std::process::Command;

use weir_e2e::{ConsoleBuilder, Postgres};

use crate::support::*;

/// The default, which no test outlasts.
const LONG_LEASE: u64 = 30;

/// Makes a console a replica on `database`.
fn joining(database: &Postgres, lease: u64, console: ConsoleBuilder) -> ConsoleBuilder {
    let store = format!("[store]\nurl = {{ env = \"STORE_URL\" }}\nlease_seconds = {lease}\n");
    let config = database.file(&unique("config"), &store).expect("the file is written");
    console.arg("--config").arg(&config).env("STORE_URL", &database.url())
}

/// A replica with a proxy of its own, which shows what it alone sends.
fn replica(database: &Postgres, lease: u64) -> Result<Scene> {
    Scene::shared_with(|console| joining(database, lease, console))
}

/// SIGSTOP. It takes effect only once one of the process's threads has had a turn.
fn freeze(consoles: &[&Console]) -> Result<()> {
    signal("STOP", consoles)?;
    consoles.iter().try_for_each(|console| {
        let status = format!("/proc/{}/status", console.pid());
        eventually("it to stop", || Ok(fs::read_to_string(&status)?.contains("T (stopped)")))
    })
}

fn signal(name: &str, consoles: &[&Console]) -> Result<()> {
    let mut command = Command::new("sh");
    command.args(["-c", r#"kill -s "$@""#, "sh", name]);
    let ids = consoles.iter().map(|console| console.pid().to_string());
    weir_e2e::run(command.args(ids))?.success().map(drop)
}

/// The events that the audit trail holds for a plan, oldest first.
fn audit(database: &Postgres, plan: &str) -> Result<Vec<String>> {
    database.sql(&format!("SELECT event FROM audit WHERE plan_id = '{plan}' ORDER BY id"))
}

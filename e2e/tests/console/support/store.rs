//! The console's store, through a SQLite client of our own.

use anyhow::{Result, ensure};
use rusqlite::{Connection, OpenFlags};

use super::{Plan, Scene};

impl Scene {
    /// Runs one statement, and gives the text in the first column of each row.
    pub fn sql(&self, statement: &str, parameters: &[&str]) -> Result<Vec<String>> {
        let path = self.console.data_dir().join("weir.db");
        let store = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let mut statement = store.prepare(statement)?;
        let rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| row.get(0))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The events that the audit trail holds for a plan, oldest first.
    pub fn audit(&self, plan: &Plan) -> Result<Vec<String>> {
        self.sql("SELECT event FROM audit WHERE plan_id = ?1 ORDER BY rowid", &[plan.id()])
    }

    /// Makes a stored plan one that expired a second ago.
    pub fn expire(&self, plan: &Plan) -> Result<()> {
        let changed = self.sql(
            "UPDATE plans SET expires_at = (unixepoch() - 1) * 1000,
                 document = json_replace(document, '$.expires_at', (unixepoch() - 1) * 1000)
             WHERE id = ?1 RETURNING id",
            &[plan.id()],
        )?;
        ensure!(changed.len() == 1, "the store has no plan {}", plan.id());
        Ok(())
    }

    /// Moves every time that is stored of a plan and its approval so many milliseconds back.
    pub fn age(&self, plan: &Plan, millis: i64) -> Result<()> {
        let earlier = |field| format!("'$.{field}', (document ->> '$.{field}') - {millis}");
        let [created, expires, requested, decided] =
            ["created_at", "expires_at", "requested_at", "decision.at"].map(earlier);
        let plans = format!(
            "UPDATE plans SET expires_at = expires_at - {millis},
                 document = json_replace(document, {created}, {expires})
             WHERE id = ?1 RETURNING id"
        );
        ensure!(self.sql(&plans, &[plan.id()])?.len() == 1, "the store has no plan {}", plan.id());
        let approvals = format!(
            "UPDATE approvals SET requested_at = requested_at - {millis},
                 document = json_replace(document, {requested}, {decided})
             WHERE plan_id = ?1"
        );
        self.sql(&approvals, &[plan.id()]).map(drop)
    }
}

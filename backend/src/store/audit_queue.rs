//! The entries that have committed, and are still to be passed on.

use anyhow::Result;
use sqlx::AssertSqlSafe;
use weir_shared::audit::{AuditEntry, AuditEvent};

use super::{
    Store,
    audit_search::{ENTRIES, entry},
};

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Outlet {
    Log,
    Webhook,
}

impl Store {
    /// Entries are queued for it from now on. Earlier ones never are.
    pub async fn open_outlet(&self, outlet: Outlet) -> Result<()> {
        let open = "INSERT INTO audit_outlets (name) VALUES ($1) ON CONFLICT DO NOTHING";
        sqlx::query(open).bind(outlet.to_string()).execute(&self.pool).await?;
        Ok(())
    }

    /// Nothing more is queued for it. What is queued already stays.
    pub async fn close_outlet(&self, outlet: Outlet) -> Result<()> {
        let close = sqlx::query("DELETE FROM audit_outlets WHERE name = $1");
        close.bind(outlet.to_string()).execute(&self.pool).await?;
        Ok(())
    }

    /// The oldest of one event, however many others are ahead of it.
    pub async fn first_queued(
        &self,
        outlet: Outlet,
        event: AuditEvent,
    ) -> Result<Option<AuditEntry>> {
        let query = sqlx::query(AssertSqlSafe(format!(
            "{ENTRIES} WHERE audit.id IN (SELECT entry_id FROM audit_queue WHERE outlet = $1)
             AND event = $2 ORDER BY audit.id LIMIT 1"
        )));
        let query = query.bind(outlet.to_string()).bind(event.to_string());
        query.fetch_optional(&self.pool).await?.as_ref().map(entry).transpose()
    }

    /// The oldest few, oldest first.
    pub async fn queued(&self, outlet: Outlet) -> Result<Vec<AuditEntry>> {
        let query = sqlx::query(AssertSqlSafe(format!(
            "{ENTRIES} WHERE audit.id IN (
                 SELECT entry_id FROM audit_queue WHERE outlet = $1 ORDER BY entry_id LIMIT 100)
             ORDER BY audit.id"
        )));
        query.bind(outlet.to_string()).fetch_all(&self.pool).await?.iter().map(entry).collect()
    }

    pub async fn queue_length(&self, outlet: Outlet) -> Result<u64> {
        let count = sqlx::query_scalar("SELECT COUNT(*) FROM audit_queue WHERE outlet = $1");
        let count: i64 = count.bind(outlet.to_string()).fetch_one(&self.pool).await?;
        Ok(count.unsigned_abs())
    }

    /// Takes entries off the queue, and hands `pass_on` those that no other server took first. If
    /// the process dies meanwhile they stay queued, so one may be repeated but none is lost.
    pub async fn dequeue(
        &self,
        outlet: Outlet,
        entries: &[AuditEntry],
        pass_on: impl Fn(&AuditEntry),
    ) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let (mut tx, mut taken) = (self.preparatory().await?, Vec::new());
        for entry in entries {
            let delete = sqlx::query("DELETE FROM audit_queue WHERE outlet = $1 AND entry_id = $2");
            let deleted = delete.bind(outlet.to_string()).bind(&entry.id).execute(&mut *tx).await?;
            taken.extend((deleted.rows_affected() == 1).then_some(entry));
        }
        taken.into_iter().for_each(pass_on);
        Ok(tx.commit().await?)
    }
}

//! The audit trail. An entry is written in the same transaction as what it records.

use anyhow::Result;
use sqlx::AnyConnection;
use weir_shared::{ids::Actor, plan::Plan};

use super::{Store, new_id, text};
use crate::clock;

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum AuditEvent {
    Refused,
    Started,
    Aborted,
    Adopted,
    Finished,
    /// Something else was seen to undo a finished run.
    Noticed,
}

impl Store {
    pub async fn audit(
        &self,
        by: &Actor,
        event: AuditEvent,
        plan: &Plan,
        detail: &str,
    ) -> Result<()> {
        let mut tx = self.durable().await?;
        record(&mut tx, by, event, plan, detail).await?;
        Ok(tx.commit().await?)
    }
}

pub(super) async fn record(
    connection: &mut AnyConnection,
    actor: &Actor,
    event: AuditEvent,
    plan: &Plan,
    detail: &str,
) -> Result<()> {
    let event: &str = event.into();
    sqlx::query(
        "INSERT INTO audit (id, happened_at, actor, event, cluster_id, plan_id, detail)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
    )
    .bind(new_id())
    .bind(clock::now().0)
    .bind(text(actor))
    .bind(event)
    .bind(&*plan.cluster_id)
    .bind(&*plan.id)
    .bind(text(detail))
    .execute(connection)
    .await?;
    tracing::info!(target: "audit", actor = &**actor, event, plan = %plan.id, title = plan.title, detail);
    Ok(())
}

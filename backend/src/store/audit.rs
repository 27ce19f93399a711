//! The audit trail. An entry is written in the same transaction as what it records.

use anyhow::Result;
use sqlx::AnyConnection;
pub use weir_shared::audit::AuditEvent;
use weir_shared::{
    ids::{Actor, ClusterName},
    plan::Plan,
};

use super::{Store, new_id, text};
use crate::clock;

#[derive(Clone, Copy)]
pub enum About<'a> {
    Plan(&'a Plan),
    /// One that got no plan.
    Request {
        cluster: &'a ClusterName,
        title: &'a str,
    },
    /// Sign-ins, tokens and roles.
    Console,
}

impl<'a> From<&'a Plan> for About<'a> {
    fn from(plan: &'a Plan) -> Self {
        Self::Plan(plan)
    }
}

impl Store {
    pub async fn audit<'a>(
        &self,
        by: &Actor,
        event: AuditEvent,
        about: impl Into<About<'a>>,
        detail: &str,
    ) -> Result<()> {
        let mut tx = self.durable().await?;
        record(&mut tx, by, event, about, detail).await?;
        Ok(tx.commit().await?)
    }
}

pub(super) async fn record<'a>(
    connection: &mut AnyConnection,
    actor: &Actor,
    event: AuditEvent,
    about: impl Into<About<'a>>,
    detail: &str,
) -> Result<()> {
    let (plan, cluster, title) = match about.into() {
        About::Plan(plan) => (Some(plan), Some(&*plan.cluster), &*plan.title),
        About::Request { cluster, title } => (None, Some(&**cluster), title),
        About::Console => (None, None, ""),
    };
    sqlx::query(
        "INSERT INTO audit (id, happened_at, actor, event, cluster_id, plan_id, detail)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
    )
    .bind(new_id())
    .bind(clock::now().0)
    .bind(text(actor))
    .bind(event.to_string())
    .bind(plan.map(|plan| &*plan.cluster_id))
    .bind(plan.map(|plan| &*plan.id))
    .bind(text(detail))
    .execute(connection)
    .await?;
    let plan = plan.map(|plan| &*plan.id);
    tracing::info!(target: "audit", actor = &**actor, %event, cluster, plan, title, detail);
    Ok(())
}

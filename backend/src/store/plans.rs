//! Plans, and the steps that carry them out.

use anyhow::Result;
use weir_shared::{
    ids::{PlanId, Timestamp},
    plan::Plan,
    steps::Step,
};

use super::{AuditEvent, Store, audit, text};

impl Store {
    pub async fn add_plan(&self, plan: &Plan, steps: &[Step]) -> Result<()> {
        let refused = plan.items.iter().filter(|item| item.is_refused());
        let refusal = refused.filter_map(|item| item.blocker(&[])).next();
        let mut tx =
            if refusal.is_some() { self.durable().await? } else { self.preparatory().await? };
        sqlx::query("INSERT INTO plans (id, expires_at, document, steps) VALUES ($1, $2, $3, $4)")
            .bind(&*plan.id)
            .bind(plan.expires_at.0)
            .bind(serde_json::to_string(plan)?)
            .bind(serde_json::to_string(steps)?)
            .execute(&mut *tx)
            .await?;
        if let Some(refusal) = refusal {
            audit::record(&mut tx, &plan.author, AuditEvent::Refused, plan, &refusal.message)
                .await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn plan(&self, id: &PlanId) -> Result<Option<Plan>> {
        let query = sqlx::query_as("SELECT document, expires_at FROM plans WHERE id = $1");
        let found: Option<(String, i64)> = query.bind(text(id)).fetch_optional(&self.pool).await?;
        let Some((document, expires_at)) = found else { return Ok(None) };
        Ok(Some(Plan { expires_at: Timestamp(expires_at), ..serde_json::from_str(&document)? }))
    }

    pub async fn steps(&self, id: &PlanId) -> Result<Vec<Step>> {
        let query = sqlx::query_scalar("SELECT steps FROM plans WHERE id = $1").bind(text(id));
        let steps: String = query.fetch_one(&self.pool).await?;
        Ok(serde_json::from_str(&steps)?)
    }

    /// Forgets plans that were only looked at. The audit trail keeps those applied or refused.
    pub async fn drop_unused_plans(&self, expired_before: Timestamp) -> Result<()> {
        let unused = "DELETE FROM plans WHERE expires_at < $1
                      AND NOT EXISTS (SELECT 1 FROM audit WHERE audit.plan_id = plans.id)";
        sqlx::query(unused).bind(expired_before.0).execute(&self.pool).await?;
        Ok(())
    }
}

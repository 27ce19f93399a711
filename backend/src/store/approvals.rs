//! Approvals. A plan has at most one, which is decided once.

use anyhow::{Context, Result};
use sqlx::{Any, Transaction, query::Query};
use weir_shared::{
    approval::{Answer, Approval},
    audit::AuditEvent,
    ids::{Actor, PlanId, Timestamp},
    plan::Plan,
};

use super::{Store, audit};

impl Store {
    /// False if the plan has one already.
    pub async fn add_approval(&self, plan: &Plan, approval: &Approval) -> Result<bool> {
        let insert = sqlx::query(
            "INSERT INTO approvals (plan_id, document, requested_at) VALUES ($1, $2, $3)
             ON CONFLICT (plan_id) DO NOTHING",
        );
        let insert = with(insert, approval)?.bind(approval.requested_at.0);
        let entry = (&approval.author, AuditEvent::ApprovalRequested, &*approval.reason);
        write(self.durable().await?, insert, plan, approval, entry).await
    }

    /// False if it was decided before.
    pub async fn decide_approval(&self, plan: &Plan, approval: &Approval) -> Result<bool> {
        let decision = approval.decision.as_ref().context("an approval has no decision")?;
        let event = match decision.answer {
            Answer::Approved => AuditEvent::Approved,
            Answer::Rejected => AuditEvent::Rejected,
            Answer::Withdrawn => AuditEvent::Withdrawn,
        };
        let update =
            "UPDATE approvals SET document = $2, answer = $3 WHERE plan_id = $1 AND answer IS NULL";
        let update = with(sqlx::query(update), approval)?.bind(decision.answer.to_string());
        let entry = (&decision.by, event, &*decision.comment);
        write(self.durable().await?, update, plan, approval, entry).await
    }

    pub async fn approval(&self, plan: &PlanId) -> Result<Option<Approval>> {
        let query = sqlx::query_scalar("SELECT document FROM approvals WHERE plan_id = $1");
        let document: Option<String> = query.bind(&**plan).fetch_optional(&self.pool).await?;
        Ok(document.map(|document| serde_json::from_str(&document)).transpose()?)
    }

    /// Those whose plan has neither expired nor been applied, oldest first.
    pub async fn open_approvals(&self, now: Timestamp) -> Result<Vec<Approval>> {
        let query = sqlx::query_scalar(
            "SELECT approvals.document FROM plans JOIN approvals ON approvals.plan_id = plans.id
             WHERE expires_at > $1 AND COALESCE(answer, 'approved') = 'approved'
             AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.plan_id = plans.id)
             ORDER BY requested_at",
        );
        let documents: Vec<String> = query.bind(now.0).fetch_all(&self.pool).await?;
        Ok(documents.iter().map(|one| serde_json::from_str(one)).collect::<Result<_, _>>()?)
    }
}

type Statement = Query<'static, Any, sqlx::any::AnyArguments>;

fn with(statement: Statement, approval: &Approval) -> Result<Statement> {
    Ok(statement.bind(approval.plan_id.to_string()).bind(serde_json::to_string(approval)?))
}

/// Runs the statement and, if it took effect, moves the plan's expiry and records the entry.
async fn write(
    mut tx: Transaction<'static, Any>,
    statement: Statement,
    plan: &Plan,
    approval: &Approval,
    (actor, event, detail): (&Actor, AuditEvent, &str),
) -> Result<bool> {
    if statement.execute(&mut *tx).await?.rows_affected() != 1 {
        return Ok(false);
    }
    let expiry = sqlx::query("UPDATE plans SET expires_at = $1 WHERE id = $2");
    expiry.bind(approval.expires_at().0).bind(&*plan.id).execute(&mut *tx).await?;
    audit::record(&mut tx, actor, event, plan, detail).await?;
    tx.commit().await?;
    Ok(true)
}

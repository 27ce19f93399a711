//! The audit trail. An entry is written in the same transaction as what it records.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use parking_lot::Mutex;
use sqlx::AnyConnection;
pub use weir_shared::audit::AuditEvent;
use weir_shared::{
    access::Reach,
    audit::clip,
    ids::{Actor, ClusterName, Timestamp},
    plan::Plan,
};

use super::{Store, new_id, text};

/// In characters.
const LONGEST_TEXT: usize = 4000;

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

impl<'a> From<&'a Arc<Plan>> for About<'a> {
    fn from(plan: &'a Arc<Plan>) -> Self {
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
    // Whoever is refused chooses some of these words, and must not fill the disk with them.
    let [actor, title, detail] = [actor, title, detail].map(|one| text(&clip(one, LONGEST_TEXT)));
    let (id, at) = next_id();
    sqlx::query(
        "INSERT INTO audit
         (id, happened_at, actor, event, cluster_name, cluster_id, plan_id, title, detail, words)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
    )
    .bind(&id)
    .bind(at.0)
    .bind(&actor)
    .bind(event.to_string())
    .bind(cluster.map(text))
    .bind(plan.map(|plan| &*plan.cluster_id))
    .bind(plan.map(|plan| &*plan.id))
    .bind(&title)
    .bind(&detail)
    .bind(format!("{actor}\n{title}\n{detail}").to_lowercase())
    .execute(&mut *connection)
    .await?;
    let queue = "INSERT INTO audit_queue (outlet, entry_id) SELECT name, $1 FROM audit_outlets";
    sqlx::query(queue).bind(&id).execute(&mut *connection).await?;
    let Some(plan) = plan else { return Ok(()) };
    let Reach { topics, groups, .. } = &plan.claim.reach;
    let names = topics.iter().map(|topic| &**topic).chain(groups.iter().map(|group| &**group));
    sqlx::query("INSERT INTO audit_names (plan_id, names) VALUES ($1, $2) ON CONFLICT DO NOTHING")
        .bind(&*plan.id)
        .bind(text(&names.format("\n").to_string().to_lowercase()))
        .execute(connection)
        .await?;
    Ok(())
}

/// An id that sorts after every earlier one of this process, and the time that it stands for.
fn next_id() -> (String, Timestamp) {
    static LAST: Mutex<i64> = Mutex::new(0);
    let now = jiff::Timestamp::now();
    let mut last = LAST.lock();
    *last = now.as_microsecond().max(*last + 1);
    (format!("{:014x}{:.8}", *last, new_id()), Timestamp(now.as_millisecond()))
}

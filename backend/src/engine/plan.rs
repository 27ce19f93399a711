//! From a request to a stored plan.

use weir_shared::{
    access::Claim,
    acls::refuse_forbidden,
    api::{Problem, ProblemCode},
    ids::PlanId,
    ops::{Context, Draft, Operation, Request},
    plan::{LIFETIME, MAX_ITEMS, Plan},
    text::count,
};

use super::Engine;
use crate::{
    caller::Caller,
    clock,
    cluster::Cluster,
    error::Result,
    store::{About, new_id},
};

impl Engine {
    /// Plans from a live read, and stores the plan. Changes nothing in Kafka.
    pub async fn plan(&self, cluster: &Cluster, request: Request, by: &Caller) -> Result<Plan> {
        let (now, title) = (clock::now(), request.title());
        let claim = self.admit(cluster, &request, &title, by).await?;
        let id = PlanId::from(new_id());
        let context = || Context {
            plan: id.clone(),
            backup_lifetime: self.backups.keeping(),
            cluster: cluster.name.clone(),
            now,
            read_at: clock::now(),
            policy: cluster.policy.clone(),
        };
        let planned = self.observe(cluster, |facts| -> Result<_, Problem> {
            let (cluster, draft) = (facts.cluster(), request.plan(facts, &context()));
            let mut draft = refuse_forbidden(facts, &request, draft)?;
            draft.warn_of_missing_ids(facts);
            if draft.items.len() > MAX_ITEMS {
                let limit = count(MAX_ITEMS, "item");
                let message = format!("A plan holds at most {limit}. Split the request.");
                return Err(Problem::new(ProblemCode::TooLarge, message));
            }
            Ok((cluster?.id.clone(), draft))
        });
        let (cluster_id, mut draft) = planned.await?;
        by.access.confine(&cluster.name, claim.right, &mut draft);
        let title = draft.title.take().unwrap_or(title);
        let Draft { items, steps, notes, confirm_with, brokers, .. } = draft;
        let mut plan = Plan {
            id,
            cluster: cluster.name.clone(),
            cluster_id,
            author: by.actor.clone(),
            created_at: now,
            expires_at: now.plus_seconds(LIFETIME),
            title,
            request,
            claim: claim.covering(&items),
            needs_approval: false,
            confirm_with,
            notes,
            items,
            brokers,
        };
        plan.needs_approval = by.is_checked() && self.needs_approval(&plan);
        if plan.items.iter().any(|item| item.is_refused()) {
            self.count_refusal(by).await?;
        }
        self.store.add_plan(&plan, &steps).await?;
        Ok(plan)
    }

    /// Comes before anything is read from Kafka, unless the request is an undo or a restore.
    async fn admit(
        &self,
        cluster: &Cluster,
        request: &Request,
        title: &str,
        by: &Caller,
    ) -> Result<Claim> {
        let claim = match by.sight(&cluster.name) {
            Ok(sight) => {
                let claim = self.observe(cluster, |facts| Claim::of(request, facts, &sight)).await;
                claim.and_then(|claim| {
                    by.access.admit(&cluster.name, &sight, &claim).map(|()| claim)
                })
            }
            Err(unseen) => Err(unseen),
        };
        if let Err(refusal) = &claim
            && refusal.code != ProblemCode::KafkaUnavailable
        {
            // No plan holds the values that were asked for, so the entry does.
            let asked = serde_json::to_string(request).unwrap_or_default();
            let detail = format!("{refusal} The request: {asked:.2000}");
            let about = About::Request { cluster: &cluster.name, title };
            self.record_refusal(by, about, &detail).await?;
        }
        Ok(claim?)
    }
}

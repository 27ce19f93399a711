//! From a request to a stored plan.

use weir_shared::{
    api::{PlanStatus, Problem, ProblemCode},
    ids::{Actor, PlanId},
    ops::{Context, Draft, Operation, Request},
    plan::{LIFETIME, MAX_ITEMS, Plan},
    text::count,
};

use super::{Engine, not_found};
use crate::{clock, cluster::Cluster, error::Result, store::new_id};

impl Engine {
    /// Plans from a live read, and stores the plan. Changes nothing in Kafka.
    pub async fn plan(&self, cluster: &Cluster, request: Request, author: Actor) -> Result<Plan> {
        let now = clock::now();
        let context = || Context {
            cluster: cluster.name.clone(),
            now,
            read_at: clock::now(),
            policy: cluster.policy.clone(),
        };
        let planned = self.observe(cluster, |facts| -> Result<_, Problem> {
            let (cluster, draft) = (facts.cluster(), request.plan(facts, &context())?);
            if draft.items.len() > MAX_ITEMS {
                let limit = count(MAX_ITEMS, "item");
                let message = format!("A plan holds at most {limit}. Split the request.");
                return Err(Problem::new(ProblemCode::TooLarge, message));
            }
            Ok((cluster?.id.clone(), draft))
        });
        let (cluster_id, Draft { items, steps, notes, confirm_with, brokers, .. }) =
            planned.await?;
        let plan = Plan {
            id: new_id().into(),
            cluster: cluster.name.clone(),
            cluster_id,
            author,
            created_at: now,
            expires_at: now.plus_seconds(LIFETIME),
            title: request.title(),
            request,
            confirm_with,
            notes,
            items,
            brokers,
        };
        self.store.add_plan(&plan, &steps).await?;
        Ok(plan)
    }

    pub async fn plan_status(&self, id: &PlanId) -> Result<PlanStatus> {
        let plan = self.store.plan(id).await?.ok_or_else(|| not_found("plan", id))?;
        Ok(PlanStatus { plan, run: self.store.run_of_plan(id).await? })
    }
}

//! Whether a caller may see a plan or act on it. Each refusal to act goes into the audit trail.

use weir_shared::{
    access::Right,
    api::{PlanStatus, Problem, ProblemCode},
    approval::{Answer, Decision},
    ids::PlanId,
    plan::Plan,
};

use super::{Engine, not_found};
use crate::{caller::Caller, clock, cluster::Cluster, error::Result, store::About};

impl Engine {
    /// A plan that the caller may not see reads like one that is not there.
    pub async fn plan_status(&self, id: &PlanId, caller: &Caller) -> Result<PlanStatus> {
        let status = self.stored_status(id).await?;
        in_sight(&status.plan, caller, not_found("plan", id))?;
        Ok(status)
    }

    pub(super) async fn plan_to_act_on(&self, id: &PlanId, by: &Caller) -> Result<PlanStatus> {
        let status = self.stored_status(id).await?;
        let seen = in_sight(&status.plan, by, not_found("plan", id));
        self.audit_refusal(by, &status.plan, seen).await?;
        if let (None, Some(Decision { answer, by: decider, .. })) =
            (&status.run, status.approval.as_ref().and_then(|approval| approval.decision.as_ref()))
            && *answer != Answer::Approved
        {
            let message = format!("This plan was {answer} by {decider}. Review it again.");
            let refusal = Problem::new(ProblemCode::Settled, message);
            return self.audit_refusal(by, &status.plan, Err(refusal)).await;
        }
        Ok(status)
    }

    /// What applying a plan and approving it both need.
    pub(super) fn may_act_on(&self, plan: &Plan, caller: &Caller) -> Result<(), Problem> {
        self.may_change(plan, caller)?;
        if let Some(topic) = self.cluster(&plan.cluster)?.policy.protects_from(plan) {
            let message = format!("{topic} has been protected since this plan was made.");
            return Err(Problem::new(ProblemCode::Forbidden, message));
        }
        if clock::now() > plan.expires_at {
            let message =
                "This plan has expired, and Kafka may have changed since. Review it again.";
            return Err(Problem::new(ProblemCode::PlanExpired, message));
        }
        Ok(())
    }

    pub(super) fn may_change(&self, plan: &Plan, caller: &Caller) -> Result<(), Problem> {
        caller.access.require_on(plan.claim.right, plan)?;
        self.cluster(&plan.cluster)?.allow_changes()
    }

    pub async fn may_recover(&self, cluster: &Cluster, caller: &Caller) -> Result<()> {
        let (name, title) = (&cluster.name, "Recover runs");
        let verdict =
            caller.sight(name).and_then(|_| caller.access.holds(Right::RecoverRuns, name, true));
        let verdict = verdict.and_then(|()| cluster.allow_changes());
        self.audit_refusal(caller, About::Request { cluster: name, title }, verdict).await
    }

    /// Passes a verdict on, first recording it if it is a refusal.
    pub(super) async fn audit_refusal<'a, T>(
        &self,
        caller: &Caller,
        about: impl Into<About<'a>>,
        verdict: Result<T, Problem>,
    ) -> Result<T> {
        if let Err(problem) = &verdict {
            self.record_refusal(caller, about.into(), &problem.message).await?;
        }
        Ok(verdict?)
    }

    async fn stored_status(&self, id: &PlanId) -> Result<PlanStatus> {
        let plan = self.store.plan(id).await?.ok_or_else(|| not_found("plan", id))?;
        let approval = match self.needs_approval(&plan) {
            true => self.store.approval(id).await?,
            false => None,
        };
        Ok(PlanStatus { plan, run: self.store.run_of_plan(id).await?, approval })
    }
}

pub fn in_sight(plan: &Plan, caller: &Caller, otherwise: Problem) -> Result<(), Problem> {
    if caller.access.sees(&plan.cluster, &plan.claim.reach) { Ok(()) } else { Err(otherwise) }
}

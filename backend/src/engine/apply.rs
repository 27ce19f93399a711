//! From a stored plan to its one run.

use std::{sync::Arc, time::Duration};

use itertools::Itertools;
use weir_shared::{
    api::{Apply, Problem, ProblemCode},
    audit::AuditEvent,
    ids::{PlanId, RunId},
    note::{Level, Note, Risk},
    ops::Operation,
    plan::{Item, Plan},
    run::{ItemResult, Outcome, Run, RunState, Tally},
    steps::{Action, Step},
};

use super::{Engine, approval::Leave, execution::Execution};
use crate::{
    caller::Caller,
    clock,
    error::Result,
    store::{Begun, Conflict, StepProgress, StoredRun, new_id},
};

impl Engine {
    /// Starts the plan's run, or finds the one that it has. The run goes on if the caller leaves.
    pub async fn apply(
        self: &Arc<Self>,
        id: PlanId,
        apply: Apply,
        by: Arc<Caller>,
    ) -> Result<RunId> {
        let engine = self.clone();
        let start = self.tasks.spawn(async move { engine.start(&id, apply, &by).await });
        start.await.map_err(|error| Problem::new(ProblemCode::Internal, error))?
    }

    async fn start(self: Arc<Self>, id: &PlanId, apply: Apply, by: &Caller) -> Result<RunId> {
        let status = self.plan_to_act_on(id, by).await?;
        if let Some(earlier) = status.run {
            let allowed = by.access.require_on(status.plan.claim.right, &status.plan);
            return self.audit_refusal(by, &status.plan, allowed.map(|()| earlier)).await;
        }
        let leave = self.may_act_on(&status.plan, by).and_then(|()| self.leave(&status, apply, by));
        let Leave { risks, broken_glass } = self.audit_refusal(by, &status.plan, leave).await?;
        let cluster = self.cluster(&status.plan.cluster)?.clone();
        let steps = self.store.steps(id).await?;
        let mut stored = new_run(status.plan, &steps, risks, by);
        if let Some(reason) = broken_glass {
            self.store.audit(&by.actor, AuditEvent::BrokeGlass, &stored.run.plan, &reason).await?;
            let message = format!("Applied without the approval that it needed: {reason}");
            stored.run.notes.push(Note::warning("broke-glass", message));
        }
        let open =
            steps.iter().zip(&stored.progress).filter(|(_, at)| at.outcome == Outcome::Pending);
        let locks = open.flat_map(|(step, _)| step.action.locks()).unique().collect_vec();
        match self.store.begin_run(&mut stored, &cluster.bootstrap, &locks).await? {
            Begun::Now => Ok(Execution::new(self, cluster, stored, steps).spawn()),
            Begun::Earlier(run) => Ok(run),
            Begun::Blocked(conflict) => {
                let refusal = self.locked(&conflict, by).await?;
                self.audit_refusal(by, &stored.run.plan, Err(refusal)).await
            }
        }
    }

    async fn locked(&self, conflict: &Conflict, caller: &Caller) -> Result<Problem> {
        let Conflict { lock, holder, title, actor, orphaned, .. } = conflict;
        let remedy = match orphaned {
            true => "Its process has ended: finish it with `weir runs recover`.",
            false => "Apply again once it has finished.",
        };
        let plan = &self.run(holder, Duration::ZERO).await?.plan;
        let message = match caller.access.sees(&plan.cluster, &plan.claim.reach) {
            true => format!("Run {holder} ({title}, by {actor}) holds {lock}. {remedy}"),
            false => format!("A run by {actor} holds something that this plan needs. {remedy}"),
        };
        Ok(Problem::new(ProblemCode::Locked, message))
    }
}

/// A run in which all that is refused, or is a risk that was not accepted, is already skipped.
fn new_run(plan: Plan, steps: &[Step], accepted_risks: Vec<Risk>, by: &Caller) -> StoredRun {
    let mut has_work = vec![plan.request.longest_wait().is_some(); plan.items.len()];
    steps.iter().for_each(|step| has_work[step.item] = true);
    let result = |(item, has_work): (&Item, bool)| {
        let reason = item.blocker(&accepted_risks).map(|note| match note.level {
            Level::Risk(risk) => format!("the risk {risk} was not accepted"),
            Level::Refusal | Level::Warning => note.message.clone(),
        });
        let (outcome, found) = match (&reason, has_work) {
            (Some(_), _) => (Outcome::Skipped, None),
            (None, true) => (Outcome::Pending, None),
            (None, false) => (Outcome::Unchanged, item.before.clone()),
        };
        ItemResult { subject: item.subject.clone(), outcome, reason, found }
    };
    let results = plan.items.iter().zip(has_work).map(result).collect_vec();
    let progress = |step: &Step| StepProgress { outcome: results[step.item].outcome, sent: false };
    let progress = steps.iter().map(progress).collect();
    let mut run = Run {
        id: new_id().into(),
        actor: by.actor.clone(),
        via: by.via,
        state: RunState::Running,
        verdict: None,
        tally: Tally::default(),
        started_at: clock::now(),
        finished_at: None,
        accepted_risks,
        notes: plan.lasting_notes().cloned().collect(),
        leftover: None,
        child: None,
        backups: vec![],
        progress: None,
        results,
        plan: plan.into(),
    };
    run.take_stock();
    StoredRun::new(run, progress)
}

//! From a stored plan to its one run.

use std::sync::Arc;

use itertools::Itertools;
use weir_shared::{
    api::{PlanStatus, Problem, ProblemCode},
    ids::{Actor, PlanId, RunId},
    note::{Level, Risk},
    ops::Operation,
    plan::{Item, Plan},
    run::{ItemResult, Outcome, Run, RunState, Tally},
    steps::{Action, Step},
};

use super::{Engine, execution::Execution};
use crate::{
    clock,
    error::Result,
    store::{AuditEvent, Begun, Conflict, StepProgress, StoredRun, new_id},
};

impl Engine {
    /// Starts the plan's run, or finds the one that it has. The run goes on if the caller leaves.
    pub async fn apply(
        self: &Arc<Self>,
        id: PlanId,
        risks: Vec<Risk>,
        actor: Actor,
    ) -> Result<RunId> {
        let engine = self.clone();
        let start = self.tasks.spawn(async move { engine.start(&id, risks, actor).await });
        start.await.map_err(|error| Problem::new(ProblemCode::Internal, error))?
    }

    async fn start(self: Arc<Self>, id: &PlanId, risks: Vec<Risk>, actor: Actor) -> Result<RunId> {
        let PlanStatus { plan, run } = self.plan_status(id).await?;
        if let Some(earlier) = run {
            return Ok(earlier);
        }
        let cluster = self.cluster(&plan.cluster)?.clone();
        if let Err(problem) = cluster.allow_changes().and_then(|()| unexpired(&plan)) {
            return self.refuse(&actor, &plan, problem).await;
        }
        let steps = self.store.steps(id).await?;
        let stored = new_run(plan, &steps, risks, actor);
        let open =
            steps.iter().zip(&stored.progress).filter(|(_, at)| at.outcome == Outcome::Pending);
        let locks = open.flat_map(|(step, _)| step.action.locks()).unique().collect_vec();
        match self.store.begin_run(&stored, &cluster.bootstrap, &locks).await? {
            Begun::Now => Ok(Execution::new(self, cluster, stored, steps).spawn()),
            Begun::Earlier(run) => Ok(run),
            Begun::Blocked(conflict) => {
                self.refuse(&stored.run.actor, &stored.run.plan, locked(&conflict)).await
            }
        }
    }

    async fn refuse(&self, actor: &Actor, plan: &Plan, problem: Problem) -> Result<RunId> {
        self.store.audit(actor, AuditEvent::Refused, plan, &problem.message).await?;
        Err(problem.into())
    }
}

fn unexpired(plan: &Plan) -> Result<(), Problem> {
    if clock::now() > plan.expires_at {
        let message = "This plan has expired, and Kafka may have changed since. Review it again.";
        return Err(Problem::new(ProblemCode::PlanExpired, message));
    }
    Ok(())
}

fn locked(Conflict { lock, holder, title, actor, orphaned, .. }: &Conflict) -> Problem {
    let remedy = match orphaned {
        true => "Its process has ended: finish it with `weir runs recover`.",
        false => "Apply again once it has finished.",
    };
    let message = format!("Run {holder} ({title}, by {actor}) holds {lock}. {remedy}");
    Problem::new(ProblemCode::Locked, message)
}

/// A run in which all that is refused, or is a risk that was not accepted, is already skipped.
fn new_run(plan: Plan, steps: &[Step], accepted_risks: Vec<Risk>, actor: Actor) -> StoredRun {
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
        actor,
        state: RunState::Running,
        verdict: None,
        tally: Tally::default(),
        started_at: clock::now(),
        finished_at: None,
        accepted_risks,
        notes: plan.lasting_notes().cloned().collect(),
        leftover: None,
        child: None,
        results,
        plan,
    };
    run.take_stock();
    StoredRun { run, progress }
}

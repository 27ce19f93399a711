//! Runs that their process left behind, and outcomes that Kafka had not yet shown.

use std::sync::Arc;

use anyhow::Context;
use itertools::Itertools;
use tokio::time::sleep;
use weir_shared::{
    ids::{Actor, ClusterId, RunId},
    note::Note,
    plan::LIFETIME,
    run::{Outcome, RunRow},
    steps::{Action, Halt},
};

use super::{
    Engine,
    execution::Execution,
    judge::{METADATA_LAG, shows_goal},
};
use crate::{
    clock,
    cluster::Cluster,
    error::Result,
    store::{AuditEvent, StoredRun},
};

impl Engine {
    /// Adopts this cluster's orphaned runs, and reads again for recent unknown outcomes.
    pub async fn recover(
        self: &Arc<Self>,
        cluster: &Arc<Cluster>,
        actor: &Actor,
    ) -> Result<Vec<RunId>> {
        cluster.allow_changes()?;
        self.recover_on(cluster, cluster.id().await?, actor).await
    }

    pub(super) async fn recover_on(
        self: &Arc<Self>,
        cluster: &Arc<Cluster>,
        id: ClusterId,
        actor: &Actor,
    ) -> Result<Vec<RunId>> {
        let (engine, cluster, actor) = (self.clone(), cluster.clone(), actor.clone());
        // In a task, so that a caller who leaves cannot strand a run that was just adopted.
        let recovery = self.tasks.spawn(async move {
            let mut runs = engine.adopt_orphans(&cluster, &id, &actor).await?;
            let recently = clock::now().plus_seconds(-LIFETIME);
            for run in engine.store.unsettled_runs(&id, recently).await? {
                engine.resume(&cluster, &run).await?.settle_unknown().await?;
                runs.push(run);
            }
            Ok(runs)
        });
        recovery.await.map_err(anyhow::Error::from)?
    }

    /// The unfinished runs on this cluster whose process has ended.
    pub async fn orphans(&self, cluster: &Cluster) -> Result<Vec<RunRow>> {
        let orphans = self.store.orphans().await?;
        if orphans.is_empty() {
            return Ok(vec![]);
        }
        let id = cluster.id().await?;
        Ok(orphans.into_iter().filter(|(on, _)| *on == id).map(|(_, orphan)| orphan.row).collect())
    }

    async fn adopt_orphans(
        self: &Arc<Self>,
        cluster: &Arc<Cluster>,
        id: &ClusterId,
        actor: &Actor,
    ) -> Result<Vec<RunId>> {
        let mut adopted = Vec::new();
        for (_, orphan) in self.store.orphans().await?.iter().filter(|(on, _)| on == id) {
            let mut execution = self.resume(cluster, &orphan.row.id).await?;
            if self.stopping.is_cancelled()
                || !self.store.adopt(orphan, &mut execution.stored).await?
            {
                continue;
            }
            let StoredRun { run, hold, .. } = &mut execution.stored;
            // An audit entry that cannot be written must not keep a compensation from being sent.
            let _ = hold.in_time(self.store.audit(actor, AuditEvent::Adopted, &run.plan, "")).await;
            let message = "The process that began this run ended early, and another took it over.";
            run.notes.push(Note::warning("recovered", message));
            execution.adopted = true;
            adopted.push(execution.spawn());
        }
        Ok(adopted)
    }

    async fn resume(self: &Arc<Self>, cluster: &Arc<Cluster>, id: &RunId) -> Result<Execution> {
        let stored = self.store.run(id).await?.context("a run is missing")?;
        let steps = self.store.steps(&stored.run.plan.id).await?;
        Ok(Execution::new(self.clone(), cluster.clone(), stored, steps))
    }
}

impl Execution {
    /// Marks as verified each unknown step whose goal Kafka shows by now.
    async fn settle_unknown(mut self) -> Result<()> {
        let is_unknown = |step: &usize| self.stored.progress[*step].outcome == Outcome::Unknown;
        let unknown = (0..self.steps.len()).filter(is_unknown).collect_vec();
        if !self.look_again(unknown).await {
            return Ok(());
        }
        self.stored.run.take_stock();
        // No memos: the run's locks are gone, and a later run may have written its own.
        let saved = self.engine.store.save_run(&self.stored, &[]).await;
        // Otherwise another server has settled it first.
        if self.stored.hold.is_held() {
            saved?;
            self.engine.outdate(&self.cluster.name);
            self.engine.announce(&self.stored.run.id);
        }
        Ok(())
    }

    /// A purge that is cut short may empty its partitions until the retention is back on every
    /// broker, so what the run has stopped waiting for gets a last look.
    pub(super) async fn settle_broken_waits(&mut self) {
        let is_broken = |step: &usize| {
            let outcome = self.stored.progress[*step].outcome;
            matches!(outcome, Outcome::Failed | Outcome::Unknown) && self.only_waits(*step)
        };
        let broken = (0..self.steps.len()).filter(is_broken).collect_vec();
        if !broken.is_empty() {
            sleep(METADATA_LAG).await;
            self.look_again(broken).await;
        }
    }

    /// Whether Kafka shows the goal of any of these steps by now. Those are marked as verified,
    /// and a failure that cannot be confirmed as unknown.
    async fn look_again(&mut self, steps: Vec<usize>) -> bool {
        let seen = self.observe(&steps, |step, facts| step.action.look(facts)).await;
        let mut settled = false;
        for (step, seen) in steps.into_iter().zip(seen) {
            match seen {
                Ok(sight) if shows_goal(&sight) => {
                    self.note_found(step, sight.found);
                    let reason = "a later read shows that it happened";
                    self.settle(step, Outcome::Verified, Some(reason.into()));
                    settled = true;
                }
                Err(halt @ Halt::Unread(_))
                    if self.stored.progress[step].outcome == Outcome::Failed =>
                {
                    self.settle(step, Outcome::Unknown, Some(format!("not verified: {halt}")));
                }
                _ => {}
            }
        }
        settled
    }
}

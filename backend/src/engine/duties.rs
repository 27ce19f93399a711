//! What a server does by itself for each cluster, from its start on.

use std::{sync::Arc, time::Duration};

use weir_shared::{
    api::{Apply, ProblemCode},
    facts::Facts,
    ids::{Actor, ClusterId},
    memory::Memo,
    ops::{
        Aftermath, Operation,
        clear_throttles::{self, ClearThrottles},
    },
    steps::Lock,
};

use super::Engine;
use crate::{
    caller::Caller,
    clock,
    cluster::Cluster,
    error::{Error, Result},
};

const PAUSE: Duration = Duration::from_secs(2);
/// After a put-back that did not go through, so that a refusal does not flood the activity list.
const RETRY_PAUSE_SECONDS: i64 = 300;
const UNUSED_PLAN_SECONDS: i64 = 24 * 3600;
/// By then a throttle that Weir set shows on every broker.
const SETTLED_SECONDS: i64 = 60;

impl Engine {
    pub async fn attend_to(self: Arc<Self>, cluster: Arc<Cluster>) {
        let mut next_put_back = clock::now();
        while !cluster.read_only && !self.stopping.is_cancelled() {
            let round = async {
                let id = cluster.id().await?;
                self.recover(&cluster, &weir()).await?;
                self.watch_aftermath(&cluster, &id).await?;
                if clock::now() >= next_put_back && !self.put_throttles_back(&cluster, &id).await? {
                    next_put_back = clock::now().plus_seconds(RETRY_PAUSE_SECONDS);
                }
                Ok(self
                    .store
                    .drop_unused_plans(clock::now().plus_seconds(-UNUSED_PLAN_SECONDS))
                    .await?)
            };
            // That Kafka is away is for the snapshot to say.
            if let Err::<(), _>(Error(problem)) = round.await
                && problem.code != ProblemCode::KafkaUnavailable
            {
                tracing::error!(cluster = %cluster.name, "{problem}");
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Notes, on a recent run, any sign that something else is undoing it.
    async fn watch_aftermath(
        self: &Arc<Self>,
        cluster: &Arc<Cluster>,
        id: &ClusterId,
    ) -> Result<()> {
        for run in self.store.watched_runs(id).await? {
            let Some(mut stored) = self.store.run(&run).await? else { continue };
            let done = &stored.run;
            match self.observe(cluster, |facts| done.plan.request.aftermath(done, facts)).await {
                Aftermath::Quiet => {}
                Aftermath::Moot => self.store.end_watch(&run).await?,
                Aftermath::Sign(note) => {
                    self.store.add_afterword(&mut stored, note, &weir()).await?;
                    self.announce(&run);
                }
            }
        }
        Ok(())
    }

    /// Applies a plan for the throttles whose moves have ended. False if that did not succeed.
    async fn put_throttles_back(
        self: &Arc<Self>,
        cluster: &Arc<Cluster>,
        id: &ClusterId,
    ) -> Result<bool> {
        let held = self.store.held_throttles(id, clock::now()).await?;
        if held.throttles.is_empty() || self.store.is_locked(id, Lock::Throttles).await? {
            return Ok(true);
        }
        let mut facts = Facts::default();
        facts.memory.answer((), Ok(held));
        let view = |facts: &Facts| (clear_throttles::due(facts), clear_throttles::lapsed(facts));
        let (due, lapsed) = cluster.observe_with(&mut facts, view).await;
        let (due, settled) = (due?, clock::now().plus_seconds(-SETTLED_SECONDS));
        for throttle in lapsed? {
            self.store.forget(id, &Memo::Throttle(throttle, None), settled).await?;
        }
        if due.is_empty() {
            return Ok(true);
        }
        let plan =
            self.plan(cluster, ClearThrottles { only_weirs: true }.into(), &Caller::weir()).await?;
        if plan.items.is_empty() {
            return Ok(true);
        }
        let run = self.apply(plan.id, Apply::default(), Caller::weir().into()).await?;
        let tally = self.run(&run, Duration::from_secs(60)).await?.tally;
        Ok(tally.failed + tally.unknown == 0)
    }
}

fn weir() -> Actor {
    Caller::weir().actor
}

//! What a server does by itself for each cluster, from its start on.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout};
use weir_shared::{
    api::{Apply, ProblemCode},
    facts::Facts,
    ids::{Actor, ClusterId},
    memory::Memo,
    ops::{
        Aftermath, Operation,
        clear_throttles::{self, ClearThrottles},
    },
    plan::LIFETIME,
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
/// A connection to the database can die without a word, and leave a query waiting.
const LONGEST_ROUND: Duration = Duration::from_secs(180);
const TIDYING_PAUSE: Duration = Duration::from_secs(3600);
/// Time enough to plan a put-back. Once its run has begun, the run's lock keeps other servers off.
const TURN_SECONDS: i64 = 30;
/// After a put-back that did not go through, so that a refusal does not flood the activity list.
const RETRY_PAUSE_SECONDS: i64 = 300;
const UNUSED_PLAN_SECONDS: i64 = 24 * 3600;
/// By then a throttle that Weir set shows on every broker.
const SETTLED_SECONDS: i64 = 60;

impl Engine {
    pub async fn attend_to(self: Arc<Self>, cluster: Arc<Cluster>) {
        let mut next_tidying = Instant::now();
        while !self.stopping.is_cancelled() {
            let round = async {
                if Instant::now() >= next_tidying {
                    next_tidying = Instant::now() + TIDYING_PAUSE;
                    let long_ago = clock::now().plus_seconds(-UNUSED_PLAN_SECONDS);
                    self.store.drop_unused_plans(long_ago).await?;
                }
                if cluster.read_only || self.is_idle(&cluster).await? {
                    return Ok(());
                }
                let id = cluster.id().await?;
                self.recover_on(&cluster, id.clone(), &weir()).await?;
                self.watch_aftermath(&cluster, &id).await?;
                self.tend_throttles(&cluster, &id).await
            };
            match timeout(LONGEST_ROUND, round).await {
                // That Kafka is away is for the snapshot to say.
                Ok(Err(Error(problem))) if problem.code != ProblemCode::KafkaUnavailable => {
                    tracing::error!(cluster = %cluster.name, "{problem}");
                }
                Err(_) => {
                    tracing::error!(cluster = %cluster.name, "a round of duties took too long")
                }
                Ok(_) => {}
            }
            sleep(PAUSE).await;
        }
    }

    /// Spares Kafka the question of its id. A duty itself never goes by the snapshot's.
    async fn is_idle(&self, cluster: &Cluster) -> Result<bool> {
        let id = cluster.snapshot.state().latest.map(|latest| latest.survey.cluster_id.clone());
        let Some(id) = id else { return Ok(false) };
        let recently = clock::now().plus_seconds(-LIFETIME);
        Ok(self.store.orphans().await?.is_empty()
            && self.store.unsettled_runs(&id, recently).await?.is_empty()
            && self.store.watched_runs(&id).await?.is_empty()
            && self.store.held_throttles(&id).await?.throttles.is_empty())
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
                    if self.store.add_afterword(&mut stored, note, &weir()).await? {
                        self.announce(&run);
                    }
                }
            }
        }
        Ok(())
    }

    /// Puts back the throttles whose moves have ended, unless another server is doing so.
    async fn tend_throttles(
        self: &Arc<Self>,
        cluster: &Arc<Cluster>,
        id: &ClusterId,
    ) -> Result<()> {
        let held = self.store.held_throttles(id).await?;
        if held.throttles.is_empty() || self.store.is_locked(id, Lock::Throttles).await? {
            return Ok(());
        }
        let mut facts = Facts::default();
        facts.memory.answer((), Ok(held));
        let view = |facts: &Facts| (clear_throttles::due(facts), clear_throttles::lapsed(facts));
        let (due, lapsed) = cluster.kafka.observe(&mut facts, view).await;
        let (due, settled) = (due?, clock::now().plus_seconds(-SETTLED_SECONDS));
        for throttle in lapsed? {
            self.store.forget(id, &Memo::Throttle(throttle, None), settled).await?;
        }
        let duty = format!("throttles/{id}");
        if due.is_empty() || !self.store.take_turn(&duty, TURN_SECONDS).await? {
            return Ok(());
        }
        let succeeded = self.put_throttles_back(cluster).await;
        let pause = if matches!(succeeded, Ok(false)) { RETRY_PAUSE_SECONDS } else { 0 };
        self.store.end_turn(&duty, pause).await?;
        succeeded.map(drop)
    }

    /// False if the run did not succeed.
    async fn put_throttles_back(self: &Arc<Self>, cluster: &Arc<Cluster>) -> Result<bool> {
        let plan =
            self.plan(cluster, ClearThrottles { only_weirs: true }.into(), &Caller::weir()).await?;
        if plan.items.is_empty() {
            return Ok(true);
        }
        let run = self.apply(plan.id, Apply::default(), Caller::weir().into()).await?;
        let tally = self.run(&run, Duration::from_secs(60)).await?.tally;
        Ok(tally.failed + tally.unknown + tally.skipped == 0)
    }
}

fn weir() -> Actor {
    Caller::weir().actor
}

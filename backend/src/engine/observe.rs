//! Reading for planners, who may also ask what Weir remembers and what happens next.

use std::time::Duration;

use anyhow::Result;
use weir_shared::{
    backup::{Restored, Restoring},
    facts::{Facts, Gap, Reading},
    ids::{BackupId, ClusterId, GroupId, RunId, Timestamp, TopicPartition},
    kafka::Position,
    run::Run,
};

use super::Engine;
use crate::{
    cluster::{Cluster, discard},
    history,
    kafka::Questions,
};

/// How long a topic is watched to see whether it is being written.
const MOMENT: Duration = Duration::from_millis(300);

/// The open questions that are for Weir's own store and backups.
#[derive(Default, PartialEq)]
struct ForStore {
    memory: Vec<()>,
    runs: Vec<RunId>,
    backups: Vec<BackupId>,
    restored: Vec<Restoring>,
    pasts: Vec<(GroupId, Timestamp)>,
}

impl ForStore {
    fn take_from(facts: &mut Facts) -> Self {
        Self {
            memory: facts.memory.take_questions(),
            runs: facts.runs.take_questions(),
            backups: facts.backups.take_questions(),
            restored: facts.restored.take_questions(),
            pasts: facts.pasts.take_questions(),
        }
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Engine {
    /// Like [`Cluster::observe`], and answers the questions that are not for Kafka too.
    pub(super) async fn observe<T>(&self, cluster: &Cluster, view: impl Fn(&Facts) -> T) -> T {
        let mut facts = Facts::default();
        loop {
            facts.begin_round();
            let result = view(&facts);
            let for_store = ForStore::take_from(&mut facts);
            let later = facts.later_ends.take_questions();
            if !for_store.is_empty() {
                // The store is keyed by the cluster's id.
                let _ = facts.cluster();
            }
            let for_kafka = Questions::take_from(&mut facts);
            if for_kafka.is_empty() && for_store.is_empty() && later.is_empty() {
                discard(facts);
                return result;
            }
            drop(result);
            cluster.kafka.read(for_kafka, &mut facts).await;
            if !for_store.is_empty() {
                self.consult_store(cluster, for_store, &mut facts).await;
            }
            read_later_ends(cluster, later, &mut facts).await;
        }
    }

    async fn consult_store(&self, cluster: &Cluster, asked: ForStore, facts: &mut Facts) {
        let ForStore { memory, runs, backups, restored, pasts } = asked;
        let id = facts.cluster().map(|cluster| cluster.id.clone());
        for () in memory {
            facts.memory.answer((), recall(&id, |id| self.store.memory(id)).await);
        }
        if !pasts.is_empty() {
            let found = recall(&id, |id| history::pasts(&self.store, id, &pasts)).await;
            let each = |index: usize| Ok(found.as_ref().map_err(Gap::clone)?[index].clone());
            facts
                .pasts
                .extend(pasts.into_iter().enumerate().map(|(index, key)| (key, each(index))));
        }
        for run in runs {
            let found = recall(&id, |id| self.effective_run(id, &run)).await;
            facts.runs.answer(run, found);
        }
        for backup in backups {
            let found = recall(&id, |id| self.backups.find(id, &backup)).await;
            facts.backups.answer(backup, found);
        }
        facts.restored.extend(self.restored(cluster, &id, restored).await);
    }

    async fn restored(
        &self,
        cluster: &Cluster,
        id: &Reading<ClusterId>,
        asked: Vec<Restoring>,
    ) -> Vec<(Restoring, Reading<Restored>)> {
        let answers = match id {
            Ok(id) if !asked.is_empty() => {
                let found = self.backups.restored(cluster, id, &asked).await;
                found.into_iter().map(|one| one.map_err(Gap::unknown)).collect()
            }
            Ok(_) => vec![],
            Err(gap) => vec![Err(gap.clone()); asked.len()],
        };
        asked.into_iter().zip(answers).collect()
    }

    /// The run on this cluster, or the one that it yielded if it is a rule.
    async fn effective_run(&self, cluster: &ClusterId, id: &RunId) -> Result<Option<Run>> {
        let run = self.store.run(id).await?.map(|stored| stored.run);
        let run = run.filter(|run| run.plan.cluster_id == *cluster);
        let Some(child) = run.as_ref().and_then(|run| run.child.as_ref()) else { return Ok(run) };
        let Some(child) = self.store.run_of_plan(child).await? else { return Ok(run) };
        Ok(self.store.run(&child).await?.map(|stored| stored.run))
    }
}

async fn recall<'a, T, F: Future<Output = Result<T>>>(
    cluster: &'a Reading<ClusterId>,
    read: impl FnOnce(&'a ClusterId) -> F,
) -> Reading<T> {
    let failed = |error| Gap::unknown(format!("Weir's store failed: {error}"));
    read(cluster.as_ref().map_err(Gap::clone)?).await.map_err(failed)
}

async fn read_later_ends(cluster: &Cluster, partitions: Vec<TopicPartition>, facts: &mut Facts) {
    if partitions.is_empty() {
        return;
    }
    tokio::time::sleep(MOMENT).await;
    let ends = |later: &Facts| -> Vec<_> {
        partitions.iter().map(|at| (at.clone(), later.offset(at, Position::End))).collect()
    };
    facts.later_ends.extend(cluster.observe(ends).await);
}

//! Writing a backup's records back: those that are not there yet, in order.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use anyhow::{Result, anyhow};
use futures::{StreamExt, future::join_all, stream};
use itertools::Itertools;
use tokio::{
    sync::{Mutex, mpsc},
    task::spawn_blocking,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;
use weir_shared::{
    backup::{Restored, Restoring},
    facts::Facts,
    ids::{ClusterId, TopicPartition},
    kafka::{Position, Reply},
};

use super::{
    Backups, Transfer, locate::locate, reader::PartReader, storage::cause, task::Task,
    writer::Writer,
};
use crate::cluster::Cluster;

const WRITERS: usize = 4;
/// For what a killed process had sent to reach its broker.
const ARRIVAL: Duration = Duration::from_secs(1);
/// By then a leader has dropped a follower that holds the high watermark back.
const REPLICATION: Duration = Duration::from_secs(60);

impl Backups {
    /// How far each has come, as a read of its target shows.
    pub async fn restored(
        &self,
        cluster: &Cluster,
        cluster_id: &ClusterId,
        restorings: &[Restoring],
    ) -> Vec<Result<Restored, String>> {
        let tasks = self.tasks(cluster, cluster_id, restorings).await;
        let found = self.find_in_targets(cluster, tasks, CancellationToken::new()).await;
        let restored = |(task, wanted): (Task, u64)| Restored {
            present: task.ledger.written().min(wanted),
            wanted,
            removed: task.ledger.placed_before(task.log.start),
        };
        found.into_iter().map(|it| it.map(restored).map_err(|error| cause(&error))).collect()
    }

    /// Safe to call again. It writes nothing unless every part that it needs is sound.
    pub async fn restore(
        &self,
        cluster: &Cluster,
        cluster_id: &ClusterId,
        restorings: &[Restoring],
        transfer: &Transfer,
    ) -> Vec<Reply> {
        let stop = transfer.stop.child_token();
        let _stop_on_drop = stop.clone().drop_guard();
        let prepared = stop.run_until_cancelled(async {
            let tasks = self.settled_tasks(cluster, cluster_id, restorings).await;
            let tasks = self.find_in_targets(cluster, tasks, stop.child_token()).await;
            self.check_parts(&tasks, &stop).await.map(|()| tasks)
        });
        let tasks = match prepared.await.unwrap_or_else(|| Err(anyhow!("stopped"))) {
            Ok(tasks) => tasks,
            Err(error) => return vec![Reply::Refused(cause(&error)); restorings.len()],
        };
        let mut replies = vec![Reply::Unsure("the restore broke off".into()); restorings.len()];
        // Those for one partition stay together, so that they are written one after another.
        let mut queue = HashMap::<_, Vec<_>>::new();
        for (index, task) in tasks.into_iter().enumerate() {
            match task {
                Ok((task, wanted)) => {
                    transfer.total.fetch_add(wanted, Relaxed);
                    transfer.done.fetch_add(task.ledger.written().min(wanted), Relaxed);
                    queue.entry(task.into.clone()).or_default().push((index, task, wanted));
                }
                Err(error) => replies[index] = Reply::Refused(cause(&error)),
            }
        }
        let Ok(storage) = self.storage().await else { return replies };
        let queue = queue.into_values().sorted_by_key(|of_partition| of_partition[0].0);
        let (writers, queue) = (queue.len().min(WRITERS), Arc::new(Mutex::new(queue)));
        let (report, mut reports) = mpsc::unbounded_channel();
        let writers = (0..writers).map(move |_| {
            let (kafka, queue) = (cluster.kafka.clone(), queue.clone());
            let mut writer = Writer::new(kafka, storage.clone(), stop.clone(), report.clone());
            spawn_blocking(move || {
                let mut replies = Vec::new();
                for of_partition in std::iter::from_fn(|| queue.blocking_lock().next()) {
                    for (index, task, wanted) in of_partition {
                        replies.push((index, writer.restore(task, wanted)));
                    }
                }
                replies
            })
        });
        let writers = writers.collect_vec();
        while let Some(records) = reports.recv().await {
            transfer.done.fetch_add(records, Relaxed);
        }
        for (index, reply) in join_all(writers).await.into_iter().flatten().flatten() {
            replies[index] = reply;
        }
        replies
    }

    /// Like `tasks`, once whatever an interrupted restore had sent can be read.
    async fn settled_tasks(
        &self,
        cluster: &Cluster,
        cluster_id: &ClusterId,
        restorings: &[Restoring],
    ) -> Vec<Result<Task>> {
        let tasks = self.tasks(cluster, cluster_id, restorings).await;
        let doubtful = tasks.iter().flatten().filter(|task| task.ledger.in_doubt.is_some());
        let doubtful = doubtful.map(|task| task.into.clone()).unique().collect_vec();
        if doubtful.is_empty() {
            return tasks;
        }
        sleep(ARRIVAL).await;
        let settled = await_replication(cluster, &doubtful).await;
        let check = |task: Task| match (task.ledger.in_doubt, settled.get(&task.into)) {
            (None, _) | (_, Some(Ok(()))) => Ok(task),
            (_, Some(Err(why))) => Err(anyhow!("records sent earlier may still appear: {why}")),
            (_, None) => Err(anyhow!("another restore of these records is under way")),
        };
        let tasks = self.tasks(cluster, cluster_id, restorings).await;
        tasks.into_iter().map(|task| task.and_then(check)).collect()
    }

    /// Brings the ledgers up to date, and gives each task with the number of records that it is for.
    async fn find_in_targets(
        &self,
        cluster: &Cluster,
        mut tasks: Vec<Result<Task>>,
        stop: CancellationToken,
    ) -> Vec<Result<(Task, u64)>> {
        let (count, scanner) = (tasks.len(), cluster.kafka.scanner());
        let _stop_on_drop = stop.clone().drop_guard();
        let found = async {
            let storage = self.storage().await?.clone();
            let found = spawn_blocking(move || {
                locate(&scanner, &storage, &mut tasks, &stop);
                let counted = |task: Task| task.wanted(&storage, &stop).map(|it| (task, it));
                tasks.into_iter().map(|task| task.and_then(counted)).collect()
            });
            anyhow::Ok(found.await?)
        };
        let failed = |error| (0..count).map(|_| Err(anyhow!("{}", cause(&error)))).collect();
        found.await.unwrap_or_else(failed)
    }

    async fn check_parts(
        &self,
        tasks: &[Result<(Task, u64)>],
        stop: &CancellationToken,
    ) -> Result<()> {
        let (storage, mut checks) = (self.storage().await?, Vec::new());
        for (task, _) in
            tasks.iter().flatten().filter(|(task, wanted)| task.ledger.written() < *wanted)
        {
            anyhow::ensure!(!task.has_expired, "the backup has expired");
            let (storage, stop) = (storage.clone(), stop.clone());
            let (file, part) = (task.file.clone(), task.part.clone());
            checks.push(move || {
                PartReader::verify(&storage, &file, &part, &stop).map_err(|error| {
                    let (id, why) = (part.span.partition, cause(&error));
                    anyhow!("nothing was written, since partition {id} of the backup is damaged or out of reach: {why}")
                })
            });
        }
        let mut checked = stream::iter(checks).map(spawn_blocking).buffer_unordered(WRITERS);
        while let Some(check) = checked.next().await {
            check??;
        }
        Ok(())
    }
}

/// Waits until consumers can read all that each leader holds now.
async fn await_replication(
    cluster: &Cluster,
    partitions: &[TopicPartition],
) -> HashMap<TopicPartition, Result<(), String>> {
    let (held, began) = (cluster.kafka.leaders_ends(partitions).await, Instant::now());
    loop {
        let is_readable = |facts: &Facts, at, held: &Result<_, String>| {
            let (held, shown) = (held.clone()?, facts.offset(at, Position::End));
            match shown.map_err(|gap| gap.to_string())? >= held {
                true => Ok(()),
                false => Err("the partition's replicas have not caught up".into()),
            }
        };
        let view = |facts: &Facts| -> HashMap<_, _> {
            let each = partitions.iter().zip(&held);
            each.map(|(at, held)| (at.clone(), is_readable(facts, at, held))).collect()
        };
        let found = cluster.observe(view).await;
        let is_awaited = |(at, held): (_, &Result<_, _>)| held.is_ok() && found[at].is_err();
        if !partitions.iter().zip(&held).any(is_awaited) || began.elapsed() > REPLICATION {
            return found;
        }
        sleep(Duration::from_millis(200)).await;
    }
}

//! What is known of a [`Restoring`] before any record is read: its part, ledger and target.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Context, Result, anyhow};
use futures::{StreamExt, stream};
use itertools::{Itertools, izip};
use object_store::path::Path;
use tokio_util::sync::CancellationToken;
use weir_shared::{
    backup::{Part, Restoring},
    facts::Facts,
    ids::{ClusterId, Offset, TopicId, TopicPartition},
    kafka::Log,
};

use super::{
    AT_ONCE, Backups,
    format::{Home, Manifest},
    ledger::Ledger,
    reader::PartReader,
    storage::{Storage, cause},
};
use crate::cluster::Cluster;

pub struct Task {
    pub part: Part,
    pub file: Path,
    pub has_expired: bool,
    /// The end of the span to restore, in the offsets that the records had.
    pub until: Offset,
    pub into: TopicPartition,
    pub topic_id: Option<TopicId>,
    pub log: Log,
    pub is_compacted: bool,
    /// The target's `max.message.bytes`.
    pub largest_batch: usize,
    pub ledger: Ledger,
    pub ledger_file: Path,
}

impl Backups {
    /// One for each of `restorings`, in order.
    pub(super) async fn tasks(
        &self,
        cluster: &Cluster,
        cluster_id: &ClusterId,
        restorings: &[Restoring],
    ) -> Vec<Result<Task>> {
        let mut manifests = HashMap::new();
        for id in restorings.iter().map(|restoring| &restoring.backup).unique().collect_vec() {
            let manifest = self.manifest(cluster_id, id).await;
            let manifest = manifest.and_then(|it| it.context("the backup has been deleted"));
            manifests.insert(id, manifest.map(Arc::new).map_err(|error| cause(&error)));
        }
        let describe = |facts: &Facts, restoring: &Restoring| {
            let manifest = manifests[&restoring.backup].as_ref().map_err(|why| anyhow!("{why}"))?;
            Task::new(facts, manifest, restoring)
        };
        let view = |facts: &Facts| restorings.iter().map(|it| describe(facts, it)).collect_vec();
        let with_ledger = |task: Result<Task>| async move {
            let task = task?;
            let Some(json) = self.storage().await?.get(&task.ledger_file).await? else {
                return Ok(task);
            };
            let unreadable =
                || format!("cannot tell what was restored before: {}", task.ledger_file);
            Ok(Task { ledger: serde_json::from_slice(&json).with_context(unreadable)?, ..task })
        };
        let tasks = cluster.observe(view).await.into_iter().map(with_ledger).collect_vec();
        let tasks: Vec<Result<Task>> =
            stream::iter(tasks).buffered(AT_ONCE).boxed().collect().await;
        // After the ledgers, so that a log never seems to end before what its ledger holds.
        let logs = |facts: &Facts| restorings.iter().map(|it| facts.log(&it.into)).collect_vec();
        let with_log = |(task, log): (Result<Task>, Result<Log, _>)| {
            let task = task?;
            anyhow::Ok(Task { log: log?, ..task })
        };
        izip!(tasks, cluster.observe(logs).await).map(with_log).collect()
    }
}

impl Task {
    fn new(facts: &Facts, manifest: &Manifest, restoring: &Restoring) -> Result<Self> {
        let (Restoring { span, into, .. }, backup) = (restoring, &manifest.backup);
        let (topic, settings) = (facts.topic(&into.topic), facts.topic_settings(&into.topic));
        let (topic, settings) = (topic?.context("the topic does not exist")?, settings?);
        let part = backup.part(span.partition).filter(|part| part.span.start == span.start);
        let home = Home::of(&backup.cluster_id, &backup.id).context("it is no backup's id")?;
        let largest_batch = settings.value("max.message.bytes").and_then(|it| it.parse().ok());
        let target = topic.id.as_deref().unwrap_or(&into.topic);
        Ok(Self {
            part: part.context("the backup does not hold those offsets")?.clone(),
            file: home.part(&manifest.folder, span.partition),
            has_expired: manifest.has_expired(),
            until: span.end,
            into: into.clone(),
            topic_id: topic.id.clone(),
            log: Log { start: Offset(0), end: Offset(0) },
            is_compacted: settings.has_cleanup_policy("compact"),
            largest_batch: largest_batch.context("the topic shows no max.message.bytes")?,
            ledger: Ledger::default(),
            ledger_file: home.ledger(span.partition, target, into.partition),
        })
    }

    /// The least offset that its next record can get.
    pub fn next_offset(&self) -> Offset {
        self.ledger.end().map_or(self.log.end, |end| end.max(self.log.end))
    }

    /// How many of the part's records are to be restored. It blocks.
    pub fn wanted(&self, storage: &Storage, stop: &CancellationToken) -> Result<u64> {
        if self.until >= self.part.span.end {
            return Ok(self.part.records);
        }
        let mut reader = PartReader::open(storage, &self.file, &self.part)?;
        for number in 0..self.part.records {
            if reader.seek(number, stop).context("reading the backup")?.offset >= self.until.0 {
                return Ok(number);
            }
        }
        Ok(self.part.records)
    }
}

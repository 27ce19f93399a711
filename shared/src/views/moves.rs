//! Moves in flight: between brokers, and between the disks of one.

use serde::{Deserialize, Serialize};

use super::{Listed, Progress, SortKey, size};
use crate::{
    facts::{Facts, Reading},
    ids::{BrokerId, PartitionId, TopicName, TopicPartition},
    kafka::Move,
    text,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MoveRow {
    pub topic: TopicName,
    pub partition: PartitionId,
    pub replicas: Vec<BrokerId>,
    pub adding: Vec<BrokerId>,
    pub removing: Vec<BrokerId>,
    /// The brokers of the move that are down.
    pub down: Vec<BrokerId>,
    pub progress: Progress,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DiskMoveRow {
    pub topic: TopicName,
    pub partition: PartitionId,
    pub broker: BrokerId,
    pub from: String,
    pub to: String,
    pub progress: Progress,
}

impl MoveRow {
    pub fn all(facts: &Facts) -> Reading<Vec<Self>> {
        let (cluster, moves) = (facts.cluster(), facts.moves()?);
        let cluster = cluster?;
        Ok(moves
            .iter()
            .map(|(at, moving)| Self::of(facts, at, moving, |id| cluster.is_up(id)))
            .collect())
    }

    fn of(
        facts: &Facts,
        at: &TopicPartition,
        moving: &Move,
        is_up: impl Fn(BrokerId) -> bool,
    ) -> Self {
        let partition = facts.partition(at).ok().flatten();
        let whole = size(facts, at, partition.and_then(|partition| partition.leader)).ok();
        // A follower reports its lag against its own high watermark, so only sizes tell.
        let copied = |broker: &BrokerId| {
            let copied = is_up(*broker).then(|| size(facts, at, Some(*broker)).ok());
            Some(copied.flatten()?.min(whole?))
        };
        let copies: Vec<_> = moving.adding.iter().map(copied).collect();
        let down: Vec<_> = moving.replicas.iter().copied().filter(|id| !is_up(*id)).collect();
        let awaited =
            if moving.adding.is_empty() { moving.target() } else { moving.adding.clone() };
        let missing: Vec<_> = awaited.iter().filter(|id| down.contains(id)).collect();
        let stalled = match partition {
            _ if !missing.is_empty() => Some(format!("broker {} is down", text::list(missing))),
            Some(partition) if partition.leader.is_none() => {
                Some("the partition has no leader".into())
            }
            _ => None,
        };
        let progress = Progress {
            bytes_to_copy: whole.map(|bytes| bytes.saturating_mul(moving.adding.len() as u64)),
            bytes_copied: copies.into_iter().sum(),
            stalled,
            ..Progress::default()
        };
        let Move { replicas, adding, removing } = moving.clone();
        Self {
            topic: at.topic.clone(),
            partition: at.partition,
            replicas,
            adding,
            removing,
            down,
            progress,
        }
    }
}

impl Listed for MoveRow {
    const COLUMNS: &[&str] = Progress::COLUMNS;

    fn matches(&self, is_match: &dyn Fn(&str) -> bool) -> bool {
        is_match(&self.topic)
    }

    fn key(&self, column: &str) -> Option<SortKey<'_>> {
        self.progress.key(column, &self.topic)
    }
}

impl DiskMoveRow {
    pub fn on(facts: &Facts, broker: BrokerId) -> Reading<Vec<Self>> {
        let dirs = facts.log_dirs.get(&broker)?;
        let rows = dirs.arriving.iter().filter_map(|(at, next)| {
            let now = dirs.replicas.get(at)?;
            let (bytes_to_copy, bytes_copied) = (Some(now.bytes), Some(next.bytes.min(now.bytes)));
            Some(Self {
                topic: at.topic.clone(),
                partition: at.partition,
                broker,
                from: now.dir.to_string(),
                to: next.dir.to_string(),
                progress: Progress { bytes_to_copy, bytes_copied, ..Progress::default() },
            })
        });
        Ok(rows.collect())
    }
}

impl Listed for DiskMoveRow {
    const COLUMNS: &[&str] = Progress::COLUMNS;

    fn matches(&self, is_match: &dyn Fn(&str) -> bool) -> bool {
        is_match(&self.topic)
    }

    fn key(&self, column: &str) -> Option<SortKey<'_>> {
        self.progress.key(column, &self.topic)
    }
}

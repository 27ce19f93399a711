//! Moves in flight.

use serde::{Deserialize, Serialize};

use super::{Listed, SortKey, size};
use crate::{
    facts::{Facts, Reading},
    ids::{BrokerId, PartitionId, TopicName, TopicPartition},
    kafka::Move,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MoveRow {
    pub topic: TopicName,
    pub partition: PartitionId,
    pub replicas: Vec<BrokerId>,
    pub adding: Vec<BrokerId>,
    pub removing: Vec<BrokerId>,
    /// The brokers of the move that are down.
    pub down: Vec<BrokerId>,
    /// The leader's size, once for each arriving replica.
    pub bytes_to_copy: Option<u64>,
    /// What the arriving replicas hold so far.
    pub bytes_copied: Option<u64>,
}

impl MoveRow {
    pub fn all(facts: &Facts) -> Reading<Vec<Self>> {
        facts.moves()?.iter().map(|(at, moving)| Self::of(facts, at, moving)).collect()
    }

    fn of(facts: &Facts, at: &TopicPartition, moving: &Move) -> Reading<Self> {
        let cluster = facts.cluster()?;
        let leader = facts.partition(at).ok().flatten().and_then(|partition| partition.leader);
        let whole = size(facts, at, leader).ok();
        let copied = |broker: &BrokerId| {
            let copied = cluster.is_up(*broker).then(|| size(facts, at, Some(*broker)).ok());
            Some(copied.flatten()?.min(whole?))
        };
        let copies: Vec<_> = moving.adding.iter().map(copied).collect();
        Ok(Self {
            topic: at.topic.clone(),
            partition: at.partition,
            replicas: moving.replicas.clone(),
            adding: moving.adding.clone(),
            removing: moving.removing.clone(),
            down: moving.replicas.iter().copied().filter(|id| !cluster.is_up(*id)).collect(),
            bytes_to_copy: whole.map(|bytes| bytes.saturating_mul(moving.adding.len() as u64)),
            bytes_copied: copies.into_iter().sum(),
        })
    }
}

impl Listed for MoveRow {
    const COLUMNS: &[&str] = &["name", "bytes_to_copy", "bytes_copied"];

    fn matches(&self, is_match: &dyn Fn(&str) -> bool) -> bool {
        is_match(&self.topic)
    }

    fn key(&self, column: &str) -> Option<SortKey<'_>> {
        match column {
            "bytes_to_copy" => self.bytes_to_copy.map(SortKey::Number),
            "bytes_copied" => self.bytes_copied.map(SortKey::Number),
            _ => Some(SortKey::Text(&self.topic)),
        }
    }
}

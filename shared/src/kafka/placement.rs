//! Where replicas are, and where they are going.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Resource;
use crate::ids::{BrokerId, PartitionId, TopicPartition};

#[derive(Clone, Debug, Default, derive_more::Deref)]
pub struct Moves(pub BTreeMap<TopicPartition, Move>);

impl Moves {
    /// The moving partitions that a throttle on `resource` applies to.
    pub fn using(&self, resource: &Resource) -> impl Iterator<Item = &TopicPartition> {
        let candidates = match resource {
            Resource::Topic(topic) => {
                self.range(topic.partition(PartitionId(0))..=topic.partition(PartitionId(i32::MAX)))
            }
            Resource::Broker(_) | Resource::ClusterDefault => self.range(..),
        };
        let applies = move |moving: &Move| match resource {
            Resource::Broker(broker) => moving.replicas.contains(broker),
            Resource::Topic(_) | Resource::ClusterDefault => true,
        };
        candidates.filter(move |(_, moving)| applies(moving)).map(|(partition, _)| partition)
    }
}

/// A reassignment in flight.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Move {
    /// The target, followed by the replicas that leave.
    pub replicas: Vec<BrokerId>,
    pub adding: Vec<BrokerId>,
    pub removing: Vec<BrokerId>,
}

impl Move {
    /// The move that Kafka makes of giving a partition on `from` the replicas `to`.
    pub fn between(from: &[BrokerId], to: &[BrokerId]) -> Self {
        let missing = |these: &[BrokerId], from: &[BrokerId]| -> Vec<_> {
            these.iter().filter(|broker| !from.contains(broker)).copied().collect()
        };
        let (adding, removing) = (missing(to, from), missing(from, to));
        Self { replicas: [to, &removing].concat(), adding, removing }
    }

    /// The replicas once the move ends.
    pub fn target(&self) -> Vec<BrokerId> {
        self.without(&self.removing)
    }

    /// The replicas after a cancel. Kafka does not remember their earlier order.
    pub fn origin(&self) -> Vec<BrokerId> {
        self.without(&self.adding)
    }

    fn without(&self, brokers: &[BrokerId]) -> Vec<BrokerId> {
        self.replicas.iter().filter(|broker| !brokers.contains(broker)).copied().collect()
    }
}

/// Whether two lists of replicas differ in order at most.
pub fn same_brokers(left: &[BrokerId], right: &[BrokerId]) -> bool {
    left.len() == right.len() && left.iter().all(|broker| right.contains(broker))
}

/// One broker's disks.
#[derive(Clone, Debug, Default)]
pub struct LogDirs {
    /// The directories that are online.
    pub paths: Vec<String>,
    pub replicas: BTreeMap<TopicPartition, StoredReplica>,
    /// Copies being made on another disk of this broker: log-dir moves in flight.
    pub arriving: BTreeMap<TopicPartition, StoredReplica>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredReplica {
    pub dir: std::sync::Arc<str>,
    pub bytes: u64,
}

//! Brokers, topics and partitions.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use super::Rights;
use crate::{
    ids::{BrokerId, ClusterId, PartitionId, TopicId, TopicName},
    text::count,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cluster {
    pub id: ClusterId,
    /// The brokers that are up, by id.
    pub brokers: Vec<Broker>,
    pub rights: Rights,
    /// Its controller then treats deletions and moves differently.
    pub has_zookeeper: bool,
}

impl Cluster {
    pub fn is_up(&self, id: BrokerId) -> bool {
        self.brokers.iter().any(|broker| broker.id == id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Broker {
    pub id: BrokerId,
    /// `host:port`.
    pub address: String,
    pub rack: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topic {
    /// Absent on clusters whose metadata predates topic ids.
    pub id: Option<TopicId>,
    pub internal: bool,
    /// By id.
    pub partitions: Vec<Partition>,
}

impl Topic {
    pub fn partition(&self, id: PartitionId) -> Option<&Partition> {
        let index = self.partitions.binary_search_by_key(&id, |partition| partition.id).ok()?;
        self.partitions.get(index)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Partition {
    pub id: PartitionId,
    /// Absent while the partition is offline.
    pub leader: Option<BrokerId>,
    pub replicas: Vec<BrokerId>,
    pub in_sync: Vec<BrokerId>,
}

/// Everything that it takes to create a topic.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TopicSpec {
    pub name: TopicName,
    pub layout: Layout,
    pub overrides: BTreeMap<String, String>,
}

impl fmt::Display for TopicSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (partitions, replicas) = self.layout.counts();
        write!(f, "{} of {}", count(partitions, "partition"), count(replicas, "replica"))?;
        self.overrides.iter().try_for_each(|(key, value)| write!(f, ", {key}={value}"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// The replicas of each partition, in order.
    Assigned(Vec<Vec<BrokerId>>),
    /// The controller places the replicas.
    Counted { partitions: i32, replication_factor: i16 },
}

impl Layout {
    /// The number of partitions, and the replication factor.
    pub fn counts(&self) -> (i32, i16) {
        match self {
            Self::Assigned(partitions) => (
                partitions.len().try_into().unwrap_or(i32::MAX),
                partitions.first().map_or(0, Vec::len).try_into().unwrap_or(i16::MAX),
            ),
            Self::Counted { partitions, replication_factor } => (*partitions, *replication_factor),
        }
    }
}

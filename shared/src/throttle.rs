//! Replication throttles: which there are, and which moves need them.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    facts::{Facts, Reading},
    ids::{BrokerId, PartitionId, TopicPartition},
    kafka::{Resource, Write},
    plan::Subject,
};

/// On a topic, for leaders and for followers: lists of `partition:broker`, or `*`.
pub const TOPIC_LISTS: [&str; 2] =
    ["leader.replication.throttled.replicas", "follower.replication.throttled.replicas"];
/// On a broker: bytes a second.
pub const BROKER_RATES: [&str; 2] =
    ["leader.replication.throttled.rate", "follower.replication.throttled.rate"];
/// On a broker: bytes a second, for moves between its own disks.
pub const LOG_DIR_RATE: &str = "replica.alter.log.dirs.io.max.bytes.per.second";

/// One throttle setting.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Throttle {
    pub resource: Resource,
    pub key: String,
}

impl Throttle {
    /// The settings on `resource` that slow moves between brokers.
    pub fn between_brokers(resource: &Resource) -> [Self; 2] {
        let keys = if matches!(resource, Resource::Topic(_)) { TOPIC_LISTS } else { BROKER_RATES };
        keys.map(|key| Self { resource: resource.clone(), key: key.into() })
    }

    /// The setting on `resource` that slows moves between disks.
    pub fn between_disks(resource: Resource) -> Self {
        Self { resource, key: LOG_DIR_RATE.into() }
    }

    /// Every throttle setting that `resource` can have.
    pub fn all_on(resource: Resource) -> impl Iterator<Item = Self> {
        let has_disks = !matches!(resource, Resource::Topic(_));
        let between_brokers = Self::between_brokers(&resource);
        between_brokers.into_iter().chain(has_disks.then(|| Self::between_disks(resource)))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.resource, Resource::Topic(_))
    }

    pub fn is_for_disks(&self) -> bool {
        self.key == LOG_DIR_RATE
    }

    /// The broker whose moves between disks it slows.
    pub fn disks_of(&self) -> Option<BrokerId> {
        match self.resource {
            Resource::Broker(id) if self.is_for_disks() => Some(id),
            _ => None,
        }
    }

    pub fn value<'a>(&self, facts: &'a Facts) -> Reading<Option<&'a str>> {
        Ok(facts.few_settings.get(&self.resource)?.own(&self.resource, &self.key))
    }

    /// The moving partitions that it applies to.
    pub fn users<'a>(&self, facts: &'a Facts) -> Reading<Vec<&'a TopicPartition>> {
        if !self.is_for_disks() {
            return Ok(facts.moves()?.using(&self.resource).collect());
        }
        let brokers = match self.resource {
            Resource::Broker(id) => vec![id],
            _ => facts.cluster()?.brokers.iter().map(|broker| broker.id).collect(),
        };
        let disks = brokers.iter().map(|id| facts.log_dirs.get(id)).collect_vec();
        disks.into_iter().map_ok(|disks| disks.arriving.keys()).flatten_ok().collect()
    }

    /// The part of `value` that these moving partitions need.
    pub fn needed<'a>(
        &self,
        value: &str,
        users: impl Iterator<Item = &'a TopicPartition>,
    ) -> Option<String> {
        let moving: BTreeSet<PartitionId> = users.map(|at| at.partition).collect();
        if moving.is_empty() {
            return None;
        }
        if !self.is_list() || value.trim() == "*" {
            return Some(value.into());
        }
        let is_moving = |entry: &&str| {
            let partition = entry.split(':').next().and_then(|id| id.trim().parse().ok());
            partition.is_some_and(|id| moving.contains(&id))
        };
        Some(value.split(',').filter(is_moving).join(",")).filter(|kept| !kept.is_empty())
    }

    /// `wanted` on top of `current`: a rate replaces, and a list adds to what other moves need.
    pub fn merged(&self, current: Option<&str>, wanted: &str) -> String {
        let Some(current) = current.filter(|_| self.is_list()) else { return wanted.into() };
        let entries =
            || [current, wanted].into_iter().flat_map(|list| list.split(',')).map(str::trim);
        match entries().contains("*") {
            true => "*".into(),
            false => entries().filter(|entry| !entry.is_empty()).unique().join(","),
        }
    }

    pub fn subject(&self) -> Subject {
        Subject::Setting { resource: self.resource.clone(), key: self.key.clone() }
    }

    pub fn write(&self, value: Option<String>) -> Write {
        Write::Configure {
            resource: self.resource.clone(),
            values: [(self.key.clone(), value)].into(),
        }
    }
}

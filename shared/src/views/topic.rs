//! Topics, in the list and one by one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Listed, SortKey, Total};
use crate::{
    facts::{Facts, Gap, Reading},
    ids::{BrokerId, GroupId, PartitionId, TopicId, TopicName, TopicPartition},
    kafka::{Log, Move, Partition, Settings, Topic},
    readers::{Reader, Readers},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TopicRow {
    pub name: TopicName,
    pub internal: bool,
    pub partitions: u64,
    pub replication_factor: u64,
    pub offline: u64,
    pub under_replicated: u64,
    pub moving: u64,
    /// How many groups read it.
    pub groups: u64,
    /// An upper bound; null when none of it is known. With a `gap`, a partial total.
    pub records: Option<u64>,
    pub gap: Option<Gap>,
    /// The size of one copy; null when none of it is known. With a `bytes_gap`, a partial total.
    pub bytes: Option<u64>,
    pub bytes_gap: Option<Gap>,
}

impl TopicRow {
    pub fn of(facts: &Facts, name: &TopicName, topic: &Topic, groups: usize) -> Self {
        let moves = facts.moves().ok();
        let (mut records, mut bytes) = (Total::default(), Total::default());
        let (mut replication_factor, mut offline, mut under_replicated, mut moving) = (0, 0, 0, 0);
        for partition in &topic.partitions {
            let at = name.partition(partition.id);
            records.add(facts.log(&at).map(Log::records));
            bytes.add(size(facts, &at, partition.leader));
            let in_flight = moves.and_then(|moves| moves.get(&at));
            // A replica that is still arriving is not one that has fallen behind.
            let settled = in_flight.map(Move::origin);
            let settled = settled.as_ref().unwrap_or(&partition.replicas);
            let behind = settled.iter().any(|broker| !partition.in_sync.contains(broker));
            replication_factor = replication_factor.max(settled.len() as u64);
            offline += u64::from(partition.leader.is_none());
            under_replicated += u64::from(behind && partition.leader.is_some());
            moving += u64::from(in_flight.is_some());
        }
        Self {
            name: name.clone(),
            internal: topic.internal,
            partitions: topic.partitions.len() as u64,
            replication_factor,
            offline,
            under_replicated,
            moving,
            groups: groups as u64,
            records: records.known,
            gap: records.gap,
            bytes: bytes.known,
            bytes_gap: bytes.gap,
        }
    }
}

/// The size of a partition's copy on one broker.
pub fn size(facts: &Facts, at: &TopicPartition, broker: Option<BrokerId>) -> Reading<u64> {
    let broker = broker.ok_or_else(|| Gap::unknown("the partition has no leader"))?;
    let replica = facts.log_dirs.get(&broker)?.replicas.get(at);
    Ok(replica.ok_or_else(|| Gap::unknown("not measured yet"))?.bytes)
}

impl Listed for TopicRow {
    const COLUMNS: &[&str] =
        &["name", "partitions", "replication_factor", "groups", "records", "bytes", "trouble"];

    fn matches(&self, is_match: &dyn Fn(&str) -> bool) -> bool {
        is_match(&self.name)
    }

    fn key(&self, column: &str) -> Option<SortKey<'_>> {
        let number = match column {
            "partitions" => self.partitions,
            "replication_factor" => self.replication_factor,
            "groups" => self.groups,
            "records" => self.records?,
            "bytes" => self.bytes?,
            "trouble" => self.offline << 32 | self.under_replicated,
            _ => return Some(SortKey::Text(&self.name)),
        };
        Some(SortKey::Number(number))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TopicDetail {
    pub name: TopicName,
    pub id: Option<TopicId>,
    pub summary: TopicRow,
    pub partitions: Vec<PartitionDetail>,
    /// Empty when there is a `settings_gap`.
    pub settings: Settings,
    pub settings_gap: Option<Gap>,
    pub groups: Vec<TopicGroup>,
    /// Why some groups may be missing.
    pub groups_gap: Option<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PartitionDetail {
    pub id: PartitionId,
    pub leader: Option<BrokerId>,
    pub replicas: Vec<BrokerId>,
    pub in_sync: Vec<BrokerId>,
    pub moving: Option<Move>,
    pub log: Option<Log>,
    /// Why there is no `log`.
    pub gap: Option<Gap>,
    pub bytes: Option<u64>,
    pub readers: Vec<Reader>,
}

/// A group that reads a topic, with its lag on that topic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TopicGroup {
    pub name: GroupId,
    pub live: bool,
    pub lag: Option<u64>,
    pub gap: Option<Gap>,
}

impl TopicDetail {
    /// `None` if there is no such topic.
    pub fn of(facts: &Facts, name: &TopicName, readers: &Readers) -> Reading<Option<Self>> {
        let Some(topic) = facts.topic(name)? else { return Ok(None) };
        let (settings, moves) = (facts.topic_settings(name), facts.moves().ok());
        let mut lags = BTreeMap::<_, (bool, Total)>::new();
        let mut partitions = Vec::new();
        for Partition { id, leader, replicas, in_sync } in topic.partitions.iter().cloned() {
            let at = name.partition(id);
            let log = facts.log(&at);
            for reader in readers.on(&at) {
                let (_, lag) = lags.entry(&reader.group).or_insert((reader.live, Total::default()));
                if let Some(commit) = facts.commits.peek(&reader.group).and_then(|all| all.get(&at))
                {
                    lag.add(log.clone().map(|log| commit.lag(log)));
                }
            }
            partitions.push(PartitionDetail {
                id,
                leader,
                replicas,
                in_sync,
                moving: moves.and_then(|moves| moves.get(&at)).cloned(),
                log: log.clone().ok(),
                gap: log.err(),
                bytes: size(facts, &at, leader).ok(),
                readers: readers.on(&at).to_vec(),
            });
        }
        let group = |(name, (live, lag)): (&GroupId, (bool, Total))| TopicGroup {
            name: name.clone(),
            live,
            lag: lag.known,
            gap: lag.gap,
        };
        Ok(Some(Self {
            name: name.clone(),
            id: topic.id.clone(),
            summary: TopicRow::of(facts, name, topic, lags.len()),
            partitions,
            settings: settings.clone().cloned().unwrap_or_default(),
            settings_gap: settings.err(),
            groups: lags.into_iter().map(group).collect(),
            groups_gap: readers.gap.clone(),
        }))
    }
}

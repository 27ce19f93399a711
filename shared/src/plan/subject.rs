//! What an item can be about, and the values that it can have.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    ids::{BrokerId, GroupId, Offset, TopicName, TopicPartition},
    kafka::{Commit, GroupKind, LogDirs, Move, Partition, Resource, TopicSpec},
    text,
};

/// What an item is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    /// Where a partition's log starts.
    Log(TopicPartition),
    /// The records of a backup that a partition has been given.
    Records(TopicPartition),
    /// A group's position in a partition.
    Commit {
        group: GroupId,
        partition: TopicPartition,
    },
    /// The brokers that hold a partition.
    Replicas(TopicPartition),
    /// The log directory that holds one replica.
    Dir {
        partition: TopicPartition,
        broker: BrokerId,
    },
    Leader(TopicPartition),
    Setting {
        resource: Resource,
        key: String,
    },
    Topic(TopicName),
    Group(GroupId),
}

impl Subject {
    pub fn topic(&self) -> Option<&TopicName> {
        match self {
            Self::Log(partition)
            | Self::Records(partition)
            | Self::Replicas(partition)
            | Self::Leader(partition)
            | Self::Commit { partition, .. }
            | Self::Dir { partition, .. } => Some(&partition.topic),
            Self::Setting { resource: Resource::Topic(name), .. } | Self::Topic(name) => Some(name),
            Self::Setting { .. } | Self::Group(_) => None,
        }
    }

    pub fn group(&self) -> Option<&GroupId> {
        match self {
            Self::Commit { group, .. } | Self::Group(group) => Some(group),
            _ => None,
        }
    }

    /// Items of one unit run together or not at all: half a reset is worse than none.
    pub fn unit(&self) -> Option<&GroupId> {
        match self {
            Self::Commit { group, .. } => Some(group),
            _ => None,
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Log(partition) | Self::Records(partition) | Self::Replicas(partition) => {
                partition.fmt(f)
            }
            Self::Dir { partition, broker } => write!(f, "{partition} on broker {broker}"),
            Self::Leader(partition) => write!(f, "leader of {partition}"),
            Self::Commit { group, partition } => write!(f, "{group} on {partition}"),
            Self::Setting { resource, key } => write!(f, "{key} on {resource}"),
            Self::Topic(name) => write!(f, "topic {name}"),
            Self::Group(id) => write!(f, "group {id}"),
        }
    }
}

/// The state of a [`Subject`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Value {
    /// No commit, no override, no such topic or group.
    Absent,
    LogStart(Offset),
    /// How many.
    Records(u64),
    Commit(Commit),
    Replicas(Vec<BrokerId>),
    Moving(Move),
    Dir(String),
    MovingDir {
        from: String,
        to: String,
    },
    Leader(BrokerId),
    Setting(String),
    /// A setting's value while the run lasts. It then returns to what it was.
    Temporarily(String),
    Topic(TopicSpec),
    /// A topic just created, and so empty.
    NewTopic(TopicSpec),
    Group(GroupKind),
}

impl Value {
    pub fn offset(&self) -> Option<Offset> {
        match self {
            Self::LogStart(offset) | Self::Commit(Commit { offset, .. }) => Some(*offset),
            _ => None,
        }
    }

    pub fn commit(commit: Option<&Commit>) -> Self {
        commit.cloned().map_or(Self::Absent, Self::Commit)
    }

    pub fn placement(partition: &Partition, moving: Option<&Move>) -> Self {
        moving.cloned().map_or_else(|| Self::Replicas(partition.replicas.clone()), Self::Moving)
    }

    /// The replicas that a partition has, or is moving to.
    pub fn destination(&self) -> Option<Vec<BrokerId>> {
        match self {
            Self::Replicas(replicas) => Some(replicas.clone()),
            Self::Moving(moving) => Some(moving.target()),
            _ => None,
        }
    }

    /// Where a broker keeps its replica of a partition.
    pub fn dir(dirs: &LogDirs, at: &TopicPartition) -> Self {
        match (dirs.replicas.get(at), dirs.arriving.get(at)) {
            (Some(now), Some(next)) => {
                Self::MovingDir { from: now.dir.to_string(), to: next.dir.to_string() }
            }
            (Some(now), None) => Self::Dir(now.dir.to_string()),
            (None, _) => Self::Absent,
        }
    }

    pub fn setting(value: Option<&str>) -> Self {
        value.map_or(Self::Absent, |value| Self::Setting(value.into()))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("none"),
            Self::LogStart(offset) | Self::Commit(Commit { offset, .. }) => offset.fmt(f),
            Self::Records(records) => f.write_str(&text::count(*records, "record")),
            Self::Replicas(brokers) => f.write_str(&text::replicas(brokers)),
            Self::Moving(moving) => {
                let (origin, target) = (moving.origin(), moving.target());
                write!(f, "{} moving to {}", text::replicas(&origin), text::replicas(&target))
            }
            Self::Setting(value) | Self::Dir(value) => f.write_str(value),
            Self::MovingDir { from, to } => write!(f, "{from} moving to {to}"),
            Self::Leader(broker) => write!(f, "broker {broker}"),
            Self::Temporarily(value) => write!(f, "{value}, then as before"),
            Self::Topic(spec) => spec.fmt(f),
            Self::NewTopic(spec) => write!(f, "new: {spec}"),
            Self::Group(kind) => write!(f, "{kind} group"),
        }
    }
}

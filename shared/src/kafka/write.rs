//! Every change that Weir can send to Kafka.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Commit, GroupKind, Resource, TopicSpec};
use crate::{
    backup::{Restoring, Saving},
    ids::{BrokerId, GroupId, Offset, TopicId, TopicName, TopicPartition},
};

/// One change, with every number resolved. The journal holds it before a broker sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Write {
    DeleteRecords {
        partition: TopicPartition,
        before: Offset,
    },
    Commit {
        group: GroupId,
        kind: GroupKind,
        partition: TopicPartition,
        commit: Commit,
    },
    DeleteCommit {
        group: GroupId,
        kind: GroupKind,
        partition: TopicPartition,
    },
    DeleteGroup {
        group: GroupId,
    },
    StartMove {
        partition: TopicPartition,
        replicas: Vec<BrokerId>,
    },
    CancelMove {
        partition: TopicPartition,
    },
    MoveToDir {
        broker: BrokerId,
        partition: TopicPartition,
        dir: String,
    },
    ElectPreferredLeader {
        partition: TopicPartition,
    },
    /// Sets each key, or with `None` removes its override. Other keys stay as they are.
    Configure {
        resource: Resource,
        values: BTreeMap<String, Option<String>>,
    },
    CreateTopic(TopicSpec),
    /// By id where there is one, so that a namesake is never hit.
    DeleteTopic {
        name: TopicName,
        id: Option<TopicId>,
    },
    /// Copies records from Kafka to a backup.
    Save(Saving),
    /// Copies records from a backup to Kafka.
    Restore(Restoring),
}

/// What Kafka said to a [`Write`]. A hint only: the outcome is what a new read shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Accepted,
    /// It did not happen, for this reason.
    Refused(String),
    /// It did not happen, for a reason that may pass, such as a broker out of reach.
    NotNow(String),
    /// It may have happened, or may still: a time-out or a lost connection.
    Unsure(String),
}

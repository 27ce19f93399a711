//! Groups, their members and their commits.

use std::collections::BTreeMap;

use litemap::LiteMap;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::Log;
use crate::{
    facts::Gap,
    ids::{GroupId, Offset, TopicName, TopicPartition},
    text,
};

#[derive(
    Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GroupKind {
    Classic,
    Consumer,
    Streams,
    Share,
}

#[derive(Clone, Debug, Default)]
pub struct GroupList {
    pub groups: BTreeMap<GroupId, GroupListing>,
    /// Why some groups may be missing: a coordinator did not answer, or ACLs may hide them.
    pub gap: Option<Gap>,
}

#[derive(Clone, Debug)]
pub struct GroupListing {
    pub kind: GroupKind,
    /// Kafka's word, such as `Stable` or `Empty`.
    pub state: String,
}

impl GroupListing {
    pub fn may_have_members(&self) -> bool {
        !matches!(self.state.as_str(), "Empty" | "Dead")
    }
}

#[derive(Clone, Debug)]
pub struct Group {
    pub kind: GroupKind,
    /// Kafka's word, such as `Stable` or `Empty`.
    pub state: String,
    pub members: Vec<Member>,
}

impl Group {
    /// Whether its members keep Kafka from changing a commit on `topic`. Setting one needs an
    /// empty group. Deleting one only needs that no member reads the topic.
    pub fn blocks(&self, topic: &TopicName, setting: bool) -> bool {
        let needs_empty = setting || self.kind == GroupKind::Share;
        self.members.iter().any(|member| {
            needs_empty
                || member.subscribed.contains(topic)
                || member.assigned.iter().any(|at| at.topic == *topic)
        })
    }

    /// The members, as a person would look for them.
    pub fn member_names(&self) -> String {
        text::list(self.members.iter().map(|one| format!("{} on {}", one.client_id, one.host)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Member {
    pub id: String,
    pub client_id: String,
    pub host: String,
    pub subscribed: Vec<TopicName>,
    pub assigned: Vec<TopicPartition>,
}

/// A group's commits. For a share group, its start offsets. Sorted, in one allocation: a tree
/// takes up to three times the memory for a small group.
pub type Commits = LiteMap<TopicPartition, Commit>;

#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Commit {
    pub offset: Offset,
    /// The consumer's own note. Kafka Streams keeps its stream time here.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub metadata: String,
    /// A share group acknowledges records beyond its start offset, so only Kafka knows its lag.
    #[serde(skip)]
    pub share_lag: Option<u64>,
}

impl Commit {
    pub fn new(offset: Offset, metadata: String) -> Self {
        Self { offset, metadata, share_lag: None }
    }

    pub fn lag(&self, log: Log) -> u64 {
        log.lag(self.offset).min(self.share_lag.unwrap_or(u64::MAX))
    }
}

/// The lag grows with every write, and is no part of the position.
impl PartialEq for Commit {
    fn eq(&self, other: &Self) -> bool {
        (self.offset, &self.metadata) == (other.offset, &other.metadata)
    }
}

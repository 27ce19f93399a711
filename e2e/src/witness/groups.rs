use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Client, Witness};

impl Witness {
    /// Commits `offsets` to partitions 0, 1, … of a topic, creating the group if need be.
    pub fn commit(&self, group: &str, topic: &str, offsets: &[i64]) -> Result<()> {
        let commits = (0..).zip(offsets).map(|(index, &offset)| Commit::new(topic, index, offset));
        self.commit_all(group, &commits.collect::<Vec<_>>())
    }

    pub fn commit_all(&self, group: &str, commits: &[Commit]) -> Result<()> {
        self.call("groups/commit", json!({ "group": group, "commits": commits }))
    }

    /// A group's commits, sorted by topic and partition.
    pub fn commits(&self, group: &str) -> Result<Vec<Commit>> {
        self.call("groups/commits", json!({ "group": group }))
    }

    /// A group's commit on each partition of a topic, from partition 0.
    pub fn committed(&self, group: &str, topic: &str) -> Result<Vec<Option<i64>>> {
        self.call("groups/committed", json!({ "group": group, "topic": topic }))
    }

    /// Sets a share group's start offsets on partitions 0, 1, …, creating the group if need be.
    pub fn set_share_starts(&self, group: &str, topic: &str, starts: &[i64]) -> Result<()> {
        let request = json!({ "group": group, "topic": topic, "starts": starts });
        self.call("groups/set-share-starts", request)
    }

    /// A share group's start offset on each partition of a topic, from partition 0.
    pub fn share_starts(&self, group: &str, topic: &str) -> Result<Vec<Option<i64>>> {
        self.call("groups/share-starts", json!({ "group": group, "topic": topic }))
    }

    /// Groups of every type, sorted by name.
    pub fn groups(&self) -> Result<Vec<GroupListing>> {
        self.call("groups/list", json!({}))
    }

    /// A classic, consumer or share group, if it exists.
    pub fn group(&self, group: &str) -> Result<Option<Group>> {
        self.call("groups/describe", json!({ "group": group }))
    }

    pub fn delete_group(&self, group: &str) -> Result<()> {
        self.call("groups/delete", json!({ "group": group }))
    }

    /// Returns once the consumer is a member of a stable group or, if self-assigned, has positions.
    pub fn start_consumer(&self, consumer: Consumer) -> Result<Client<'_>> {
        self.start_client("consumers/start", consumer)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    pub metadata: String,
}

impl Commit {
    pub fn new(topic: &str, partition: i32, offset: i64) -> Self {
        Self { topic: topic.to_owned(), partition, offset, metadata: String::new() }
    }

    pub fn metadata(self, metadata: &str) -> Self {
        Self { metadata: metadata.to_owned(), ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct GroupListing {
    pub name: String,
    /// `Classic`, `Consumer`, `Share` or `Streams`.
    pub kind: String,
    /// `Empty`, `Stable`, …
    pub state: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Group {
    pub kind: String,
    pub state: String,
    pub members: Vec<Member>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub id: String,
    pub client_id: String,
    /// As `topic-partition`, sorted.
    pub assignment: Vec<String>,
}

/// A consumer that starts at the earliest offset and commits five times a second.
#[derive(Debug, Clone, Serialize)]
pub struct Consumer {
    kind: &'static str,
    group: String,
    topics: Vec<String>,
    paused: bool,
    #[serde(rename = "takesMs")]
    takes_ms: u128,
    #[serde(rename = "failsOn")]
    fails_on: Option<String>,
    properties: BTreeMap<String, String>,
}

impl Consumer {
    /// A member under the classic protocol.
    pub fn classic(group: &str, topics: &[&str]) -> Self {
        Self::new("classic", group, topics)
    }

    /// A member with `group.protocol=consumer`.
    pub fn consumer_protocol(group: &str, topics: &[&str]) -> Self {
        Self::new("consumer", group, topics)
    }

    /// A member of a share group. It starts at the end, as such groups do, and cannot be paused.
    pub fn share(group: &str, topics: &[&str]) -> Self {
        Self::new("share", group, topics)
    }

    /// Assigns itself every partition and commits to the group without joining it.
    pub fn self_assigned(group: &str, topics: &[&str]) -> Self {
        Self::new("assigned", group, topics)
    }

    /// Joins, but neither reads nor commits.
    pub fn paused(self) -> Self {
        Self { paused: true, ..self }
    }

    /// Spends this long on each record.
    pub fn taking(self, time: std::time::Duration) -> Self {
        Self { takes_ms: time.as_millis(), ..self }.property("max.poll.records", "1")
    }

    /// Gets no further in a partition than a value with this text. After a minute of that it
    /// crashes, and is back in ten seconds.
    pub fn failing_on(self, text: &str) -> Self {
        Self { fails_on: Some(text.to_owned()), ..self }
    }

    /// Any setting of Kafka's consumer, such as `client.id`.
    pub fn property(mut self, key: &str, value: &str) -> Self {
        self.properties.insert(key.to_owned(), value.to_owned());
        self
    }

    fn new(kind: &'static str, group: &str, topics: &[&str]) -> Self {
        let topics = topics.iter().map(ToString::to_string).collect();
        Self {
            kind,
            group: group.to_owned(),
            topics,
            paused: false,
            takes_ms: 0,
            fails_on: None,
            properties: BTreeMap::new(),
        }
    }
}

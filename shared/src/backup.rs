//! Backups: the records that a deletion saved first, one topic to a backup.

use serde::{Deserialize, Serialize};

use crate::{
    ids::{
        Actor, BackupId, ClusterId, Offset, PartitionId, RunId, Timestamp, TopicId, TopicName,
        TopicPartition,
    },
    views::{Listed, SortKey},
};

/// A backup's manifest. It is written last, once every part has been read back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Backup {
    /// The version of the format.
    pub format: u32,
    pub id: BackupId,
    pub cluster_id: ClusterId,
    pub topic: TopicName,
    pub topic_id: Option<TopicId>,
    pub run: RunId,
    pub actor: Actor,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// By partition.
    pub parts: Vec<Part>,
}

/// What a backup holds of one partition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Part {
    pub span: Span,
    /// Without those of aborted transactions.
    pub records: u64,
    /// The size of its file.
    pub bytes: u64,
    /// Of its file, in hexadecimal.
    pub sha256: String,
    /// The least and the greatest timestamp. Absent if no record has one.
    pub oldest: Option<Timestamp>,
    pub newest: Option<Timestamp>,
    /// The records with no key, which a compacted topic refuses.
    pub keyless: u64,
    /// The bytes in the key, value and headers of the largest record.
    pub largest: u64,
}

/// The offsets of a partition from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Span {
    pub partition: PartitionId,
    pub start: Offset,
    pub end: Offset,
}

/// Records to put in a backup. The savings that are sent together succeed or fail together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Saving {
    /// Savings of different partitions may share it.
    pub backup: BackupId,
    pub topic: TopicName,
    pub topic_id: Option<TopicId>,
    /// None is empty or reaches beyond the last stable offset. An empty topic has none at all.
    pub spans: Vec<Span>,
}

/// Records to write from a backup to a partition: those of them that are not there yet.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Restoring {
    pub backup: BackupId,
    /// It begins where the backup's part does, and may end before it.
    pub span: Span,
    pub into: TopicPartition,
}

/// How far a [`Restoring`] has come, in this run or an earlier one, as a read of Kafka shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Restored {
    pub present: u64,
    /// The records in the span.
    pub wanted: u64,
    /// Those of the present ones that now lie before the start of the log.
    pub removed: u64,
}

/// What the review of a deletion says about a backup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    pub is_chosen: bool,
    /// What the records take on one broker's disk. Absent where Kafka does not tell.
    pub bytes: Option<u64>,
}

/// A backup as a list shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BackupRow {
    pub id: BackupId,
    pub topic: TopicName,
    pub run: RunId,
    pub actor: Actor,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub partitions: u64,
    pub records: u64,
    pub bytes: u64,
}

impl Listed for BackupRow {
    const COLUMNS: &[&str] = &["created", "topic", "records", "bytes", "expires"];

    fn matches(&self, is_match: &dyn Fn(&str) -> bool) -> bool {
        [&*self.topic, &self.id, &self.run, &self.actor].into_iter().any(is_match)
    }

    fn key(&self, column: &str) -> Option<SortKey<'_>> {
        Some(SortKey::Number(match column {
            "topic" => return Some(SortKey::Text(&self.topic)),
            "records" => self.records,
            "bytes" => self.bytes,
            "expires" => self.expires_at.0.unsigned_abs(),
            _ => self.created_at.0.unsigned_abs(),
        }))
    }
}

impl Backup {
    pub fn row(&self) -> BackupRow {
        BackupRow {
            id: self.id.clone(),
            topic: self.topic.clone(),
            run: self.run.clone(),
            actor: self.actor.clone(),
            created_at: self.created_at,
            expires_at: self.expires_at,
            partitions: self.parts.len() as u64,
            records: self.records(),
            bytes: self.bytes(),
        }
    }

    pub fn records(&self) -> u64 {
        self.parts.iter().fold(0, |sum, part| sum.saturating_add(part.records))
    }

    pub fn bytes(&self) -> u64 {
        self.parts.iter().fold(0, |sum, part| sum.saturating_add(part.bytes))
    }

    pub fn part(&self, partition: PartitionId) -> Option<&Part> {
        let found = self.parts.binary_search_by_key(&partition, |part| part.span.partition);
        self.parts.get(found.ok()?)
    }
}

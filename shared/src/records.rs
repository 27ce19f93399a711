//! Records, as they are read. Every route needs the right `read-records` on the topic, and is
//! audited. With `T` for `/clusters/{cluster}/topics/{name}`:
//!
//! | Route | Takes | Gives |
//! |---|---|---|
//! | `POST T/records` | [`RecordQuery`] | [`RecordPage`] |
//! | `POST T/records/stream` | [`RecordQuery`] | A [`RecordPage`] a line (NDJSON) |
//! | `GET T/record?partition=0&offset=7&hex=false` | [`OneRecord`] | The whole [`Record`] |
//! | `GET T/record/key?partition=0&offset=7`, `…/value?…` | [`OneRecord`] | The bytes, as a file |
//! | `GET /plans/{id}/boundaries?offset=0&limit=20` | [`ItemSlice`] | `Vec<`[`Boundary`]`>` |
//! | `POST /clusters/{cluster}/groups/{name}/records` | [`NextRecords`] | `Vec<`[`Boundary`]`>` |

use serde::{Deserialize, Serialize};

use crate::{
    ids::{GroupId, Offset, PartitionId, Timestamp, TopicPartition},
    plan::{Item, Subject, Value},
};

/// The most records on a page.
pub const MAX_PAGE: usize = 500;
/// The most boundaries in one answer.
pub const MAX_BOUNDARIES: usize = 100;
/// The most records of each partition in [`NextRecords`].
pub const MAX_NEXT: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct RecordQuery {
    /// All, if empty.
    pub partitions: Vec<PartitionId>,
    pub start: Start,
    /// Leaves out this offset and all later ones, in each partition.
    pub end: Option<Offset>,
    /// For a page, 50 unless given. For a stream, the records after which it ends: 1,000 for a
    /// search that is neither followed nor `whole`, and otherwise all.
    pub limit: Option<usize>,
    /// Leaves out aborted and open transactions, as a `read_committed` consumer does.
    pub committed: bool,
    /// For a stream: only records with this text, in any case, in their key, value or headers.
    pub search: String,
    /// For a stream: goes on with new records. One that falls behind skips ahead, and says so.
    pub follow: bool,
    /// For a stream: contents are not clipped, and a follower skips nothing.
    pub whole: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// A page holds the last records. A follower starts at the end. Any other stream, having
    /// nothing to read there, starts at the oldest.
    #[default]
    Newest,
    Oldest,
    /// In each partition.
    Offset(Offset),
    /// The first record stamped at or after this time.
    Time(Timestamp),
    /// The group's commits. Partitions without one are left out.
    Group(GroupId),
    /// The `older` or `newer` of an earlier answer. It names the partitions.
    Cursor(String),
}

/// A page, or a line of a stream. A stream's last line has `is_last`; one that stops without it
/// was cut off, and can be taken up again at the `newer` of its latest line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecordPage {
    /// Each partition's are in the order of their offsets. On a page, partitions are merged oldest
    /// first, whichever way one pages.
    pub records: Vec<Record>,
    /// The cursor for the page before. Absent at the start of the logs, and in a stream.
    pub older: Option<String>,
    /// The cursor for what comes after, to page, search or follow from.
    pub newer: String,
    /// How many offsets lie after `newer`. Zero at the end.
    pub remaining: u64,
    /// In a stream: how many offsets it has passed so far.
    pub scanned: u64,
    /// Sentences on what is missing: a partition that cannot be read, records that were skipped.
    pub notes: Vec<String>,
    /// Some of the chosen partitions cannot be read. The notes say which.
    pub is_partial: bool,
    pub is_last: bool,
    /// Why the stream failed, on its last line.
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Record {
    pub partition: PartitionId,
    pub offset: Offset,
    pub timestamp: Option<Timestamp>,
    /// Absent for null, which is not the same as empty.
    pub key: Option<Content>,
    /// Absent for a tombstone.
    pub value: Option<Content>,
    /// In order. Names may repeat.
    pub headers: Vec<Header>,
    /// A sentence on the record itself: its transaction was aborted, or headers are left out.
    pub remark: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Header {
    pub name: String,
    pub value: Option<Content>,
}

/// A key, a value or a header's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Content {
    pub format: Format,
    /// Never markup. JSON is as it was written in a list, and indented in a whole record.
    pub text: String,
    /// The bytes in Kafka.
    pub size: u64,
    /// `text` is only the beginning.
    pub clipped: bool,
    /// The schema by which it was decoded to JSON, such as `Avro, schema 7`.
    pub schema: Option<String>,
    /// Why it is shown as bytes although it looked encoded.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Text,
    Json,
    /// Two digits a byte, with a space between bytes.
    Hex,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct OneRecord {
    pub partition: PartitionId,
    pub offset: Offset,
    /// Shows every content as bytes.
    #[serde(default)]
    pub hex: bool,
    /// Without it, each text is clipped at 1 MiB.
    #[serde(default)]
    pub whole: bool,
}

/// Some of a plan's items.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ItemSlice {
    /// The index of the first.
    pub offset: usize,
    /// 20 unless given.
    pub limit: Option<usize>,
}

/// What a group will read next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct NextRecords {
    pub partitions: Vec<TopicPartition>,
    /// Records of each. 3 unless given.
    #[serde(default)]
    pub limit: Option<usize>,
}

/// The records on either side of a place in a log. Items that move no offset have none, nor have
/// topics that the caller may not read. If there are only such topics, the request is refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Boundary {
    /// The index of the plan's item, or of the partition asked for. A whole topic's item has a
    /// boundary for each partition that holds records.
    pub item: usize,
    pub partition: TopicPartition,
    /// The last record that goes. Never set for a group.
    pub before: Option<Record>,
    /// The first record that stays, or the first that the group will read. Empty at the log's end.
    pub after: Vec<Record>,
    /// Why they could not be read.
    pub problem: Option<String>,
}

impl Item {
    /// Whether it deletes records, or says where a group will read.
    pub fn has_boundary(&self) -> bool {
        match self.subject {
            Subject::Log(_) | Subject::Commit { .. } => self.offsets().1.is_some(),
            Subject::Topic(_) => matches!(self.before, Some(Value::Topic(_))) && self.is_change(),
            _ => false,
        }
    }
}

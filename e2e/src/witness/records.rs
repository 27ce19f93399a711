use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Client, Witness};

impl Witness {
    /// Appends `count` small keyed records to one partition.
    pub fn produce(&self, topic: &str, partition: i32, count: u64) -> Result<()> {
        self.call(
            "records/produce",
            json!({ "topic": topic, "partitions": [partition], "count": count }),
        )
    }

    /// Appends `count` small keyed records to every partition.
    pub fn produce_each(&self, topic: &str, count: u64) -> Result<()> {
        self.call("records/produce", json!({ "topic": topic, "count": count }))
    }

    /// Appends `count` uncompressed records of `size` bytes to one partition.
    pub fn produce_sized(&self, topic: &str, partition: i32, count: u64, size: u32) -> Result<()> {
        self.call(
            "records/produce",
            json!({ "topic": topic, "partitions": [partition], "count": count, "size": size }),
        )
    }

    /// Appends exactly these records.
    pub fn send(&self, topic: &str, records: &[Record]) -> Result<()> {
        self.call("records/produce", json!({ "topic": topic, "records": records }))
    }

    /// Writes one record `every` so often, going round `records` or, if that is empty, round the
    /// partitions. Returns after the first.
    pub fn start_producer(
        &self,
        topic: &str,
        every: Duration,
        records: &[Record],
    ) -> Result<Client<'_>> {
        let batch = json!({ "topic": topic, "records": records, "count": 1 });
        self.start_client(
            "producers/start",
            json!({ "batch": batch, "everyMs": every.as_millis() }),
        )
    }

    /// Appends `count` records to one partition in a transaction, and leaves it open.
    pub fn begin_transaction(
        &self,
        topic: &str,
        partition: i32,
        count: u64,
    ) -> Result<Transaction<'_>> {
        let batch = json!({ "topic": topic, "partitions": [partition], "count": count });
        Ok(Transaction { witness: self, id: self.call("transactions/begin", batch)? })
    }

    /// Each partition's log start offset, from partition 0. Fails if one has no leader.
    pub fn start_offsets(&self, topic: &str) -> Result<Vec<i64>> {
        self.call("offsets/start", json!({ "topic": topic }))
    }

    /// Where each partition's log starts on the broker's own disk, for a tiered topic.
    pub fn local_start_offsets(&self, topic: &str) -> Result<Vec<i64>> {
        self.call("offsets/local", json!({ "topic": topic }))
    }

    /// Each partition's high watermark.
    pub fn end_offsets(&self, topic: &str) -> Result<Vec<i64>> {
        self.call("offsets/end", json!({ "topic": topic }))
    }

    /// Each partition's last stable offset.
    pub fn stable_offsets(&self, topic: &str) -> Result<Vec<i64>> {
        self.call("offsets/stable", json!({ "topic": topic }))
    }

    /// Every record of a partition, uncommitted ones too, without joining a group.
    pub fn read(&self, topic: &str, partition: i32) -> Result<Vec<Record>> {
        self.call("records/read", json!({ "topic": topic, "partition": partition }))
    }

    /// Makes `before` the partition's start offset.
    pub fn delete_records(&self, topic: &str, partition: i32, before: i64) -> Result<()> {
        self.call(
            "records/delete",
            json!({ "topic": topic, "partition": partition, "before": before }),
        )
    }
}

/// What is left out is chosen by the producer; `offset` is only ever read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub partition: Option<i32>,
    pub offset: Option<i64>,
    /// Milliseconds since 1970.
    pub timestamp: Option<i64>,
    pub key: Option<String>,
    pub value: Option<String>,
}

impl Record {
    pub fn new(key: impl ToString, value: impl ToString) -> Self {
        Self { key: Some(key.to_string()), value: Some(value.to_string()), ..Self::default() }
    }

    pub fn partition(self, partition: i32) -> Self {
        Self { partition: Some(partition), ..self }
    }

    pub fn at(self, timestamp: i64) -> Self {
        Self { timestamp: Some(timestamp), ..self }
    }
}

/// An open transaction. Left alone, it stays open for 15 minutes.
pub struct Transaction<'a> {
    pub(super) witness: &'a Witness,
    pub(super) id: String,
}

impl Transaction<'_> {
    /// Returns once the marker, which takes an offset, is in the log.
    pub fn commit(self) -> Result<()> {
        self.witness.call("transactions/end", json!({ "id": self.id, "commit": true }))
    }

    /// Returns once the marker, which takes an offset, is in the log.
    pub fn abort(self) -> Result<()> {
        self.witness.call("transactions/end", json!({ "id": self.id, "commit": false }))
    }
}

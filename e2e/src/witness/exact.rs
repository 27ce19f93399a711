//! Records byte for byte.

use std::fmt;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Transaction, Witness};

impl Witness {
    /// Appends exactly these records, uncompressed, and gives their offsets. One over 1 MB needs
    /// the topic's `max.message.bytes` raised; 16 MB is the most.
    pub fn write(&self, topic: &str, records: &[Exact]) -> Result<Vec<i64>> {
        self.write_compressed(topic, Codec::None, records)
    }

    /// Each partition's records share a batch, up to 128 kB.
    pub fn write_compressed(
        &self,
        topic: &str,
        codec: Codec,
        records: &[Exact],
    ) -> Result<Vec<i64>> {
        self.call(
            "exact/write",
            json!({ "topic": topic, "records": records, "compression": codec }),
        )
    }

    /// Appends them in a transaction, and leaves it open.
    pub fn begin(&self, topic: &str, records: &[Exact]) -> Result<Transaction<'_>> {
        let id = self.call("exact/begin", json!({ "topic": topic, "records": records }))?;
        Ok(Transaction { witness: self, id })
    }

    /// Every record of a partition that a consumer at this isolation level sees.
    pub fn read_exact(&self, topic: &str, partition: i32, level: Isolation) -> Result<Vec<Exact>> {
        let committed = level == Isolation::Committed;
        self.call(
            "exact/read",
            json!({ "topic": topic, "partition": partition, "committed": committed }),
        )
    }
}

/// By default a record of partition 0 with a null key and value, stamped by the producer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exact {
    pub partition: i32,
    /// Only ever read.
    pub offset: Option<i64>,
    /// Milliseconds since 1970.
    pub timestamp: Option<i64>,
    /// Only ever read: the topic's `message.timestamp.type` decides.
    pub timestamp_type: Option<TimestampType>,
    pub key: Option<Data>,
    pub value: Option<Data>,
    pub headers: Vec<Header>,
}

impl Exact {
    pub fn new(key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Self {
        Self::default().key(key).value(value)
    }

    pub fn key(self, key: impl AsRef<[u8]>) -> Self {
        Self { key: Some(Data(key.as_ref().to_vec())), ..self }
    }

    pub fn value(self, value: impl AsRef<[u8]>) -> Self {
        Self { value: Some(Data(value.as_ref().to_vec())), ..self }
    }

    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        let value = Some(Data(value.as_ref().to_vec()));
        self.headers.push(Header { name: name.to_owned(), value });
        self
    }

    pub fn null_header(mut self, name: &str) -> Self {
        self.headers.push(Header { name: name.to_owned(), value: None });
        self
    }

    pub fn partition(self, partition: i32) -> Self {
        Self { partition, ..self }
    }

    pub fn at(self, timestamp: i64) -> Self {
        Self { timestamp: Some(timestamp), ..self }
    }

    /// Without what the broker adds, to compare with what was written, or with a copy.
    pub fn content(self) -> Self {
        Self { offset: None, timestamp_type: None, ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    pub value: Option<Data>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimestampType {
    CreateTime,
    LogAppendTime,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Codec {
    None,
    Gzip,
    Snappy,
    Lz4,
    Zstd,
}

impl Codec {
    pub const ALL: [Self; 5] = [Self::None, Self::Gzip, Self::Snappy, Self::Lz4, Self::Zstd];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    Committed,
    Uncommitted,
}

/// Bytes, which travel as Base64.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Data(pub Vec<u8>);

impl From<Data> for String {
    fn from(data: Data) -> Self {
        BASE64_STANDARD.encode(data.0)
    }
}

impl TryFrom<String> for Data {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

/// Short, so that a failed comparison of large records can still be read.
impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = &self.0[..self.0.len().min(200)];
        write!(f, "b\"{}\" ({} bytes)", start.escape_ascii(), self.0.len())
    }
}

//! More records than fit in memory.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::Witness;

impl Witness {
    /// Appends JSON orders of about 1 kB, uncompressed and with a key and a header, to each
    /// partition in turn until their values hold `bytes`. Only the last has the text `needle`.
    pub fn fill_with_orders(&self, topic: &str, bytes: u64, needle: &str) -> Result<Digest> {
        self.call("bulk/fill", json!({ "topic": topic, "bytes": bytes, "needle": needle }))
    }

    /// Of the committed records of a topic that was so filled.
    pub fn digest(&self, topic: &str) -> Result<Digest> {
        self.call("bulk/digest", json!({ "topic": topic }))
    }
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
pub struct Digest {
    pub records: u64,
    /// For each partition, of its records' timestamps, keys, values and headers, in order.
    checksums: Vec<u32>,
}

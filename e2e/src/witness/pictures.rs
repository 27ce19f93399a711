use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::Witness;

/// Facts by name: `TOPIC id`, `TOPIC partitions`, `TOPIC setting KEY`, `group GROUP`, and after
/// `TOPIC PARTITION` one of `start`, `end`, `replicas`, `moving`, `leader` and `commit GROUP`.
pub type Picture = BTreeMap<String, Value>;

impl Witness {
    /// The topics and groups whose names begin with `prefix`, once every broker has caught up.
    /// `brokers` adds `broker ID setting KEY`, `cluster setting KEY` and `TOPIC PARTITION dir ID`.
    pub fn picture(&self, prefix: &str, brokers: bool) -> Result<Picture> {
        self.call("pictures/take", json!({ "prefix": prefix, "brokers": brokers }))
    }

    /// Deletes the topics and groups whose names begin with `prefix`.
    pub fn delete_all(&self, prefix: &str) -> Result<()> {
        self.call("pictures/clear", json!({ "prefix": prefix }))
    }
}

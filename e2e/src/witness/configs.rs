use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Witness;

impl Witness {
    /// Every setting, inherited ones too.
    pub fn configs(&self, resource: Resource) -> Result<BTreeMap<String, Config>> {
        self.call("configs/read", json!({ "resource": resource }))
    }

    /// Only what has been set on this very resource.
    pub fn overrides(&self, resource: Resource) -> Result<BTreeMap<String, String>> {
        self.call("configs/overrides", json!({ "resource": resource }))
    }

    pub fn set_config(&self, resource: Resource, key: &str, value: &str) -> Result<()> {
        self.call("configs/alter", json!({ "resource": resource, "changes": { key: value } }))
    }

    pub fn delete_config(&self, resource: Resource, key: &str) -> Result<()> {
        self.call("configs/alter", json!({ "resource": resource, "changes": { key: null } }))
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Resource<'a> {
    Topic(&'a str),
    Broker(i32),
    /// The defaults for all brokers.
    Cluster,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Config {
    pub value: Option<String>,
    /// As Kafka's client names it: `DYNAMIC_TOPIC_CONFIG`, `DEFAULT_CONFIG`, …
    pub source: String,
}

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::Witness;

impl Witness {
    /// Leaves `User:NAME` with exactly these ACLs.
    pub fn set_acls(&self, user: &str, acls: &[Acl]) -> Result<()> {
        self.call("acls/set", json!({ "user": user, "acls": acls }))
    }

    /// Gives each user this password, for both SCRAM mechanisms.
    pub fn set_scram_users(&self, passwords: &[(&str, &str)]) -> Result<()> {
        let passwords: BTreeMap<_, _> = passwords.iter().copied().collect();
        self.call("users/set-scram", json!({ "passwords": passwords }))
    }

    /// Connects Kafka's admin client with the text of a `client.properties`, `bootstrap.servers`
    /// included, and gives the id of the cluster that it reached.
    pub fn try_client(&self, properties: &str) -> Result<String> {
        self.call("clients/try", json!({ "properties": properties }))
    }

    /// Has Java write a `JKS` or `PKCS12` store of the certificates in a PEM file: a key store if
    /// there is a key, in PKCS8, and otherwise a trust store.
    pub fn write_store(
        &self,
        path: &Path,
        kind: &str,
        password: &str,
        certificates: &Path,
        key: Option<&[u8]>,
    ) -> Result<()> {
        let key = key.map(openssl::base64::encode_block);
        let store = json!({
            "path": path, "type": kind, "password": password,
            "certificates": certificates, "key": key,
        });
        self.call("stores/write", store)
    }
}

/// An operation, as `kafka-acls` spells it, on one resource, or on all of a kind if named `*`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Acl {
    pub operation: String,
    pub resource: &'static str,
    pub name: String,
    deny: bool,
}

impl Acl {
    pub fn cluster(operation: &str) -> Self {
        Self::new(operation, "Cluster", "kafka-cluster")
    }

    pub fn topic(operation: &str, name: &str) -> Self {
        Self::new(operation, "Topic", name)
    }

    pub fn group(operation: &str, name: &str) -> Self {
        Self::new(operation, "Group", name)
    }

    pub fn denied(self) -> Self {
        Self { deny: true, ..self }
    }

    fn new(operation: &str, resource: &'static str, name: &str) -> Self {
        Self { operation: operation.to_owned(), resource, name: name.to_owned(), deny: false }
    }
}

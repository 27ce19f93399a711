//! `[[cluster]]`.

use std::collections::BTreeMap;

use secrecy::ExposeSecret;
use serde::{Deserialize, Deserializer, de::Error};
use toml::Value;
use weir_shared::{
    access::{Patterns, Right},
    api::Colour,
    ids::ClusterName,
    input::{Invalid, check_topic_name},
    ops::Policy,
};

use super::{FilePath, Secret};
use crate::{cluster::Cluster, kafka::ConnectionSettings, text_file};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterEntry {
    #[serde(deserialize_with = "name")]
    pub name: ClusterName,
    bootstrap_server: Option<String>,
    command_config: Option<FilePath>,
    #[serde(default)]
    properties: BTreeMap<String, Secret>,
    environment: Option<String>,
    #[serde(default, alias = "color")]
    colour: Colour,
    #[serde(default)]
    read_only: bool,
    protected_topics: Option<Patterns>,
    #[serde(default)]
    managed_topics: Patterns,
    #[serde(default, deserialize_with = "operations")]
    approval: Vec<Right>,
}

impl ClusterEntry {
    pub fn asks_for_approval(&self) -> bool {
        !self.approval.is_empty()
    }

    pub fn cluster(&self, read_only: bool) -> Result<Cluster, Invalid> {
        let connect = |file: Option<&str>| {
            let properties = self.properties.iter();
            let properties =
                properties.map(|(key, value)| (key.clone(), value.expose_secret().into()));
            ConnectionSettings::with_overrides(self.bootstrap_server.as_deref(), file, properties)
        };
        let connection = match &self.command_config {
            Some(path) => text_file::read(path, |text| connect(Some(text))),
            None => connect(None),
        };
        let connection = connection
            .map_err(|invalid| Invalid::new(format!("cluster {}", self.name), invalid))?;
        let policy = Policy::new(self.protected_topics.clone(), self.managed_topics.clone());
        Ok(Cluster {
            environment: self.environment.clone(),
            colour: self.colour,
            approval: self.approval.clone(),
            ..Cluster::new(self.name.clone(), connection, read_only || self.read_only, policy)
        })
    }
}

/// It is part of addresses and commands, so it follows the rule for topics.
fn name<'de, D: Deserializer<'de>>(input: D) -> Result<ClusterName, D::Error> {
    let name = String::deserialize(input)?;
    let rule = "a cluster's name has letters, digits, dots, dashes and underscores only";
    check_topic_name(&name).map_err(|_| D::Error::custom(rule))?;
    Ok(name.into())
}

/// `true` is every operation but those for incidents.
fn operations<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Right>, D::Error> {
    let operations = Right::ADMIN.iter().copied().filter(|right| right.is_operation());
    let mut rights: Vec<Right> = match Value::deserialize(input)? {
        Value::Boolean(all) => {
            operations.filter(|right| all && !right.is_for_incidents()).collect()
        }
        list => list.try_into().map_err(|error| D::Error::custom(error.message()))?,
    };
    // Otherwise the same could be destroyed, without approval, along with what holds it.
    let holders =
        [(Right::DeleteRecords, Right::DeleteTopics), (Right::DeleteOffsets, Right::DeleteGroups)];
    for (part, whole) in holders {
        rights.extend(rights.contains(&part).then_some(whole));
    }
    match rights.iter().find(|right| !right.is_operation()) {
        Some(other) => Err(D::Error::custom(format!("{other} is no operation to approve"))),
        None => Ok(rights),
    }
}

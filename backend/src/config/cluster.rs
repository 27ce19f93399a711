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
    schema_registry: Option<RegistryEntry>,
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

/// A short way to write the usual `schema.registry.` properties.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RegistryEntry {
    url: Secret,
    user: Option<Secret>,
    password: Option<Secret>,
    token: Option<Secret>,
    ca_file: Option<FilePath>,
}

impl RegistryEntry {
    fn properties(&self) -> impl Iterator<Item = (String, String)> {
        let text =
            |secret: &Option<Secret>| secret.as_ref().map(|one| one.expose_secret().to_owned());
        let user_info = match (text(&self.user), text(&self.password)) {
            (None, None) => None,
            (user, password) => Some([user, password].map(Option::unwrap_or_default).join(":")),
        };
        let settings = [
            ("url", Some(self.url.expose_secret().to_owned())),
            ("basic.auth.user.info", user_info),
            ("bearer.auth.token", text(&self.token)),
            ("ssl.ca.location", self.ca_file.as_ref().map(|path| path.display().to_string())),
        ];
        settings
            .into_iter()
            .filter_map(|(key, value)| Some((format!("schema.registry.{key}"), value?)))
    }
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
            let properties =
                properties.chain(self.schema_registry.iter().flat_map(RegistryEntry::properties));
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

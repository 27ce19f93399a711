//! Topic and broker configuration.

use std::collections::BTreeMap;

use derive_more::Display;
use serde::{Deserialize, Serialize};

use crate::{
    ids::{BrokerId, TopicName},
    throttle::{BROKER_RATES, LOG_DIR_RATE, TOPIC_LISTS},
};

const MIN_IN_SYNC: &str = "min.insync.replicas";
const CLEANUP_POLICY: &str = "cleanup.policy";

/// Something that has settings.
#[derive(Clone, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Resource {
    #[display("topic {_0}")]
    Topic(TopicName),
    #[display("broker {_0}")]
    Broker(BrokerId),
    #[display("the cluster default")]
    ClusterDefault,
}

impl Resource {
    /// All of its settings that a move, or a deletion of records, depends on.
    pub fn few_keys(&self) -> &'static [&'static str] {
        match self {
            Self::Topic(_) => &[TOPIC_LISTS[0], TOPIC_LISTS[1], MIN_IN_SYNC, CLEANUP_POLICY],
            Self::Broker(_) | Self::ClusterDefault => {
                &[BROKER_RATES[0], BROKER_RATES[1], LOG_DIR_RATE]
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Settings(pub BTreeMap<String, Setting>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Setting {
    /// Absent when the broker keeps it secret.
    pub value: Option<String>,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    #[display("topic override")]
    Topic,
    #[display("broker override")]
    Broker,
    #[display("cluster default")]
    ClusterDefault,
    #[display("broker's file")]
    Static,
    #[display("Kafka's default")]
    Default,
}

impl Settings {
    /// The value in force, wherever it comes from.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.value.as_deref()
    }

    /// The value, only if it is set on `resource` itself rather than inherited.
    pub fn own(&self, resource: &Resource, key: &str) -> Option<&str> {
        let own_source = match resource {
            Resource::Topic(_) => Source::Topic,
            Resource::Broker(_) => Source::Broker,
            Resource::ClusterDefault => Source::ClusterDefault,
        };
        self.0.get(key).filter(|setting| setting.source == own_source)?.value.as_deref()
    }

    /// What is set on a topic itself.
    pub fn overrides(&self) -> impl Iterator<Item = (&String, &Setting)> {
        self.0.iter().filter(|(_, setting)| setting.source == Source::Topic)
    }

    pub fn min_in_sync(&self) -> Option<usize> {
        self.value(MIN_IN_SYNC)?.parse().ok()
    }

    pub fn has_cleanup_policy(&self, policy: &str) -> bool {
        let policies = self.value(CLEANUP_POLICY).unwrap_or_default();
        policies.split(',').any(|one| one.trim() == policy)
    }
}

//! Names and numbers that must not be mixed up, each with a type of its own.

use std::{cmp::Ordering, fmt, ops::Deref};

use arcstr::ArcStr;
use derive_more::{Display, FromStr};
use serde::{Deserialize, Serialize};

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Display, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(transparent)]
        pub struct $name(#[cfg_attr(feature = "schema", schemars(with = "String"))] ArcStr);

        /// Neighbours in a table mostly share one copy of their name.
        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                if ArcStr::ptr_eq(&self.0, &other.0) { Ordering::Equal } else { self.0.cmp(&other.0) }
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl Deref for $name {
            type Target = str;
            #[inline]
            fn deref(&self) -> &str {
                &self.0
            }
        }
    )*};
}

macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Display, FromStr, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(transparent)]
        pub struct $name(pub $inner);
    )*};
}

names! {
    /// Our name for a cluster, as it appears in addresses.
    ClusterName;
    /// Kafka's own id for a cluster. Runs and locks are keyed by it.
    ClusterId;
    TopicName;
    /// Tells a topic from an earlier one of the same name. Base64, as Kafka's tools print it.
    TopicId;
    GroupId;
    PlanId;
    RunId;
    /// What one run saved of one topic.
    BackupId;
    /// Who asked for something.
    Actor;
}

numbers! {
    BrokerId(i32);
    PartitionId(i32);
    /// A place in a partition's log. Never one of Kafka's negative markers.
    Offset(i64);
    /// Milliseconds since 1970, UTC.
    Timestamp(i64);
}

impl Actor {
    /// Providers and people differ in how they capitalise one address.
    pub fn is(&self, name: &str) -> bool {
        self.eq_ignore_ascii_case(name)
    }

    /// Wider than [`Self::is`], for where taking one person for two would be the danger.
    pub fn may_be(&self, name: &str) -> bool {
        self.to_lowercase() == name.to_lowercase()
    }
}

impl Offset {
    /// How many offsets lie between this one and `later`; zero if `later` is not later.
    pub fn distance_to(self, later: Offset) -> u64 {
        later.0.saturating_sub(self.0).max(0).unsigned_abs()
    }
}

impl Timestamp {
    /// Stops at 1970: Kafka reads an earlier time as one of its markers.
    pub fn minus_millis(self, millis: u64) -> Self {
        Self(self.0.saturating_sub_unsigned(millis).max(0))
    }

    pub fn plus_seconds(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(seconds.saturating_mul(1000)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TopicPartition {
    pub topic: TopicName,
    pub partition: PartitionId,
}

impl TopicName {
    #[inline]
    pub fn partition(&self, partition: PartitionId) -> TopicPartition {
        TopicPartition { topic: self.clone(), partition }
    }
}

impl fmt::Display for TopicPartition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.topic, self.partition)
    }
}

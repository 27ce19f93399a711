//! Lag and rates over time, from the server's history.
//!
//! - `GET /clusters/{cluster}/groups/{name}/trend`
//! - `GET /clusters/{cluster}/topics/{name}/trend`
//!
//! Both take a [`TrendQuery`] and give a [`Trend`]. A group that was deleted or has expired still
//! has one. A name that history does not know gives no points.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{
    facts::Gap,
    ids::{GroupId, PartitionId, RunId, Timestamp, TopicName},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct TrendQuery {
    /// The length of the window: an hour unless given.
    pub seconds: Option<u64>,
    /// Its end: now unless given.
    pub until: Option<Timestamp>,
    /// For a group, only this topic; for a topic, only this group.
    pub only: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trend {
    pub from: Timestamp,
    pub until: Timestamp,
    /// The cluster's oldest observation. Absent while there is none.
    pub since: Option<Timestamp>,
    /// For a group: its last observation with commits in the window. A reset to the position at
    /// this time brings a deleted group back.
    pub last_seen: Option<Timestamp>,
    /// Oldest first, and a few hundred at most. They are not evenly spaced.
    pub points: Vec<TrendPoint>,
    /// The runs in the window that touched it, oldest first.
    pub runs: Vec<RunMark>,
    /// How it stands now, whatever the window. For a topic, how its worst group stands.
    pub health: Health,
    /// The same for each of a group's partitions, or for each of a topic's groups.
    pub parts: Vec<Health>,
    /// Sentences that say which unread records retention is about to remove, or has removed.
    pub warnings: Vec<String>,
    /// Why the figures are partial.
    pub gap: Option<Gap>,
}

/// One observation. An absent figure is not known, and breaks its line: a time in which nothing was
/// observed is a point with no figures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TrendPoint {
    /// A reset to the position at this time restores exactly this observation.
    pub at: Timestamp,
    /// In records. For a topic, that of the group furthest behind.
    pub lag: Option<u64>,
    /// How long the oldest unread record had waited.
    pub lag_seconds: Option<u64>,
    /// Records a second since the point before.
    pub produced: Option<f64>,
    /// For a topic, by all its groups together.
    pub consumed: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunMark {
    pub id: RunId,
    pub at: Timestamp,
    pub title: String,
}

/// How a group stands: as a whole, on one partition or on one topic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Health {
    /// In a topic's trend.
    pub group: Option<GroupId>,
    /// In the parts of a group's trend.
    pub topic: Option<TopicName>,
    pub partition: Option<PartitionId>,
    pub status: Status,
    pub lag: Option<u64>,
    /// How long the oldest unread record has waited.
    pub lag_seconds: Option<u64>,
    /// That record is older than the history, so `lag_seconds` is a lower bound.
    pub at_least: bool,
    /// At the present rates. Only while it is catching up.
    pub catch_up_seconds: Option<u64>,
}

/// Ordered from best to worst.
#[derive(
    Clone, Copy, Debug, Default, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Nothing waits, or only what was written since its last commits.
    #[strum(serialize = "caught up")]
    CaughtUp,
    /// There is too little history to tell.
    #[default]
    #[strum(serialize = "unknown")]
    Unknown,
    #[strum(serialize = "catching up")]
    CatchingUp,
    /// It reads, but no faster than records are written.
    #[strum(serialize = "falling behind")]
    FallingBehind,
    /// It has no members, and does not commit.
    #[strum(serialize = "stopped")]
    Stopped,
    /// It has members and unread records, and its commit does not move.
    #[strum(serialize = "stuck")]
    Stuck,
}

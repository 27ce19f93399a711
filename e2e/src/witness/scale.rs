use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Client, Commit, Witness};

impl Witness {
    /// Appends records to every partition of many topics.
    pub fn produce_stock(&self, topics: &[Stock]) -> Result<()> {
        self.call("scale/produce", json!({ "topics": topics }))
    }

    /// Commits for many groups at once.
    pub fn commit_groups<'a>(
        &self,
        groups: impl Iterator<Item = (&'a str, &'a [Commit])>,
    ) -> Result<()> {
        let groups = groups.map(|(group, commits)| json!({ "group": group, "commits": commits }));
        self.call("scale/commit", json!({ "groups": Vec::from_iter(groups) }))
    }

    /// Starts members that neither read nor commit, and returns once their groups are stable.
    pub fn start_members(&self, groups: &[Members]) -> Result<Client<'_>> {
        self.start_client("scale/members", json!({ "groups": groups }))
    }

    /// Every group's lag by batched calls of the admin client, and how long those took.
    pub fn lags(&self) -> Result<(Duration, Lags)> {
        #[derive(Deserialize)]
        struct Timed {
            nanos: u64,
            #[serde(flatten)]
            lags: Lags,
        }
        let Timed { nanos, lags } = self.call("scale/lags", json!({}))?;
        Ok((Duration::from_nanos(nanos), lags))
    }

    /// Cancels every move with the fewest requests, and counts them. It waits for no broker.
    pub fn bare_cancel_all(&self) -> Result<usize> {
        self.call("scale/cancel-all", json!({}))
    }

    /// Returns once every live broker has acted on all that the controller has accepted.
    pub fn settle(&self) -> Result<()> {
        self.start_moves(&[])
    }
}

/// A topic, and how many records each of its partitions gets.
#[derive(Debug, Clone, Serialize)]
pub struct Stock {
    pub name: String,
    pub partitions: i32,
    pub records: i64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Members {
    pub group: String,
    /// `classic` or `consumer`.
    pub protocol: &'static str,
    pub topics: Vec<String>,
    pub count: usize,
}

#[derive(Debug, Default, Deserialize)]
pub struct Lags {
    pub groups: BTreeMap<String, i64>,
    /// Of all groups together.
    pub members: usize,
}

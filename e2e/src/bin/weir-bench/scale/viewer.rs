//! One person's connection to a console with roles, and the checked questions that they ask.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use ureq::Agent;
use weir_e2e::{Reply, agent};

use super::layout::Layout;
use super::race::timed;

pub const CLUSTER: &str = "/api/v1/clusters/default";
/// The rows that the page asks for at a time.
const PAGE: usize = 50;

pub struct Viewer {
    agent: Agent,
    url: String,
    bearer: String,
}

/// What the lists must say.
pub struct Lists {
    lags: BTreeMap<String, i64>,
    /// From the greatest.
    in_order: Vec<i64>,
    topics: usize,
}

impl Lists {
    pub fn of(layout: &Layout) -> Self {
        let lags = layout.groups_in_scope().map(|group| (group.name.clone(), group.lag));
        let lags = BTreeMap::from_iter(lags);
        let mut in_order = Vec::from_iter(lags.values().copied());
        in_order.sort_by_key(|lag| Reverse(*lag));
        // With Kafka's offsets topic.
        Self { lags, in_order, topics: layout.topics.len() + 1 }
    }

    /// Fails unless the reply is that page of the groups, sorted by lag.
    pub fn check_groups(&self, page: usize, reply: &Reply) -> Result<()> {
        let answer = reply.success()?;
        ensure!(answer["total"] == self.lags.len(), "{} groups are listed", answer["total"]);
        let mut lags = Vec::<&i64>::new();
        for row in answer["items"].as_array().context("the list has no items")? {
            let lag = row["name"].as_str().and_then(|name| self.lags.get(name));
            ensure!(lag.is_some() && row["lag"].as_i64().as_ref() == lag, "not {lag:?}: {row}");
            lags.extend(lag);
        }
        let wanted = self.in_order.iter().skip(page * PAGE).take(PAGE);
        ensure!(lags.into_iter().eq(wanted), "the page is out of order");
        Ok(())
    }
}

impl Viewer {
    pub fn new(url: &str, token: Option<&str>) -> Result<Self> {
        let bearer = format!("Bearer {}", token.context("the console has no token")?);
        Ok(Self { agent: agent(), url: url.to_owned(), bearer })
    }

    pub fn groups_by_lag(&self, lists: &Lists, page: usize) -> Result<Duration> {
        let (time, reply) = self.ask_for_groups(page)?;
        lists.check_groups(page, &reply)?;
        Ok(time)
    }

    pub fn ask_for_groups(&self, page: usize) -> Result<(Duration, Reply)> {
        self.get(&format!("/groups?sort=-lag&limit={PAGE}&offset={}", page * PAGE))
    }

    pub fn topics_by_records(&self, lists: &Lists) -> Result<Duration> {
        let (time, reply) = self.get(&format!("/topics?sort=-records&limit={PAGE}"))?;
        let answer = reply.success()?;
        ensure!(answer["total"] == lists.topics, "{} topics are listed", answer["total"]);
        ensure!(length(&answer["items"]) == PAGE.min(lists.topics), "the page is not full");
        Ok(time)
    }

    /// The time until the last byte of a cluster's route has been read.
    pub fn get(&self, route: &str) -> Result<(Duration, Reply)> {
        let request = self.agent.get(format!("{}{CLUSTER}{route}", self.url));
        timed(|| Reply::read(request.header("Authorization", &self.bearer).call()?))
    }

    /// Makes a plan, which must have so many items. Gives its id.
    pub fn plan(&self, request: &Value, items: usize) -> Result<(Duration, String)> {
        let post = self.agent.post(format!("{}{CLUSTER}/plans", self.url));
        let post = post.header("Authorization", &self.bearer).content_type("application/json");
        let body = request.to_string();
        let (time, reply) = timed(|| Reply::read(post.send(body)?))?;
        let plan = reply.success()?;
        let found = length(&plan["items"]);
        ensure!(found == items, "the plan has {found} items, not {items}");
        Ok((time, plan["id"].as_str().context("the plan has no id")?.to_owned()))
    }
}

pub fn length(array: &Value) -> usize {
    array.as_array().map_or(0, Vec::len)
}

//! Groups, in the list and one by one.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Listed, SortKey, Status, Total};
use crate::{
    facts::{Facts, Gap, Reading},
    ids::{GroupId, Offset, PartitionId, TopicName},
    kafka::{Group, GroupKind, GroupListing, Log, Member},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GroupRow {
    pub name: GroupId,
    #[serde(rename = "type")]
    pub kind: GroupKind,
    pub state: String,
    pub members: Option<u64>,
    /// The topics that it has commits on or is subscribed to.
    pub topics: Vec<TopicName>,
    /// The lag on each of `topics`. Only the server has it, for scopes and metrics.
    #[serde(skip)]
    pub topic_lags: Vec<Option<u64>>,
    /// Null when none of it is known. With a `gap`, a partial total.
    pub lag: Option<u64>,
    pub gap: Option<Gap>,
    /// From the history, so not in a list that is read live.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
}

impl GroupRow {
    pub fn of(facts: &Facts, id: &GroupId, listing: &GroupListing) -> Self {
        let group = if listing.may_have_members() { facts.group(id) } else { Ok(None) };
        let members = group.map(|group| group.map_or(&[][..], |group| &group.members));
        let commits = facts.commits.get(id);
        let committed = commits.iter().flat_map(|commits| commits.iter());
        let (mut lag, mut topics) = (Total::default(), BTreeMap::new());
        for (topic, commits) in &committed.chunk_by(|(at, _)| &at.topic) {
            let lags = commits.map(|(at, commit)| Ok(commit.lag(facts.log(at)?)));
            let on_topic: Total = lags.inspect(|part| lag.add(part.clone())).collect();
            topics.insert(topic, on_topic.known);
        }
        for topic in members.iter().copied().flatten().flat_map(|member| &member.subscribed) {
            topics.entry(topic).or_default();
        }
        Self {
            members: members.as_ref().ok().map(|members| members.len() as u64),
            topics: topics.keys().copied().cloned().collect(),
            topic_lags: topics.into_values().collect(),
            lag: lag.known,
            gap: commits.err().or(lag.gap).or(facts.hidden_topics()),
            ..Self::listed(id, listing)
        }
    }

    /// With only what the list of groups tells.
    pub fn listed(id: &GroupId, listing: &GroupListing) -> Self {
        Self {
            name: id.clone(),
            kind: listing.kind,
            state: listing.state.clone(),
            members: None,
            topics: Vec::new(),
            topic_lags: Vec::new(),
            lag: None,
            gap: Some(Gap::NotRead),
            status: None,
        }
    }
}

impl Listed for GroupRow {
    const COLUMNS: &[&str] = &["name", "type", "state", "members", "topics", "lag", "status"];

    fn matches(&self, is_match: &dyn Fn(&str) -> bool) -> bool {
        is_match(&self.name)
    }

    fn key(&self, column: &str) -> Option<SortKey<'_>> {
        match column {
            "type" => Some(SortKey::Number(self.kind as u64)),
            "state" => Some(SortKey::Text(&self.state)),
            "members" => self.members.map(SortKey::Number),
            "topics" => Some(SortKey::Number(self.topics.len() as u64)),
            "lag" => self.lag.map(SortKey::Number),
            "status" => self.status.map(|status| SortKey::Number(status as u64)),
            _ => Some(SortKey::Text(&self.name)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GroupDetail {
    pub name: GroupId,
    #[serde(rename = "type")]
    pub kind: GroupKind,
    pub state: String,
    pub members: Vec<Member>,
    /// Null when none of it is known. With a `gap`, a partial total.
    pub lag: Option<u64>,
    pub gap: Option<Gap>,
    /// Every partition with a commit or an owner.
    pub partitions: Vec<GroupPartition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GroupPartition {
    pub topic: TopicName,
    pub partition: PartitionId,
    pub commit: Option<Offset>,
    pub log: Option<Log>,
    pub lag: Option<u64>,
    /// The index, in `members`, of the one that holds it.
    pub member: Option<usize>,
    /// Why there is no `log`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
}

impl GroupDetail {
    /// `None` if there is no such group.
    pub fn of(facts: &Facts, id: &GroupId) -> Reading<Option<Self>> {
        let (commits, hidden) = (facts.commits.get(id), facts.hidden_topics());
        // Where the groups have been listed, an empty one has nothing more to tell.
        let listed = facts.group_list.peek(&()).and_then(|list| list.groups.get(id));
        let empty = listed.filter(|listing| !listing.may_have_members()).map(|listing| Group {
            kind: listing.kind,
            state: listing.state.clone(),
            members: Vec::new(),
        });
        let described = if empty.is_some() { empty.as_ref() } else { facts.group(id)? };
        let Some(group) = described else { return Ok(None) };
        let commits = commits?;
        let mut owners = BTreeMap::new();
        for (index, member) in group.members.iter().enumerate() {
            owners.extend(member.assigned.iter().map(|at| (at, index)));
        }
        let mut total = Total::default();
        let mut partitions = Vec::with_capacity(commits.len().max(owners.len()));
        for entry in commits.iter().merge_join_by(owners, |(one, _), (other, _)| one.cmp(other)) {
            let at = entry.as_ref().map_any(|(at, _)| *at, |(at, _)| *at).into_left();
            let (commit, member) = entry.map_any(|(_, it)| it, |(_, it)| it).left_and_right();
            let log = facts.log(at);
            let lag = commit.map(|commit| log.clone().map(|log| commit.lag(log)));
            lag.clone().into_iter().for_each(|lag| total.add(lag));
            partitions.push(GroupPartition {
                topic: at.topic.clone(),
                partition: at.partition,
                commit: commit.map(|commit| commit.offset),
                lag: lag.and_then(Result::ok),
                member,
                log: log.clone().ok(),
                gap: log.err(),
            });
        }
        Ok(Some(Self {
            name: id.clone(),
            kind: group.kind,
            state: group.state.clone(),
            members: group.members.clone(),
            lag: total.known,
            gap: total.gap.or(hidden),
            partitions,
        }))
    }
}

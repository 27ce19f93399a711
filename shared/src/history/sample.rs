//! One observation of a whole cluster.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Coverage, Presence};
use crate::{
    facts::{Facts, Gap, Reading},
    ids::{ClusterId, GroupId, Offset, Timestamp, TopicId, TopicName},
    kafka::{GroupListing, Log, Member},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub cluster: ClusterId,
    /// When the read ended, so that no commit in it is later.
    pub at: Timestamp,
    pub coverage: Coverage,
    pub topics: Vec<TopicSample>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TopicSample {
    pub name: TopicName,
    pub id: Option<TopicId>,
    /// By partition. `None` where it could not be read.
    pub ends: Vec<Option<Offset>>,
    pub groups: Vec<GroupSample>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupSample {
    pub name: GroupId,
    pub presence: Presence,
    pub places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub partition: usize,
    pub commit: Offset,
    /// Offsets after the commit that are no lag: removed, or acknowledged by a share group.
    pub spared: i64,
}

impl Sample {
    /// From the facts of a [`Survey`](crate::views::Survey), which hold all that it needs. A group
    /// is in it with all of its commits, or not at all.
    pub fn of(facts: &Facts, at: Timestamp) -> Reading<Self> {
        let mut topics = BTreeMap::new();
        for name in facts.topic_names.get(&())? {
            let Ok(Some(topic)) = facts.topic(name) else { continue };
            let logs = topic.partitions.iter().map(|one| facts.log(&name.partition(one.id)));
            let ends = logs.map(|log| Some(log.ok()?.end)).collect();
            let (id, groups) = (topic.id.clone(), Vec::new());
            topics.insert(name, TopicSample { name: name.clone(), id, ends, groups });
        }
        let list = facts.group_list();
        let gap = list.as_ref().map_or_else(Some, |list| list.gap.as_ref());
        let mut coverage = gap.map_or(Coverage::Whole, Coverage::with);
        for (id, listing) in list.iter().flat_map(|list| &list.groups) {
            match by_topic(facts, id, listing) {
                Err(gap) => coverage = coverage.max(Coverage::with(&gap)),
                Ok(parts) => {
                    for (topic, group) in parts {
                        let Some(topic) = topics.get_mut(topic) else { continue };
                        topic.groups.reserve_exact(usize::from(topic.groups.is_empty()));
                        topic.groups.push(group);
                    }
                }
            }
        }
        let cluster = facts.cluster()?.id.clone();
        Ok(Self { cluster, at, coverage, topics: topics.into_values().collect() })
    }
}

fn by_topic<'a>(
    facts: &'a Facts,
    id: &GroupId,
    listing: &GroupListing,
) -> Reading<Vec<(&'a TopicName, GroupSample)>> {
    let mut parts = Vec::new();
    for (topic, commits) in &facts.commits.get(id)?.iter().chunk_by(|(at, _)| &at.topic) {
        // A topic that the listing lacks has been deleted, and its commits are about to follow.
        if let Err(gap @ (Gap::Forbidden(_) | Gap::Unknown(_))) = facts.topic(topic) {
            return Err(gap);
        }
        let places = commits.filter_map(|(at, commit)| {
            let spared = |log: Log| {
                commit.offset.distance_to(log.end).saturating_sub(commit.lag(log)).cast_signed()
            };
            let partition = at.partition.0.try_into().ok()?;
            Some(Place {
                partition,
                commit: commit.offset,
                spared: facts.log(at).map_or(0, spared),
            })
        });
        let mut places = places.collect_vec();
        places.shrink_to_fit();
        let attended = listing.may_have_members()
            && facts.group(id).map_or(true, |group| {
                group.is_some_and(|group| group.members.iter().any(|one| may_read(one, topic)))
            });
        let presence = Presence { kind: listing.kind, attended };
        parts.push((topic, GroupSample { name: id.clone(), presence, places }));
    }
    Ok(parts)
}

/// During a rebalance, Kafka does not say what a member reads.
fn may_read(member: &Member, topic: &TopicName) -> bool {
    let mut read = member.subscribed.iter().chain(member.assigned.iter().map(|at| &at.topic));
    read.clone().next().is_none() || read.contains(topic)
}

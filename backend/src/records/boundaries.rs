//! The records on either side of what a plan does, and those that a group will read next.

use std::{collections::BTreeMap, sync::Arc};

use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use tokio_util::sync::CancellationToken;
use weir_shared::{
    facts::{Facts, Gap, Reading},
    ids::{ClusterName, GroupId, Offset, PartitionId, PlanId, TopicId, TopicName, TopicPartition},
    input::{self, Invalid},
    plan::{Item, Subject},
    records::{Boundary, ItemSlice, MAX_BOUNDARIES, MAX_NEXT, NextRecords},
};

use super::{
    Reader,
    cursor::Direction,
    logs::{Logs, Part},
    nearest::{Limit, nearest},
    page::check_limit,
};
use crate::{caller::Caller, cluster::Cluster, engine::Engine, error::Result, kafka::Isolation};

const TOPICS_AT_ONCE: usize = 2;

pub async fn of_plan(
    engine: &Arc<Engine>,
    caller: &Arc<Caller>,
    id: &PlanId,
    slice: ItemSlice,
) -> Result<Vec<Boundary>> {
    let limit = check_limit(slice.limit.unwrap_or(20), MAX_BOUNDARIES)?;
    let plan = engine.plan_status(id, caller).await?.plan;
    let items = plan.items.iter().enumerate().skip(slice.offset).take(limit);
    let items = items.filter(|(_, item)| item.has_boundary()).collect_vec();
    let topics = items.iter().filter_map(|(_, item)| item.subject.topic());
    let readers = readers(engine, caller, &plan.cluster, topics.cloned().collect()).await?;
    let sites = |facts: &Facts| {
        let readable =
            |item: &Item| item.subject.topic().is_some_and(|it| readers.contains_key(it));
        let items = items.iter().filter(|(_, item)| readable(item));
        items.flat_map(|(index, item)| sites_of(facts, *index, item)).collect_vec()
    };
    let mut sites = engine.cluster(&plan.cluster)?.observe(sites).await;
    sites.truncate(MAX_BOUNDARIES);
    read(readers, sites, 1, &format!("The boundaries of plan {id}")).await
}

pub async fn of_group(
    engine: &Arc<Engine>,
    caller: &Arc<Caller>,
    (cluster, group): (&ClusterName, &GroupId),
    NextRecords { partitions, limit }: NextRecords,
) -> Result<Vec<Boundary>> {
    let sight = caller.sight(cluster)?;
    let limit = check_limit(limit.unwrap_or(3), MAX_NEXT)?;
    input::check_group_id(group)?;
    if partitions.len() > MAX_BOUNDARIES {
        return Err(Invalid::new("partitions", format!("holds at most {MAX_BOUNDARIES}")).into());
    }
    let topics = partitions.iter().map(|at| at.topic.clone()).collect();
    let readers = readers(engine, caller, cluster, topics).await?;
    if let Some(reader) = readers.values().next() {
        reader.permit(sight.require_group(group)).await?;
    }
    let sites = |facts: &Facts| {
        let asked = partitions.iter().enumerate().filter(|(_, at)| readers.contains_key(&at.topic));
        let site = |(index, at): (usize, &TopicPartition)| {
            let (mut site, commits) =
                (Site::new(facts, index, at, &None), facts.commits.get(group));
            site.part = site.part.and_then(|part| {
                let commit =
                    commits?.get(at).ok_or_else(|| Gap::unknown("the group has no commit here"))?;
                Ok(part.near(commit.offset))
            });
            site
        };
        asked.map(site).collect_vec()
    };
    let sites = engine.cluster(cluster)?.observe(sites).await;
    read(readers, sites, limit, &format!("What group {group} will read next")).await
}

/// Of the topics that the caller may read. If that is none of them, the first is refused.
async fn readers(
    engine: &Arc<Engine>,
    caller: &Arc<Caller>,
    cluster: &ClusterName,
    topics: Vec<TopicName>,
) -> Result<BTreeMap<TopicName, Reader>> {
    let may_read = |topic: &TopicName| caller.access.require_reading(cluster, topic).is_ok();
    let (has_any, mut readers) = (topics.iter().any(may_read), BTreeMap::new());
    for topic in topics {
        if !has_any || may_read(&topic) {
            readers.insert(topic.clone(), Reader::open(engine, caller, cluster, topic).await?);
        }
    }
    Ok(readers)
}

fn sites_of(facts: &Facts, index: usize, item: &Item) -> Vec<Site> {
    let site = |at: &TopicPartition| Site::new(facts, index, at, &item.topic_id);
    match (&item.subject, item.offsets()) {
        (Subject::Commit { partition, .. }, (_, Some(to))) => vec![site(partition).near(to)],
        (Subject::Log(partition), (_, Some(to))) => {
            vec![Site { cuts: true, ..site(partition).near(to) }]
        }
        (Subject::Topic(name), _) => {
            // Where the topic cannot be read, its first partition stands for it, with the reason.
            let topic = facts.topic(name).ok().flatten();
            let all = (0..topic.map_or(1, |topic| topic.partitions.len())).zip(0..);
            let sites = all.map(|(_, id)| site(&name.partition(PartitionId(id))));
            // All are asked for before any is left out, so that they are read in one round.
            let sites = sites.collect_vec().into_iter();
            let filled =
                sites.filter(|site| site.part.as_ref().map_or(true, |it| it.log.records() > 0));
            filled.take(MAX_BOUNDARIES).map(|site| Site { cuts: true, ..site }).collect()
        }
        _ => vec![],
    }
}

/// A boundary before it is read.
struct Site {
    item: usize,
    at: TopicPartition,
    topic_id: Option<TopicId>,
    part: Reading<Part>,
    /// Whether the records before it go.
    cuts: bool,
}

impl Site {
    /// At the end of the log.
    fn new(facts: &Facts, item: usize, at: &TopicPartition, reviewed: &Option<TopicId>) -> Self {
        let topic = facts.topic(&at.topic);
        let topic_id = topic.as_ref().ok().and_then(|topic| (*topic)?.id.clone());
        let part = topic.and_then(|topic| match topic {
            Some(_) if reviewed.is_some() && *reviewed != topic_id => {
                Err(Gap::unknown("the topic has been deleted and created again"))
            }
            Some(topic) if topic.partition(at.partition).is_some() => Part::read(facts, at),
            _ => Err(Gap::unknown("the partition does not exist")),
        });
        Self { item, at: at.clone(), topic_id, part, cuts: false }
    }

    fn near(self, offset: Offset) -> Self {
        Self { part: self.part.map(|part| part.near(offset)), ..self }
    }
}

async fn read(
    mut readers: BTreeMap<TopicName, Reader>,
    sites: Vec<Site>,
    limit: usize,
    what: &str,
) -> Result<Vec<Boundary>> {
    let by_topic = sites.into_iter().into_group_map_by(|site| site.at.topic.clone());
    let mut reads = Vec::new();
    for (topic, sites) in by_topic {
        let Some(reader) = readers.remove(&topic) else { continue };
        let place =
            |site: &Site| Some(format!("{}@{}", site.at.partition, site.part.as_ref().ok()?.at));
        let asked = format!("{what}: {}", sites.iter().filter_map(place).join(", "));
        reads.push(async move {
            reader
                .read(&asked, move |cluster, cancel| Ok(of_topic(cluster, sites, limit, cancel)))
                .await
        });
    }
    let mut found: Vec<_> =
        stream::iter(reads).buffer_unordered(TOPICS_AT_ONCE).try_concat().await?;
    found.sort_by_key(|boundary| (boundary.item, boundary.partition.partition));
    Ok(found)
}

/// A scan has one place in each partition, so several groups on one partition take turns.
fn of_topic(
    cluster: &Cluster,
    mut sites: Vec<Site>,
    limit: usize,
    cancel: &CancellationToken,
) -> Vec<Boundary> {
    let mut boundaries = Vec::new();
    while let Some(first) = sites.first() {
        let mut ahead =
            Logs::new(first.at.topic.clone(), first.topic_id.clone(), Isolation::Uncommitted);
        let mut behind = ahead.clone();
        let turn = sites.extract_if(.., |site| {
            let Ok(part) = site.part else { return true };
            if site.cuts {
                behind.parts.entry(site.at.partition).or_insert(part);
            }
            ahead.parts.entry(site.at.partition).or_insert(part).at == part.at
        });
        let turn = turn.collect_vec();
        let found = nearest(cluster, &mut behind, Direction::Older, Limit::Each(1), cancel)
            .and_then(|before| {
                Ok((
                    before,
                    nearest(cluster, &mut ahead, Direction::Newer, Limit::Each(limit), cancel)?,
                ))
            });
        for Site { item, at, part, .. } in turn {
            let id = at.partition;
            let mut boundary =
                Boundary { item, partition: at, before: None, after: vec![], problem: None };
            match (part, &found) {
                (Err(gap), _) => boundary.problem = Some(gap.to_string()),
                (_, Err(error)) => boundary.problem = Some(error.to_string()),
                (Ok(_), Ok((before, after))) => {
                    boundary.before = before.iter().find(|record| record.partition == id).cloned();
                    boundary.after =
                        after.iter().filter(|it| it.partition == id).cloned().collect();
                }
            }
            boundaries.push(boundary);
        }
    }
    boundaries
}

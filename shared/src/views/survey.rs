//! The whole cluster at one moment, from which every list is served.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{DiskMoveRow, GroupRow, MoveRow, Progress, TopicRow};
use crate::{
    facts::{Facts, Gap, Reading},
    ids::{BrokerId, ClusterId, GroupId, Timestamp, TopicName},
};

/// Rows, and why some may be missing.
#[derive(Clone, Debug)]
pub struct Rows<T> {
    pub rows: Vec<T>,
    pub gap: Option<Gap>,
    /// Some were taken out, being outside the scope of the caller's roles.
    pub hidden: bool,
}

impl<T> Rows<T> {
    pub fn new(rows: Vec<T>, gap: Option<Gap>) -> Self {
        Self { rows, gap, hidden: false }
    }

    fn or_gap(reading: Reading<Self>) -> Self {
        reading.unwrap_or_else(|gap| Self::new(vec![], Some(gap)))
    }
}

#[derive(Clone, Debug)]
pub struct Survey {
    pub cluster_id: ClusterId,
    pub brokers: Vec<BrokerRow>,
    pub topics: Rows<TopicRow>,
    pub groups: Rows<GroupRow>,
    pub moves: Rows<MoveRow>,
    pub disk_moves: Rows<DiskMoveRow>,
    /// Shared, since a copy for a narrower sight does without it.
    pub groups_by_topic: Arc<FxHashMap<TopicName, Vec<GroupId>>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BrokerRow {
    pub id: BrokerId,
    /// Absent while it is down: it is then known only from the replicas that it holds.
    pub address: Option<String>,
    pub rack: Option<String>,
    pub leaders: u64,
    pub replicas: u64,
    pub bytes: Option<u64>,
}

impl Rows<GroupRow> {
    pub fn groups(facts: &Facts) -> Reading<Self> {
        let list = facts.group_list()?;
        let rows = list.groups.iter().map(|(id, listing)| GroupRow::of(facts, id, listing));
        Ok(Self::new(rows.collect(), list.gap.clone()))
    }

    pub fn listed_groups(facts: &Facts) -> Reading<Self> {
        let list = facts.group_list()?;
        let rows = list.groups.iter().map(|(id, listing)| GroupRow::listed(id, listing));
        Ok(Self::new(rows.collect(), list.gap.clone()))
    }
}

impl Rows<MoveRow> {
    pub fn moves(facts: &Facts) -> Reading<Self> {
        Ok(Self::new(MoveRow::all(facts)?, None))
    }
}

impl Rows<DiskMoveRow> {
    pub fn disk_moves(facts: &Facts) -> Reading<Self> {
        let mut all = Self::new(vec![], None);
        for broker in &facts.cluster()?.brokers {
            match DiskMoveRow::on(facts, broker.id) {
                Ok(rows) => all.rows.extend(rows),
                Err(gap) => all.gap = Some(gap),
            }
        }
        Ok(all)
    }
}

impl Survey {
    pub fn of(facts: &Facts) -> Reading<Self> {
        let (names, cluster) = (facts.topic_names.get(&()), facts.cluster());
        let (groups, moves) = (Rows::or_gap(Rows::groups(facts)), Rows::or_gap(Rows::moves(facts)));
        let (names, cluster) = (names?, cluster?);

        let mut groups_by_topic = FxHashMap::<_, Vec<_>>::default();
        for group in &groups.rows {
            for topic in &group.topics {
                groups_by_topic.entry(topic.clone()).or_default().push(group.name.clone());
            }
        }

        let mut loads = BTreeMap::<BrokerId, (u64, u64)>::new();
        let mut topics = Rows::new(Vec::with_capacity(names.len()), None);
        for name in names {
            let Ok(Some(topic)) = facts.topic(name).map_err(|gap| topics.gap = Some(gap)) else {
                continue;
            };
            let readers = groups_by_topic.get(name).map_or(0, Vec::len);
            topics.rows.push(TopicRow::of(facts, name, topic, readers));
            for partition in &topic.partitions {
                for broker in &partition.replicas {
                    let (leaders, replicas) = loads.entry(*broker).or_default();
                    *leaders += u64::from(partition.leader == Some(*broker));
                    *replicas += 1;
                }
            }
        }

        let ids: BTreeSet<_> =
            cluster.brokers.iter().map(|up| &up.id).chain(loads.keys()).collect();
        let broker = |id: &BrokerId| {
            let up = cluster.brokers.iter().find(|broker| broker.id == *id);
            let dirs = up.and_then(|_| facts.log_dirs.get(id).ok());
            let (leaders, replicas) = loads.get(id).copied().unwrap_or_default();
            BrokerRow {
                id: *id,
                address: up.map(|broker| broker.address.clone()),
                rack: up.and_then(|broker| broker.rack.clone()),
                leaders,
                replicas,
                bytes: dirs.map(|dirs| dirs.replicas.values().map(|replica| replica.bytes).sum()),
            }
        };
        let brokers = ids.into_iter().map(broker).collect();
        Ok(Self {
            cluster_id: cluster.id.clone(),
            brokers,
            topics,
            groups,
            moves,
            disk_moves: Rows::disk_moves(facts)?,
            groups_by_topic: groups_by_topic.into(),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Overview {
    pub cluster_id: ClusterId,
    pub read_at: Timestamp,
    pub brokers: Vec<BrokerRow>,
    pub topics: u64,
    pub partitions: u64,
    pub offline: u64,
    pub under_replicated: u64,
    /// The first few topics with a partition offline or under-replicated.
    pub troubled_topics: Vec<TopicRow>,
    pub groups: u64,
    pub groups_gap: Option<Gap>,
    pub furthest_behind: Vec<GroupRow>,
    pub moves: u64,
    pub moves_gap: Option<Gap>,
    pub first_moves: Vec<MoveRow>,
    pub disk_moves: u64,
    /// Of all moves together, between brokers and between disks.
    pub progress: Progress,
    /// The totals leave out what is outside the scope of the caller's roles. The brokers' do not.
    pub hidden: bool,
}

impl Overview {
    pub fn of(survey: &Survey, read_at: Timestamp) -> Self {
        const FEW: usize = 8;
        let topics = &survey.topics.rows;
        let mut troubled: Vec<_> =
            topics.iter().filter(|topic| topic.offline + topic.under_replicated > 0).collect();
        troubled.sort_by_key(|topic| std::cmp::Reverse((topic.offline, topic.under_replicated)));
        let mut behind: Vec<_> =
            survey.groups.rows.iter().filter(|one| one.lag > Some(0)).collect();
        behind.sort_by_key(|group| std::cmp::Reverse(group.lag));
        Self {
            cluster_id: survey.cluster_id.clone(),
            read_at,
            hidden: survey.topics.hidden || survey.groups.hidden,
            brokers: survey.brokers.clone(),
            topics: topics.len() as u64,
            partitions: topics.iter().map(|topic| topic.partitions).sum(),
            offline: topics.iter().map(|topic| topic.offline).sum(),
            under_replicated: topics.iter().map(|topic| topic.under_replicated).sum(),
            troubled_topics: troubled.into_iter().take(FEW).cloned().collect(),
            groups: survey.groups.rows.len() as u64,
            groups_gap: survey.groups.gap.clone(),
            furthest_behind: behind.into_iter().take(FEW).cloned().collect(),
            moves: survey.moves.rows.len() as u64,
            moves_gap: survey.moves.gap.clone(),
            first_moves: survey.moves.rows.iter().take(FEW).cloned().collect(),
            disk_moves: survey.disk_moves.rows.len() as u64,
            progress: Progress::total(
                (survey.moves.rows.iter().map(|row| &row.progress))
                    .chain(survey.disk_moves.rows.iter().map(|row| &row.progress)),
            ),
        }
    }
}

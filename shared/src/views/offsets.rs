//! Offsets by position or time, and the partitions to choose from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Rows;
use crate::{
    api::{OffsetFound, OffsetQuery, Problem, ProblemCode},
    facts::{Facts, Gap, Reading},
    ids::{PartitionId, TopicName, TopicPartition},
    input::{Selection, check_time, distinct},
    kafka::{Mark, Position},
};

impl OffsetQuery {
    /// One row for each partition, in order. What cannot be read of one partition is its gap.
    pub fn answer(&self, facts: &Facts) -> Result<Vec<OffsetFound>, Problem> {
        let selections = distinct(&self.topics)?;
        if let Position::Time(time) = self.at {
            check_time(time)?;
        }
        let topics: Vec<_> = selections.iter().map(|one| facts.topic(&one.topic)).collect();
        let mut partitions = BTreeSet::new();
        for (Selection { topic: name, partitions: chosen }, topic) in
            selections.into_iter().zip(topics)
        {
            let missing =
                || Problem::new(ProblemCode::NotFound, format!("There is no topic {name}."));
            match chosen {
                Some(chosen) => partitions.extend(chosen.iter().map(|id| name.partition(*id))),
                None => {
                    let all = &topic?.ok_or_else(missing)?.partitions;
                    partitions.extend(all.iter().map(|partition| name.partition(partition.id)));
                }
            }
        }
        let row = |at: TopicPartition| {
            let found = self.find(facts, &at);
            let mark = found.clone().ok().flatten();
            OffsetFound {
                topic: at.topic,
                partition: at.partition,
                offset: mark.map(|mark| mark.offset),
                timestamp: mark.and_then(|mark| mark.timestamp),
                gap: found.err(),
            }
        };
        Ok(partitions.into_iter().map(row).collect())
    }

    fn find(&self, facts: &Facts, at: &TopicPartition) -> Reading<Option<Mark>> {
        facts.partition(at)?.ok_or_else(|| Gap::unknown("there is no such partition"))?;
        facts.mark(at, self.at)
    }
}

/// What one Metadata request tells of a topic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TopicOutline {
    pub name: TopicName,
    pub internal: bool,
    pub partitions: Vec<PartitionId>,
}

impl TopicOutline {
    pub fn all(facts: &Facts) -> Reading<Rows<Self>> {
        let mut all = Rows::new(vec![], None);
        for name in facts.topic_names.get(&())? {
            let Ok(Some(topic)) = facts.topic(name).map_err(|gap| all.gap = Some(gap)) else {
                continue;
            };
            let partitions = topic.partitions.iter().map(|partition| partition.id).collect();
            all.rows.push(Self { name: name.clone(), internal: topic.internal, partitions });
        }
        Ok(all)
    }
}

//! Cancelling one partition's reassignment.

use serde::{Deserialize, Serialize};

use super::{Action, Goal, Halt, Lock, Sight, same_topic};
use crate::{
    facts::{Facts, Gap, Reading},
    ids::{BrokerId, TopicId, TopicPartition},
    kafka::{Move, Partition, Write},
    plan::Value,
    text,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CancelMove {
    pub partition: TopicPartition,
    pub topic_id: Option<TopicId>,
    pub reviewed: Move,
    /// The review said that this cancel can lose records.
    pub unclean: bool,
}

impl CancelMove {
    /// The replicas that a cancel keeps and that hold every acknowledged record.
    pub fn survivors(facts: &Facts, partition: &Partition, moving: &Move) -> Reading<usize> {
        let cluster = facts.cluster()?;
        let survives = |id: &&BrokerId| !moving.adding.contains(id) && cluster.is_up(**id);
        Ok(partition.in_sync.iter().filter(survives).count())
    }

    fn state<'a>(&self, facts: &'a Facts) -> Result<(&'a Partition, Option<&'a Move>), Halt> {
        let moves = facts.moves();
        let topic = same_topic(facts, &self.partition.topic, &self.topic_id)?;
        let partition = topic.partition(self.partition.partition);
        let partition = partition.ok_or_else(|| Gap::unknown("the partition is not listed"))?;
        Ok((partition, moves?.get(&self.partition)))
    }
}

impl Action for CancelMove {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let (partition, moving) = self.state(facts)?;
        if let Some(moving) = moving {
            return Ok(Sight::of(Value::Moving(moving.clone()), false));
        }
        let replicas = &partition.replicas;
        let goal = if same_brokers(replicas, &self.reviewed.origin()) {
            Goal::Reached
        } else if same_brokers(replicas, &self.reviewed.target()) {
            Goal::Overtaken("completed, not reverted".into())
        } else {
            Goal::Overtaken(format!("something else moved it to {}", text::replicas(replicas)))
        };
        // The controller lists moves and a broker lists replicas, and the broker may be behind.
        let provisional = same_brokers(replicas, &self.reviewed.replicas);
        Ok(Sight { found: Value::Replicas(replicas.clone()), goal, provisional })
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        let (partition, moving) = self.state(facts)?;
        let Some(moving) = moving.filter(|moving| **moving == self.reviewed) else {
            return Err(Halt::Stale("the move was given a new target after the review".into()));
        };
        if !self.unclean && Self::survivors(facts, partition, moving)? == 0 {
            let reason =
                "no original replica is in sync any more, so a cancel could now lose records";
            return Err(Halt::Stale(reason.into()));
        }
        Ok(Some(Write::CancelMove { partition: self.partition.clone() }))
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Replicas(self.partition.clone())]
    }
}

fn same_brokers(left: &[BrokerId], right: &[BrokerId]) -> bool {
    left.len() == right.len() && left.iter().all(|broker| right.contains(broker))
}

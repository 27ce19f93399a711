//! Cancelling one partition's reassignment.

use serde::{Deserialize, Serialize};

use super::{Action, Goal, Halt, Lock, Sight, same_partition, stale};
use crate::{
    facts::{Facts, Reading},
    ids::{BrokerId, TopicId, TopicPartition},
    kafka::{Acl, AclOperation, Move, Partition, Write, same_brokers},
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
        let partition = same_partition(facts, &self.partition, &self.topic_id)?;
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
        Ok(Sight { found: Value::Replicas(replicas.clone()), goal, provisional, remark: None })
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

    fn acls(&self) -> Vec<Acl> {
        vec![AclOperation::Alter.on_cluster()]
    }
}

/// Restores the order of the replicas after a cancel, and with it the preferred leader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reorder {
    pub cancel: CancelMove,
    pub to: Vec<BrokerId>,
}

impl Action for Reorder {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let (partition, moving) = self.cancel.state(facts)?;
        let reached = moving.is_none() && partition.replicas == self.to;
        Ok(Sight::of(Value::Replicas(partition.replicas.clone()), reached))
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        let (Partition { replicas, .. }, moving) = self.cancel.state(facts)?;
        // A broker that has not heard of the cancel yet still lists the replicas of the move.
        let expected = [&self.to, &self.cancel.reviewed.replicas];
        if moving.is_some() || !expected.iter().any(|expected| same_brokers(replicas, expected)) {
            return stale("cancelled, but moved again before the order could be restored");
        }
        Ok(Some(Write::StartMove {
            partition: self.cancel.partition.clone(),
            replicas: self.to.clone(),
        }))
    }

    fn locks(&self) -> Vec<Lock> {
        self.cancel.locks()
    }

    fn acls(&self) -> Vec<Acl> {
        self.cancel.acls()
    }

    fn is_destructive(&self) -> bool {
        false
    }
}

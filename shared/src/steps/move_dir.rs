//! Moving a replica to another disk of its broker, or calling that off.

use serde::{Deserialize, Serialize};

use super::{Action, Goal, Halt, Lock, Sight, same_topic, stale};
use crate::{
    facts::Facts,
    ids::{BrokerId, TopicId, TopicPartition},
    kafka::{Acl, AclOperation, Write},
    plan::Value,
};

/// Naming the directory that a replica is leaving cancels its move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MoveDir {
    pub partition: TopicPartition,
    pub topic_id: Option<TopicId>,
    pub broker: BrokerId,
    /// Absent for a replica that the broker did not hold yet at the review.
    pub from: Value,
    pub to: String,
}

impl MoveDir {
    fn place(&self, facts: &Facts) -> Result<Value, Halt> {
        let dirs = facts.log_dirs.get(&self.broker);
        same_topic(facts, &self.partition.topic, &self.topic_id)?;
        Ok(Value::dir(dirs?, &self.partition))
    }
}

impl Action for MoveDir {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let found = self.place(facts)?;
        let goal = match (&found, &self.from) {
            (Value::Dir(dir) | Value::MovingDir { to: dir, .. }, _) if *dir == self.to => {
                Goal::Reached
            }
            (Value::Dir(dir), Value::MovingDir { from, to }) if dir == to && *from == self.to => {
                Goal::Overtaken("completed, not reverted".into())
            }
            _ => Goal::NotYet,
        };
        Ok(Sight { goal, ..Sight::of(found, false) })
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        let now = self.place(facts)?;
        if self.from != Value::Absent && now != self.from {
            return stale(format!("its place changed after the review, to {now}"));
        }
        let (broker, partition) = (self.broker, self.partition.clone());
        Ok(Some(Write::MoveToDir { broker, partition, dir: self.to.clone() }))
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Replicas(self.partition.clone())]
    }

    fn acls(&self) -> Vec<Acl> {
        vec![AclOperation::Alter.on_cluster()]
    }
}

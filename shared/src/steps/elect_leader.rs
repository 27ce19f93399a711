//! Handing a partition to its preferred leader.

use serde::{Deserialize, Serialize};

use super::{Action, Halt, Lock, Sight, same_partition, stale};
use crate::{
    facts::Facts,
    ids::{BrokerId, TopicId, TopicPartition},
    kafka::{Acl, AclOperation, Write},
    plan::Value,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ElectLeader {
    pub partition: TopicPartition,
    pub topic_id: Option<TopicId>,
    pub to: BrokerId,
}

impl Action for ElectLeader {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let leader = same_partition(facts, &self.partition, &self.topic_id)?.leader;
        Ok(Sight::of(leader.map_or(Value::Absent, Value::Leader), leader == Some(self.to)))
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        if same_partition(facts, &self.partition, &self.topic_id)?.replicas.first()
            != Some(&self.to)
        {
            return stale("its preferred leader changed after the review");
        }
        Ok(Some(Write::ElectPreferredLeader { partition: self.partition.clone() }))
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Replicas(self.partition.clone())]
    }

    fn acls(&self) -> Vec<Acl> {
        vec![AclOperation::Alter.on_cluster()]
    }
}

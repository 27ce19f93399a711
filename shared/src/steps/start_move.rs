//! Giving a partition other replicas.

use serde::{Deserialize, Serialize};

use super::{Action, Halt, Lock, Sight, same_partition, stale};
use crate::{
    facts::Facts,
    ids::{BrokerId, TopicId, TopicPartition},
    kafka::{Acl, AclOperation, Write},
    memory::{Memo, Origin},
    plan::Value,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StartMove {
    pub partition: TopicPartition,
    pub topic_id: Option<TopicId>,
    pub from: Value,
    pub to: Vec<BrokerId>,
    /// The brokers that it goes to and that the review showed as up.
    pub arriving: Vec<BrokerId>,
}

impl StartMove {
    fn placement(&self, facts: &Facts) -> Result<Value, Halt> {
        let moves = facts.moves();
        let partition = same_partition(facts, &self.partition, &self.topic_id)?;
        Ok(Value::placement(partition, moves?.get(&self.partition)))
    }
}

impl Action for StartMove {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let found = self.placement(facts)?;
        let reached = found.destination().is_some_and(|replicas| replicas == self.to);
        Ok(Sight::of(found, reached))
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        let now = self.placement(facts)?;
        if now != self.from {
            return stale(format!("its replicas changed after the review, to {now}"));
        }
        let cluster = facts.cluster()?;
        if let Some(broker) = self.arriving.iter().find(|broker| !cluster.is_up(**broker)) {
            return stale(format!("broker {broker} went down after the review"));
        }
        Ok(Some(Write::StartMove { partition: self.partition.clone(), replicas: self.to.clone() }))
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Replicas(self.partition.clone())]
    }

    fn acls(&self) -> Vec<Acl> {
        vec![AclOperation::Alter.on_cluster()]
    }

    fn memo(&self, verified: bool) -> Option<Memo> {
        let replicas = match &self.from {
            Value::Replicas(replicas) if !verified => replicas.clone(),
            Value::Moving(moving) if !verified => moving.replicas.clone(),
            _ => return None,
        };
        let origin = Origin { replicas, target: self.to.clone(), started_by_weir: true };
        Some(Memo::Origin(self.partition.clone(), origin))
    }
}

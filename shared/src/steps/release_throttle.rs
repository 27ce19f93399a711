//! Clearing or trimming a replication throttle that no move needs any more.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Action, Halt, Lock, Sight};
use crate::{
    facts::Facts,
    ids::{PartitionId, TopicPartition},
    kafka::{Resource, Write},
    plan::Value,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReleaseThrottle {
    pub resource: Resource,
    pub key: String,
    pub from: String,
    pub to: Option<String>,
}

impl ReleaseThrottle {
    /// The part of a throttle's `value` that these moving partitions need.
    pub fn needed<'a>(
        resource: &Resource,
        value: &str,
        users: impl Iterator<Item = &'a TopicPartition>,
    ) -> Option<String> {
        let moving: BTreeSet<PartitionId> = users.map(|at| at.partition).collect();
        if moving.is_empty() {
            return None;
        }
        if !matches!(resource, Resource::Topic(_)) || value.trim() == "*" {
            return Some(value.into());
        }
        let is_moving = |entry: &&str| {
            let partition = entry.split(':').next().and_then(|id| id.trim().parse().ok());
            partition.is_some_and(|id| moving.contains(&id))
        };
        Some(value.split(',').filter(is_moving).join(",")).filter(|kept| !kept.is_empty())
    }

    fn current<'a>(&self, facts: &'a Facts) -> Result<Option<&'a str>, Halt> {
        Ok(facts.settings.get(&self.resource)?.own(&self.resource, &self.key))
    }
}

impl Action for ReleaseThrottle {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let current = self.current(facts)?;
        Ok(Sight::of(Value::setting(current), current == self.to.as_deref()))
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        let moves = facts.moves();
        if self.current(facts)? != Some(&self.from) {
            return Err(Halt::Stale("left in place: it is no longer the reviewed value".into()));
        }
        let users = moves?.using(&self.resource).collect_vec();
        let needed_of = |value| Self::needed(&self.resource, value, users.iter().copied());
        if needed_of(&self.from) != self.to.as_deref().and_then(needed_of) {
            let users = crate::text::list(&users);
            return Err(Halt::Stale(format!("left in place: the move of {users} still needs it")));
        }
        let values = [(self.key.clone(), self.to.clone())].into();
        Ok(Some(Write::Configure { resource: self.resource.clone(), values }))
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Throttles]
    }

    fn is_destructive(&self) -> bool {
        false
    }
}

//! Deleting a group with its commits.

use serde::{Deserialize, Serialize};

use super::{Action, Halt, Lock, Sight, stale};
use crate::{
    facts::Facts,
    ids::{GroupId, TopicPartition},
    kafka::{Acl, AclOperation, Commit, Write},
    plan::Value,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeleteGroup {
    pub group: GroupId,
    /// What the review listed, and so what an undo can bring back.
    pub commits: Vec<(TopicPartition, Commit)>,
}

impl Action for DeleteGroup {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let group = facts.group(&self.group)?;
        Ok(Sight::of(
            group.map_or(Value::Absent, |group| Value::Group(group.kind)),
            group.is_none(),
        ))
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        let commits = facts.commits.get(&self.group);
        if let Some(group) = facts.group(&self.group)?.filter(|group| !group.members.is_empty()) {
            return stale(format!("the group has gained members: {}", group.member_names()));
        }
        if !commits?.iter().eq(self.commits.iter().map(|(at, commit)| (at, commit))) {
            return stale("its commits changed after the review");
        }
        Ok(Some(Write::DeleteGroup { group: self.group.clone() }))
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Group(self.group.clone())]
    }

    fn acls(&self) -> Vec<Acl> {
        vec![AclOperation::Delete.on_group(&self.group)]
    }
}

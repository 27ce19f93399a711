//! Deleting the records before an offset.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Action, Halt, Lock, Sight, same_topic, stale};
use crate::{
    facts::Facts,
    ids::{GroupId, Offset, Timestamp, TopicId, TopicPartition},
    kafka::{Acl, AclOperation, Mark, Position, Write},
    plan::Value,
    readers::{Reader, Readers},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MoveLogStart {
    pub partition: TopicPartition,
    pub topic_id: Option<TopicId>,
    pub to: Offset,
    pub losers: KnownLosers,
    /// Where there is no topic id, this tells the log from a namesake's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_record: Option<Mark>,
}

impl MoveLogStart {
    pub const FIRST_RECORD: Position = Position::Time(Timestamp(0));
}

/// The running groups that the review said would lose something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownLosers {
    pub groups: BTreeSet<GroupId>,
    /// The review said that some groups could not be checked.
    pub unchecked: bool,
}

impl KnownLosers {
    /// Follows a group's name in a result, which is how that name is found and taken out.
    pub const ONE_MORE: &str =
        "is now running and would lose records, which the review did not say";

    pub fn among<'a>(readers: &Readers, losers: impl Iterator<Item = &'a Reader>) -> Self {
        let groups = losers.filter(|reader| reader.live).map(|reader| reader.group.clone());
        Self { groups: groups.collect(), unchecked: readers.gap.is_some() }
    }

    /// A risk that the review did not show cannot have been accepted.
    pub fn cover<'a>(
        &self,
        readers: &Readers,
        mut losers: impl Iterator<Item = &'a Reader>,
    ) -> Result<(), Halt> {
        if let Some(gap) = readers.gap.clone().filter(|_| !self.unchecked) {
            return Err(gap.into());
        }
        match losers.find(|reader| reader.live && !self.groups.contains(&reader.group)) {
            None => Ok(()),
            Some(Reader { group, .. }) => stale(format!("{group} {}", Self::ONE_MORE)),
        }
    }
}

impl Action for MoveLogStart {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let start = facts.offset(&self.partition, Position::Start);
        same_topic(facts, &self.partition.topic, &self.topic_id)?;
        let start = start?;
        Ok(Sight::of(Value::LogStart(start), start >= self.to))
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        let readers = facts.live_readers();
        let log = facts.log(&self.partition)?;
        if self.to > log.end {
            return Err(Halt::Stale(format!("the log has shrunk, and now ends at {}", log.end)));
        }
        if self.topic_id.is_none()
            && facts.mark(&self.partition, Self::FIRST_RECORD)? != self.first_record
        {
            return stale("its first record has changed, so it may be another topic of this name");
        }
        self.losers.cover(readers, readers.behind(&self.partition, log, self.to))?;
        Ok(Some(Write::DeleteRecords { partition: self.partition.clone(), before: self.to }))
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Log(self.partition.clone())]
    }

    fn acls(&self) -> Vec<Acl> {
        vec![AclOperation::Delete.on_topic(&self.partition.topic)]
    }
}

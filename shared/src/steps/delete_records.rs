//! Deleting the records before an offset.

use serde::{Deserialize, Serialize};

use super::{Action, Halt, Lock, Sight, same_topic};
use crate::{
    facts::Facts,
    ids::{GroupId, Offset, TopicId, TopicPartition},
    kafka::{Position, Write},
    plan::Value,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MoveLogStart {
    pub partition: TopicPartition,
    pub topic_id: Option<TopicId>,
    pub to: Offset,
    /// The running groups that the review said would lose unread records.
    pub known_losers: Vec<GroupId>,
    /// The review said that some groups could not be checked.
    pub unchecked_groups: bool,
}

impl Action for MoveLogStart {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let start = facts.offset(&self.partition, Position::Start);
        same_topic(facts, &self.partition.topic, &self.topic_id)?;
        let start = start?;
        Ok(Sight::of(Value::LogStart(start), start >= self.to))
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        let readers = facts.readers();
        let log = facts.log(&self.partition)?;
        if self.to > log.end {
            return Err(Halt::Stale(format!("the log has shrunk, and now ends at {}", log.end)));
        }
        if let Some(gap) = readers.gap.clone().filter(|_| !self.unchecked_groups) {
            return Err(gap.into());
        }
        let new_loser = readers.on(&self.partition).iter().find(|reader| {
            reader.live
                && reader.unread(log, self.to) > 0
                && !self.known_losers.contains(&reader.group)
        });
        if let Some(reader) = new_loser {
            return Err(Halt::Stale(format!(
                "{} is now running and has not read these records, which the review did not say",
                reader.group
            )));
        }
        Ok(Some(Write::DeleteRecords { partition: self.partition.clone(), before: self.to }))
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Log(self.partition.clone())]
    }
}

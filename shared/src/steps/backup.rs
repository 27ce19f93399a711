//! Saving records to a backup, and writing them back.

use serde::{Deserialize, Serialize};

use super::{Action, Halt, Lock, Sight, same_topic, stale};
use crate::{
    backup::{Backup, Restored, Restoring, Saving},
    facts::Facts,
    ids::{BackupId, TopicId},
    kafka::{Acl, AclOperation, Write},
    plan::Value,
    text::count,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Save(pub Saving);

impl Action for Save {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let Saving { backup, spans, .. } = &self.0;
        let held = |backup: &Backup| -> Option<u64> {
            let parts = spans.iter().map(|span| backup.part(span.partition));
            parts.map(|part| Some(part?.records)).sum()
        };
        let Some(records) = facts.backups.get(backup)?.as_ref().and_then(held) else {
            return Ok(Sight::of(Value::Absent, false));
        };
        let remark = format!("{} saved and read back first", count(records, "record"));
        Ok(Sight { remark: Some(remark), ..Sight::of(Value::Records(records), true) })
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        same_topic(facts, &self.0.topic, &self.0.topic_id)?;
        Ok(Some(Write::Save(self.0.clone())))
    }

    /// The step that it comes before holds them.
    fn locks(&self) -> Vec<Lock> {
        vec![]
    }

    fn acls(&self) -> Vec<Acl> {
        vec![AclOperation::Read.on_topic(&self.0.topic)]
    }

    fn backup(&self) -> Option<&BackupId> {
        Some(&self.0.backup)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restore {
    pub restoring: Restoring,
    pub topic: Receiver,
    /// The topic is compacted, and the review saw no record that a restored one could replace.
    pub needs_empty_log: bool,
}

/// The topic that takes the records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Receiver {
    Reviewed(Option<TopicId>),
    /// An earlier step creates it, so its id is not known yet.
    Created,
}

impl Action for Restore {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        if let Receiver::Reviewed(id) = &self.topic {
            same_topic(facts, &self.restoring.into.topic, id)?;
        }
        let Restored { present, wanted, .. } = *facts.restored.get(&self.restoring)?;
        Ok(Sight::of(Value::Records(present), present == wanted))
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        if facts.backups.get(&self.restoring.backup)?.is_none() {
            return stale("the backup expired or was deleted after the review");
        }
        // One that has begun is finished.
        if self.needs_empty_log
            && facts.log(&self.restoring.into)?.records() > 0
            && facts.restored.get(&self.restoring)?.present == 0
        {
            return stale("records were written after the review, and these could replace them");
        }
        Ok(Some(Write::Restore(self.restoring.clone())))
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Log(self.restoring.into.clone())]
    }

    fn acls(&self) -> Vec<Acl> {
        let topic = &self.restoring.into.topic;
        vec![AclOperation::Write.on_topic(topic), AclOperation::Read.on_topic(topic)]
    }

    fn can_be_half_done(&self) -> bool {
        true
    }

    /// So that an interrupted restore resumes, however much later.
    fn is_destructive(&self) -> bool {
        false
    }
}

//! Restore records: write what a backup holds to the end of its topic, or of another.

use serde::{Deserialize, Serialize};

use super::{
    Context, Draft, Operation, Wording,
    restoring::{self, Return},
};
use crate::{
    api::{Problem, ProblemCode},
    backup::Backup,
    facts::Facts,
    ids::{BackupId, TopicName},
    plan::Item,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RestoreRecords {
    pub backup: BackupId,
    /// Absent means the topic that the records came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub into: Option<TopicName>,
}

impl RestoreRecords {
    pub fn accept<'a>(&self, backup: Option<&'a Backup>) -> Result<&'a Backup, Problem> {
        backup.ok_or_else(|| {
            let message = format!("There is no backup {}. It may have expired.", self.backup);
            Problem::new(ProblemCode::NotFound, message)
        })
    }
}

impl Operation for RestoreRecords {
    fn title(&self) -> String {
        let into = self.into.as_ref().map(|topic| format!(" to {topic}")).unwrap_or_default();
        format!("Restore backup {}{into}", self.backup)
    }

    fn plan(&self, facts: &Facts, context: &Context) -> Result<Draft, Problem> {
        let backup = self.accept(facts.backups.get(&self.backup)?.as_ref())?;
        let mut draft = Draft::default();
        Return::of(backup, self.into.as_ref())?.plan(facts, context, &mut draft);
        Ok(draft)
    }

    fn wording(&self, changes: &[&Item]) -> Wording {
        restoring::wording(changes)
    }

    fn nothing_to_do(&self) -> &'static str {
        restoring::NOTHING_TO_DO
    }
}

//! Where a reset goes.

use serde::{Deserialize, Serialize};

use crate::{
    facts::{Facts, Reading},
    ids::{GroupId, Offset, PartitionId, Timestamp, TopicName, TopicPartition},
    kafka::{Commit, Log, Position},
    note::Note,
    plan::Item,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    Earliest,
    Latest,
    ShiftBy(i64),
    Offset(Offset),
    /// Just past this record of one partition, unless the group is beyond it already.
    Past(Offset),
    /// The first record stamped at or after this time.
    Time(Timestamp),
    /// The same, this many milliseconds ago.
    Ago(u64),
    /// Where the group is; on a partition with no commit, the end.
    Current,
    /// Where another group is.
    Group(GroupId),
    /// Where the group itself was at the last observation at or before this time.
    PositionAt(Timestamp),
    /// An offset for each partition. Those not listed stay.
    Offsets(Vec<OffsetRow>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct OffsetRow {
    /// May be left out when the request names one group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<GroupId>,
    pub topic: TopicName,
    pub partition: PartitionId,
    pub offset: Offset,
}

impl Target {
    pub(super) fn follows_final_state(&self) -> bool {
        matches!(self, Self::Latest | Self::ShiftBy(_) | Self::Current | Self::Past(_))
    }

    pub(super) fn wanted(
        &self,
        facts: &Facts,
        now: Timestamp,
        at: &TopicPartition,
        log: Log,
        from: Option<&Commit>,
        item: &mut Item,
    ) -> Result<Offset, Note> {
        let mut the_end = |code, message| {
            item.notes.push(Note::warning(code, message));
            log.end
        };
        // Looked up only after `log` was read, so the end skips no record written in between.
        let mut at_time = |time| -> Reading<Offset> {
            let message = "No record is that new, so the group goes to the end of the log.";
            let mark = facts.mark(at, Position::Time(time))?;
            Ok(mark.map_or_else(
                || the_end("after-last-record", message),
                |mark| log.clamp(mark.offset),
            ))
        };
        let missing = |message: String| Note::refusal("no-commit", message);
        Ok(match self {
            Self::Earliest => log.start,
            Self::Latest => log.end,
            Self::Offset(offset) => *offset,
            Self::Past(record) => super::skip::past(*record, log, from)?,
            Self::Time(time) => at_time(*time)?,
            Self::Ago(millis) => at_time(now.minus_millis(*millis))?,
            Self::Current => {
                the_end("no-commit", "There is no commit, so the group goes to the end of the log.")
            }
            Self::ShiftBy(shift) => {
                let message = "There is no commit to shift from. Reset it to earliest or latest.";
                Offset(from.ok_or_else(|| missing(message.into()))?.offset.0.saturating_add(*shift))
            }
            Self::Group(source) => {
                let message =
                    || format!("{source} has no commit here to copy. Leave the partition out.");
                facts
                    .commits
                    .get(source)?
                    .get(at)
                    .ok_or_else(|| missing(message()).about(source))?
                    .offset
            }
            Self::PositionAt(_) | Self::Offsets(_) => {
                return Err(missing("No offset is given for it.".into()));
            }
        })
    }
}

pub(super) fn clamped(log: Log, wanted: Offset, item: &mut Item) -> Offset {
    if log.clamp(wanted) != wanted {
        let edge = if wanted < log.start { "start" } else { "end" };
        let message =
            format!("The offset asked for is outside the log, so it stops at the {edge}.");
        item.notes.push(Note::warning("clamped", message));
    }
    log.clamp(wanted)
}

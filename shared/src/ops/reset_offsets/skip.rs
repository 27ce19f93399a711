//! The reset that skips one record, and with it whatever lies between the commit and that record.

use super::{ResetOffsets, Scope};
use crate::{
    ids::{Offset, TopicPartition},
    input::{Groups, Invalid, Selection},
    kafka::{Commit, Log},
    note::Note,
    ops::{Wording, sum},
    plan::Item,
    text::{count, number},
};

impl ResetOffsets {
    /// The one partition that a skip names.
    pub fn skipped_partition(&self) -> Result<TopicPartition, Invalid> {
        let one_group = matches!(&self.groups, Groups::Named(ids) if ids.len() == 1);
        if let Scope::Topics(selections) = &self.scope
            && let [Selection { topic, partitions: Some(ids) }] = &selections[..]
            && let (Some(id), 1, true) = (ids.first(), ids.len(), one_group)
        {
            return Ok(topic.partition(*id));
        }
        Err(Invalid::new("a skip", "is for one group and one partition, such as orders:2"))
    }
}

/// Where a group at `from`, which is not beyond `record`, resumes so as not to read it.
pub(super) fn past(record: Offset, log: Log, from: Option<&Commit>) -> Result<Offset, Note> {
    if record >= log.end {
        let message = format!("There is no record {record}: the log ends before it.");
        return Err(Note::refusal("past-end", message));
    }
    if from.is_none() {
        let message = "The group has no commit here, so what it would pass over is not known. \
                       Reset it to an offset instead.";
        return Err(Note::refusal("no-commit", message));
    }
    Ok(Offset(record.0 + 1))
}

/// The same at the end of a wait, if that passes over nothing that the review did not show.
pub(super) fn finally(record: Offset, reviewed: &Item, commit: Offset) -> Result<Offset, String> {
    if reviewed.offsets().0.is_some_and(|then| commit < then) && commit <= record {
        return Err(format!("the commit went back to {commit}, so more would be skipped"));
    }
    Ok(commit.max(Offset(record.0.saturating_add(1))))
}

pub(super) fn wording(record: Offset, changes: &[&Item]) -> Wording {
    let (record, passed) = (number(record.0), sum(changes, Item::advance));
    let summary = match passed {
        0 => format!("The group has no record up to {record} left to read."),
        1 => format!("Record {record} will be skipped, and no other."),
        _ => format!(
            "Record {record} will be skipped, and with it the {} before it that the group has not \
             committed.",
            count(passed - 1, "offset")
        ),
    };
    Wording { summary, act: format!("Skip {}", count(passed, "record")) }
}

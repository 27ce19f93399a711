//! What readers and writers stand to lose when records go.

use std::collections::BTreeSet;

use super::{Context, draft::existing_topic};
use crate::{
    facts::{Facts, Gap},
    ids::{Offset, TopicName, TopicPartition},
    kafka::{Log, Topic},
    note::{Note, Risk},
    readers::Readers,
    steps::WholeTopic,
};

/// A topic all of whose records are to go.
pub struct Doomed<'a> {
    pub topic: &'a Topic,
    pub logs: Vec<(TopicPartition, Log)>,
    /// The risks that hold for the topic as a whole.
    pub notes: Vec<Note>,
    pub reviewed: WholeTopic,
}

impl<'a> Doomed<'a> {
    /// `expect_writes` is the person's word that the topic is written, however seldom.
    pub fn of(
        facts: &'a Facts,
        context: &Context,
        name: &TopicName,
        expect_writes: bool,
    ) -> Result<Self, Note> {
        let topic = existing_topic(facts, name)?;
        context.policy.allows_deleting(name, topic)?;
        let logs = WholeTopic::logs(facts, name, topic)?;
        let mut is_written = expect_writes;
        if !expect_writes {
            let grown =
                logs.iter().map(|(at, log)| facts.later_ends.get(at).map(|end| *end > log.end));
            for grown in grown.collect::<Vec<_>>() {
                is_written |= grown?;
            }
        }
        let message = format!("{name} is being written to, and those new records would go too.");
        let live_writes = is_written.then(|| Note::risk(Risk::LiveWrites, message));
        let ends = (!is_written).then(|| logs.iter().map(|(_, log)| log.end).collect());
        Ok(Self {
            topic,
            notes: live_writes.into_iter().chain(context.policy.managed_risk(name)).collect(),
            reviewed: WholeTopic { name: name.clone(), id: topic.id.clone(), ends },
            logs,
        })
    }
}

/// The risks of `notes` that `own` lacks, for an item that stands or falls with the others.
pub fn shared_risks<'a>(notes: impl Iterator<Item = &'a Note>, own: &[Note]) -> Vec<Note> {
    let levels: BTreeSet<_> = notes.map(|note| note.level).collect();
    let risks = levels.into_iter().filter(|level| own.iter().all(|note| note.level != *level));
    let message = "A topic is purged whole or not at all.";
    risks.filter_map(|level| Some(Note::risk(level.risk()?, message))).collect()
}

pub fn unread_records(readers: &Readers, at: &TopicPartition, log: Log, to: Offset) -> Vec<Note> {
    let losses = readers.on(at).iter().filter_map(|reader| {
        let (group, unread) = (&reader.group, reader.unread(log, to));
        let note = match (reader.live, reader.commit) {
            _ if unread == 0 => return None,
            (true, Some(_)) => Note::risk(
                Risk::UnreadRecords,
                format!("{group} is running and has not read some of these records."),
            ),
            (true, None) => Note::risk(
                Risk::UnreadRecords,
                format!(
                    "{group} is running with no commit, so it may not have read these records."
                ),
            ),
            (false, _) => Note::warning(
                "unread-by-stopped-group",
                format!("{group} is stopped and has not read some of these records."),
            ),
        };
        Some(note.about(group).counting(unread))
    });
    let unchecked = readers.gap.iter().filter(|gap| **gap != Gap::NotRead).map(|gap| {
        let message = format!("Some groups could not be checked for unread records ({gap}).");
        Note::risk(Risk::UnreadRecords, message)
    });
    losses.chain(unchecked).collect()
}

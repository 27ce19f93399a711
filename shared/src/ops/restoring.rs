//! Bringing a backup's records back, for a restore and for the undo of a deletion.

use std::collections::BTreeSet;

use super::{
    Context, Draft, Wording, create_topic,
    draft::{existing_topic, locate},
    reception,
};
use crate::{
    backup::{Backup, Part, Restored, Restoring, Span},
    facts::{Facts, Reading},
    ids::{PartitionId, TopicName, TopicPartition},
    input::{Invalid, check_topic_name},
    kafka::{Log, Mark, Setting, Settings, Source, TopicSpec},
    note::Note,
    plan::{Item, Subject, Value},
    steps::{Await, MoveLogStart, Receiver, Restore, When},
    text::count,
};

pub const NOTHING_TO_DO: &str = "There is nothing to restore: the topic still has those records.";

/// One backup on its way to a topic.
pub struct Return<'a> {
    backup: &'a Backup,
    into: &'a TopicName,
    /// The topic as it was, to create it again if it is gone.
    pub deleted: Option<&'a TopicSpec>,
    /// Its deletion was verified, so a topic of its name is another one.
    pub is_gone: bool,
    /// Partitions that were saved, and then not deleted from after all.
    pub spared: BTreeSet<PartitionId>,
}

impl<'a> Return<'a> {
    pub fn of(backup: &'a Backup, into: Option<&'a TopicName>) -> Result<Self, Invalid> {
        let into = into.unwrap_or(&backup.topic);
        check_topic_name(into)?;
        Ok(Self { backup, into, deleted: None, is_gone: false, spared: BTreeSet::new() })
    }

    pub fn plan(&self, facts: &Facts, context: &Context, draft: &mut Draft) {
        let planned = match self.deleted.filter(|spec| spec.name == *self.into) {
            Some(spec) if facts.topic(self.into) == Ok(None) => {
                self.to_new_topic(facts, context, spec, draft);
                Ok(())
            }
            _ => self.to_existing_topic(facts, context, draft),
        };
        if let Err(refusal) = planned {
            draft.refuse(Subject::Topic(self.into.clone()), refusal);
        }
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        let is_wanted = |part: &&Part| !self.spared.contains(&part.span.partition);
        self.backup.parts.iter().filter(|part| part.records > 0).filter(is_wanted)
    }

    fn restoring(&self, span: Span) -> Restoring {
        let into = self.into.partition(span.partition);
        Restoring { backup: self.backup.id.clone(), span, into }
    }

    fn to_existing_topic(
        &self,
        facts: &Facts,
        context: &Context,
        draft: &mut Draft,
    ) -> Result<(), Note> {
        let settings = facts.topic_settings(self.into);
        let topic = existing_topic(facts, self.into)?;
        context.policy.allows_writing(self.into, topic)?;
        let settings = settings?;
        let is_source =
            !self.is_gone && *self.into == self.backup.topic && topic.id == self.backup.topic_id;
        for part in self.parts() {
            let at = self.into.partition(part.span.partition);
            let read = |_| -> Reading<_> {
                let log = facts.log(&at)?;
                Ok((log, is_source && !self.is_namesake(facts, &at, log, part)?))
            };
            let (log, mut span) = (topic.partition(at.partition).map(read), part.span);
            // What is still in the log was never deleted, and would come back a second time.
            if let Some(Ok((log, true))) = log {
                span.end = span.end.min(log.start);
            }
            if span.end <= span.start {
                continue;
            }
            draft.decide(Subject::Records(at.clone()), |item| {
                item.span = Some(span);
                let Some(log) = log else { return Err(self.too_few_partitions()) };
                let (topic_id, (log, _)) = (locate(facts, &at, item)?, log?);
                item.log = Some(log);
                let restoring = self.restoring(span);
                let restored = *facts.restored.get(&restoring)?;
                show(restored, item);
                let Restored { present, wanted, removed } = restored;
                if present == wanted && removed > 0 {
                    let message = "They were restored before, and some have been removed again. \
                                   Restore them to another topic.";
                    return Err(Note::refusal("partly-removed", message).counting(removed));
                }
                let holds_others = log.records() > present.saturating_sub(removed);
                if item.is_change() {
                    item.notes = reception::of(self.into, settings, part, context.now)?;
                    let risk =
                        || reception::displacement(facts, &at, settings, part, wanted - present);
                    item.notes.extend(holds_others.then(risk).flatten());
                }
                let needs_empty_log = !holds_others && settings.has_cleanup_policy("compact");
                Ok(Restore { restoring, topic: Receiver::Reviewed(topic_id), needs_empty_log })
            });
        }
        Ok(())
    }

    /// Where brokers give no topic ids, only the log can tell: it starts or ends sooner than the
    /// saved one did, or begins with a record that is newer than any saved from that stretch.
    fn is_namesake(
        &self,
        facts: &Facts,
        at: &TopicPartition,
        log: Log,
        part: &Part,
    ) -> Reading<bool> {
        let Span { start, end, .. } = part.span;
        if log.end < end || self.backup.topic_id.is_some() {
            return Ok(log.end < end);
        }
        let is_foreign = |first: Mark| first.offset < end && first.timestamp > part.newest;
        Ok(log.start < start || facts.mark(at, MoveLogStart::FIRST_RECORD)?.is_some_and(is_foreign))
    }

    fn to_new_topic(&self, facts: &Facts, context: &Context, spec: &TopicSpec, draft: &mut Draft) {
        let (created, true) = create_topic::plan_creation(facts, spec, draft) else { return };
        let message = format!(
            "The commits that groups had on {} do not come back. What the brokers' defaults for a \
             topic do to these records is not known until it exists.",
            spec.name
        );
        draft.items[created].notes.push(Note::warning("new-topic", message));
        let own = |value: &String| Setting { value: Some(value.clone()), source: Source::Topic };
        let settings = spec.overrides.iter().map(|(key, value)| (key.clone(), own(value)));
        let mut settings = Settings(settings.collect());
        settings.0.entry("cleanup.policy".into()).or_insert_with(|| own(&"delete".into()));
        for part in self.parts() {
            let restoring = self.restoring(part.span);
            let (item, restore) =
                draft.consider(Subject::Records(restoring.into.clone()), |item| {
                    item.span = Some(part.span);
                    show(Restored { present: 0, wanted: part.records, removed: 0 }, item);
                    item.notes = reception::of(self.into, &settings, part, context.now)?;
                    let needs_empty_log = settings.has_cleanup_policy("compact");
                    Ok(Restore { restoring, topic: Receiver::Created, needs_empty_log })
                });
            if let Some(restore) = restore {
                let led = Await::Leader { partition: restore.restoring.into.clone() };
                draft.step(item, 1, When::AfterAll(vec![created]), led);
                draft.step(item, 2, When::InTurn, restore);
            }
        }
    }

    fn too_few_partitions(&self) -> Note {
        let needed = self.parts().map(|part| part.span.partition.0 + 1).max().unwrap_or(1);
        let message = format!(
            "Records return to the partition that they had, so restore them to a topic with at \
             least {}.",
            count(needed, "partition")
        );
        Note::refusal("no-such-partition", message)
    }
}

fn show(Restored { present, wanted, .. }: Restored, item: &mut Item) {
    (item.before, item.after) = (Some(Value::Records(present)), Some(Value::Records(wanted)));
}

pub fn wording(changes: &[&Item]) -> Wording {
    let partitions = changes.iter().filter(|item| matches!(item.subject, Subject::Records(_)));
    let partitions = count(partitions.count(), "partition");
    let records = count(super::sum(changes, Item::records_to_restore), "record");
    let created = changes.iter().any(|item| matches!(item.after, Some(Value::NewTopic(_))));
    let first = if created { "What was deleted will be created again. " } else { "" };
    Wording {
        summary: format!("{first}{records} will be written to the end of {partitions}."),
        act: format!("Restore {records}"),
    }
}

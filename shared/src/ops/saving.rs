//! The backup that any deletion offers: how large it would be and, once chosen, its steps.

use std::collections::{BTreeMap, BTreeSet};

use super::{Context, Draft};
use crate::{
    backup::{Saving, Span},
    facts::{Facts, Reading},
    ids::{Offset, TopicId, TopicName, TopicPartition},
    kafka::{Log, Position},
    note::Note,
    plan::Subject,
    steps::{AnyAction, DeleteTopic, LowerRetention, MoveLogStart, Save, Step, When, WholeTopic},
    text::duration,
};

/// What one step destroys.
struct Loss {
    item: usize,
    topic: TopicName,
    topic_id: Option<TopicId>,
    spans: Vec<Span>,
    /// It takes whatever the topic holds when it runs.
    is_whole: bool,
    /// That may be more than the review counted: by an accepted risk, or while a purge lasts.
    takes_new_records: bool,
}

/// Completes the draft of a deletion.
pub fn offer_backup(facts: &Facts, context: &Context, is_chosen: bool, draft: &mut Draft) {
    estimate_sizes(facts, draft);
    if !is_chosen {
        return;
    }
    let losses: Vec<_> = draft.steps.iter().filter_map(|step| Loss::of(facts, step)).collect();
    draft.steps.iter_mut().for_each(|step| step.stage += 1);
    let mut backups = BTreeMap::new();
    let (mut refused_items, mut refused_topics) = (BTreeSet::new(), BTreeMap::new());
    for loss in losses {
        if let Err(refusal) = loss.can_be_saved(facts, context) {
            refused_topics.extend(loss.is_whole.then(|| (loss.topic, refusal.clone())));
            refused_items.insert(loss.item);
            draft.items[loss.item].refuse(refusal);
            continue;
        }
        let Loss { item, topic, topic_id, spans, takes_new_records, .. } = loss;
        if takes_new_records {
            let message = format!(
                "The backup of {topic} ends where its logs did at this review. Records written \
                 after that are destroyed too, and cannot be restored."
            );
            draft.items[item].notes.push(Note::warning("not-in-backup", message));
        }
        let next = format!("{}-{}", context.plan, backups.len() + 1).into();
        let backup = Clone::clone(backups.entry(topic.clone()).or_insert(next));
        draft.step(item, 0, When::InTurn, Save(Saving { backup, topic, topic_id, spans }));
    }
    for (index, item) in draft.items.iter_mut().enumerate() {
        if let Some(refusal) = item.subject.topic().and_then(|topic| refused_topics.get(topic)) {
            refused_items.insert(index);
            item.refuse(refusal.clone());
        }
    }
    draft.steps.retain(|step| !refused_items.contains(&step.item));
    if let (Ok(seconds), false) = (&context.backup_lifetime, backups.is_empty()) {
        let message = format!(
            "The records are not erased: they stay in the backup for {}, where anyone who may read \
             the topic's records can get them.",
            duration(*seconds)
        );
        draft.notes.push(Note::warning("kept-in-backup", message));
    }
}

/// Takes each item's share of its logs' sizes. An estimate that cannot be had refuses nothing.
fn estimate_sizes(facts: &Facts, draft: &mut Draft) {
    for item in &mut draft.items {
        item.bytes = match &item.subject {
            // Asked for as soon as the partition is known, to travel with its offsets.
            Subject::Log(at) if matches!(facts.partition(at), Ok(Some(_))) => {
                let share = |(size, log): (&u64, Log)| {
                    let bytes = u128::from(*size) * u128::from(item.advance());
                    u64::try_from(bytes / u128::from(log.records().max(1))).ok()
                };
                facts.sizes.get(at).ok().zip(item.log).and_then(share)
            }
            Subject::Topic(name) => facts.topic(name).ok().flatten().and_then(|topic| {
                let size = |id| facts.sizes.get(&name.partition(id)).ok().copied();
                let sizes: Vec<_> = topic.partitions.iter().map(|one| size(one.id)).collect();
                sizes.into_iter().sum()
            }),
            _ => None,
        };
    }
}

impl Loss {
    /// A planner makes a step only once it has read the logs, so those look-ups cannot fail.
    fn of(facts: &Facts, step: &Step) -> Option<Self> {
        let span = |at: &TopicPartition, start, end| {
            (start < end).then_some(Span { partition: at.partition, start, end })
        };
        let item = step.item;
        match &step.action {
            AnyAction::MoveLogStart(MoveLogStart { partition: at, topic_id, to, .. }) => {
                let spans = vec![span(at, facts.log(at).ok()?.start, *to)?];
                let (topic, topic_id) = (at.topic.clone(), topic_id.clone());
                Some(Self {
                    item,
                    topic,
                    topic_id,
                    spans,
                    is_whole: false,
                    takes_new_records: false,
                })
            }
            AnyAction::LowerRetention(LowerRetention { topic, .. })
            | AnyAction::DeleteTopic(DeleteTopic { topic, .. }) => {
                let WholeTopic { name, id, ends } = topic;
                let logs = WholeTopic::logs(facts, name, facts.topic(name).ok()??).ok()?;
                Some(Self {
                    item,
                    topic: name.clone(),
                    topic_id: id.clone(),
                    spans: logs
                        .iter()
                        .filter_map(|(at, log)| span(at, log.start, log.end))
                        .collect(),
                    is_whole: true,
                    takes_new_records: ends.is_none()
                        || matches!(step.action, AnyAction::LowerRetention(_)),
                })
            }
            _ => None,
        }
    }

    fn can_be_saved(&self, facts: &Facts, context: &Context) -> Result<(), Note> {
        if let Err(why) = &context.backup_lifetime {
            return Err(Note::refusal("no-backup", format!("No backup can be taken: {why}.")));
        }
        let stable_end = |span: &Span| -> Reading<Offset> {
            facts.offset(&self.topic.partition(span.partition), Position::StableEnd)
        };
        let stable_ends: Vec<_> = self.spans.iter().map(stable_end).collect();
        for (span, stable_end) in self.spans.iter().zip(stable_ends) {
            let stable_end = stable_end?;
            if stable_end < span.end {
                let message = format!(
                    "A transaction is still open from offset {stable_end} of {}, so a backup cannot \
                     tell which records count. Wait for it to end, or delete only up to there.",
                    self.topic.partition(span.partition)
                );
                return Err(Note::refusal("beyond-stable-offset", message));
            }
        }
        Ok(())
    }
}

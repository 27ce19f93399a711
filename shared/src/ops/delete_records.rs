//! Delete records: move the start of chosen partitions forwards.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Context, Draft, Operation, Wording,
    draft::{existing_partition, existing_topic},
};
use crate::{
    api::Problem,
    facts::{Facts, Gap},
    ids::{Offset, PartitionId, TopicName, TopicPartition},
    input::{Invalid, Selection},
    kafka::{Log, Position},
    note::{Note, Risk},
    plan::{Item, Subject, Value},
    readers::Readers,
    steps::MoveLogStart,
    text::{count, list},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeleteRecords {
    pub cuts: Vec<Cut>,
}

/// Which records go from a topic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cut {
    pub topic: TopicName,
    /// Absent means all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partitions: Option<BTreeSet<PartitionId>>,
    pub before: Boundary,
}

/// The first record that stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Boundary {
    /// Everything that is there at the review goes. What is written later stays.
    End,
    Offset(Offset),
}

impl Cut {
    pub fn new(Selection { topic, partitions }: Selection, before: Boundary) -> Self {
        Self { topic, partitions, before }
    }

    fn selection(&self) -> Selection {
        Selection { topic: self.topic.clone(), partitions: self.partitions.clone() }
    }
}

impl DeleteRecords {
    fn topics(&self) -> Vec<&TopicName> {
        self.cuts.iter().map(|cut| &cut.topic).unique().collect()
    }

    fn boundaries(
        &self,
        facts: &Facts,
        draft: &mut Draft,
    ) -> Result<BTreeMap<TopicPartition, Boundary>, Invalid> {
        if self.cuts.is_empty() {
            return Err(Invalid::new("cuts", "choose at least one topic"));
        }
        let mut boundaries = BTreeMap::new();
        for cut in &self.cuts {
            let selection = cut.selection();
            selection.check()?;
            if matches!(cut.before, Boundary::Offset(Offset(..0))) {
                return Err(Invalid::new("offset", "is negative; \"end\" deletes everything"));
            }
            for at in draft.select(facts, &selection) {
                if boundaries.insert(at.clone(), cut.before).is_some_and(|old| old != cut.before) {
                    return Err(Invalid::new(at, "is listed twice with different offsets"));
                }
            }
        }
        Ok(boundaries)
    }
}

impl Operation for DeleteRecords {
    fn title(&self) -> String {
        format!("Delete records from {}", list(self.topics()))
    }

    fn plan(&self, facts: &Facts, context: &Context) -> Result<Draft, Problem> {
        let mut draft = Draft::default();
        let boundaries = self.boundaries(facts, &mut draft)?;
        let topics = self.topics();
        let rules: BTreeMap<_, _> =
            topics.iter().map(|name| (*name, topic_rules(facts, context, name))).collect();
        let readers = facts.readers();
        for (at, boundary) in &boundaries {
            draft.decide(Subject::Log(at.clone()), |item| {
                plan_partition(facts, readers, &rules[&at.topic], at, *boundary, item)
            });
        }
        draft.confirm_with = Some(match topics[..] {
            [only] => only.to_string(),
            _ => context.cluster.to_string(),
        });
        Ok(draft)
    }

    fn wording(&self, changes: &[&Item]) -> Wording {
        let total = changes.iter().fold(0u64, |sum, item| sum.saturating_add(item.advance()));
        let (records, partitions) = (count(total, "record"), count(changes.len(), "partition"));
        Wording {
            summary: format!(
                "{records} will be deleted from {partitions}, or fewer where compaction or \
                 transactions left gaps."
            ),
            act: format!("Delete {records}"),
        }
    }
}

/// The refusal, or the warning, that holds for every partition of a topic.
type TopicRules = Result<Option<Note>, Note>;

fn topic_rules(facts: &Facts, context: &Context, name: &TopicName) -> TopicRules {
    let settings = facts.topic_settings(name);
    context.policy.allows_deleting(name, existing_topic(facts, name)?)?;
    let settings = settings?;
    match (settings.has_cleanup_policy("compact"), settings.has_cleanup_policy("delete")) {
        (false, _) => Ok(None),
        (true, true) => Ok(Some(Note::warning(
            "compacted",
            format!("{name} is compacted, so a key whose latest value goes is lost altogether."),
        ))),
        (true, false) => Err(Note::refusal(
            "compact-only",
            format!(
                "Kafka deletes no records from {name}, whose cleanup.policy is compact alone. To \
                 empty it, delete and recreate the topic; or set its policy to compact,delete."
            ),
        )),
    }
}

fn plan_partition(
    facts: &Facts,
    readers: &Readers,
    rules: &TopicRules,
    at: &TopicPartition,
    boundary: Boundary,
    item: &mut Item,
) -> Result<MoveLogStart, Note> {
    let topic_id = existing_partition(facts, at)?;
    let (log, stable_end) = (facts.log(at), facts.offset(at, Position::StableEnd));
    item.log = log.clone().ok();
    item.before = item.log.map(|log| Value::LogStart(log.start));
    item.readers = readers.on(at).to_vec();
    let warning = rules.clone()?;
    let log = log?;
    let to = match boundary {
        Boundary::End => log.end,
        Boundary::Offset(offset) if offset > log.end => {
            let message = format!(
                "Offset {offset} is past the end of the log. Choose an offset up to the end, or \
                 delete everything."
            );
            return Err(Note::refusal("past-end", message));
        }
        Boundary::Offset(offset) => offset.max(log.start),
    };
    item.after = Some(Value::LogStart(to));
    if to > log.start {
        item.notes.extend(warning);
        item.notes.extend(open_transaction(log, stable_end?, to));
        item.notes.extend(unread_records(readers, at, log, to));
    }
    let losers = readers.on(at).iter().filter(|one| one.live && one.unread(log, to) > 0);
    Ok(MoveLogStart {
        partition: at.clone(),
        topic_id,
        to,
        known_losers: losers.map(|reader| reader.group.clone()).collect(),
        unchecked_groups: readers.gap.is_some(),
    })
}

fn open_transaction(log: Log, stable_end: Offset, to: Offset) -> Option<Note> {
    let message = "A transaction is still open in the part that goes. If it commits, readers get \
                   only what remains of it.";
    let cut = log.clamp(stable_end).distance_to(to);
    (cut > 0).then(|| Note::warning("open-transaction", message).counting(cut))
}

fn unread_records(readers: &Readers, at: &TopicPartition, log: Log, to: Offset) -> Vec<Note> {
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

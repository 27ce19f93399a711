//! Delete records: move the start of chosen partitions forwards.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Context, Draft, Operation, Wording,
    draft::{existing_topic, locate},
    losses::unread_records,
    methods::Method,
    saving::offer_backup,
};
use crate::{
    api::Problem,
    facts::Facts,
    ids::{Offset, PartitionId, Timestamp, TopicName, TopicPartition},
    input::{Invalid, Selection, check_partition_count, check_time},
    kafka::{Log, Position, Resource},
    note::Note,
    plan::{Item, Subject, Value},
    steps::{KnownLosers, MoveLogStart},
    text::{count, list},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct DeleteRecords {
    pub cuts: Vec<Cut>,
    /// Save the records first, so that an undo can restore them.
    #[serde(default)]
    pub backup: bool,
}

/// Which records go from a topic.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Cut {
    pub topic: TopicName,
    /// Absent means all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partitions: Option<BTreeSet<PartitionId>>,
    pub before: Boundary,
}

/// The first record that stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Boundary {
    /// Everything that is there at the review goes. What is written later stays.
    End,
    Offset(Offset),
    /// The first record stamped at or after this time.
    Time(Timestamp),
    /// The first record that is at most this many milliseconds old.
    OlderThan(u64),
}

impl Cut {
    pub fn new(Selection { topic, partitions }: Selection, before: Boundary) -> Self {
        Self { topic, partitions, before }
    }

    pub fn selection(&self) -> Selection {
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
        for cut in self.cuts.iter().unique() {
            let selection = cut.selection();
            selection.check()?;
            if matches!(cut.before, Boundary::Offset(Offset(..0))) {
                return Err(Invalid::new("offset", "is negative; \"end\" deletes everything"));
            }
            if let Boundary::Time(time) = cut.before {
                check_time(time)?;
            }
            for at in draft.select(facts, &selection) {
                if boundaries.insert(at.clone(), cut.before).is_some_and(|old| old != cut.before) {
                    return Err(Invalid::new(at, "is listed twice with different offsets"));
                }
            }
            check_partition_count(boundaries.len())?;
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
        // Listed beside the topics, the groups' commits can be read beside the logs' sizes.
        facts.readers();
        let topics = self.topics();
        let rules: BTreeMap<_, _> =
            topics.iter().map(|name| (*name, topic_rules(facts, context, name))).collect();
        for (at, boundary) in &boundaries {
            draft.decide(Subject::Log(at.clone()), |item| {
                plan_partition(facts, context.now, &rules[&at.topic], at, *boundary, item)
            });
        }
        offer_backup(facts, context, self.backup, &mut draft);
        draft.confirm_topics(&topics, context);
        Ok(draft)
    }

    fn backup(&self) -> Option<bool> {
        Some(self.backup)
    }

    fn wording(&self, changes: &[&Item]) -> Wording {
        let total = super::sum(changes, Item::advance);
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
    let settings = facts.few_settings.get(&Resource::Topic(name.clone()));
    context.policy.allows_deleting(name, existing_topic(facts, name)?)?;
    let settings = settings?;
    if let Some(obstacle) = Method::DeleteRecords.obstacle(settings) {
        let message = format!(
            "{obstacle} To empty {name}, delete and recreate it (--method recreate); or set its \
             policy to compact,delete."
        );
        return Err(Note::refusal("compact-only", message));
    }
    let message =
        || format!("{name} is compacted, so a key whose latest value goes is lost altogether.");
    Ok(settings.has_cleanup_policy("compact").then(|| Note::warning("compacted", message())))
}

fn plan_partition(
    facts: &Facts,
    now: Timestamp,
    rules: &TopicRules,
    at: &TopicPartition,
    boundary: Boundary,
    item: &mut Item,
) -> Result<MoveLogStart, Note> {
    let (readers, moves) = (facts.readers(), facts.moves());
    let topic_id = locate(facts, at, item)?;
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
        Boundary::Time(time) => before_time(facts, at, log, time, item)?,
        Boundary::OlderThan(age) => before_time(facts, at, log, now.minus_millis(age), item)?,
    };
    item.after = Some(Value::LogStart(to));
    if to > log.start {
        item.notes.extend(warning);
        if moves.is_ok_and(|moves| moves.contains_key(at)) {
            let message = "The partition is being moved. With less to copy, the move may complete at \
                           once, and can then no longer be cancelled.";
            item.notes.push(Note::warning("completes-move", message));
        }
        item.notes.extend(open_transaction(log, stable_end?, to));
        item.notes.extend(unread_records(readers, at, log, to));
    }
    let losers = KnownLosers::among(readers, readers.behind(at, log, to));
    let first_record = match topic_id {
        Some(_) => None,
        None => facts.mark(at, MoveLogStart::FIRST_RECORD)?,
    };
    Ok(MoveLogStart { partition: at.clone(), topic_id, to, losers, first_record })
}

/// The time is looked up only after `log` was read, so "no newer record" cannot take one that
/// was written in between.
fn before_time(
    facts: &Facts,
    at: &TopicPartition,
    log: Log,
    time: Timestamp,
    item: &mut Item,
) -> Result<Offset, Note> {
    let first_newer = facts.mark(at, Position::Time(time))?;
    let to = first_newer.map_or(log.end, |mark| log.clamp(mark.offset));
    if to < log.end {
        let message =
            "The cut stops at the first record that is new enough. Older ones after it stay.";
        item.notes.push(Note::warning("later-old-records-stay", message));
    } else if to > log.start {
        let message = "Every record is older than that, so the partition will be emptied.";
        item.notes.push(Note::warning("emptied", message));
    }
    Ok(to)
}

fn open_transaction(log: Log, stable_end: Offset, to: Offset) -> Option<Note> {
    let message = "A transaction is still open in the part that goes. If it commits, readers get \
                   only what remains of it.";
    let cut = log.clamp(stable_end).distance_to(to);
    (cut > 0).then(|| Note::warning("open-transaction", message).counting(cut))
}

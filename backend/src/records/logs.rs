//! Turns a request into offsets, on a live read.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use weir_shared::{
    api::{Problem, ProblemCode},
    facts::{Facts, Gap, Reading},
    ids::{Offset, PartitionId, TopicId, TopicName, TopicPartition},
    input::{self, Invalid},
    kafka::{Log, Position, Topic},
    records::{RecordQuery, Start},
    text::{count, named},
};

use super::{
    Reader,
    cursor::{Cursor, Direction},
};
use crate::{
    engine::not_found,
    error::Result,
    kafka::{Isolation, Pace, Scan, Span},
};

/// Some of a topic's partitions, and a place in each.
#[derive(Clone)]
pub struct Logs {
    pub topic: TopicName,
    pub id: Option<TopicId>,
    pub isolation: Isolation,
    pub parts: BTreeMap<PartitionId, Part>,
    /// Chosen, but with no known place.
    pub left_out: Vec<PartitionId>,
    /// Places in partitions that cannot be read just now, which cursors must keep.
    pub held: Vec<(PartitionId, Offset)>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Part {
    /// As far as it is to be read.
    pub log: Log,
    /// Where the oldest open transaction begins.
    pub stable: Offset,
    pub at: Offset,
}

impl Part {
    /// At the end of the whole log.
    pub fn read(facts: &Facts, at: &TopicPartition) -> Reading<Self> {
        let (log, stable) = (facts.log(at), facts.offset(at, Position::StableEnd));
        let log = log?;
        Ok(Self { log, stable: log.clamp(stable?), at: log.end })
    }

    pub fn near(self, offset: Offset) -> Self {
        Self { at: self.log.clamp(offset), ..self }
    }
}

impl Reader {
    /// Where `query` starts, and which way a page goes from there.
    pub(super) async fn locate(&self, query: &RecordQuery) -> Result<(Logs, Direction)> {
        let mut cursor = None;
        match &query.start {
            Start::Newest | Start::Oldest => {}
            Start::Offset(offset) => check_offset("start", *offset)?,
            Start::Time(time) => input::check_time(*time)?,
            Start::Group(group) => {
                input::check_group_id(group)?;
                self.permit(self.caller.sight(&self.cluster.name)?.require_group(group)).await?;
            }
            Start::Cursor(text) => cursor = Some(text.parse::<Cursor>()?),
        }
        query.end.map_or(Ok(()), |end| check_offset("end", end))?;
        let direction = match &cursor {
            Some(cursor) => cursor.direction,
            None if query.start == Start::Newest => Direction::Older,
            None => Direction::Newer,
        };
        let logs = |facts: &Facts| Logs::find(facts, &self.topic, query, cursor.as_ref());
        Ok((self.cluster.observe(logs).await?, direction))
    }
}

impl Logs {
    pub fn new(topic: TopicName, id: Option<TopicId>, isolation: Isolation) -> Self {
        let (parts, left_out, held, notes) = Default::default();
        Self { topic, id, isolation, parts, left_out, held, notes }
    }

    fn find(
        facts: &Facts,
        name: &TopicName,
        query: &RecordQuery,
        cursor: Option<&Cursor>,
    ) -> Result<Self, Problem> {
        let topic = facts.topic(name)?.ok_or_else(|| not_found("topic", name))?;
        let isolation = if query.committed { Isolation::Committed } else { Isolation::Uncommitted };
        let mut logs = Self::new(name.clone(), topic.id.clone(), isolation);
        let (mut remarks, mut first_gap) = (BTreeMap::<String, Vec<_>>::new(), None);
        for id in chosen(topic, query, cursor)? {
            let mut remark = |text: String| remarks.entry(text).or_default().push(id);
            let at = name.partition(id);
            let kept = cursor.and_then(|cursor| *cursor.offsets.get(&id)?);
            let part = Part::read(facts, &at);
            match part.and_then(|part| Ok((part, wanted(facts, &at, part, &query.start, kept)?))) {
                Ok((mut part, Some(offset))) => {
                    let goes_on = cursor.is_some_and(|one| one.direction == Direction::Newer);
                    if offset < part.log.start
                        && (goes_on || matches!(query.start, Start::Group(_)))
                    {
                        remark(lost(offset.distance_to(part.log.start)));
                    }
                    part = part.near(offset);
                    if query.committed && part.stable < part.log.end {
                        remark("an open transaction holds later records back".into());
                        part.log.end = part.stable;
                    }
                    part.log.end = part.log.clamp(query.end.unwrap_or(part.log.end));
                    if query.start == Start::Newest {
                        part.at = part.log.end;
                    }
                    logs.parts.insert(id, part);
                }
                Ok((_, None)) if cursor.is_none() => remark("the group has no commit here".into()),
                Ok((_, None)) => {
                    remark("left out, as it could not be read when this listing began".into());
                    logs.left_out.push(id);
                }
                Err(gap) => {
                    remark(format!("cannot be read: {gap}"));
                    first_gap.get_or_insert(gap);
                    match kept {
                        Some(offset) => logs.held.push((id, offset)),
                        None => logs.left_out.push(id),
                    }
                }
            }
        }
        if logs.parts.is_empty() {
            let none = || match &query.start {
                Start::Group(group) => {
                    let message = format!("The group {group} has no commit on these partitions.");
                    Problem::new(ProblemCode::NotFound, message)
                }
                _ => Invalid::new("cursor", "names no offset").into(),
            };
            return Err(first_gap.map_or_else(none, Gap::into));
        }
        logs.notes = remarks.iter().map(|(remark, ids)| note(ids, remark)).collect();
        Ok(logs)
    }

    pub fn scan(&self, pace: Pace, spans: Vec<Span>) -> Scan {
        let (topic, topic_id) = (self.topic.clone(), self.id.clone());
        Scan { topic, topic_id, spans, isolation: self.isolation, pace }
    }

    /// From each place to the end.
    pub fn ahead(&self) -> impl Iterator<Item = Span> {
        self.parts.iter().map(|(id, part)| Span {
            partition: *id,
            start: part.at,
            end: part.log.end,
        })
    }

    pub fn is_partial(&self) -> bool {
        !self.left_out.is_empty() || !self.held.is_empty()
    }

    pub fn remaining(&self) -> u64 {
        self.ahead().map(|span| span.start.distance_to(span.end)).sum()
    }

    pub fn cursor(&self, direction: Direction) -> String {
        let places = self.parts.iter().map(|(id, part)| (*id, part.at)).chain(self.held.clone());
        let offsets = places.map(|(id, at)| (id, Some(at)));
        let offsets = offsets.chain(self.left_out.iter().map(|id| (*id, None))).collect();
        Cursor { direction, topic_id: self.id.clone(), offsets }.to_string()
    }

    /// For the audit trail: `0@15, 1@7`.
    pub fn places(&self) -> String {
        self.parts.iter().map(|(id, part)| format!("{id}@{}", part.at)).join(", ")
    }
}

fn chosen(
    topic: &Topic,
    query: &RecordQuery,
    cursor: Option<&Cursor>,
) -> Result<BTreeSet<PartitionId>, Invalid> {
    let chosen: BTreeSet<_> = match cursor {
        Some(cursor) if cursor.topic_id != topic.id => {
            return Err(Invalid::new("cursor", "is of another topic, or one since recreated"));
        }
        Some(cursor) => cursor.offsets.keys().copied().collect(),
        None if query.partitions.is_empty() => topic.partitions.iter().map(|one| one.id).collect(),
        None => query.partitions.iter().copied().collect(),
    };
    match chosen.iter().find(|id| topic.partition(**id).is_none()) {
        Some(id) => Err(Invalid::new("partitions", format!("the topic has no partition {id}"))),
        None => Ok(chosen),
    }
}

/// Perhaps outside the log.
fn wanted(
    facts: &Facts,
    at: &TopicPartition,
    Part { log, .. }: Part,
    start: &Start,
    kept: Option<Offset>,
) -> Reading<Option<Offset>> {
    Ok(match start {
        Start::Newest => Some(log.end),
        Start::Oldest => Some(log.start),
        Start::Offset(offset) => Some(*offset),
        Start::Time(time) => {
            Some(facts.mark(at, Position::Time(*time))?.map_or(log.end, |mark| mark.offset))
        }
        Start::Group(group) => facts.commits.get(group)?.get(at).map(|commit| commit.offset),
        Start::Cursor(_) => kept,
    })
}

fn check_offset(field: &str, offset: Offset) -> Result<(), Invalid> {
    if offset.0 < 0 { Err(Invalid::new(field, "an offset is never negative")) } else { Ok(()) }
}

/// `Partitions 0 and 1: remark.`
pub fn note(partitions: &[PartitionId], remark: &str) -> String {
    format!("{}: {remark}.", named("Partition", partitions.iter()))
}

pub fn lost(offsets: u64) -> String {
    format!("the log now starts {} further on", count(offsets, "offset"))
}

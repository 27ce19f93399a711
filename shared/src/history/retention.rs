//! Warnings that retention is about to remove unread records.

use std::collections::BTreeMap;

use crate::{
    facts::{Facts, Reading},
    ids::{GroupId, Timestamp, TopicName, TopicPartition},
    kafka::Position,
    text::{count, duration},
    views::size,
};

/// The warning comes in the last quarter of the time or size, and a day ahead at most.
const PART: u64 = 4;
const LONGEST_NOTICE: u64 = 86_400_000;
/// Or when the lag grows fast enough to fill the size within so many seconds.
const SOON: f64 = 3_600.0;

/// A partition on which a group is behind.
pub struct Backlog {
    pub group: GroupId,
    pub at: TopicPartition,
    /// Of the lag, in records a second.
    pub growth: f64,
}

#[derive(Default)]
struct Peril {
    removed: u64,
    expiring: u64,
    notice: u64,
    full_partitions: u64,
}

/// From a live read. What cannot be read gives no warning.
pub fn retention_warnings(facts: &Facts, now: Timestamp, backlogs: &[Backlog]) -> Vec<String> {
    let mut perils = BTreeMap::<(&GroupId, &TopicName), Peril>::new();
    for backlog in backlogs {
        let _ =
            perils.entry((&backlog.group, &backlog.at.topic)).or_default().add(facts, now, backlog);
    }
    let mut warnings = Vec::new();
    for ((group, topic), Peril { removed, expiring, notice, full_partitions }) in perils {
        if removed > 0 {
            let records = count(removed, "record");
            warnings.push(format!("{topic} no longer has {records} that {group} had yet to read."));
        }
        if expiring > 0 {
            let (records, notice) = (count(expiring, "record"), duration(notice / 1000));
            warnings.push(format!(
                "Within {notice}, retention.ms lets Kafka remove {records} of {topic} that {group} \
                 has not read."
            ));
        }
        if full_partitions > 0 {
            let partitions = count(full_partitions, "partition");
            warnings.push(format!(
                "On {partitions} of {topic}, what {group} has not read is about to outgrow \
                 retention.bytes, and Kafka will then remove the oldest of it."
            ));
        }
    }
    warnings
}

impl Peril {
    fn add(&mut self, facts: &Facts, now: Timestamp, backlog: &Backlog) -> Reading<()> {
        let Backlog { group, at, growth } = backlog;
        let (commits, log) = (facts.commits.get(group), facts.log(at));
        let (settings, partition) = (facts.topic_settings(&at.topic), facts.partition(at));
        let (Some(commit), log) = (commits?.get(at), log?) else { return Ok(()) };
        self.removed += commit.offset.distance_to(log.start);
        let (settings, lag) = (settings?, commit.lag(log));
        if lag == 0 || !settings.has_cleanup_policy("delete") {
            return Ok(());
        }
        // No limit is -1.
        let limit = |key| settings.value(key).and_then(|value| value.parse::<u64>().ok());
        if let Some(limit) = limit("retention.bytes")
            && let Ok(bytes) = size(facts, at, partition?.and_then(|partition| partition.leader))
        {
            let each = bytes as f64 / log.records() as f64;
            let room = limit as f64 - lag as f64 * each;
            self.full_partitions +=
                u64::from(room <= (limit / PART) as f64 || room <= growth * each * SOON);
        }
        if let Some(limit) = limit("retention.ms") {
            self.notice = (limit / PART).min(LONGEST_NOTICE);
            let safe = facts.mark(at, Position::Time(now.minus_millis(limit - self.notice)))?;
            let safe = safe.map_or(log.end, |mark| log.clamp(mark.offset));
            self.expiring += log.clamp(commit.offset).distance_to(safe).min(lag);
        }
        Ok(())
    }
}

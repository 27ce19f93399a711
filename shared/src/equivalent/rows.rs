//! The rows of Kafka's files, from a plan's items.

use std::collections::BTreeMap;

use crate::{
    ops::{reset_offsets::OffsetRow, start_moves::Assignment},
    plan::{Item, Subject, Value},
};

/// The commit that each item ends with.
pub fn offset_rows<'a>(items: impl Iterator<Item = &'a Item>, with_groups: bool) -> Vec<OffsetRow> {
    let row = |item: &Item| {
        let Subject::Commit { group, partition: at } = &item.subject else { return None };
        let (group, offset) = (with_groups.then(|| group.clone()), item.offsets().1?);
        Some(OffsetRow { group, topic: at.topic.clone(), partition: at.partition, offset })
    };
    items.filter_map(row).collect()
}

/// Where the items' partitions are, or are moving to, before the plan.
pub fn assignments_before(items: &[&Item]) -> Vec<Assignment> {
    assignments(items, |item| item.before.as_ref())
}

pub fn assignments_after(items: &[&Item]) -> Vec<Assignment> {
    assignments(items, |item| item.after.as_ref())
}

fn assignments(items: &[&Item], side: fn(&Item) -> Option<&Value>) -> Vec<Assignment> {
    let dirs = items.iter().filter_map(|item| match (&item.subject, side(item)?) {
        (
            Subject::Dir { partition, broker },
            Value::Dir(dir) | Value::MovingDir { to: dir, .. },
        ) => Some(((partition, *broker), dir)),
        _ => None,
    });
    let dirs: BTreeMap<_, _> = dirs.collect();
    let assignment = |item: &&Item| {
        let Subject::Replicas(at) = &item.subject else { return None };
        let replicas = side(item)?.destination()?;
        let log_dirs = replicas.iter().map(|id| dirs.get(&(at, *id)).copied().cloned()).collect();
        Some(Assignment { topic: at.topic.clone(), partition: at.partition, replicas, log_dirs })
    };
    items.iter().filter_map(assignment).collect()
}

//! Takes the names that are out of sight out of what is shown, and says so where a total suffers.

use std::{collections::BTreeSet, mem, sync::Arc};

use itertools::Itertools;

use super::Sight;
use crate::{
    facts::Gap,
    note::Note,
    plan::Plan,
    run::Run,
    steps::{KnownLosers, STILL_NEEDS},
    text::count,
    views::{
        DiskMoveRow, GroupDetail, GroupRow, MoveRow, Rows, Survey, TopicDetail, TopicOutline,
        TopicRow,
    },
};

pub trait Redact: Sized {
    /// Whether it may be shown at all.
    fn is_in(&self, _sight: &Sight) -> bool {
        true
    }

    /// Takes out the parts that may not.
    fn redact(&mut self, _sight: &Sight) {}

    fn within(mut self, sight: &Sight) -> Self {
        if !sight.is_full() {
            self.redact(sight);
        }
        self
    }
}

macro_rules! about_one_topic {
    ($($row:ident.$name:ident),*) => {$(
        impl Redact for $row {
            fn is_in(&self, sight: &Sight) -> bool {
                sight.topics.matches(&self.$name)
            }
        }
    )*};
}

about_one_topic!(TopicRow.name, TopicOutline.name, MoveRow.topic, DiskMoveRow.topic);

impl<T: Redact> Redact for Rows<T> {
    fn redact(&mut self, sight: &Sight) {
        self.hidden |= drops(&mut self.rows, |row| row.is_in(sight));
        self.rows.iter_mut().for_each(|row| row.redact(sight));
    }
}

impl Redact for Survey {
    fn redact(&mut self, sight: &Sight) {
        self.topics.redact(sight);
        self.groups.redact(sight);
        self.moves.redact(sight);
        self.disk_moves.redact(sight);
        self.groups_by_topic = Default::default();
    }
}

impl Redact for GroupRow {
    fn is_in(&self, sight: &Sight) -> bool {
        sight.groups.matches(&self.name)
    }

    fn redact(&mut self, sight: &Sight) {
        if self.topics.iter().all(|topic| sight.topics.matches(topic)) {
            return;
        }
        let all = mem::take(&mut self.topics).into_iter().zip(mem::take(&mut self.topic_lags));
        (self.topics, self.topic_lags) =
            all.filter(|(topic, _)| sight.topics.matches(topic)).unzip();
        self.lag = self.topic_lags.iter().flatten().copied().reduce(u64::saturating_add);
        self.gap = Some(Gap::OutOfScope);
    }
}

impl Redact for GroupDetail {
    fn is_in(&self, sight: &Sight) -> bool {
        sight.groups.matches(&self.name)
    }

    fn redact(&mut self, sight: &Sight) {
        for member in &mut self.members {
            member.subscribed.retain(|topic| sight.topics.matches(topic));
            member.assigned.retain(|at| sight.topics.matches(&at.topic));
        }
        if drops(&mut self.partitions, |one| sight.topics.matches(&one.topic)) {
            self.lag = self.partitions.iter().filter_map(|one| one.lag).reduce(u64::saturating_add);
            self.gap = Some(Gap::OutOfScope);
        }
    }
}

impl Redact for TopicDetail {
    fn redact(&mut self, sight: &Sight) {
        for partition in &mut self.partitions {
            partition.readers.retain(|reader| sight.groups.matches(&reader.group));
        }
        if drops(&mut self.groups, |group| sight.groups.matches(&group.name)) {
            self.groups_gap = Some(Gap::OutOfScope);
        }
    }
}

/// A plan's own names are in sight, or it is not shown. The groups that it affects may not be: they
/// are counted, and their risks stay.
impl Redact for Plan {
    fn redact(&mut self, sight: &Sight) {
        let mut affected = BTreeSet::new();
        for item in &mut self.items {
            item.readers.retain(|reader| sight.groups.matches(&reader.group));
            for note in &mut item.notes {
                let Some(group) = note.group.take_if(|group| !sight.groups.matches(group)) else {
                    continue;
                };
                let rest = note.message.strip_prefix(&*group).unwrap_or(" is affected.");
                (note.message, note.records) = (format!("A group outside your scope{rest}"), None);
                affected.insert(group);
            }
            item.notes = mem::take(&mut item.notes).into_iter().unique().collect();
        }
        if !affected.is_empty() {
            let groups = count(affected.len(), "group");
            let message = format!("This affects {groups} outside the scope of your roles.");
            self.notes.push(Note::warning("unnamed-groups", message));
        }
    }
}

impl Redact for Run {
    fn redact(&mut self, sight: &Sight) {
        Arc::make_mut(&mut self.plan).redact(sight);
        for reason in self.results.iter_mut().filter_map(|result| result.reason.as_mut()) {
            if !sight.groups.is_all() && reason.contains(KnownLosers::ONE_MORE) {
                *reason = format!("a group {}", KnownLosers::ONE_MORE);
            }
            if !sight.topics.is_all() && reason.contains(STILL_NEEDS) {
                *reason = format!("left in place: a move {STILL_NEEDS}");
            }
        }
    }
}

/// Keeps what passes, and gives whether anything did not.
fn drops<T>(all: &mut Vec<T>, keep: impl FnMut(&T) -> bool) -> bool {
    let before = all.len();
    all.retain(keep);
    all.len() < before
}

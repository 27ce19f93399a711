//! Which groups read which partitions.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    facts::{Facts, Gap, Reading},
    ids::{GroupId, Offset, TopicPartition},
    kafka::Log,
};

#[derive(Debug, Default)]
pub struct Readers {
    by_partition: FxHashMap<TopicPartition, Vec<Reader>>,
    /// Why some groups may be missing.
    pub gap: Option<Gap>,
}

/// A group's place in a partition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reader {
    pub group: GroupId,
    /// Absent when a member holds the partition but has not committed.
    pub commit: Option<Offset>,
    /// Whether the group has members.
    pub live: bool,
}

impl Reader {
    /// How many records before `cut` this group has not read. With no commit, any may be unread.
    pub fn unread(&self, log: Log, cut: Offset) -> u64 {
        log.clamp(self.commit.unwrap_or(log.start)).distance_to(cut)
    }
}

impl Readers {
    pub fn of_all_groups(facts: &Facts) -> Self {
        let list = match facts.group_list() {
            Ok(list) => list,
            Err(gap) => return Self { gap: Some(gap), ..Self::default() },
        };
        let groups = list.groups.iter().map(|(id, listing)| (id, listing.may_have_members()));
        let readers = Self::among(facts, groups);
        Self { gap: list.gap.clone().or(readers.gap), ..readers }
    }

    /// Looks at these groups alone. Each comes with whether it may have members.
    pub fn among<'a>(facts: &Facts, groups: impl Iterator<Item = (&'a GroupId, bool)>) -> Self {
        let mut readers = Self::default();
        for (group, may_have_members) in groups {
            if let Err(gap) = readers.add(facts, group, may_have_members) {
                readers.gap = Some(gap);
            }
        }
        readers
    }

    pub fn on(&self, partition: &TopicPartition) -> &[Reader] {
        self.by_partition.get(partition).map_or(&[], Vec::as_slice)
    }

    /// The groups that have not read all that lies before `cut`.
    pub fn behind(
        &self,
        at: &TopicPartition,
        log: Log,
        cut: Offset,
    ) -> impl Iterator<Item = &Reader> {
        self.on(at).iter().filter(move |reader| reader.unread(log, cut) > 0)
    }

    fn add(&mut self, facts: &Facts, id: &GroupId, may_have_members: bool) -> Reading<()> {
        let commits = facts.commits.get(id);
        let group = if may_have_members { facts.group(id)? } else { None };
        let members = group.map_or(&[][..], |group| &group.members);
        let commits = commits?;
        let committed = commits.iter().map(|(at, commit)| (at, Some(commit.offset)));
        let assigned = members.iter().flat_map(|member| &member.assigned);
        let uncommitted = assigned.filter(|at| !commits.contains_key(at)).map(|at| (at, None));
        for (at, commit) in committed.chain(uncommitted) {
            let readers = self.by_partition.entry(at.clone()).or_default();
            // Several members of a share group can hold one partition.
            if readers.last().is_none_or(|last| last.group != *id) {
                readers.push(Reader { group: id.clone(), commit, live: !members.is_empty() });
            }
        }
        Ok(())
    }
}

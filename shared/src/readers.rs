//! Which groups read which partitions.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    facts::{Facts, Gap, Reading},
    ids::{GroupId, Offset, PartitionId, TopicName, TopicPartition},
    kafka::Log,
};

#[derive(Debug, Default)]
pub struct Readers {
    /// Two lists of equal length, sorted by the first.
    by_topic: FxHashMap<TopicName, (Vec<PartitionId>, Vec<Reader>)>,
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
    /// With `live_only`, leaves out the groups that are listed as having no members.
    pub fn of_listed_groups(facts: &Facts, live_only: bool) -> Self {
        let list = match facts.group_list() {
            Ok(list) => list,
            Err(gap) => return Self { gap: Some(gap), ..Self::default() },
        };
        let groups = list.groups.iter().map(|(id, listing)| (id, listing.may_have_members()));
        let readers =
            Self::among(facts, groups.filter(|(_, may_be_live)| *may_be_live || !live_only));
        Self { gap: list.gap.clone().or(readers.gap), ..readers }
    }

    /// Looks at these groups alone. Each comes with whether it may have members.
    pub fn among<'a>(facts: &Facts, groups: impl Iterator<Item = (&'a GroupId, bool)>) -> Self {
        let (mut found, mut gap) = (Found::default(), None);
        for (group, may_have_members) in groups {
            gap = add(&mut found, facts, group, may_have_members).err().or(gap);
        }
        let in_order = |(topic, mut readers): (&TopicName, Vec<(PartitionId, Reader)>)| {
            readers.sort_by_key(|(partition, _)| *partition);
            // Several members of a share group can hold one partition.
            readers.dedup();
            (topic.clone(), readers.into_iter().unzip())
        };
        Self { by_topic: found.into_iter().map(in_order).collect(), gap }
    }

    pub fn on(&self, at: &TopicPartition) -> &[Reader] {
        let Some((ids, readers)) = self.by_topic.get(&at.topic) else { return &[] };
        let first = ids.partition_point(|id| *id < at.partition);
        &readers[first..ids.partition_point(|id| *id <= at.partition)]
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
}

type Found<'a> = FxHashMap<&'a TopicName, Vec<(PartitionId, Reader)>>;

fn add<'a>(
    found: &mut Found<'a>,
    facts: &'a Facts,
    id: &GroupId,
    may_have_members: bool,
) -> Reading<()> {
    let commits = facts.commits.get(id);
    let group = if may_have_members { facts.group(id)? } else { None };
    let members = group.map_or(&[][..], |group| &group.members);
    let commits = commits?;
    let committed = commits.iter().map(|(at, commit)| (at, Some(commit.offset)));
    let assigned = members.iter().flat_map(|member| &member.assigned);
    let uncommitted = assigned.filter(|at| !commits.contains_key(at)).map(|at| (at, None));
    let reader = |commit| Reader { group: id.clone(), commit, live: !members.is_empty() };
    for (topic, places) in &committed.chain(uncommitted).chunk_by(|(at, _)| &at.topic) {
        let places = places.map(|(at, commit)| (at.partition, reader(commit)));
        found.entry(topic).or_default().extend(places);
    }
    Ok(())
}

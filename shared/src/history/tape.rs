//! A stretch of one topic's history, in columns.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Player, TopicSample};
use crate::{
    facts::Gap,
    ids::{GroupId, Offset, Timestamp, TopicId, TopicName},
    kafka::GroupKind,
};

/// Thinning keeps the last observation of every so many milliseconds.
const THIN_STEP: i64 = 10 * 60_000;

/// A tape with all of its tracks.
#[derive(Clone, Debug, PartialEq)]
pub struct Reel {
    pub tape: Tape,
    pub tracks: BTreeMap<GroupId, Track>,
}

/// A topic that is recreated begins a new one.
#[derive(Clone, Debug, PartialEq)]
pub struct Tape {
    pub topic: TopicName,
    pub topic_id: Option<TopicId>,
    pub moments: Vec<Moment>,
    /// By partition.
    pub ends: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    pub group: GroupId,
    /// For each moment. `None` if no commit on the topic was seen.
    pub presences: Vec<Option<Presence>>,
    /// By partition.
    pub lanes: BTreeMap<usize, Lane>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lane {
    pub commits: Column,
    /// See [`Place::spared`](super::Place::spared).
    pub spared: Column,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub at: Timestamp,
    /// A gap comes before it.
    pub resumed: bool,
    pub coverage: Coverage,
}

/// Whether a group that was not seen had no commits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Whole,
    /// ACLs may hide groups.
    Limited,
    /// Some could not be read.
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Presence {
    pub kind: GroupKind,
    /// A member reads the topic.
    pub attended: bool,
}

/// A number for each moment, or [`Self::ABSENT`]. It may stop short of the last moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column(pub Vec<i64>);

impl Column {
    pub const ABSENT: i64 = -1;

    pub fn get(&self, index: usize) -> Option<i64> {
        self.0.get(index).copied().filter(|value| *value >= 0)
    }

    fn put(&mut self, index: usize, value: Option<i64>) {
        self.0.resize(index, Self::ABSENT);
        self.0.push(value.unwrap_or(Self::ABSENT));
    }

    fn extend(&mut self, length: usize, other: &Self, indexes: &[usize]) {
        (length..).zip(indexes).for_each(|(to, from)| self.put(to, other.get(*from)));
    }
}

impl Coverage {
    pub(super) fn with(gap: &Gap) -> Self {
        if matches!(gap, Gap::Forbidden(_)) { Self::Limited } else { Self::Failed }
    }
}

impl Tape {
    pub fn end(&self, partition: usize, index: usize) -> Option<Offset> {
        self.ends.get(partition)?.get(index).map(Offset)
    }

    /// The first and the last moment.
    pub fn span(&self) -> (Timestamp, Timestamp) {
        let at = |moment: Option<&Moment>| moment.map_or(Timestamp(0), |moment| moment.at);
        (at(self.moments.first()), at(self.moments.last()))
    }
}

impl Track {
    pub fn presence(&self, index: usize) -> Option<Presence> {
        *self.presences.get(index)?
    }

    /// Whether the group came or went, started or stopped, or was rewound just before `index`.
    fn turns_at(&self, index: usize) -> bool {
        let goes_back = |lane: &Lane| lane.commits.get(index) < lane.commits.get(index - 1);
        self.presence(index) != self.presence(index - 1) || self.lanes.values().any(goes_back)
    }
}

impl Reel {
    pub fn new(topic: TopicName, topic_id: Option<TopicId>) -> Self {
        let tape = Tape { topic, topic_id, moments: Vec::new(), ends: Vec::new() };
        Self { tape, tracks: BTreeMap::new() }
    }

    pub fn push(&mut self, moment: Moment, sample: &TopicSample) {
        let index = self.tape.moments.len();
        self.tape.moments.push(moment);
        for (column, end) in self.ends(sample.ends.len()).zip(&sample.ends) {
            column.put(index, end.map(|end| end.0));
        }
        for group in &sample.groups {
            let track = self.track(&group.name, index);
            track.presences.push(Some(group.presence));
            for place in &group.places {
                let lane = track.lanes.entry(place.partition).or_default();
                lane.commits.put(index, Some(place.commit.0));
                lane.spared.put(index, Some(place.spared));
            }
        }
    }

    /// Appends the little of `later` that is kept for long: an observation every ten minutes, and
    /// those on both sides of a gap and of each turn in a group's life.
    pub fn append_thinned(&mut self, later: &Self) {
        let (moments, length) = (&later.tape.moments, self.tape.moments.len());
        let step = |index: usize| moments.get(index).map(|moment| moment.at.0 / THIN_STEP);
        let is_turn = |index: usize| {
            moments.get(index).is_some_and(|moment| {
                moment.resumed || (index > 0 && later.tracks.values().any(|it| it.turns_at(index)))
            })
        };
        let kept = (0..moments.len())
            .filter(|&index| {
                // The first, so that all topics' tapes of one stretch begin at the same moment.
                let is_first = length + index == 0;
                is_first || step(index) != step(index + 1) || is_turn(index) || is_turn(index + 1)
            })
            .collect_vec();
        self.tape.moments.extend(kept.iter().map(|index| moments[*index]));
        for (column, ends) in self.ends(later.tape.ends.len()).zip(&later.tape.ends) {
            column.extend(length, ends, &kept);
        }
        for (group, from) in &later.tracks {
            let track = self.track(group, length);
            track.presences.extend(kept.iter().map(|index| from.presence(*index)));
            for (partition, from) in &from.lanes {
                let lane = track.lanes.entry(*partition).or_default();
                lane.commits.extend(length, &from.commits, &kept);
                lane.spared.extend(length, &from.spared, &kept);
            }
        }
    }

    pub fn play(&self, player: &mut impl Player) {
        player.tape(&self.tape);
        self.tracks.values().for_each(|track| player.track(&self.tape, track));
    }

    fn ends(&mut self, partitions: usize) -> impl Iterator<Item = &mut Column> {
        self.tape.ends.resize_with(partitions.max(self.tape.ends.len()), Column::default);
        self.tape.ends.iter_mut()
    }

    /// The group's track, brought up to `length` moments.
    fn track(&mut self, group: &GroupId, length: usize) -> &mut Track {
        let new = || Track { group: group.clone(), presences: Vec::new(), lanes: BTreeMap::new() };
        let track = self.tracks.entry(group.clone()).or_insert_with(new);
        track.presences.resize(length, None);
        track
    }
}

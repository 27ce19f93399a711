//! Where a group stood at a moment.

use std::collections::BTreeMap;

use super::{Coverage, Moment, Player, Tape, Track};
use crate::{
    ids::{Offset, PartitionId, Timestamp, TopicId, TopicName, TopicPartition},
    kafka::GroupKind,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Past {
    /// The history begins later, if there is any.
    TooEarly(Option<Timestamp>),
    /// It had no commits then, or none that were seen. With when it last had some.
    Absent(Option<Timestamp>),
    Stood(Stood),
}

/// The last observation of a group at or before a moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Stood {
    pub at: Timestamp,
    pub kind: GroupKind,
    pub commits: BTreeMap<TopicPartition, PastCommit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PastCommit {
    pub offset: Offset,
    pub topic_id: Option<TopicId>,
    /// Where the log ended.
    pub end: Option<Offset>,
}

/// Is played one group's tracks.
pub struct Recall {
    moment: Timestamp,
    since: Option<Timestamp>,
    /// The last time up to `moment` that every group was seen.
    last_whole: Option<Timestamp>,
    topics: BTreeMap<TopicName, Sighting>,
}

/// The last time that the group was seen on a topic.
struct Sighting {
    stood: Stood,
    /// The tape's next moment.
    next: Option<Timestamp>,
    is_gone: bool,
}

impl Recall {
    /// `observed` are the cluster's moments.
    pub fn new(moment: Timestamp, observed: &[Moment]) -> Self {
        let (since, topics) = (observed.first().map(|first| first.at), BTreeMap::new());
        Self { moment, since, last_whole: last_whole(observed, moment), topics }
    }

    pub fn finish(self) -> Past {
        let Some(latest) = self.topics.values().map(|seen| seen.stood.at).max() else {
            return match self.since.is_some_and(|since| since <= self.moment) {
                true => Past::Absent(None),
                false => Past::TooEarly(self.since),
            };
        };
        // Thinning can leave one topic a later observation than another. The older time is told.
        let stands = |seen: &Sighting| {
            !seen.is_gone && (seen.stood.at == latest || seen.next > Some(latest))
        };
        let join = |mut all: Stood, more: Stood| {
            all.commits.extend(more.commits);
            Stood { at: all.at.min(more.at), ..all }
        };
        let stood = self.topics.into_values().filter(stands).map(|seen| seen.stood).reduce(join);
        stood.map_or(Past::Absent(Some(latest)), Past::Stood)
    }
}

impl Player for Recall {
    fn tape(&mut self, _: &Tape) {}

    fn track(&mut self, tape: &Tape, track: &Track) {
        let past = tape.moments.partition_point(|moment| moment.at <= self.moment);
        let seen = (0..past).rev().find_map(|index| Some((index, track.presence(index)?)));
        let Some((index, presence)) = seen else { return };
        let commits = track.lanes.iter().filter_map(|(&partition, lane)| {
            let commit = PastCommit {
                offset: Offset(lane.commits.get(index)?),
                topic_id: tape.topic_id.clone(),
                end: tape.end(partition, index),
            };
            Some((tape.topic.partition(PartitionId(partition.try_into().ok()?)), commit))
        });
        let at = tape.moments[index].at;
        let sighting = Sighting {
            stood: Stood { at, kind: presence.kind, commits: commits.collect() },
            next: tape.moments.get(index + 1).map(|next| next.at),
            is_gone: last_whole(&tape.moments, self.moment).max(self.last_whole) > Some(at),
        };
        self.topics.insert(tape.topic.clone(), sighting);
    }
}

fn last_whole(moments: &[Moment], until: Timestamp) -> Option<Timestamp> {
    let is_it = |one: &&Moment| one.at <= until && one.coverage == Coverage::Whole;
    Some(moments.iter().rfind(is_it)?.at)
}

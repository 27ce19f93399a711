//! Every group's status, kept in memory for the list of groups.

use std::mem;

use rustc_hash::FxHashMap;

use super::{
    Interval, Sample,
    pulse::{Beat, Pulse, Verdict},
};
use crate::{
    access::Sight,
    ids::{GroupId, Timestamp, TopicId, TopicName},
    views::Status,
};

#[derive(Default)]
pub struct Board {
    /// Each sorted by partition.
    pulses: FxHashMap<Reader, Vec<(usize, Pulse)>>,
}

/// A group on a topic.
type Reader = (GroupId, TopicName, Option<TopicId>);

#[derive(Default)]
pub struct Statuses {
    good_until: i64,
    verdicts: FxHashMap<GroupId, Vec<(TopicName, Verdict)>>,
}

impl Board {
    pub fn update(&mut self, sample: &Sample, interval: Interval) -> Statuses {
        let mut before = mem::take(&mut self.pulses);
        let mut verdicts = FxHashMap::<_, Vec<_>>::default();
        for topic in &sample.topics {
            for group in &topic.groups {
                let key = (group.name.clone(), topic.name.clone(), topic.id.clone());
                let known = before.remove(&key).unwrap_or_default();
                let mut pulses = Vec::with_capacity(group.places.len());
                for place in &group.places {
                    let Some(Some(end)) = topic.ends.get(place.partition) else { continue };
                    let attended = group.presence.attended;
                    let beat = Beat::new(sample.at, *end, place.commit, place.spared, attended);
                    let found = known.binary_search_by_key(&place.partition, |(at, _)| *at);
                    let mut pulse = found.map_or(Pulse::new(beat), |index| known[index].1.clone());
                    pulse.beat(beat, false, interval);
                    pulses.push((place.partition, pulse));
                }
                let verdict = pulses.iter().map(|(_, pulse)| pulse.verdict(interval));
                let verdict = verdict.fold(Verdict::default(), Verdict::and);
                verdicts.entry(group.name.clone()).or_default().push((topic.name.clone(), verdict));
                self.pulses.insert(key, pulses);
            }
        }
        Statuses { good_until: sample.at.0 + interval.longest_silence(), verdicts }
    }
}

impl Statuses {
    /// On the topics in sight. `None` if it has not been observed there of late.
    pub fn of(&self, group: &GroupId, sight: &Sight, now: Timestamp) -> Option<Status> {
        let verdicts = self.verdicts.get(group).filter(|_| now.0 <= self.good_until)?;
        let seen = verdicts.iter().filter(|(topic, _)| sight.topics.matches(topic));
        Some(seen.map(|(_, verdict)| *verdict).reduce(Verdict::and)?.status())
    }
}

//! One shard of one sample as it is stored: its differences from the frame before.

use std::{collections::BTreeMap, mem};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use prost::Message;
use weir_shared::{
    history::{Column, GroupSample, Moment, Place, Reel, TopicSample},
    ids::{Offset, Timestamp},
};

use super::{
    columns::next,
    reel::{moment, moment_code, pack, presence, presence_code, unpack},
};

#[derive(Message)]
pub struct Frame {
    #[prost(int64, tag = "1")]
    at: i64,
    #[prost(int64, tag = "2")]
    code: i64,
    /// What the numbers are. Stored only when it changes, and the numbers are then whole.
    #[prost(message, repeated, tag = "3")]
    layout: Vec<TopicLayout>,
    /// For each topic: its ends, then each commit and what it spares.
    #[prost(sint64, repeated, tag = "4")]
    numbers: Vec<i64>,
}

#[derive(Message, Clone, PartialEq)]
struct TopicLayout {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, optional, tag = "2")]
    id: Option<String>,
    #[prost(uint64, tag = "3")]
    partitions: u64,
    #[prost(message, repeated, tag = "4")]
    groups: Vec<GroupLayout>,
}

#[derive(Message, Clone, PartialEq)]
struct GroupLayout {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, tag = "2")]
    presence: i64,
    #[prost(uint32, repeated, tag = "3")]
    partitions: Vec<u32>,
}

impl Frame {
    /// Takes at least one topic.
    pub fn new(moment: Moment, topics: &[&TopicSample]) -> Self {
        let (mut layout, mut numbers) = (Vec::new(), Vec::new());
        for topic in topics {
            numbers.extend(topic.ends.iter().map(|end| end.map_or(Column::ABSENT, |end| end.0)));
            let places = topic.groups.iter().flat_map(|group| &group.places);
            numbers.extend(places.flat_map(|place| [place.commit.0, place.spared]));
            let group = |group: &GroupSample| GroupLayout {
                name: group.name.to_string(),
                presence: presence_code(Some(group.presence)),
                partitions: group.places.iter().map(|place| place.partition as u32).collect(),
            };
            layout.push(TopicLayout {
                name: topic.name.to_string(),
                id: topic.id.as_ref().map(ToString::to_string),
                partitions: topic.ends.len() as u64,
                groups: topic.groups.iter().map(group).collect(),
            });
        }
        numbers.shrink_to_fit();
        Self { at: moment.at.0, code: moment_code(moment), layout, numbers }
    }

    pub fn write(&self, before: Option<&Self>) -> Result<Vec<u8>> {
        let Some(before) = before.filter(|before| before.layout == self.layout) else {
            return pack(self);
        };
        let changes = self.numbers.iter().zip(&before.numbers);
        let numbers = changes.map(|(now, before)| now.wrapping_sub(*before)).collect();
        pack(&Self { at: self.at, code: self.code, layout: Vec::new(), numbers })
    }

    /// Becomes the frame that follows it.
    fn advance(&mut self, data: &[u8]) -> Result<()> {
        let mut next: Self = unpack(data)?;
        if next.layout.is_empty() {
            let fits = !self.layout.is_empty() && next.numbers.len() == self.numbers.len();
            ensure!(fits, "a piece of the history is missing");
            next.layout = mem::take(&mut self.layout);
            for (change, before) in next.numbers.iter_mut().zip(&self.numbers) {
                *change = change.wrapping_add(*before);
            }
        }
        *self = next;
        Ok(())
    }
}

/// The reels that one shard's frames make `after` a time, each topic's oldest first. `wants` is
/// asked of a topic, and of each group on it.
pub fn reels(
    frames: &[Vec<u8>],
    after: Option<Timestamp>,
    wants: impl Fn(&str, Option<&str>) -> bool,
) -> Result<Vec<Reel>> {
    let (mut frame, mut reels) = (Frame::default(), BTreeMap::<_, Vec<Reel>>::new());
    for data in frames {
        frame.advance(data)?;
        let (moment, mut rest) = (moment(Timestamp(frame.at), frame.code)?, &frame.numbers[..]);
        for topic in &frame.layout {
            let places: usize = topic.groups.iter().map(|group| group.partitions.len()).sum();
            let numbers = rest.split_off(..(topic.partitions as usize).saturating_add(2 * places));
            let numbers = numbers.context("a piece of the history is cut short")?;
            if Some(moment.at) <= after || !wants(&topic.name, None) {
                continue;
            }
            let mut sample = topic.sample(numbers.to_vec())?;
            sample.groups.retain(|group| wants(&topic.name, Some(&group.name)));
            let reels = reels.entry(sample.name.clone()).or_default();
            if reels.last().is_none_or(|reel| reel.tape.topic_id != sample.id) {
                reels.push(Reel::new(sample.name.clone(), sample.id.clone()));
            }
            reels.last_mut().into_iter().for_each(|reel| reel.push(moment, &sample));
        }
    }
    Ok(reels.into_values().flatten().collect())
}

impl TopicLayout {
    fn sample(&self, numbers: Vec<i64>) -> Result<TopicSample> {
        let numbers = &mut numbers.into_iter();
        let ends =
            numbers.take(self.partitions as usize).map(|end| (end >= 0).then_some(Offset(end)));
        let (ends, mut groups) = (ends.collect(), Vec::new());
        for group in &self.groups {
            let place = |partition: &u32| -> Result<_> {
                let (commit, spared) = (Offset(next(numbers)?), next(numbers)?);
                Ok(Place { partition: *partition as usize, commit, spared })
            };
            let (name, places) =
                (group.name.as_str().into(), group.partitions.iter().map(place).try_collect()?);
            groups.extend(presence(group.presence).map(|presence| GroupSample {
                name,
                presence,
                places,
            }));
        }
        let (name, id) = (self.name.as_str().into(), self.id.as_deref().map(Into::into));
        Ok(TopicSample { name, id, ends, groups })
    }
}

//! The table of offsets in logs. It is by far the largest, so it is kept by topic: the look-ups for
//! one topic then touch the same memory, and its questions travel side by side.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::{Mutex, PoisonError},
};

use rustc_hash::FxHashMap;

use crate::{
    facts::{Gap, Reading},
    ids::{PartitionId, TopicName, TopicPartition},
    kafka::{Mark, Position},
};

type Place = (PartitionId, Position);
/// `None` when no record matches a time.
type Answer = Reading<Option<Mark>>;

/// Works as a [`Table`](crate::facts::Table) does.
#[derive(Default)]
pub struct Marks {
    answers: FxHashMap<TopicName, BTreeMap<Place, Answer>>,
    questions: Mutex<FxHashMap<TopicName, BTreeSet<Place>>>,
}

impl Marks {
    pub fn get<const N: usize>(
        &self,
        at: &TopicPartition,
        positions: [Position; N],
    ) -> [Answer; N] {
        let known = self.answers.get(&at.topic);
        let answers = positions.map(|position| known?.get(&(at.partition, position)));
        if answers.contains(&None) {
            let open = positions.iter().zip(answers).filter(|(_, answer)| answer.is_none());
            let mut questions = self.questions.lock().unwrap_or_else(PoisonError::into_inner);
            let of_topic = questions.entry(at.topic.clone()).or_default();
            of_topic.extend(open.map(|(position, _)| (at.partition, *position)));
        }
        answers.map(|answer| answer.cloned().unwrap_or(Err(Gap::NotRead)))
    }

    pub fn answer(&mut self, (at, position): (TopicPartition, Position), answer: Answer) {
        self.answers.entry(at.topic).or_default().insert((at.partition, position), answer);
    }

    pub fn take_questions(&mut self) -> Vec<(TopicPartition, Position)> {
        let asked = mem::take(self.questions.get_mut().unwrap_or_else(PoisonError::into_inner));
        let mut open = Vec::with_capacity(asked.values().map(BTreeSet::len).sum());
        for (topic, places) in asked {
            let known = self.answers.get(&topic);
            let places = places.into_iter();
            let places = places.filter(|place| known.is_none_or(|it| !it.contains_key(place)));
            open.extend(places.map(|(id, position)| (topic.partition(id), position)));
        }
        open
    }
}

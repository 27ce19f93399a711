//! The table of offsets in logs. It is by far the largest, so it is kept by topic: the look-ups for
//! one topic then touch the same memory, and its questions travel side by side.

use std::{
    mem,
    sync::{Mutex, PoisonError},
};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    facts::{Gap, Reading},
    ids::{PartitionId, TopicName, TopicPartition},
    kafka::{Mark, Position},
};

type Place = (PartitionId, Position);
type Question = (TopicPartition, Position);
/// `None` when no record matches a time.
type Answer = Reading<Option<Mark>>;

/// Works as a [`Table`](crate::facts::Table) does.
#[derive(Default)]
pub struct Marks {
    /// Each sorted by place.
    answers: FxHashMap<TopicName, Vec<(Place, Answer)>>,
    questions: Mutex<FxHashMap<TopicName, FxHashSet<Place>>>,
}

impl Marks {
    pub fn get<const N: usize>(
        &self,
        at: &TopicPartition,
        positions: [Position; N],
    ) -> [Answer; N] {
        let known = self.of_topic(&at.topic);
        let known = &known[known.partition_point(|((id, _), _)| *id < at.partition)..];
        let known = known.iter().take_while(|((id, _), _)| *id == at.partition);
        let answers = positions.map(|wanted| known.clone().find(|((_, one), _)| *one == wanted));
        if answers.iter().any(Option::is_none) {
            let open = positions.iter().zip(answers).filter(|(_, answer)| answer.is_none());
            let mut questions = self.questions.lock().unwrap_or_else(PoisonError::into_inner);
            let of_topic = questions.entry(at.topic.clone()).or_default();
            of_topic.extend(open.map(|(position, _)| (at.partition, *position)));
        }
        answers.map(|answer| answer.map_or(Err(Gap::NotRead), |(_, answer)| answer.clone()))
    }

    pub fn answer(&mut self, question: Question, answer: Answer) {
        self.learn([(&question, answer)].into_iter());
    }

    /// Quickest where each topic's answers come together. A later answer replaces an earlier one.
    pub fn learn<'a>(&mut self, answers: impl Iterator<Item = (&'a Question, Answer)>) {
        let (mut answers, mut run) = (answers.peekable(), Vec::new());
        while let Some(((at, position), answer)) = answers.next() {
            run.push(((at.partition, *position), answer));
            if answers.peek().is_none_or(|((next, _), _)| next.topic != at.topic) {
                let known = self.answers.entry(at.topic.clone()).or_default();
                known.reserve_exact(run.len());
                known.splice(..0, run.drain(..));
                known.sort_by_key(|(place, _)| *place);
                known.dedup_by_key(|(place, _)| *place);
            }
        }
    }

    pub fn take_questions(&mut self) -> Vec<Question> {
        let asked = mem::take(self.questions.get_mut().unwrap_or_else(PoisonError::into_inner));
        let mut open = Vec::with_capacity(asked.values().map(FxHashSet::len).sum());
        for (topic, places) in asked {
            let known = self.of_topic(&topic);
            let is_open = |place: &Place| known.binary_search_by_key(place, |(it, _)| *it).is_err();
            let places = places.into_iter().filter(is_open).sorted_unstable();
            open.extend(places.map(|(id, position)| (topic.partition(id), position)));
        }
        open
    }

    fn of_topic(&self, topic: &TopicName) -> &[(Place, Answer)] {
        self.answers.get(topic).map_or(&[], Vec::as_slice)
    }
}

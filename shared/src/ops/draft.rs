//! A plan while its planner builds it.

use std::collections::BTreeSet;

use super::Context;
use crate::{
    facts::Facts,
    ids::{PartitionId, TopicId, TopicName, TopicPartition},
    input::{self, Invalid, Selection},
    kafka::Topic,
    note::Note,
    plan::{BrokerLoad, Item, Subject},
    steps::{AnyAction, Step, When},
};

#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// In place of the request's, where what was read gives a better one.
    pub title: Option<String>,
    pub items: Vec<Item>,
    pub steps: Vec<Step>,
    pub notes: Vec<Note>,
    pub confirm_with: Option<String>,
    pub brokers: Vec<BrokerLoad>,
    refused_topics: BTreeSet<TopicName>,
}

impl Draft {
    /// Adds an item that takes one step in the first stage, and gives its index. `decide` fills
    /// the item in, and returns the step's action or the refusal.
    pub fn decide<A: Into<AnyAction>>(
        &mut self,
        subject: Subject,
        decide: impl FnOnce(&mut Item) -> Result<A, Note>,
    ) -> usize {
        let (item, action) = self.consider(subject, decide);
        action.into_iter().for_each(|action| self.step(item, 0, When::InTurn, action));
        item
    }

    /// Like [`Self::decide`], but leaves the steps to the caller. `None` if the item is refused.
    pub fn consider<T>(
        &mut self,
        subject: Subject,
        decide: impl FnOnce(&mut Item) -> Result<T, Note>,
    ) -> (usize, Option<T>) {
        let mut item = Item::new(subject);
        let decided = decide(&mut item).map_err(|refusal| item.refuse(refusal));
        (self.add(item), decided.ok())
    }

    pub fn add(&mut self, item: Item) -> usize {
        self.items.push(item);
        self.items.len() - 1
    }

    pub fn step(&mut self, item: usize, stage: u8, when: When, action: impl Into<AnyAction>) {
        self.steps.push(Step { item, stage, when, action: action.into() });
    }

    pub fn refuse(&mut self, subject: Subject, refusal: Note) {
        self.add(Item { notes: vec![refusal], ..Item::new(subject) });
    }

    /// Takes out the items that do not pass, with their steps, and gives how many those were.
    pub fn retain(&mut self, keep: impl Fn(&Item) -> bool) -> usize {
        let mut places = 0..;
        let places: Vec<_> =
            self.items.iter().map(|item| keep(item).then(|| places.next()).flatten()).collect();
        self.items.retain(keep);
        self.steps.retain_mut(|step| {
            if let When::AfterAny(items) | When::AfterAll(items) = &mut step.when {
                *items = items.iter().filter_map(|item| places[*item]).collect();
            }
            places[step.item].map(|place| step.item = place).is_some()
        });
        places.len() - self.items.len()
    }

    /// Asks for the topic's name to be typed or, for several, the cluster's.
    pub fn confirm_topics(&mut self, topics: &[&TopicName], context: &Context) {
        self.confirm_with = Some(match topics {
            [only] => only.to_string(),
            _ => context.cluster.to_string(),
        });
    }

    /// Says so if the recheck will have no ids to tell a topic from a namesake by.
    pub fn warn_of_missing_ids(&mut self, facts: &Facts) {
        let mut names = self.items.iter().filter_map(|item| item.subject.topic());
        let topic = names.find_map(|name| facts.topics.peek(name)?.as_ref());
        if topic.is_some_and(|topic| topic.id.is_none()) {
            let message = "This cluster has no topic ids, so a topic that is deleted and created \
                           again after this review could be taken for the same one. They come with \
                           inter.broker.protocol.version 2.8.";
            self.notes.push(Note::warning("no-topic-ids", message));
        }
    }

    /// Every partition of `selections`, once.
    pub fn select_all(
        &mut self,
        facts: &Facts,
        selections: &[Selection],
    ) -> Result<BTreeSet<TopicPartition>, Invalid> {
        let selections = input::distinct(selections)?.into_iter();
        Ok(selections.flat_map(|selection| self.select(facts, selection)).collect())
    }

    /// The partitions that `selection` names. A whole topic that cannot be read is refused here.
    pub fn select(&mut self, facts: &Facts, selection: &Selection) -> Vec<TopicPartition> {
        let name = &selection.topic;
        let ids: Vec<PartitionId> = match (&selection.partitions, existing_topic(facts, name)) {
            (Some(chosen), _) => chosen.iter().copied().collect(),
            (None, Ok(topic)) => topic.partitions.iter().map(|partition| partition.id).collect(),
            (None, Err(refusal)) => {
                if self.refused_topics.insert(name.clone()) {
                    self.refuse(Subject::Topic(name.clone()), refusal);
                }
                vec![]
            }
        };
        ids.into_iter().map(|id| name.partition(id)).collect()
    }
}

pub fn existing_topic<'a>(facts: &'a Facts, name: &TopicName) -> Result<&'a Topic, Note> {
    facts.topic(name)?.ok_or_else(|| {
        Note::refusal("no-such-topic", format!("There is no topic {name}. Check its spelling."))
    })
}

/// Ties `item` to the topic as it is now, if that has this partition, and gives the topic's id.
pub fn locate(
    facts: &Facts,
    at: &TopicPartition,
    item: &mut Item,
) -> Result<Option<TopicId>, Note> {
    let topic = existing_topic(facts, &at.topic)?;
    if topic.partition(at.partition).is_none() {
        let last = topic.partitions.len().saturating_sub(1);
        let message = format!("{} has only partitions 0 to {last}. Choose among those.", at.topic);
        return Err(Note::refusal("no-such-partition", message));
    }
    item.topic_id.clone_from(&topic.id);
    Ok(topic.id.clone())
}

//! A plan while its planner builds it.

use crate::{
    facts::Facts,
    ids::{PartitionId, TopicId, TopicName, TopicPartition},
    input::Selection,
    kafka::Topic,
    note::Note,
    plan::{Item, Subject},
    steps::{AnyAction, Step, When},
};

#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub items: Vec<Item>,
    pub steps: Vec<Step>,
    pub notes: Vec<Note>,
    pub confirm_with: Option<String>,
}

impl Draft {
    /// Adds an item that takes one step in the first stage, and gives its index. `decide` fills
    /// the item in, and returns the step's action or the refusal.
    pub fn decide<A: Into<AnyAction>>(
        &mut self,
        subject: Subject,
        decide: impl FnOnce(&mut Item) -> Result<A, Note>,
    ) -> usize {
        let mut item = Item::new(subject);
        match decide(&mut item) {
            Ok(action) => self.step(self.items.len(), 0, When::InTurn, action),
            Err(refusal) => {
                item.after = None;
                item.notes = vec![refusal];
            }
        }
        self.add(item)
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

    /// The partitions that `selection` names. A whole topic that cannot be read is refused here.
    pub fn select(&mut self, facts: &Facts, selection: &Selection) -> Vec<TopicPartition> {
        let name = &selection.topic;
        let ids: Vec<PartitionId> = match (&selection.partitions, existing_topic(facts, name)) {
            (Some(chosen), _) => chosen.iter().copied().collect(),
            (None, Ok(topic)) => topic.partitions.iter().map(|partition| partition.id).collect(),
            (None, Err(refusal)) => {
                self.refuse(Subject::Topic(name.clone()), refusal);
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

/// The id of the topic, if it has this partition.
pub fn existing_partition(facts: &Facts, at: &TopicPartition) -> Result<Option<TopicId>, Note> {
    let topic = existing_topic(facts, &at.topic)?;
    if topic.partition(at.partition).is_none() {
        let last = topic.partitions.len().saturating_sub(1);
        let message = format!("{} has only partitions 0 to {last}. Choose among those.", at.topic);
        return Err(Note::refusal("no-such-partition", message));
    }
    Ok(topic.id.clone())
}

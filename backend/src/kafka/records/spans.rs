//! Where a scan stands in each of its partitions.

use std::collections::{BTreeMap, VecDeque};

use rdkafka::{
    TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    error::KafkaResult,
};
use weir_shared::{
    backup::Span,
    ids::{PartitionId, TopicName},
};

use super::Context;

/// What is left of each span. A few are read at a time, so that few brokers send at once.
pub struct Spans<'a> {
    topic: &'a TopicName,
    pub active: BTreeMap<PartitionId, Span>,
    waiting: VecDeque<Span>,
    at_once: usize,
    /// The sum of the consumer's positions when they were last looked at.
    positions: i128,
}

impl<'a> Spans<'a> {
    pub fn new(topic: &'a TopicName, spans: VecDeque<Span>, at_once: usize) -> Self {
        Self { topic, active: BTreeMap::new(), waiting: spans, at_once, positions: 0 }
    }

    pub fn are_read(&self) -> bool {
        self.active.is_empty() && self.waiting.is_empty()
    }

    /// Starts on waiting spans, as far as there is room.
    pub fn admit(&mut self, consumer: &BaseConsumer<Context>) -> KafkaResult<()> {
        let room = self.at_once.saturating_sub(self.active.len()).min(self.waiting.len());
        if room == 0 {
            return Ok(());
        }
        let mut list = TopicPartitionList::new();
        for span in self.waiting.drain(..room) {
            let offset = rdkafka::Offset::Offset(span.start.0);
            list.add_partition_offset(self.topic, span.partition.0, offset)?;
            self.active.insert(span.partition, span);
        }
        consumer.incremental_assign(&list)
    }

    pub fn leave(&mut self, consumer: &BaseConsumer<Context>, id: PartitionId) -> KafkaResult<()> {
        if self.active.remove(&id).is_none() {
            self.waiting.retain(|span| span.partition != id);
            return Ok(());
        }
        let mut list = TopicPartitionList::new();
        list.add_partition(self.topic, id.0);
        consumer.incremental_unassign(&list)
    }

    /// Whether the consumer has passed transaction markers, of which it shows nothing.
    pub fn moved(&mut self, consumer: &BaseConsumer<Context>) -> KafkaResult<bool> {
        let positions = consumer.position()?;
        let sum = positions
            .elements()
            .iter()
            .flat_map(|one| one.offset().to_raw())
            .map(|offset| i128::from(offset.max(0)))
            .sum();
        Ok(std::mem::replace(&mut self.positions, sum) != sum)
    }

    /// Makes the active spans the next to be admitted, to go on with them from scratch.
    pub fn suspend(&mut self) {
        while let Some((_, span)) = self.active.pop_last() {
            self.waiting.push_front(span);
        }
    }
}

//! Where a leader's log ends, counting the records that its followers lack and no consumer sees yet.

use std::ops::RangeInclusive;

use itertools::Itertools;
use kafka_protocol::messages::{
    ListOffsetsRequest,
    list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic},
};
use weir_shared::ids::{Offset, TopicPartition};

use crate::kafka::{
    Kafka,
    call::{Answers, Batch, Call, Response},
    failure::{Outcome, check},
    round::{Purpose, Round},
    routes::Route,
    wire,
};

/// The protocol's id for a tool that looks at a replica.
const DEBUGGING_REPLICA: i32 = -2;
const LATEST: i64 = -1;

impl Kafka {
    pub async fn leaders_ends(&self, of: &[TopicPartition]) -> Vec<Result<Offset, String>> {
        let items = of.iter().cloned().map(FindEnd).collect_vec();
        let round = Round::new(self, Purpose::Read);
        // A former leader would answer this with its own end, and not say that it leads no more.
        round.locate(&of.iter().map(Route::Leader).collect_vec(), true).await;
        let ends = round.call(&items).await;
        ends.into_iter().map(|end| end.map_err(|failure| failure.text.to_string())).collect()
    }
}

struct FindEnd(TopicPartition);

impl Call for FindEnd {
    type Request = ListOffsetsRequest;
    type Key = TopicPartition;
    type Output = Offset;
    const VERSIONS: RangeInclusive<i16> = 6..=7;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        Route::Leader(&self.0)
    }

    fn key(&self) -> TopicPartition {
        self.0.clone()
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let partitions = batch.items.iter().map(|FindEnd(at)| {
            let entry = ListOffsetsPartition::default().with_partition_index(at.partition.0);
            (at, entry.with_timestamp(LATEST))
        });
        let topics = wire::by_topic(partitions, |name, partitions| {
            ListOffsetsTopic::default().with_name(name).with_partitions(partitions)
        });
        let request = ListOffsetsRequest::default().with_replica_id(DEBUGGING_REPLICA.into());
        Ok(request.with_topics(topics))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        let ends = response.topics.into_iter().flat_map(|topic| {
            wire::partitions(&topic.name, topic.partitions, |found| {
                (found.partition_index, check(found.error_code).map(|()| Offset(found.offset)))
            })
        });
        Ok(ends.collect())
    }
}

//! Moving a log's start.

use std::ops::RangeInclusive;

use kafka_protocol::messages::{
    DeleteRecordsRequest,
    delete_records_request::{DeleteRecordsPartition, DeleteRecordsTopic},
};
use weir_shared::ids::{Offset, TopicPartition};

use crate::kafka::{
    call::{Answers, Batch, Call, Response},
    failure::{Outcome, check},
    routes::Route,
    wire,
};

/// How long the leader waits for its followers. Its own start has moved by then.
const FOLLOWER_WAIT_MS: i32 = 5_000;

pub struct DeleteRecords {
    pub partition: TopicPartition,
    pub before: Offset,
}

impl Call for DeleteRecords {
    type Request = DeleteRecordsRequest;
    type Key = TopicPartition;
    type Output = ();
    const VERSIONS: RangeInclusive<i16> = 2..=2;
    const WRITES: bool = true;

    fn route(&self) -> Route<'_> {
        Route::Leader(&self.partition)
    }

    fn key(&self) -> TopicPartition {
        self.partition.clone()
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let partitions = batch.items.iter().map(|Self { partition: at, before }| {
            let entry = DeleteRecordsPartition::default().with_partition_index(at.partition.0);
            (at, entry.with_offset(before.0))
        });
        let topics = wire::by_topic(partitions, |name, partitions| {
            DeleteRecordsTopic::default().with_name(name).with_partitions(partitions)
        });
        Ok(DeleteRecordsRequest::default().with_topics(topics).with_timeout_ms(FOLLOWER_WAIT_MS))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        let results = response.topics.into_iter().flat_map(|topic| {
            wire::partitions(&topic.name, topic.partitions, |one| {
                (one.partition_index, check(one.error_code))
            })
        });
        Ok(results.collect())
    }
}

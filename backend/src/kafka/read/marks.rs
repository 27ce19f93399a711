//! Offsets in a log.

use std::ops::RangeInclusive;

use kafka_protocol::{
    ResponseError,
    messages::{
        ListOffsetsRequest,
        list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic},
    },
};
use weir_shared::{
    ids::{Offset, Timestamp, TopicPartition},
    kafka::{Mark, Position},
};

use crate::kafka::{
    call::{Answers, Batch, Call, Response, USUAL_LOT},
    failure::{Failure, Outcome, check},
    routes::Route,
    wire,
};

/// Any replica id but the usual one sees past the high watermark.
#[derive(PartialEq)]
pub struct FindMark<const REPLICA: i32 = -1>(pub (TopicPartition, Position));

impl<const REPLICA: i32> FindMark<REPLICA> {
    fn position(&self) -> Position {
        self.0.1
    }

    fn timestamp(&self) -> i64 {
        match self.position() {
            Position::End | Position::StableEnd => -1,
            Position::Start => -2,
            Position::MaxTimestamp => -3,
            // A time before 1970 would be taken for one of the markers above.
            Position::Time(time) => time.0.max(0),
        }
    }
}

impl<const REPLICA: i32> Call for FindMark<REPLICA> {
    type Request = ListOffsetsRequest;
    type Key = TopicPartition;
    type Output = Option<Mark>;
    const VERSIONS: RangeInclusive<i16> = 6..=7;
    const WRITES: bool = false;
    const LANES: usize = 4;

    fn route(&self) -> Route<'_> {
        Route::Leader(&self.0.0)
    }

    fn key(&self) -> TopicPartition {
        self.0.0.clone()
    }

    fn lot(&self) -> &str {
        match self.position() {
            Position::StableEnd => "read committed",
            Position::MaxTimestamp => "version 7",
            Position::Start | Position::End | Position::Time(_) => USUAL_LOT,
        }
    }

    /// A broker finds a log's start and its end sooner if it is asked for one soon after the other,
    /// and one reply is decoded while it works on the next.
    fn capacity(_: i16) -> usize {
        2_500
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        if batch.first.position() == Position::MaxTimestamp && batch.version < 7 {
            let text = "finding the largest timestamp needs Kafka 3.0 or later";
            return Err(Failure::kafka(ResponseError::UnsupportedVersion, Some(text)));
        }
        let partitions = batch.items.iter().map(|item| {
            let (at, _) = &item.0;
            let entry = ListOffsetsPartition::default().with_partition_index(at.partition.0);
            (at, entry.with_timestamp(item.timestamp()))
        });
        let topics = wire::by_topic(partitions, |name, partitions| {
            ListOffsetsTopic::default().with_name(name).with_partitions(partitions)
        });
        Ok(ListOffsetsRequest::default()
            .with_replica_id(REPLICA.into())
            .with_isolation_level((batch.first.position() == Position::StableEnd).into())
            .with_topics(topics))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        let marks = response.topics.into_iter().flat_map(|topic| {
            wire::partitions(&topic.name, topic.partitions, |found| {
                let timestamp = (found.timestamp >= 0).then_some(Timestamp(found.timestamp));
                let mark =
                    (found.offset >= 0).then_some(Mark { offset: Offset(found.offset), timestamp });
                (found.partition_index, check(found.error_code).map(|()| mark))
            })
        });
        Ok(marks.collect())
    }
}

//! Reassignments in flight, and what each disk holds.

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use kafka_protocol::{
    ResponseError,
    messages::{
        DescribeLogDirsRequest, ListPartitionReassignmentsRequest,
        describe_log_dirs_request::DescribableLogDirTopic,
    },
};
use weir_shared::{
    ids::{BrokerId, TopicPartition},
    kafka::{LogDirs, Move, Moves, StoredReplica},
};

use crate::kafka::{
    call::{Answers, Batch, Call, Response},
    failure::{Failure, Outcome, check, check_with},
    routes::Route,
    wire,
};

pub struct ListMoves;

impl Call for ListMoves {
    type Request = ListPartitionReassignmentsRequest;
    type Key = ();
    type Output = Moves;
    const VERSIONS: RangeInclusive<i16> = 0..=0;
    const WRITES: bool = false;
    /// Without a controller, a broker holds the request for a minute.
    const TIME_LIMIT: Duration = Duration::from_millis(5_500);

    fn route(&self) -> Route<'_> {
        Route::Controller
    }

    fn key(&self) {}

    fn request(_: &Batch<Self>) -> Outcome<Self::Request> {
        Ok(ListPartitionReassignmentsRequest::default().with_topics(None))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        check_with(response.error_code, &response.error_message)?;
        let moves = response.topics.into_iter().flat_map(|topic| {
            wire::partitions(&topic.name, topic.partitions, |one| {
                let moving = Move {
                    replicas: wire::brokers(one.replicas),
                    adding: wire::brokers(one.adding_replicas),
                    removing: wire::brokers(one.removing_replicas),
                };
                (one.partition_index, moving)
            })
        });
        let moves = moves.filter(|(_, one)| !(one.adding.is_empty() && one.removing.is_empty()));
        Ok(vec![((), Ok(Moves(moves.collect())))])
    }
}

pub struct DescribeLogDirs(pub BrokerId);

impl Call for DescribeLogDirs {
    type Request = DescribeLogDirsRequest;
    type Key = ();
    type Output = LogDirs;
    const VERSIONS: RangeInclusive<i16> = 2..=4;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        Route::Broker(self.0)
    }

    fn key(&self) {}

    fn request(_: &Batch<Self>) -> Outcome<Self::Request> {
        Ok(DescribeLogDirsRequest::default().with_topics(None))
    }

    fn answers(batch: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        Ok(vec![((), Ok(log_dirs(batch.version, response)?))])
    }
}

/// The size of one partition, which spares its leader the listing of all the others.
pub struct MeasureLog(pub TopicPartition);

impl Call for MeasureLog {
    type Request = DescribeLogDirsRequest;
    type Key = TopicPartition;
    type Output = u64;
    const VERSIONS: RangeInclusive<i16> = DescribeLogDirs::VERSIONS;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        Route::Leader(&self.0)
    }

    fn key(&self) -> TopicPartition {
        self.0.clone()
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let partitions = batch.items.iter().map(|item| (&item.0, item.0.partition.0));
        let topics = wire::by_topic(partitions, |name, partitions| {
            DescribableLogDirTopic::default().with_topic(name).with_partitions(partitions)
        });
        Ok(DescribeLogDirsRequest::default().with_topics(Some(topics)))
    }

    fn answers(batch: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        let replicas = log_dirs(batch.version, response)?.replicas.into_iter();
        Ok(replicas.map(|(at, replica)| (at, Ok(replica.bytes))).collect())
    }
}

fn log_dirs(version: i16, response: Response<DescribeLogDirs>) -> Outcome<LogDirs> {
    check(response.error_code)?;
    // Every broker has a directory. Before version 3, listing none is how it says no.
    if version < 3 && response.results.is_empty() {
        return Err(Failure::kafka(ResponseError::ClusterAuthorizationFailed, None));
    }
    let (mut paths, mut replicas, mut arriving) = (Vec::new(), Vec::new(), Vec::new());
    for online in response.results.into_iter().filter(|dir| dir.error_code == 0) {
        let dir: Arc<str> = online.log_dir.as_str().into();
        paths.push(dir.to_string());
        let stored = online.topics.into_iter().flat_map(|topic| {
            wire::partitions(&topic.name, topic.partitions, |one| (one.partition_index, one))
        });
        for (at, one) in stored {
            let bytes = one.partition_size.max(0).unsigned_abs();
            let list = if one.is_future_key { &mut arriving } else { &mut replicas };
            list.push((at, StoredReplica { dir: dir.clone(), bytes }));
        }
    }
    paths.sort();
    let (replicas, arriving) = (replicas.into_iter().collect(), arriving.into_iter().collect());
    Ok(LogDirs { paths, replicas, arriving })
}

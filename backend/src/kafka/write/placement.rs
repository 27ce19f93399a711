//! Moving replicas between brokers and disks, and electing leaders.

use std::ops::RangeInclusive;

use kafka_protocol::{
    ResponseError,
    messages::{
        AlterPartitionReassignmentsRequest, AlterReplicaLogDirsRequest, ElectLeadersRequest,
        alter_partition_reassignments_request::{ReassignablePartition, ReassignableTopic},
        alter_replica_log_dirs_request::{AlterReplicaLogDir, AlterReplicaLogDirTopic},
        elect_leaders_request::TopicPartitions,
    },
};
use weir_shared::ids::{BrokerId, TopicPartition};

use super::{CONTROLLER_RECORDS, CONTROLLER_TIMEOUT_MS};
use crate::kafka::{
    call::{Answers, Batch, Call, Response},
    failure::{Outcome, check, check_with},
    routes::Route,
    wire,
};

pub struct Reassign {
    pub partition: TopicPartition,
    /// `None` cancels.
    pub replicas: Option<Vec<BrokerId>>,
}

impl Call for Reassign {
    type Request = AlterPartitionReassignmentsRequest;
    type Key = TopicPartition;
    type Output = ();
    const VERSIONS: RangeInclusive<i16> = 0..=0;
    const WRITES: bool = true;

    fn route(&self) -> Route<'_> {
        Route::Controller
    }

    fn key(&self) -> TopicPartition {
        self.partition.clone()
    }

    /// All that the controller takes, since each partition makes one record.
    fn capacity(_: i16) -> usize {
        10_000
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let partitions = batch.items.iter().map(|Self { partition: at, replicas }| {
            let entry = ReassignablePartition::default().with_partition_index(at.partition.0);
            (at, entry.with_replicas(replicas.as_deref().map(wire::broker_ids)))
        });
        let topics = wire::by_topic(partitions, |name, partitions| {
            ReassignableTopic::default().with_name(name).with_partitions(partitions)
        });
        let request = AlterPartitionReassignmentsRequest::default();
        Ok(request.with_topics(topics).with_timeout_ms(CONTROLLER_TIMEOUT_MS))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        check_with(response.error_code, &response.error_message)?;
        let results = response.responses.into_iter().flat_map(|topic| {
            wire::partitions(&topic.name, topic.partitions, |one| {
                (one.partition_index, check_with(one.error_code, &one.error_message))
            })
        });
        Ok(results.collect())
    }
}

pub struct MoveToDir {
    pub broker: BrokerId,
    pub partition: TopicPartition,
    pub dir: String,
}

impl Call for MoveToDir {
    type Request = AlterReplicaLogDirsRequest;
    type Key = TopicPartition;
    type Output = ();
    const VERSIONS: RangeInclusive<i16> = 1..=2;
    const WRITES: bool = true;

    fn route(&self) -> Route<'_> {
        Route::Broker(self.broker)
    }

    fn key(&self) -> TopicPartition {
        self.partition.clone()
    }

    fn lot(&self) -> &str {
        &self.dir
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let partitions = batch.items.iter().map(|Self { partition: at, .. }| (at, at.partition.0));
        let topics = wire::by_topic(partitions, |name, partitions| {
            AlterReplicaLogDirTopic::default().with_name(name).with_partitions(partitions)
        });
        let dir = AlterReplicaLogDir::default().with_path(wire::text(&batch.first.dir));
        Ok(AlterReplicaLogDirsRequest::default().with_dirs(vec![dir.with_topics(topics)]))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        let results = response.results.into_iter().flat_map(|topic| {
            wire::partitions(&topic.topic_name, topic.partitions, |one| {
                (one.partition_index, check(one.error_code))
            })
        });
        Ok(results.collect())
    }
}

pub struct ElectLeader(pub TopicPartition);

impl Call for ElectLeader {
    type Request = ElectLeadersRequest;
    type Key = TopicPartition;
    type Output = ();
    const VERSIONS: RangeInclusive<i16> = 2..=2;
    const WRITES: bool = true;

    fn route(&self) -> Route<'_> {
        Route::Controller
    }

    fn key(&self) -> TopicPartition {
        self.0.clone()
    }

    fn capacity(_: i16) -> usize {
        CONTROLLER_RECORDS
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        const PREFERRED: i8 = 0;
        let partitions = batch.items.iter().map(|Self(at)| (at, at.partition.0));
        let topics = wire::by_topic(partitions, |name, partitions| {
            TopicPartitions::default().with_topic(name).with_partitions(partitions)
        });
        Ok(ElectLeadersRequest::default()
            .with_election_type(PREFERRED)
            .with_topic_partitions(Some(topics))
            .with_timeout_ms(CONTROLLER_TIMEOUT_MS))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        check(response.error_code)?;
        let results = response.replica_election_results.into_iter().flat_map(|topic| {
            wire::partitions(&topic.topic, topic.partition_result, |one| {
                let already_leads = one.error_code == ResponseError::ElectionNotNeeded.code();
                let code = if already_leads { 0 } else { one.error_code };
                (one.partition_id, check_with(code, &one.error_message))
            })
        });
        Ok(results.collect())
    }
}

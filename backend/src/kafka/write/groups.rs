//! Changing commits, and deleting groups.

use std::ops::RangeInclusive;

use kafka_protocol::messages::{
    DeleteGroupsRequest, OffsetCommitRequest, OffsetDeleteRequest,
    offset_commit_request::{OffsetCommitRequestPartition, OffsetCommitRequestTopic},
    offset_delete_request::{OffsetDeleteRequestPartition, OffsetDeleteRequestTopic},
};
use weir_shared::{
    ids::{GroupId, TopicPartition},
    kafka::Commit,
};

use crate::kafka::{
    call::{Answers, Batch, Call, Response},
    failure::{Outcome, check},
    routes::Route,
    wire,
};

/// A coordinator stores a request as one batch of records, of at most 1 MB by default.
const BATCH_BYTES: usize = 800_000;

fn record_bytes(group: &GroupId, partition: &TopicPartition) -> usize {
    group.len() + partition.topic.len() + 80
}

pub struct SetCommit {
    pub group: GroupId,
    pub partition: TopicPartition,
    pub commit: Commit,
}

impl Call for SetCommit {
    type Request = OffsetCommitRequest;
    type Key = TopicPartition;
    type Output = ();
    /// Version 9 tells a missing or share group from a busy one.
    const VERSIONS: RangeInclusive<i16> = 8..=9;
    const WRITES: bool = true;

    fn route(&self) -> Route<'_> {
        Route::Coordinator(&self.group)
    }

    fn key(&self) -> TopicPartition {
        self.partition.clone()
    }

    fn lot(&self) -> &str {
        &self.group
    }

    fn capacity(_: i16) -> usize {
        BATCH_BYTES
    }

    fn weight(&self) -> usize {
        record_bytes(&self.group, &self.partition) + self.commit.metadata.len()
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let partitions = batch.items.iter().map(|Self { partition: at, commit, .. }| {
            let entry = OffsetCommitRequestPartition::default()
                .with_partition_index(at.partition.0)
                .with_committed_offset(commit.offset.0)
                .with_committed_leader_epoch(-1)
                .with_committed_metadata(Some(wire::text(&commit.metadata)));
            (at, entry)
        });
        let topics = wire::by_topic(partitions, |name, partitions| {
            OffsetCommitRequestTopic::default().with_name(name).with_partitions(partitions)
        });
        Ok(OffsetCommitRequest::default()
            .with_group_id(wire::text(&batch.first.group))
            .with_generation_id_or_member_epoch(-1)
            .with_topics(topics))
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

pub struct DeleteCommit {
    pub group: GroupId,
    pub partition: TopicPartition,
}

impl Call for DeleteCommit {
    type Request = OffsetDeleteRequest;
    type Key = TopicPartition;
    type Output = ();
    const VERSIONS: RangeInclusive<i16> = 0..=0;
    const WRITES: bool = true;

    fn route(&self) -> Route<'_> {
        Route::Coordinator(&self.group)
    }

    fn key(&self) -> TopicPartition {
        self.partition.clone()
    }

    fn lot(&self) -> &str {
        &self.group
    }

    fn capacity(_: i16) -> usize {
        BATCH_BYTES
    }

    fn weight(&self) -> usize {
        record_bytes(&self.group, &self.partition)
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let partitions = batch.items.iter().map(|Self { partition: at, .. }| {
            (at, OffsetDeleteRequestPartition::default().with_partition_index(at.partition.0))
        });
        let topics = wire::by_topic(partitions, |name, partitions| {
            OffsetDeleteRequestTopic::default().with_name(name).with_partitions(partitions)
        });
        let group = wire::text(&batch.first.group);
        Ok(OffsetDeleteRequest::default().with_group_id(group).with_topics(topics))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        check(response.error_code)?;
        let results = response.topics.into_iter().flat_map(|topic| {
            wire::partitions(&topic.name, topic.partitions, |one| {
                (one.partition_index, check(one.error_code))
            })
        });
        Ok(results.collect())
    }
}

pub struct DeleteGroup(pub GroupId);

impl Call for DeleteGroup {
    type Request = DeleteGroupsRequest;
    type Key = GroupId;
    type Output = ();
    const VERSIONS: RangeInclusive<i16> = 2..=2;
    const WRITES: bool = true;

    fn route(&self) -> Route<'_> {
        Route::Coordinator(&self.0)
    }

    fn key(&self) -> GroupId {
        self.0.clone()
    }

    /// Each group costs a record for every commit that it has.
    fn capacity(_: i16) -> usize {
        50
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let groups = batch.items.iter().map(|item| wire::text(&item.0));
        Ok(DeleteGroupsRequest::default().with_groups_names(groups.collect()))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        let results = response.results.iter();
        Ok(results.map(|one| (one.group_id.as_str().into(), check(one.error_code))).collect())
    }
}

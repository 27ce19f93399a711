//! Changing a share group's start offsets.

use std::ops::RangeInclusive;

use itertools::Itertools;
use kafka_protocol::messages::{
    AlterShareGroupOffsetsRequest, DeleteShareGroupOffsetsRequest,
    alter_share_group_offsets_request::{
        AlterShareGroupOffsetsRequestPartition, AlterShareGroupOffsetsRequestTopic,
    },
    delete_share_group_offsets_request::DeleteShareGroupOffsetsRequestTopic,
};
use rustc_hash::{FxHashMap, FxHashSet};
use weir_shared::{
    ids::{GroupId, Offset, PartitionId, TopicName, TopicPartition},
    kafka::Commits,
};

use super::{Queue, Results, groups::DeleteCommit, send_merged};
use crate::kafka::{
    call::{Answers, Batch, Call, Response},
    failure::{Failure, Outcome, Stage, check_with},
    read::commits::FetchShareOffsets,
    round::Round,
    routes::Route,
    wire,
};

pub struct SetShareOffset {
    pub group: GroupId,
    pub partition: TopicPartition,
    pub start: Offset,
}

impl Call for SetShareOffset {
    type Request = AlterShareGroupOffsetsRequest;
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

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let partitions = batch.items.iter().map(|Self { partition: at, start, .. }| {
            let entry = AlterShareGroupOffsetsRequestPartition::default();
            (at, entry.with_partition_index(at.partition.0).with_start_offset(start.0))
        });
        let topics = wire::by_topic(partitions, |name, partitions| {
            let entry = AlterShareGroupOffsetsRequestTopic::default();
            entry.with_topic_name(name).with_partitions(partitions)
        });
        let group = wire::text(&batch.first.group);
        Ok(AlterShareGroupOffsetsRequest::default().with_group_id(group).with_topics(topics))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        check_with(response.error_code, &response.error_message)?;
        let results = response.responses.into_iter().flat_map(|topic| {
            wire::partitions(&topic.topic_name, topic.partitions, |one| {
                (one.partition_index, check_with(one.error_code, &one.error_message))
            })
        });
        Ok(results.collect())
    }
}

/// Kafka deletes a share group's offsets by the whole topic. So a topic is sent only if the writes
/// name every partition of it that has an offset.
pub(super) async fn delete_offsets(round: &Round<'_>, queue: Queue<DeleteCommit>) -> Results {
    type Named = (Vec<usize>, FxHashSet<PartitionId>);
    let mut groups = FxHashMap::<GroupId, FxHashMap<TopicName, Named>>::default();
    for (index, DeleteCommit { group, partition }) in queue.indexes.into_iter().zip(queue.items) {
        let (indexes, named) = groups.entry(group).or_default().entry(partition.topic).or_default();
        indexes.push(index);
        named.insert(partition.partition);
    }
    let fetches = groups.keys().cloned().map(FetchShareOffsets).collect_vec();
    let offsets = round.call(&fetches).await;

    let (mut whole, mut refused) = (Vec::new(), Vec::new());
    for ((group, topics), offsets) in groups.into_iter().zip(offsets) {
        for (topic, (indexes, named)) in topics {
            match check_whole(&topic, &named, &offsets) {
                Ok(()) => whole.push((indexes, DeleteShareOffsets { group: group.clone(), topic })),
                Err(failure) => {
                    refused.extend(indexes.into_iter().map(|i| (i, Err(failure.clone()))))
                }
            }
        }
    }
    refused.extend(send_merged(round, whole).await);
    refused
}

fn check_whole(
    topic: &TopicName,
    named: &FxHashSet<PartitionId>,
    offsets: &Outcome<Commits>,
) -> Outcome<()> {
    let offsets = offsets.as_ref().map_err(|failure| failure.clone().unsent())?;
    let all = offsets.as_slice();
    let onwards = all[all.partition_point(|(at, _)| at.topic < *topic)..].iter();
    let mut of_topic = onwards.take_while(|(at, _)| at.topic == *topic);
    if of_topic.all(|(at, _)| named.contains(&at.partition)) {
        return Ok(());
    }
    let text = format!("a share group's offsets can be deleted only for the whole of {topic}");
    Err(Failure::new(Stage::Unsent, text))
}

struct DeleteShareOffsets {
    group: GroupId,
    topic: TopicName,
}

impl Call for DeleteShareOffsets {
    type Request = DeleteShareGroupOffsetsRequest;
    type Key = TopicName;
    type Output = ();
    const VERSIONS: RangeInclusive<i16> = 0..=0;
    const WRITES: bool = true;

    fn route(&self) -> Route<'_> {
        Route::Coordinator(&self.group)
    }

    fn key(&self) -> TopicName {
        self.topic.clone()
    }

    fn lot(&self) -> &str {
        &self.group
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let topics = batch.items.iter().map(|item| {
            DeleteShareGroupOffsetsRequestTopic::default().with_topic_name(wire::text(&item.topic))
        });
        Ok(DeleteShareGroupOffsetsRequest::default()
            .with_group_id(wire::text(&batch.first.group))
            .with_topics(topics.collect()))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        check_with(response.error_code, &response.error_message)?;
        let results = response.responses.iter().map(|one| {
            (one.topic_name.as_str().into(), check_with(one.error_code, &one.error_message))
        });
        Ok(results.collect())
    }
}

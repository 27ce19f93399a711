//! A group's commits, or a share group's start offsets.

use std::ops::RangeInclusive;

use futures::join;
use itertools::Itertools;
use kafka_protocol::{
    ResponseError,
    messages::{
        DescribeShareGroupOffsetsRequest, OffsetFetchRequest,
        describe_share_group_offsets_request::DescribeShareGroupOffsetsRequestGroup,
        offset_fetch_request::OffsetFetchRequestGroup,
    },
    protocol::StrBytes,
};
use weir_shared::{
    ids::{GroupId, Offset, TopicPartition},
    kafka::{Commit, Commits, GroupKind},
};

use super::{KnownGroup, groups::is_other_kind};
use crate::kafka::{
    call::{Answers, Batch, Call, Response},
    failure::{Outcome, check, check_with},
    round::Round,
    routes::Route,
    wire,
};

/// One outcome for each group, in order.
pub async fn read(round: &Round<'_>, groups: &[KnownGroup]) -> Vec<Outcome<Commits>> {
    let (shares, others): (Vec<_>, Vec<_>) =
        (0..groups.len()).partition(|&index| groups[index].1 == Some(GroupKind::Share));
    let (shares, others) = join!(
        fetch(round, groups, shares, FetchShareOffsets),
        fetch(round, groups, others, FetchCommits),
    );
    let mut found = vec![Ok(Commits::new()); groups.len()];
    for (index, outcome) in shares.into_iter().chain(others) {
        if !outcome.as_ref().is_err_and(|failure| failure.is(ResponseError::GroupIdNotFound)) {
            found[index] = outcome;
        }
    }

    // To OffsetFetch, a share group looks like a group without commits.
    let may_share =
        |&i: &usize| groups[i].1.is_none() && found[i].as_ref().is_ok_and(Commits::is_empty);
    let unsure = (0..groups.len()).filter(may_share).collect_vec();
    for (index, outcome) in fetch(round, groups, unsure, FetchShareOffsets).await {
        if !outcome.as_ref().is_err_and(is_other_kind) {
            found[index] = outcome;
        }
    }
    found
}

async fn fetch<C: Call>(
    round: &Round<'_>,
    groups: &[KnownGroup],
    indexes: Vec<usize>,
    item: fn(GroupId) -> C,
) -> Vec<(usize, Outcome<C::Output>)> {
    let items = indexes.iter().map(|&index| item(groups[index].0.clone())).collect_vec();
    indexes.into_iter().zip(round.call(&items).await).collect()
}

struct FetchCommits(GroupId);

/// The first version that takes many groups.
const BATCHED: i16 = 8;

/// The older and the batched response name their fields alike, but share no type.
macro_rules! commits {
    ($group:expr) => {
        check($group.error_code).and_then(|()| {
            gather($group.topics.into_iter().flat_map(|topic| {
                wire::partitions(&topic.name, topic.partitions, |one| {
                    let commit = commit(one.committed_offset, one.metadata);
                    (one.partition_index, check(one.error_code).map(|()| commit))
                })
            }))
        })
    };
}

impl Call for FetchCommits {
    type Request = OffsetFetchRequest;
    type Key = GroupId;
    type Output = Commits;
    const VERSIONS: RangeInclusive<i16> = 7..=8;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        Route::Coordinator(&self.0)
    }

    fn key(&self) -> GroupId {
        self.0.clone()
    }

    fn capacity(version: i16) -> usize {
        if version < BATCHED { 1 } else { 1_000 }
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let request = OffsetFetchRequest::default();
        if batch.version < BATCHED {
            return Ok(request.with_group_id(wire::text(&batch.first.0)).with_topics(None));
        }
        let groups = batch.items.iter().map(|item| {
            OffsetFetchRequestGroup::default().with_group_id(wire::text(&item.0)).with_topics(None)
        });
        Ok(request.with_groups(groups.collect()))
    }

    fn answers(batch: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        if batch.version < BATCHED {
            return Ok(vec![(batch.first.key(), commits!(response))]);
        }
        let groups = response.groups.into_iter();
        Ok(groups.map(|group| (group.group_id.as_str().into(), commits!(group))).collect())
    }
}

pub struct FetchShareOffsets(pub GroupId);

impl Call for FetchShareOffsets {
    type Request = DescribeShareGroupOffsetsRequest;
    type Key = GroupId;
    type Output = Commits;
    const VERSIONS: RangeInclusive<i16> = 0..=1;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        Route::Coordinator(&self.0)
    }

    fn key(&self) -> GroupId {
        self.0.clone()
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let groups = batch.items.iter().map(|item| {
            DescribeShareGroupOffsetsRequestGroup::default()
                .with_group_id(wire::text(&item.0))
                .with_topics(None)
        });
        Ok(DescribeShareGroupOffsetsRequest::default().with_groups(groups.collect()))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        let groups = response.groups.into_iter().map(|group| {
            let starts = group.topics.into_iter().flat_map(|topic| {
                wire::partitions(&topic.topic_name, topic.partitions, |one| {
                    let checked = check_with(one.error_code, &one.error_message);
                    // -1 where the broker does not say.
                    let share_lag = u64::try_from(one.lag).ok();
                    let start =
                        commit(one.start_offset, None).map(|start| Commit { share_lag, ..start });
                    (one.partition_index, checked.map(|()| start))
                })
            });
            let checked = check_with(group.error_code, &group.error_message);
            (group.group_id.as_str().into(), checked.and_then(|()| gather(starts)))
        });
        Ok(groups.collect())
    }
}

fn commit(offset: i64, metadata: Option<StrBytes>) -> Option<Commit> {
    let metadata = metadata.as_deref().unwrap_or_default().to_owned();
    (offset >= 0).then_some(Commit::new(Offset(offset), metadata))
}

/// One partition's error fails the group, since a commit left out would pass for no commit.
fn gather(
    partitions: impl Iterator<Item = (TopicPartition, Outcome<Option<Commit>>)>,
) -> Outcome<Commits> {
    let found = partitions.filter_map(|(at, found)| Some(found.transpose()?.map(|it| (at, it))));
    // From a list of known length, the map takes no more room than it needs.
    Ok(found.collect::<Outcome<Vec<_>>>()?.into_iter().collect())
}

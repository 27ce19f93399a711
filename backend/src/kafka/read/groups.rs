//! Describing groups. Each kind has a call of its own, to which the other kinds look missing.

use std::{marker::PhantomData, ops::RangeInclusive};

use futures::join;
use itertools::Itertools;
use kafka_protocol::{ResponseError, messages, protocol::Request};
use weir_shared::{
    ids::GroupId,
    kafka::{AclResource, Group, GroupKind, Rights},
};

use super::{KnownGroup, group_list::IsListed};
use crate::kafka::{
    call::{Answers, Batch, Call, Response},
    failure::{Failure, Outcome, Stage},
    round::Round,
    routes::Route,
    wire,
};

type Found = Outcome<Option<Group>>;

/// One outcome for each group, in order, and the rights that were told, of missing groups too.
pub async fn read(
    round: &Round<'_>,
    groups: &[KnownGroup],
) -> (Vec<Found>, Vec<(AclResource, Rights)>) {
    let mut told = Vec::new();
    let mut found: Vec<Found> = vec![Ok(None); groups.len()];
    for likely in [true, false] {
        let wanted = |kind: GroupKind| {
            let open = groups.iter().enumerate().filter(|(i, _)| matches!(found[*i], Ok(None)));
            let wanted = open.filter(|(_, (_, known))| is_likely(kind, *known) == likely);
            wanted.map(|(index, (id, _))| (index, id.clone())).collect_vec()
        };
        let (classic, consumer, streams, share) = join!(
            describe::<messages::DescribeGroupsRequest>(round, wanted(GroupKind::Classic)),
            describe::<messages::ConsumerGroupDescribeRequest>(round, wanted(GroupKind::Consumer)),
            describe::<messages::StreamsGroupDescribeRequest>(round, wanted(GroupKind::Streams)),
            describe::<messages::ShareGroupDescribeRequest>(round, wanted(GroupKind::Share)),
        );
        for (index, described) in [classic, consumer, streams, share].into_iter().flatten() {
            let outcome = match described {
                Ok((group, rights)) => {
                    told.push((AclResource::Group(groups[index].0.clone()), rights));
                    Ok((group.state != "Dead").then_some(group))
                }
                Err(failure) if is_other_kind(&failure) => Ok(None),
                Err(failure) => Err(failure),
            };
            if matches!((&found[index], &outcome), (Ok(None), _) | (Err(_), Ok(Some(_)))) {
                found[index] = outcome;
            }
        }
    }

    // A group of some later kind, or one that changed kind just now, has looked missing to all.
    let missing = found.iter().positions(|found| matches!(found, Ok(None))).collect_vec();
    let items = missing.iter().map(|&index| IsListed(groups[index].0.clone())).collect_vec();
    for (index, listed) in missing.into_iter().zip(round.call(&items).await) {
        found[index] = match listed {
            Ok(true) => {
                Err(Failure::new(Stage::Answered, "Kafka lists the group, but did not describe it"))
            }
            Err(failure) if !failure.is(ResponseError::GroupIdNotFound) => Err(failure),
            Ok(false) | Err(_) => Ok(None),
        };
    }
    (found, told)
}

fn is_likely(kind: GroupKind, known: Option<GroupKind>) -> bool {
    known.map_or(matches!(kind, GroupKind::Classic | GroupKind::Consumer), |known| known == kind)
}

/// Whether a call failed only because it knows no such group, or the broker no such call.
pub fn is_other_kind(failure: &Failure) -> bool {
    failure.is(ResponseError::GroupIdNotFound) || failure.is(ResponseError::UnsupportedVersion)
}

async fn describe<R: Describer>(
    round: &Round<'_>,
    groups: Vec<(usize, GroupId)>,
) -> Vec<(usize, Outcome<(Group, Rights)>)> {
    let (indexes, items): (Vec<_>, Vec<_>) =
        groups.into_iter().map(|(index, id)| (index, Describe::<R>(id, PhantomData))).unzip();
    indexes.into_iter().zip(round.call(&items).await).collect()
}

/// The request that describes one kind of group.
pub trait Describer: Request<Response: Send> + Send + Sync + 'static {
    const KNOWN_VERSIONS: RangeInclusive<i16>;

    fn of(groups: Vec<messages::GroupId>) -> Self;

    fn groups(response: Self::Response) -> Vec<(GroupId, Outcome<(Group, Rights)>)>;
}

struct Describe<R>(GroupId, PhantomData<R>);

impl<R: Describer> Call for Describe<R> {
    type Request = R;
    type Key = GroupId;
    type Output = (Group, Rights);
    const VERSIONS: RangeInclusive<i16> = R::KNOWN_VERSIONS;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        Route::Coordinator(&self.0)
    }

    fn key(&self) -> GroupId {
        self.0.clone()
    }

    fn capacity(_: i16) -> usize {
        1_000
    }

    fn request(batch: &Batch<Self>) -> Outcome<R> {
        Ok(R::of(batch.items.iter().map(|item| wire::text(&item.0)).collect()))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        Ok(R::groups(response))
    }
}

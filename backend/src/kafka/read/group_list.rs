//! Which groups exist. Each broker lists those that it coordinates.

use std::ops::RangeInclusive;

use itertools::Itertools;
use kafka_protocol::messages::{ListGroupsRequest, list_groups_response::ListedGroup};
use rustc_hash::{FxHashMap, FxHashSet};
use weir_shared::{
    facts::Gap,
    ids::{BrokerId, GroupId},
    kafka::{AclOperation, GroupKind, GroupList, GroupListing},
};

use super::hidden;
use crate::kafka::{
    call::{Answers, Batch, Call, Response, left_out},
    failure::{Failure, Outcome, check},
    round::Round,
    routes::Route,
};

pub async fn read(round: &Round<'_>) -> Outcome<GroupList> {
    let offsets_topic = round.offsets_topic().await;
    let Some(cluster) = round.cluster.get() else {
        return Err(offsets_topic.clone().err().unwrap_or_else(left_out));
    };
    let mut list = GroupList::default();
    // Without it, Kafka silently lists only the groups that the principal may describe.
    if cluster.rights.lacks(AclOperation::Describe) {
        list.gap = Some(hidden::lacking(AclOperation::Describe, "the cluster"));
    }
    match offsets_topic {
        Ok(Some(topic)) => {
            if let Some(offline) = topic.partitions.iter().find(|one| one.leader.is_none()) {
                let brokers = offline.replicas.iter().map(|id| format!("broker {id}")).join(", ");
                let why = format!(
                    "a partition of the offsets topic has no leader; it is kept on {brokers}"
                );
                list.gap = Some(Gap::unknown(why));
            }
        }
        Err(failure) if !failure.is_forbidden() => list.gap = Some(failure.clone().into()),
        Ok(None) | Err(_) => {}
    }

    let brokers = cluster.brokers.iter().map(|broker| ListGroups(broker.id)).collect_vec();
    let listings = round.call(&brokers).await;
    if let (Some(Err(failure)), true) = (listings.first(), listings.iter().all(Result::is_err)) {
        return Err(Failure::clone(failure));
    }
    let mut coordinators = FxHashMap::default();
    for (ListGroups(broker), listed) in brokers.into_iter().zip(listings) {
        let listed = listed.unwrap_or_else(|failure| {
            list.gap = Some(failure.into());
            Vec::new()
        });
        for group in listed {
            let id = GroupId::from(group.group_id.as_str());
            coordinators.insert(id.clone(), broker);
            let Some(kind) = kind(&group.group_type) else {
                let kind = &group.group_type;
                list.gap = Some(Gap::unknown(format!("a group is of a kind new to Weir: {kind}")));
                continue;
            };
            list.groups.insert(id, GroupListing { kind, state: group.group_state.to_string() });
        }
    }
    round.kafka.routes.lock().learn_coordinators(coordinators);
    Ok(list)
}

/// Brokers that name no kind have only classic groups.
fn kind(name: &str) -> Option<GroupKind> {
    match name.to_ascii_lowercase().as_str() {
        "" | "classic" => Some(GroupKind::Classic),
        "consumer" => Some(GroupKind::Consumer),
        "streams" => Some(GroupKind::Streams),
        "share" => Some(GroupKind::Share),
        _ => None,
    }
}

struct ListGroups(BrokerId);

impl Call for ListGroups {
    type Request = ListGroupsRequest;
    type Key = ();
    type Output = Vec<ListedGroup>;
    const VERSIONS: RangeInclusive<i16> = 4..=5;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        Route::Broker(self.0)
    }

    fn key(&self) {}

    fn request(_: &Batch<Self>) -> Outcome<Self::Request> {
        Ok(ListGroupsRequest::default())
    }

    fn answers(_: &Batch<Self>, mut response: Response<Self>) -> Answers<Self> {
        check(response.error_code)?;
        response.groups.retain(|group| group.group_state.as_str() != "Dead");
        Ok(vec![((), Ok(response.groups))])
    }
}

/// Whether a group's coordinator lists it, whatever its kind.
pub struct IsListed(pub GroupId);

impl Call for IsListed {
    type Request = ListGroupsRequest;
    type Key = GroupId;
    type Output = bool;
    const VERSIONS: RangeInclusive<i16> = ListGroups::VERSIONS;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        Route::Coordinator(&self.0)
    }

    fn key(&self) -> GroupId {
        self.0.clone()
    }

    fn request(_: &Batch<Self>) -> Outcome<Self::Request> {
        Ok(ListGroupsRequest::default())
    }

    fn answers(batch: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        check(response.error_code)?;
        let alive = response.groups.iter().filter(|group| group.group_state.as_str() != "Dead");
        let listed: FxHashSet<_> = alive.map(|group| group.group_id.as_str()).collect();
        Ok(batch.items.iter().map(|item| (item.key(), Ok(listed.contains(&*item.0)))).collect())
    }
}

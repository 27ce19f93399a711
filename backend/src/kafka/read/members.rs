//! How each of the four kinds of group tells of its members.

use std::ops::RangeInclusive;

use bytes::{Buf, Bytes};
use itertools::Itertools;
use kafka_protocol::{
    messages::{
        self, ConsumerGroupDescribeRequest, ConsumerProtocolAssignment,
        ConsumerProtocolSubscription, DescribeGroupsRequest, ShareGroupDescribeRequest,
        StreamsGroupDescribeRequest,
    },
    protocol::Decodable,
};
use rustc_hash::FxHashMap;
use weir_shared::{
    ids::{GroupId, PartitionId, TopicName, TopicPartition},
    kafka::{Group, GroupKind, Member, Rights},
};

use super::groups::Describer;
use crate::kafka::{
    failure::{Outcome, check_with},
    wire,
};

/// The four responses name their common fields alike, but share no type.
macro_rules! group {
    ($group:ident, $kind:ident, |$member:ident| $reads:expr) => {{
        let members = $group.members.into_iter().map(|$member| {
            let (mut subscribed, mut assigned): (Vec<TopicName>, Vec<TopicPartition>) = $reads;
            subscribed.sort_unstable();
            assigned.sort_unstable();
            Member {
                id: $member.member_id.to_string(),
                client_id: $member.client_id.to_string(),
                host: $member.client_host.trim_start_matches('/').to_owned(),
                subscribed,
                assigned,
            }
        });
        let described = check_with($group.error_code, &$group.error_message).map(|()| Group {
            kind: GroupKind::$kind,
            state: $group.group_state.to_string(),
            members: members.sorted_by(|a, b| a.id.cmp(&b.id)).collect(),
        });
        let rights = Rights::told($group.authorized_operations);
        (GroupId::from($group.group_id.as_str()), described.map(|group| (group, rights)))
    }};
}

/// Consumer and share groups differ in nothing that is read here.
macro_rules! assigned_by_the_broker {
    ($request:ident, $kind:ident, $versions:expr) => {
        impl Describer for $request {
            const KNOWN_VERSIONS: RangeInclusive<i16> = $versions;

            fn of(groups: Vec<messages::GroupId>) -> Self {
                Self::default().with_group_ids(groups).with_include_authorized_operations(true)
            }

            fn groups(response: Self::Response) -> Vec<(GroupId, Outcome<(Group, Rights)>)> {
                let groups = response.groups.into_iter().map(|group| {
                    group!(group, $kind, |member| {
                        let names = member.subscribed_topic_names.iter();
                        let topics = member.assignment.topic_partitions.into_iter();
                        let assigned =
                            topics.flat_map(|one| spread(&one.topic_name, one.partitions));
                        (names.map(|name| name.as_str().into()).collect(), assigned.collect())
                    })
                });
                groups.collect()
            }
        }
    };
}

assigned_by_the_broker!(ConsumerGroupDescribeRequest, Consumer, 0..=1);
assigned_by_the_broker!(ShareGroupDescribeRequest, Share, 1..=1);

impl Describer for DescribeGroupsRequest {
    const KNOWN_VERSIONS: RangeInclusive<i16> = 5..=5;

    fn of(groups: Vec<messages::GroupId>) -> Self {
        Self::default().with_groups(groups).with_include_authorized_operations(true)
    }

    fn groups(response: Self::Response) -> Vec<(GroupId, Outcome<(Group, Rights)>)> {
        let groups = response.groups.into_iter().map(|group| {
            let consumes = group.protocol_type.as_str() == "consumer";
            group!(group, Classic, |member| match consumes {
                true =>
                    (subscription(member.member_metadata), assignment(member.member_assignment)),
                false => Default::default(),
            })
        });
        groups.collect()
    }
}

impl Describer for StreamsGroupDescribeRequest {
    const KNOWN_VERSIONS: RangeInclusive<i16> = 0..=0;

    fn of(groups: Vec<messages::GroupId>) -> Self {
        Self::default().with_group_ids(groups).with_include_authorized_operations(true)
    }

    /// A task reads its partition of each source topic of its subtopology.
    fn groups(response: Self::Response) -> Vec<(GroupId, Outcome<(Group, Rights)>)> {
        let groups = response.groups.into_iter().map(|group| {
            let parts = group.topology.iter().flat_map(|all| all.subtopologies.iter().flatten());
            let sources = parts.map(|part| {
                let repartitioned = part.repartition_source_topics.iter().map(|topic| &topic.name);
                let names = part.source_topics.iter().chain(repartitioned);
                (&part.subtopology_id, names.map(|name| name.as_str().into()).collect())
            });
            let sources: FxHashMap<_, Vec<TopicName>> = sources.collect();
            group!(group, Streams, |member| {
                let assigned = member.assignment.active_tasks.iter().flat_map(|tasks| {
                    let topics = sources.get(&tasks.subtopology_id).into_iter().flatten();
                    topics.cartesian_product(&tasks.partitions)
                });
                let assigned = assigned.map(|(topic, index)| topic.partition(PartitionId(*index)));
                (sources.values().flatten().unique().cloned().collect(), assigned.collect())
            })
        });
        groups.collect()
    }
}

fn subscription(bytes: Bytes) -> Vec<TopicName> {
    let topics = embedded::<ConsumerProtocolSubscription>(bytes).topics;
    topics.iter().map(|name| name.as_str().into()).collect()
}

fn assignment(bytes: Bytes) -> Vec<TopicPartition> {
    let topics = embedded::<ConsumerProtocolAssignment>(bytes).assigned_partitions;
    topics.into_iter().flat_map(|one| spread(&one.topic, one.partitions)).collect()
}

/// Clients write these bytes and brokers never check them. Every version begins as version 0 does.
fn embedded<M: Decodable + Default>(mut bytes: Bytes) -> M {
    let version = bytes.try_get_i16().ok();
    version.and_then(|_| M::decode(&mut bytes, 0).ok()).unwrap_or_default()
}

fn spread(topic: &str, indexes: Vec<i32>) -> impl Iterator<Item = TopicPartition> + use<> {
    wire::partitions(topic, indexes, |index| (index, ())).map(|(at, ())| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Version 99: topic `t`, partition 7, no user data, and then a field from the future.
    const ASSIGNMENT: &[u8] = b"\0\x63\0\0\0\x01\0\x01t\0\0\0\x01\0\0\0\x07\xff\xff\xff\xffnew";

    #[test]
    fn an_assignment_of_a_later_version_is_read() {
        let expected = TopicName::from("t").partition(PartitionId(7));
        assert_eq!(assignment(Bytes::from_static(ASSIGNMENT)), [expected]);
    }

    #[test]
    fn broken_member_bytes_give_nothing() {
        for length in 0..ASSIGNMENT.len() - "new".len() {
            assert_eq!(assignment(Bytes::from_static(&ASSIGNMENT[..length])), []);
        }
        assert_eq!(subscription(Bytes::from_static(b"\0\0\x7f\xff\xff\xff")), []);
    }
}

//! Brokers, topics and leaders.

use std::ops::RangeInclusive;

use itertools::Itertools;
use kafka_protocol::{
    ResponseError,
    messages::{
        MetadataRequest, metadata_request::MetadataRequestTopic,
        metadata_response::MetadataResponseTopic,
    },
};
use rustc_hash::FxHashMap;
use weir_shared::{
    ids::{BrokerId, PartitionId, TopicName},
    kafka::{AclResource, Broker, Cluster, Partition, Rights, Topic},
};

use crate::kafka::{
    call::{Answers, Batch, Call, Response, left_out},
    failure::{Failure, Outcome, Stage, check},
    round::Round,
    routes::Route,
    settings::address,
    wire,
};

pub const OFFSETS_TOPIC: &str = "__consumer_offsets";

pub struct Metadata {
    pub cluster: Cluster,
    pub controller: Option<BrokerId>,
    pub topics: FxHashMap<TopicName, Outcome<Option<Topic>>>,
    /// Of those topics on which the broker has told them, whether they exist or not.
    pub rights: Vec<(AclResource, Rights)>,
}

/// Which topics to read.
pub enum Scope {
    All,
    Named(Vec<TopicName>),
}

pub struct ReadMetadata {
    pub scope: Scope,
    /// Has the broker try every operation on each topic against the ACLs.
    pub with_rights: bool,
}

impl Round<'_> {
    /// Reads metadata, and learns routes from it.
    pub async fn metadata(&self, scope: Scope) -> Outcome<Metadata> {
        self.read_metadata(ReadMetadata { scope, with_rights: false }).await
    }

    pub async fn read_metadata(&self, read: ReadMetadata) -> Outcome<Metadata> {
        let has_all_topics = matches!(read.scope, Scope::All);
        let mut metadata = self.call_one(read).await.inspect_err(|failure| {
            if failure.stage != Stage::Answered {
                self.unreachable.get_or_init(|| failure.clone());
            }
        })?;
        metadata.cluster.has_zookeeper = self.kafka.pool.has_zookeeper();
        self.kafka.routes.lock().learn(&metadata, has_all_topics);
        self.cluster.get_or_init(|| metadata.cluster.clone());
        if let Some(topic) = metadata.topics.get(&OFFSETS_TOPIC.into()) {
            // An earlier reply of this round serves as well.
            self.offsets_topic.set(topic.clone()).ok();
        }
        Ok(metadata)
    }

    pub async fn offsets_topic(&self) -> &Outcome<Option<Topic>> {
        let read = || async {
            let name = TopicName::from(OFFSETS_TOPIC);
            self.metadata(Scope::Named(vec![name.clone()])).await?.take(&name)
        };
        self.offsets_topic.get_or_init(read).await
    }
}

impl Metadata {
    pub fn take(&mut self, name: &TopicName) -> Outcome<Option<Topic>> {
        self.topics.remove(name).ok_or_else(left_out)?
    }
}

impl Call for ReadMetadata {
    type Request = MetadataRequest;
    type Key = ();
    type Output = Metadata;
    /// Version 10 has topic ids, and is the last to tell the rights on the cluster.
    const VERSIONS: RangeInclusive<i16> = 9..=10;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        Route::Any
    }

    fn key(&self) {}

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let topic =
            |name: &TopicName| MetadataRequestTopic::default().with_name(Some(wire::text(name)));
        let topics = match &batch.first.scope {
            Scope::All => None,
            Scope::Named(names) => Some(names.iter().unique().map(topic).collect()),
        };
        Ok(MetadataRequest::default()
            .with_topics(topics)
            .with_allow_auto_topic_creation(false)
            .with_include_cluster_authorized_operations(true)
            .with_include_topic_authorized_operations(batch.first.with_rights))
    }

    fn answers(batch: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        let Some(id) = response.cluster_id.filter(|_| !response.brokers.is_empty()) else {
            let text = "the cluster is still starting, or has no broker up";
            return Err(Failure::kafka(ResponseError::BrokerNotAvailable, Some(text)));
        };
        let brokers = response.brokers.iter().map(|broker| Broker {
            id: BrokerId(broker.node_id.0),
            address: address(&broker.host, broker.port).to_string(),
            rack: broker.rack.as_deref().map(str::to_owned),
        });
        let brokers = brokers.sorted_by_key(|broker| broker.id).collect();
        let told = response.topics.iter().filter(|_| batch.first.with_rights).filter_map(|one| {
            let name = one.name.as_ref()?.as_str().into();
            let rights = match one.error_code == ResponseError::TopicAuthorizationFailed.code() {
                true => Rights::hidden(),
                false => Rights::told(one.topic_authorized_operations),
            };
            Some((AclResource::Topic(name), rights))
        });
        let told = told.collect();
        let rights = Rights::told_of_cluster(response.cluster_authorized_operations);
        let topics = response.topics.into_iter();
        let topics =
            topics.filter_map(|one| Some((one.name.as_ref()?.as_str().into(), topic(one))));
        let metadata = Metadata {
            cluster: Cluster { id: id.as_str().into(), brokers, rights, has_zookeeper: false },
            controller: present(response.controller_id.0),
            topics: topics.collect(),
            rights: told,
        };
        Ok(vec![((), Ok(metadata))])
    }
}

fn topic(topic: MetadataResponseTopic) -> Outcome<Option<Topic>> {
    use ResponseError::{InvalidTopicException, UnknownTopicOrPartition};
    match check(topic.error_code) {
        Err(failure)
            if failure.is(UnknownTopicOrPartition) || failure.is(InvalidTopicException) =>
        {
            return Ok(None);
        }
        checked => checked?,
    }
    let partitions = topic.partitions.into_iter().map(|partition| Partition {
        id: PartitionId(partition.partition_index),
        leader: present(partition.leader_id.0),
        replicas: wire::brokers(partition.replica_nodes),
        in_sync: wire::brokers(partition.isr_nodes),
    });
    let mut partitions = partitions.collect_vec();
    partitions.sort_unstable_by_key(|partition| partition.id);
    // It has taken over the memory of the reply's entries, which are twice as large.
    partitions.shrink_to_fit();
    Ok(Some(Topic { id: wire::topic_id(topic.topic_id), internal: topic.is_internal, partitions }))
}

fn present(broker: i32) -> Option<BrokerId> {
    (broker >= 0).then_some(BrokerId(broker))
}

//! Between Weir's types and the shapes that Kafka's messages share.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use itertools::Itertools;
use kafka_protocol::{messages, protocol::StrBytes};
use rustc_hash::FxHashMap;
use uuid::Uuid;
use weir_shared::{
    ids::{BrokerId, PartitionId, TopicId, TopicName, TopicPartition},
    kafka::Resource,
};

/// A string, topic name or group id, as a message holds it.
pub fn text<T: From<StrBytes>>(text: &str) -> T {
    StrBytes::from_string(text.to_owned()).into()
}

/// Gathers an entry for each partition under an entry for each topic.
pub fn by_topic<'a, P, T>(
    partitions: impl Iterator<Item = (&'a TopicPartition, P)>,
    topic: impl Fn(messages::TopicName, Vec<P>) -> T,
) -> Vec<T> {
    let mut topics = FxHashMap::<&str, Vec<P>>::default();
    for (topic, run) in &partitions.chunk_by(|(at, _)| &*at.topic) {
        topics.entry(topic).or_default().extend(run.map(|(_, entry)| entry));
    }
    topics.into_iter().map(|(name, entries)| topic(text(name), entries)).collect()
}

/// Spreads one topic's entries into pairs that share its name.
pub fn partitions<P, V, F: FnMut(P) -> (i32, V)>(
    topic: &str,
    entries: Vec<P>,
    mut split: F,
) -> impl Iterator<Item = (TopicPartition, V)> + use<P, V, F> {
    let topic = TopicName::from(topic);
    entries.into_iter().map(move |entry| {
        let (index, value) = split(entry);
        (topic.partition(PartitionId(index)), value)
    })
}

pub fn brokers(ids: Vec<messages::BrokerId>) -> Vec<BrokerId> {
    ids.into_iter().map(|id| BrokerId(id.0)).collect()
}

pub fn broker_ids(ids: &[BrokerId]) -> Vec<messages::BrokerId> {
    ids.iter().map(|id| id.0.into()).collect()
}

pub fn topic_id(uuid: Uuid) -> Option<TopicId> {
    (!uuid.is_nil()).then(|| BASE64_URL_SAFE_NO_PAD.encode(uuid).into())
}

pub fn uuid(id: &TopicId) -> Option<Uuid> {
    Uuid::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(&**id).ok()?).ok()
}

/// Kafka's type and name for a resource.
pub fn resource(resource: &Resource) -> (i8, StrBytes) {
    const TOPIC: i8 = 2;
    const BROKER: i8 = 4;
    match resource {
        Resource::Topic(name) => (TOPIC, text(name)),
        Resource::Broker(id) => (BROKER, id.to_string().into()),
        Resource::ClusterDefault => (BROKER, StrBytes::new()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn topic_ids_are_spelt_as_kafka_spells_them() {
        // Kafka's fixed id for its metadata topic.
        let id = TopicId::from("AAAAAAAAAAAAAAAAAAAAAQ");
        assert_eq!(topic_id(Uuid::from_u128(1)), Some(id.clone()));
        assert_eq!(uuid(&id), Some(Uuid::from_u128(1)));
        assert_eq!(topic_id(Uuid::max()), Some("_____________________w".into()));
        assert_eq!(topic_id(Uuid::nil()), None);
        assert_eq!(uuid(&"short".into()), None);
    }
}

//! Noticing what ACLs hide. Kafka leaves a topic out of a list without a word.

use itertools::Itertools;
use kafka_protocol::ResponseError;
use weir_shared::{
    facts::{Facts, Gap},
    ids::TopicName,
    kafka::{ANY_TOPIC, AclOperation, Resource},
};

use super::metadata::{ReadMetadata, Scope};
use crate::kafka::{failure::Failure, round::Round};

/// How many of the topics that only the disks show are asked about.
const SAMPLE: usize = 100;

/// A failure as a gap, which for a forbidden read names the ACL to grant. It names no topic or
/// group, since a total that lacks a part is shown to people who may not see that part.
pub fn gap(failure: Failure, needed: AclOperation) -> Gap {
    let resource = match failure.error {
        Some(ResponseError::TopicAuthorizationFailed) => "the topic",
        Some(ResponseError::GroupAuthorizationFailed) => "the group",
        Some(ResponseError::ClusterAuthorizationFailed) => "the cluster",
        _ => return failure.into(),
    };
    lacking(needed, resource)
}

/// Kafka does not describe a group of a newer kind whose members read a hidden topic.
pub fn group_gap(failure: Failure) -> Gap {
    match failure.is(ResponseError::TopicAuthorizationFailed) {
        true => lacking(AclOperation::Describe, "a topic that a running group reads"),
        false => gap(failure, AclOperation::Describe),
    }
}

pub fn lacking(operation: AclOperation, resource: &str) -> Gap {
    Gap::Forbidden(format!("Weir's principal lacks {operation} on {resource}").into())
}

/// Kafka checks the ACLs before the name, so only an ACL on every topic lets `*` be asked about.
pub async fn without_wildcard(round: &Round<'_>) -> Option<Gap> {
    probe(round, vec![ANY_TOPIC.into()]).await
}

/// Has the disks read for a plan over all topics, so that [`denied`] has something to go by. A
/// cluster that cannot tell who Weir is hardly has such an ACL, and is spared the read.
pub fn ask_for_disks(round: &Round<'_>, facts: &Facts) {
    if facts.wants_rights() && round.kafka.pool.settings().security.protocol.can_identify() {
        for broker in facts.cluster.peek(&()).into_iter().flat_map(|cluster| &cluster.brokers) {
            facts.log_dirs.get(&broker.id).ok();
        }
    }
}

/// An ACL can deny a topic despite the wildcard. Its replicas still show on the brokers' disks.
pub async fn denied(round: &Round<'_>, facts: &Facts) -> Option<Gap> {
    let (cluster, _) = facts.cluster.peek(&()).zip(facts.topic_names.peek(&()))?;
    let disks = cluster.brokers.iter().filter_map(|broker| facts.log_dirs.peek(&broker.id));
    let stored = disks.flat_map(|disks| disks.replicas.keys().map(|at| &at.topic).dedup());
    let unlisted = stored.filter(|name| facts.topics.peek(name).is_none());
    let unlisted = unlisted.unique().take(SAMPLE).cloned().collect_vec();
    // They may as well have been created or deleted between the two reads.
    if unlisted.is_empty() { None } else { probe(round, unlisted).await }
}

/// Notes whether topics may be hidden. If so, `*` stands for them in the list of all topics, so
/// that whatever walks that list meets a gap.
pub fn note(facts: &mut Facts, hidden: Option<Gap>) {
    let any = TopicName::from(ANY_TOPIC);
    let Some(gap) = hidden else {
        return facts.topics.answer(any, Ok(None));
    };
    if let Some(names) = facts.topic_names.peek(&()).filter(|names| names.first() != Some(&any)) {
        facts.topic_names.answer((), Ok([&any].into_iter().chain(names).cloned().collect()));
    }
    for settings in [&mut facts.settings, &mut facts.few_settings] {
        settings.answer(Resource::Topic(any.clone()), Err(gap.clone()));
    }
    facts.topics.answer(any, Err(gap));
}

/// A gap if any of these topics is forbidden, or if Kafka does not say.
async fn probe(round: &Round<'_>, names: Vec<TopicName>) -> Option<Gap> {
    let read = round.call_one(ReadMetadata { scope: Scope::Named(names), with_rights: false });
    match read.await {
        Ok(metadata) => {
            let mut failures = metadata.topics.values().filter_map(|topic| topic.as_ref().err());
            let is_hidden = failures.any(Failure::is_forbidden);
            is_hidden.then(|| lacking(AclOperation::Describe, "some topics"))
        }
        Err(failure) => Some(failure.into()),
    }
}

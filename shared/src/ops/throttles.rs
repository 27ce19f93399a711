//! Planning the release of throttles whose moves are cancelled.

use std::collections::{BTreeMap, BTreeSet};

use super::Draft;
use crate::{
    facts::{Facts, Reading},
    ids::TopicPartition,
    kafka::{Moves, Resource, throttle},
    note::{Note, Risk},
    plan::{Item, Subject, Value},
    steps::{ReleaseThrottle, When},
};

/// The index of the item that cancels each partition's move.
pub type Cancels<'a> = BTreeMap<&'a TopicPartition, usize>;

/// Clears the throttles on the topics and brokers of `cancels`, keeping what other moves need.
pub fn release(facts: &Facts, moves: &Moves, cancels: &Cancels, draft: &mut Draft) -> Reading<()> {
    let cluster = facts.cluster()?;
    let mut resources = BTreeSet::new();
    for (at, moving) in moves.iter().filter(|(at, _)| cancels.contains_key(at)) {
        resources.insert(Resource::Topic(at.topic.clone()));
        resources.extend(moving.replicas.iter().copied().map(Resource::Broker));
    }
    for resource in &resources {
        let keys = match resource {
            Resource::Broker(id) if !cluster.is_up(*id) => {
                let message =
                    format!("Broker {id} is down, so any throttle on it is left in place.");
                draft.notes.push(Note::warning("throttle-left", message));
                continue;
            }
            Resource::Topic(_) => throttle::TOPIC_LISTS,
            Resource::Broker(_) | Resource::ClusterDefault => throttle::BROKER_RATES,
        };
        for key in keys {
            match facts.settings.get(resource).map(|settings| settings.own(resource, key)) {
                Ok(Some(value)) => release_one(moves, cancels, resource, key, value, draft),
                Ok(None) => {}
                Err(gap) => draft.refuse(subject(resource, key), gap.into()),
            }
        }
    }
    let is_set = |key: &&str| {
        let defaults = facts.settings.get(&Resource::ClusterDefault);
        defaults.is_ok_and(|settings| settings.own(&Resource::ClusterDefault, key).is_some())
    };
    if !cancels.is_empty() && throttle::BROKER_RATES.iter().any(is_set) {
        let message = "A throttle rate is also set as the cluster's default. It is left in place.";
        draft.notes.push(Note::warning("throttle-left", message));
    }
    Ok(())
}

/// Releases in two goes: what the clean cancels free, then what only an unclean cancel frees. So
/// the review is exact whether that risk is accepted or not.
fn release_one(
    moves: &Moves,
    cancels: &Cancels,
    resource: &Resource,
    key: &str,
    value: &str,
    draft: &mut Draft,
) {
    let mut from = value.to_owned();
    for (stage, accepted) in [(1, &[][..]), (2, &[Risk::UncleanCancel])] {
        let cancelled = |at: &TopicPartition| {
            cancels.get(at).copied().filter(|item| draft.items[*item].blocker(accepted).is_none())
        };
        let freed_by: Vec<usize> = moves.using(resource).filter_map(cancelled).collect();
        let survivors = moves.using(resource).filter(|at| cancelled(at).is_none());
        let to = ReleaseThrottle::needed(resource, &from, survivors);
        if freed_by.is_empty() || to.as_ref() == Some(&from) {
            continue;
        }
        let message = "A throttle stays while a move that is left out needs it.";
        let item = draft.add(Item {
            before: Some(Value::Setting(from.clone())),
            after: Some(Value::setting(to.as_deref())),
            notes: accepted.iter().map(|risk| Note::risk(*risk, message)).collect(),
            ..Item::new(subject(resource, key))
        });
        let action =
            ReleaseThrottle { resource: resource.clone(), key: key.into(), from, to: to.clone() };
        draft.step(item, stage, When::AfterAny(freed_by), action);
        let Some(rest) = to else { return };
        from = rest;
    }
}

fn subject(resource: &Resource, key: &str) -> Subject {
    Subject::Setting { resource: resource.clone(), key: key.into() }
}

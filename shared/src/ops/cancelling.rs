//! Planning the cancel of one partition's moves.

use super::{Draft, draft::locate, moving::plan_dir};
use crate::{
    facts::{Facts, Gap},
    ids::{BrokerId, TopicPartition},
    kafka::Move,
    note::{Note, Risk},
    plan::{Item, Subject, Value},
    steps::{Await, CancelMove, Reorder, When},
    text::count,
};

/// Cancels the move and, where the replicas' earlier order is known, restores that too. Gives the
/// item's index.
pub fn between_brokers(
    facts: &Facts,
    at: &TopicPartition,
    moving: &Move,
    draft: &mut Draft,
) -> usize {
    let memory = facts.memory().ok();
    let order =
        memory.and_then(|memory| memory.origin_of(at, moving)).map(|origin| &origin.replicas);
    let subject = Subject::Replicas(at.clone());
    let (item, cancel) =
        draft.consider(subject, |item| plan_cancel(facts, at, moving, order, item));
    let Some(cancel) = cancel else { return item };
    draft.step(item, 0, When::InTurn, cancel.clone());
    if let Some(order) = order.filter(|order| **order != moving.origin()) {
        draft.step(item, 1, When::InTurn, Reorder { cancel, to: order.clone() });
    }
    item
}

/// Cancels each move of one of the partition's replicas to another disk. `cancel` is the item that
/// cancels its move between brokers, if it has one.
pub fn between_disks(facts: &Facts, at: &TopicPartition, cancel: Option<usize>, draft: &mut Draft) {
    let (Ok(Some(partition)), Ok(cluster)) = (facts.partition(at), facts.cluster()) else { return };
    for &broker in partition.replicas.iter().filter(|broker| cluster.is_up(**broker)) {
        on_broker(facts, at, broker, cancel, draft);
    }
}

pub fn on_broker(
    facts: &Facts,
    at: &TopicPartition,
    broker: BrokerId,
    cancel: Option<usize>,
    draft: &mut Draft,
) {
    let subject = Subject::Dir { partition: at.clone(), broker };
    let drops_replica = |item: &usize| {
        draft.items[*item].movement().is_some_and(|back| back.removing.contains(&broker))
    };
    match (
        facts.log_dirs.get(&broker).map(|dirs| Value::dir(dirs, at)),
        cancel.filter(drops_replica),
    ) {
        // The replica goes with the cancel, and its copy on the other disk with it.
        (Ok(before @ Value::MovingDir { .. }), Some(cancel)) => {
            let Item { notes, topic_id, .. } = draft.items[cancel].clone();
            let notes = notes.into_iter().filter(|note| note.blocks(&[])).collect();
            let (before, after) = (Some(before), Some(Value::Absent));
            let item = draft.add(Item { before, after, notes, topic_id, ..Item::new(subject) });
            draft.step(
                item,
                1,
                When::AfterAny(vec![cancel]),
                Await::NoReplica { partition: at.clone(), broker },
            );
        }
        (Ok(Value::MovingDir { from, .. }), None) => {
            draft.decide(subject, |item| plan_dir(facts, at, broker, &from, item));
        }
        (Ok(_), _) => {}
        (Err(gap), _) => draft.refuse(subject, gap.into()),
    }
}

fn plan_cancel(
    facts: &Facts,
    at: &TopicPartition,
    moving: &Move,
    order: Option<&Vec<BrokerId>>,
    item: &mut Item,
) -> Result<CancelMove, Note> {
    let min_in_sync = facts.min_in_sync(&at.topic);
    let origin = order.cloned().unwrap_or_else(|| moving.origin());
    item.before = Some(Value::Moving(moving.clone()));
    item.after = Some(Value::Replicas(origin.clone()));
    let topic_id = locate(facts, at, item)?;
    let partition = facts.partition(at)?.ok_or(Gap::NotRead)?;
    let survivors = CancelMove::survivors(facts, partition, moving)?;
    if survivors == 0 {
        let kafka = match facts.cluster()?.has_zookeeper {
            true => "with ZooKeeper, Kafka does it unchecked, and the partition can go offline",
            false => "Kafka allows it only with unclean.leader.election.enable",
        };
        let message = format!(
            "No original replica is up and in sync, so a cancel can lose acknowledged records; \
             {kafka}. Bring an original broker back, or let the move finish."
        );
        item.notes.push(Note::risk(Risk::UncleanCancel, message));
    }
    // The setting only informs a warning, so an incident's cancel does not hang on reading it.
    match min_in_sync {
        Ok(Some(needed)) if survivors < needed => item.notes.push(Note::warning(
            "below-min-isr",
            format!(
                "After the cancel {} in sync, below min.insync.replicas={needed}: writes with \
                 acks=all will fail.",
                count(survivors, "replica") + if survivors == 1 { " is" } else { " are" }
            ),
        )),
        Ok(_) => {}
        Err(gap) => item.notes.push(Note::warning(
            "min-isr-unknown",
            format!("min.insync.replicas could not be checked ({gap})."),
        )),
    }
    if let (Some(leader), Some(&preferred)) = (partition.leader, origin.first())
        && leader != preferred
        && order.is_none()
    {
        let message = format!(
            "The preferred leader becomes broker {preferred}, while broker {leader} leads now: \
             Kafka restores the replicas but not their order."
        );
        item.notes.push(Note::warning("preferred-leader-changes", message));
    }
    let reviewed = moving.clone();
    Ok(CancelMove { partition: at.clone(), topic_id, reviewed, unclean: survivors == 0 })
}

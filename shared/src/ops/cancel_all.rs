//! Cancel all: revert every reassignment between brokers that is in flight.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Context, Draft, Operation, Wording, draft::existing_partition, throttles};
use crate::{
    api::Problem,
    facts::{Facts, Gap},
    ids::TopicPartition,
    kafka::Move,
    note::{Note, Risk},
    plan::{Item, Plan, Subject, Value},
    run::Leftover,
    steps::CancelMove,
    text::{count, list},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CancelAll {
    pub preserve_throttles: bool,
}

impl Operation for CancelAll {
    fn title(&self) -> String {
        "Cancel all moves".into()
    }

    fn plan(&self, facts: &Facts, _: &Context) -> Result<Draft, Problem> {
        let mut draft = Draft::default();
        let moves = facts.moves()?;
        let mut cancels = BTreeMap::new();
        for (at, moving) in moves.iter() {
            let subject = Subject::Replicas(at.clone());
            cancels.insert(at, draft.decide(subject, |item| plan_cancel(facts, at, moving, item)));
        }
        if !self.preserve_throttles {
            throttles::release(facts, moves, &cancels, &mut draft)?;
        } else if !moves.is_empty() {
            let message =
                "Throttles stay as they are, and slow any replica that falls behind later.";
            draft.notes.push(Note::warning("throttles-preserved", message));
        }
        let message = "Moves between the disks of one broker (log-dir moves), and their throttle, \
                       stay as they are.";
        draft.notes.push(Note::warning("log-dir-moves-stay", message));
        Ok(draft)
    }

    fn wording(&self, changes: &[&Item]) -> Wording {
        let cancels = changes.iter().filter(|item| matches!(item.subject, Subject::Replicas(_)));
        let cancels = cancels.count();
        let throttles: std::collections::HashSet<_> =
            changes.iter().map(|one| &one.subject).collect();
        let throttles = match throttles.len() - cancels {
            0 => String::new(),
            settings => format!(", and {} cleared", count(settings, "throttle setting")),
        };
        let moves = count(cancels, "move");
        Wording {
            summary: format!("{moves} will be cancelled{throttles}."),
            act: format!("Cancel {moves}"),
        }
    }

    fn nothing_to_do(&self) -> &'static str {
        "No partition is being moved between brokers."
    }

    fn leftover(&self, plan: &Plan, facts: &Facts) -> Option<Leftover> {
        let message = match facts.moves() {
            Err(gap) => format!("Could not check for moves begun after the review ({gap})."),
            Ok(moves) => {
                let reviewed: BTreeSet<_> = plan.items.iter().filter_map(reviewed_move).collect();
                let new = moves.iter().filter(|(at, now)| !reviewed.contains(&(at, &now.replicas)));
                let new: Vec<_> = new.map(|(at, _)| at).collect();
                if new.is_empty() {
                    return None;
                }
                format!("Not cancelled, having begun after the review: {}.", list(new))
            }
        };
        Some(Leftover { message, act: "Cancel these too".into(), request: self.clone().into() })
    }
}

fn reviewed_move(item: &Item) -> Option<(&TopicPartition, &Vec<crate::ids::BrokerId>)> {
    match (&item.subject, &item.before) {
        (Subject::Replicas(at), Some(Value::Moving(moving))) => Some((at, &moving.replicas)),
        _ => None,
    }
}

fn plan_cancel(
    facts: &Facts,
    at: &TopicPartition,
    moving: &Move,
    item: &mut Item,
) -> Result<CancelMove, Note> {
    let settings = facts.topic_settings(&at.topic);
    let origin = moving.origin();
    item.before = Some(Value::Moving(moving.clone()));
    item.after = Some(Value::Replicas(origin.clone()));
    let topic_id = existing_partition(facts, at)?;
    let partition = facts.partition(at)?.ok_or(Gap::NotRead)?;
    let survivors = CancelMove::survivors(facts, partition, moving)?;
    let min_in_sync = settings.map(|all| all.value("min.insync.replicas")?.parse::<usize>().ok());
    if survivors == 0 {
        let message = "No original replica is up and in sync, so a cancel can lose acknowledged \
                       records; Kafka allows it only with unclean.leader.election.enable. Bring an \
                       original broker back, or let the move finish.";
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

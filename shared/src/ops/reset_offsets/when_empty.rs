//! The reset as a rule that waits for its groups to empty.

use std::collections::BTreeSet;

use super::{OffsetRow, ResetOffsets, Scope, Target, skip};
use crate::{
    facts::{Facts, Reading},
    ids::{GroupId, Offset, TopicPartition},
    input::Groups,
    note::Note,
    ops::Successor,
    plan::{Item, Subject},
    run::Run,
    text::duration,
};

impl ResetOffsets {
    pub(super) fn rule_note(&self, seconds: u64) -> Note {
        let targets = match self.to.follows_final_state() {
            true => {
                "The offsets are worked out again from where things stand then; those shown are today's."
            }
            false => "The offsets shown are the ones that it will set.",
        };
        let message = format!(
            "Confirm, then stop the consumers. Weir resets the moment that every group here is \
             empty, and gives up after {}. {targets}",
            duration(seconds)
        );
        Note::warning("when-empty", message)
    }

    /// The confirmed rule as plain offsets, once all its groups are empty.
    pub(super) fn final_request(&self, rule: &Run, facts: &Facts) -> Reading<Successor> {
        let confirmed =
            rule.plan.changes(&rule.accepted_risks).filter_map(|item| match &item.subject {
                Subject::Commit { group, partition } => Some((group, partition, item)),
                _ => None,
            });
        let confirmed: Vec<_> = confirmed.collect();
        let groups: BTreeSet<GroupId> =
            confirmed.iter().map(|(group, ..)| (*group).clone()).collect();
        for group in groups.iter().map(|id| facts.group(id)).collect::<Vec<_>>() {
            if group?.is_some_and(|group| !group.members.is_empty()) {
                return Ok(Successor::NotYet);
            }
        }
        let row = |(group, at, item): &(&GroupId, &TopicPartition, &Item)| -> Reading<_> {
            let (commits, log) = (facts.commits.get(group), facts.log(at));
            if facts.topic(&at.topic)?.is_none_or(|topic| topic.id != item.topic_id) {
                return Ok(Err(format!("{} was deleted after the review", at.topic)));
            }
            let (commit, log) = (commits?.get(at).map(|commit| commit.offset), log?);
            let offset = match self.to {
                Target::Latest => Some(log.end),
                Target::ShiftBy(shift) => {
                    commit.map(|from| Offset(from.0.saturating_add(shift).max(0)))
                }
                Target::Past(record) => {
                    match commit.map(|commit| skip::finally(record, item, commit)).transpose() {
                        Ok(offset) => offset,
                        Err(reason) => return Ok(Err(reason)),
                    }
                }
                Target::Current => commit.or(item.offsets().1),
                _ => item.offsets().1,
            };
            let (group, topic, partition) =
                (Some((*group).clone()), at.topic.clone(), at.partition);
            let row = offset.map(|offset| OffsetRow { group, topic, partition, offset });
            Ok(row.ok_or_else(|| format!("the commit on {at} has gone")))
        };
        let rows: Vec<_> = confirmed.iter().map(row).collect();
        Ok(match rows.into_iter().collect::<Reading<Result<_, String>>>()? {
            Err(reason) => Successor::Never(reason),
            Ok(rows) => {
                let (groups, to) = (Groups::Named(groups), Target::Offsets(rows));
                Successor::Now(Box::new(
                    Self { groups, scope: Scope::AllTopics, to, when_empty: None }.into(),
                ))
            }
        })
    }
}

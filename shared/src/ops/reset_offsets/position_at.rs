//! The reset that returns a group to where it stood at a moment.

use std::collections::BTreeSet;

use super::{ResetOffsets, target::clamped};
use crate::{
    facts::Facts,
    history::{Past, Stood},
    ids::{GroupId, Timestamp, TopicPartition},
    input::{Groups, Invalid, check_time},
    kafka::{Commit, GroupKind},
    note::{Note, Risk},
    ops::{
        Draft,
        commits::{Standing, end_at},
    },
    plan::{Item, Subject},
    steps::SetCommit,
    text::{count, duration},
};

impl ResetOffsets {
    pub(super) fn plan_return(
        &self,
        facts: &Facts,
        (moment, now): (Timestamp, Timestamp),
        groups: &[&GroupId],
        chosen: Option<&BTreeSet<TopicPartition>>,
        draft: &mut Draft,
    ) -> Result<(), Invalid> {
        check_time(moment)?;
        if moment > now {
            return Err(Invalid::new("time", format!("is in the future: it is now {}", utc(now))));
        }
        if self.groups == Groups::All {
            let message = "All groups means those that exist now. To bring back one that has gone \
                           since, name it.";
            draft.notes.push(Note::warning("todays-groups", message));
        }
        let (mut observations, mut gained) = (BTreeSet::new(), 0);
        for &id in groups {
            let past = facts.pasts.get(&(id.clone(), moment));
            let Some(standing) = Standing::read(facts, id, draft) else { continue };
            let is_bystander = self.groups == Groups::All && standing.commits.is_empty();
            let stood =
                match past.clone().map_err(Note::from).and_then(|it| self.usable(standing, it)) {
                    Ok(stood) => stood,
                    Err(_) if is_bystander && matches!(past, Ok(Past::Absent(_))) => continue,
                    Err(refusal) => {
                        draft.refuse(Subject::Group(id.clone()), refusal);
                        continue;
                    }
                };
            observations.insert(stood.at);
            let partitions: Vec<_> = match chosen {
                Some(chosen) => chosen.iter().collect(),
                None => {
                    let is_new = |at: &&TopicPartition| !stood.commits.contains_key(at);
                    gained += standing.commits.keys().filter(is_new).count();
                    stood.commits.keys().collect()
                }
            };
            for at in partitions {
                draft.decide(standing.subject(at), |item| {
                    self.return_partition(facts, standing, stood, at, item)
                });
            }
        }
        draft.notes.extend(observations.first().map(|oldest| {
            let (time, age) = (utc(*oldest), duration((moment.0 - oldest.0).unsigned_abs() / 1000));
            let which = if observations.len() == 1 { "The" } else { "The oldest of these" };
            let message = format!(
                "{which} positions were observed at {time}, {age} before the moment asked for. \
                 Records that were committed in between will be read again."
            );
            Note::warning("observed", message)
        }));
        if gained > 0 {
            let partitions = count(gained, "partition");
            let message = format!("Left in place, having had no commit then: {partitions}.");
            draft.notes.push(Note::warning("gained-since", message));
        }
        Ok(())
    }

    fn usable<'a>(&self, standing: Standing, past: &'a Past) -> Result<&'a Stood, Note> {
        let id = standing.id;
        let lack = match past {
            Past::Stood(stood) => return self.check_kind(standing, stood.kind).map(|()| stood),
            Past::TooEarly(None) => "This store has no history of the cluster. Only `weir serve` \
                                     records one: use its --console or its --data-dir."
                .into(),
            Past::TooEarly(Some(since)) => {
                format!("The history begins at {}. Choose a later time.", utc(*since))
            }
            Past::Absent(None) => format!(
                "No commit of {id} had been observed by then. Check its spelling, or choose a later \
                 time."
            ),
            Past::Absent(Some(last)) => format!(
                "{id} had no commits then. It was last observed with some at {}: choose that time.",
                utc(*last)
            ),
        };
        Err(Note::refusal("no-observation", lack))
    }

    /// A share group's offsets are set by another request, which also creates it as one.
    fn check_kind(&self, standing: Standing, then: GroupKind) -> Result<(), Note> {
        let (id, shared) = (standing.id, then == GroupKind::Share);
        let message = match standing.group.map(|group| group.kind) {
            Some(now) if (now == GroupKind::Share) != shared => {
                format!("{id} was a {then} group then, and is a {now} group now. Delete it first.")
            }
            None if shared && self.when_empty.is_some() => {
                format!("The share group {id} is gone, so there is nothing to wait for. Reset now.")
            }
            _ => return Ok(()),
        };
        Err(Note::refusal("group-type", message))
    }

    fn return_partition(
        &self,
        facts: &Facts,
        standing: Standing,
        stood: &Stood,
        at: &TopicPartition,
        item: &mut Item,
    ) -> Result<SetCommit, Note> {
        let mut step = standing.begin(facts, at, item)?;
        self.may_begin(standing)?;
        let (id, log) = (standing.id, facts.log(at)?);
        let then = stood.commits.get(at).ok_or_else(|| {
            let message = format!("{id} had no commit here then. Leave the partition out.");
            Note::refusal("no-commit", message)
        })?;
        // Without topic ids, only a log that has become shorter tells.
        let is_same = match (&then.topic_id, &step.topic_id) {
            (Some(then), Some(now)) => then == now,
            _ => then.end <= Some(log.end),
        };
        if !is_same {
            let message = "The topic has been deleted and created again since, so the old offset \
                           means nothing.";
            return Err(Note::refusal("topic-recreated", message));
        }
        if standing.group.is_none() {
            (step.kind, item.group_kind) = (stood.kind, Some(stood.kind));
            let message =
                format!("{id} has since been deleted, or has expired. The reset brings it back.");
            item.notes.push(Note::risk(Risk::NewGroup, message).about(id));
        }
        let offset = clamped(log, then.offset, item);
        let metadata = step.from.as_ref().map(|from| from.metadata.clone()).unwrap_or_default();
        Ok(end_at(step, Some(Commit::new(offset, metadata)), item))
    }
}

/// In a form that can be given back as the time.
fn utc(time: Timestamp) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(time.0).unwrap_or(jiff::Timestamp::MAX))
}

//! Reset offsets: choose where stopped groups resume, now or as soon as they have stopped.

mod position_at;
mod skip;
mod target;
mod when_empty;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use serde::{Deserialize, Serialize};

use self::target::clamped;
pub use self::target::{OffsetRow, Target};
use super::{
    Aftermath, Context, Draft, Operation, Successor, Wording,
    commits::{self, Standing, end_at},
};
use crate::{
    api::Problem,
    facts::Facts,
    ids::{GroupId, Offset, TopicPartition},
    input::{
        Groups, Invalid, Selection, check_deadline, check_group_id, check_time, check_topic_name,
    },
    kafka::Commit,
    note::Note,
    plan::{Item, Subject},
    run::Run,
    steps::SetCommit,
    text::count,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ResetOffsets {
    pub groups: Groups,
    /// With [`Target::Offsets`], `AllTopics` means all that are listed there.
    pub scope: Scope,
    pub to: Target,
    /// Wait up to this many seconds for the groups to empty, and reset them at that moment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when_empty: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// Every partition on which the group has a commit.
    AllTopics,
    Topics(Vec<Selection>),
}

type Listed<'a> = BTreeMap<&'a GroupId, BTreeMap<TopicPartition, Offset>>;

impl Operation for ResetOffsets {
    fn title(&self) -> String {
        let when = if self.when_empty.is_some() { " when empty" } else { "" };
        match (&self.to, self.skipped_partition()) {
            (Target::Past(record), Ok(at)) => {
                format!("Skip record {record} of {at} for {}{when}", self.groups)
            }
            _ => format!("Reset offsets of {}{when}", self.groups),
        }
    }

    fn plan(&self, facts: &Facts, context: &Context) -> Result<Draft, Problem> {
        self.check()?;
        let mut draft = Draft::default();
        let chosen = match &self.scope {
            Scope::AllTopics => None,
            Scope::Topics(selections) => Some(draft.select_all(facts, selections)?),
        };
        let listed = self.listed()?;
        let mut groups = match (&listed, &self.groups) {
            (Some(listed), Groups::All) => listed.keys().copied().collect(),
            _ => self.groups.resolve_all(facts)?,
        };
        if let Target::PositionAt(moment) = self.to {
            let (groups, times) = (mem::take(&mut groups), (moment, context.now));
            self.plan_return(facts, times, &groups, chosen.as_ref(), &mut draft)?;
        }
        for id in groups {
            let Some(standing) = Standing::read(facts, id, &mut draft) else { continue };
            let offsets = listed.as_ref().map(|listed| listed.get(id));
            let partitions = match self.partitions(facts, standing, chosen.as_ref(), offsets) {
                Ok(partitions) => partitions,
                Err(refusal) => {
                    draft.refuse(Subject::Group(id.clone()), refusal);
                    continue;
                }
            };
            for at in partitions {
                let given = offsets.flatten().and_then(|offsets| offsets.get(at)).copied();
                draft.decide(standing.subject(at), |item| {
                    self.plan_partition(facts, context, standing, at, given, item)
                });
            }
        }
        if let Some(listed) = &listed {
            draft.notes.extend(self.unused_rows(listed, chosen.as_ref()));
        }
        if matches!(self.to, Target::Past(_)) {
            // A running group's commit moves on, which would make a needless step stale.
            draft.steps.retain(|step| draft.items[step.item].is_change());
        }
        let message = "Flink and Spark resume from their own checkpoints, not from these offsets, \
                       and a Kafka Streams application keeps its state.";
        draft.notes.push(Note::warning("own-checkpoints", message));
        if let Some(seconds) = self.when_empty {
            draft.steps.clear();
            draft.notes.push(self.rule_note(seconds));
        }
        Ok(draft)
    }

    fn wording(&self, changes: &[&Item]) -> Wording {
        let Wording { summary, act } = match self.to {
            Target::Past(record) => skip::wording(record, changes),
            _ => commits::wording("Reset", changes),
        };
        match self.when_empty {
            None => Wording { summary, act },
            Some(_) => Wording {
                summary: format!("Weir will wait until the consumers have stopped. {summary}"),
                act: format!("{act} when empty"),
            },
        }
    }

    fn longest_wait(&self) -> Option<u64> {
        self.when_empty
    }

    fn successor(&self, rule: &Run, facts: &Facts) -> Successor {
        self.final_request(rule, facts).unwrap_or(Successor::NotYet)
    }

    fn watch_seconds(&self) -> Option<i64> {
        self.when_empty.is_none().then_some(60)
    }

    fn aftermath(&self, run: &Run, facts: &Facts) -> Aftermath {
        commits::overwritten(run, facts)
    }
}

impl ResetOffsets {
    fn check(&self) -> Result<(), Invalid> {
        self.when_empty.map_or(Ok(()), check_deadline)?;
        match &self.to {
            Target::Offset(Offset(..0)) | Target::Past(Offset(..0)) => {
                Err(Invalid::new("offset", "is negative"))
            }
            Target::Past(_) => self.skipped_partition().map(drop),
            Target::Time(time) => check_time(*time),
            Target::Group(source) => check_group_id(source),
            Target::Offsets(rows) if rows.is_empty() => {
                Err(Invalid::new("offsets", "give at least one"))
            }
            _ => Ok(()),
        }
    }

    /// The offsets given one by one, by group.
    fn listed(&self) -> Result<Option<Listed<'_>>, Invalid> {
        let Target::Offsets(rows) = &self.to else { return Ok(None) };
        let only_group = match &self.groups {
            Groups::Named(ids) if ids.len() == 1 => ids.first(),
            _ => None,
        };
        let mut listed = Listed::new();
        for OffsetRow { group, topic, partition, offset } in rows {
            let unnamed =
                || Invalid::new("offsets", "name no group, so exactly one group must be chosen");
            let (group, at) =
                (group.as_ref().or(only_group).ok_or_else(unnamed)?, topic.partition(*partition));
            check_group_id(group).and(check_topic_name(topic))?;
            if offset.0 < 0 {
                return Err(Invalid::new(at, "has a negative offset"));
            }
            if listed
                .entry(group)
                .or_default()
                .insert(at.clone(), *offset)
                .is_some_and(|old| old != *offset)
            {
                return Err(Invalid::new(at, "is listed twice with different offsets"));
            }
        }
        Ok(Some(listed))
    }

    fn unused_rows(
        &self,
        listed: &Listed,
        chosen: Option<&BTreeSet<TopicPartition>>,
    ) -> Option<Note> {
        let is_used = |group: &GroupId, at| {
            let is_named = !matches!(&self.groups, Groups::Named(ids) if !ids.contains(group));
            is_named && chosen.is_none_or(|chosen| chosen.contains(at))
        };
        let unused = listed
            .iter()
            .flat_map(|(group, rows)| rows.keys().filter(|at| !is_used(group, at)))
            .count();
        let message = format!(
            "Left out, being for other groups or topics than those chosen: {}.",
            count(unused, "row")
        );
        (unused > 0).then(|| Note::warning("rows-unused", message))
    }

    /// The partitions to reset for one group.
    fn partitions<'a>(
        &self,
        facts: &'a Facts,
        standing: Standing<'a>,
        chosen: Option<&'a BTreeSet<TopicPartition>>,
        listed: Option<Option<&'a BTreeMap<TopicPartition, Offset>>>,
    ) -> Result<Vec<&'a TopicPartition>, Note> {
        let id = standing.id;
        let (partitions, lack): (Vec<_>, _) = match (listed, chosen, &self.to) {
            (Some(listed), ..) => {
                let listed = listed.into_iter().flat_map(BTreeMap::keys);
                let in_scope = listed.filter(|at| chosen.is_none_or(|chosen| chosen.contains(at)));
                (
                    in_scope.collect(),
                    format!("No offset is given for {id}. Check the file and the name."),
                )
            }
            (None, Some(chosen), _) => return Ok(chosen.iter().collect()),
            (None, None, Target::Group(source)) => {
                let lack = format!("{source} has no commits to copy. Check its spelling.");
                (facts.commits.get(source)?.keys().collect(), lack)
            }
            (None, None, _) if self.groups == Groups::All => {
                return Ok(standing.commits.keys().collect());
            }
            (None, None, _) => {
                standing.exists()?;
                (
                    standing.commits.keys().collect(),
                    format!("{id} has no commits. Name the topics to reset."),
                )
            }
        };
        if partitions.is_empty() {
            self.may_begin(standing)?;
            return Err(Note::refusal("no-commits", lack));
        }
        Ok(partitions)
    }

    fn may_begin(&self, standing: Standing) -> Result<(), Note> {
        if self.when_empty.is_some() { Ok(()) } else { standing.is_empty() }
    }

    fn plan_partition(
        &self,
        facts: &Facts,
        context: &Context,
        standing: Standing,
        at: &TopicPartition,
        given: Option<Offset>,
        item: &mut Item,
    ) -> Result<SetCommit, Note> {
        let step = standing.begin(facts, at, item)?;
        if let (Target::Past(record), Some(from)) = (&self.to, step.from.clone())
            && from.offset > *record
        {
            return Ok(end_at(step, Some(from), item));
        }
        self.may_begin(standing)?;
        let (log, from) = (facts.log(at)?, step.from.as_ref());
        let offset = match (&self.to, from) {
            (Target::Current, Some(from)) => from.offset,
            (to, _) => {
                let wanted =
                    given.map_or_else(|| to.wanted(facts, context.now, at, log, from, item), Ok)?;
                clamped(log, wanted, item)
            }
        };
        item.notes.extend(standing.new_group_risk());
        let metadata = from.map(|commit| commit.metadata.clone()).unwrap_or_default();
        Ok(end_at(step, Some(Commit::new(offset, metadata)), item))
    }
}

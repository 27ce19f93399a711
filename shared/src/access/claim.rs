//! The right that each request needs, and the names that it holds.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Right, Sight};
use crate::{
    api::Problem,
    facts::Facts,
    ids::{GroupId, TopicName},
    input::{Groups, Selection},
    ops::{
        Request,
        generate_moves::Purpose,
        reset_offsets::{ResetOffsets, Scope, Target},
        restore_records::RestoreRecords,
        undo::Undo,
    },
    plan::{Item, Subject},
    run::Run,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Claim {
    pub right: Right,
    pub reach: Reach,
    /// It carries records to another topic, so it also needs the right to read those of its topics.
    #[serde(default)]
    pub copies_records: bool,
}

/// The names in a request, a plan or a run. Only those who may see them all see it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reach {
    pub topics: BTreeSet<TopicName>,
    pub groups: BTreeSet<GroupId>,
    /// It means nothing unless it covers every topic, as with cancel-all or a drain.
    pub whole_cluster: bool,
}

impl Claim {
    pub fn of(request: &Request, facts: &Facts, sight: &Sight) -> Result<Self, Problem> {
        let reach = Reach::default();
        let whole_cluster = Reach { whole_cluster: true, ..Reach::default() };
        let (right, reach) = match request {
            Request::DeleteRecords(one) => {
                (Right::DeleteRecords, reach.topics(one.cuts.iter().map(|cut| &cut.topic)))
            }
            Request::PurgeTopics(one) => (Right::DeleteRecords, reach.topics(&one.topics)),
            Request::RecreateTopics(one) => (Right::DeleteTopics, reach.topics(&one.topics)),
            Request::DeleteTopics(one) => (Right::DeleteTopics, reach.topics(&one.topics)),
            Request::CreateTopic(one) => (Right::CreateTopics, reach.topics([&one.topic])),
            Request::RestoreRecords(one) => {
                let backup = facts.backups.get(&one.backup)?.as_ref();
                let backup = one.accept(backup.filter(|it| sight.topics.matches(&it.topic)))?;
                (Right::RestoreRecords, reach.topics([&backup.topic]).topics(&one.into))
            }
            Request::ResetOffsets(one) => (Right::ResetOffsets, Reach::of_reset(one)),
            Request::DeleteOffsets(one) => {
                (Right::DeleteOffsets, reach.named(&one.groups).selected(&one.topics))
            }
            Request::DeleteGroups(one) => (Right::DeleteGroups, reach.named(&one.groups)),
            Request::StartMoves(one) => {
                (Right::MovePartitions, reach.topics(one.assignments.iter().map(|to| &to.topic)))
            }
            Request::GenerateMoves(one) => match &one.purpose {
                Purpose::Drain(_) => (Right::MovePartitions, whole_cluster),
                Purpose::Spread { topics, .. } | Purpose::ReplicationFactor { topics, .. } => {
                    (Right::MovePartitions, reach.topics(topics))
                }
            },
            Request::VerifyMoves(one) => {
                (Right::Throttle, reach.topics(one.assignments.iter().map(|to| &to.topic)))
            }
            Request::ThrottleMoves(_) | Request::ClearThrottles(_) => {
                (Right::Throttle, whole_cluster)
            }
            Request::CancelMoves(one) => (Right::CancelMoves, reach.selected(&one.topics)),
            Request::CancelAll(_) => (Right::CancelAll, whole_cluster),
            Request::ElectLeaders(one) => {
                (Right::ElectLeaders, reach.selected(one.topics.as_deref().unwrap_or_default()))
            }
            Request::Undo(undo) => {
                // Its names are the run's and not the person's own words, so no refusal says them.
                let run = facts.runs.get(&undo.run)?.as_ref();
                let run = undo.accept(run.filter(|run| sight.covers(&run.plan.claim.reach)))?;
                (Right::to_undo(run), run.plan.claim.reach.clone().topics(&undo.into))
            }
        };
        let copies_records = matches!(
            request,
            Request::RestoreRecords(RestoreRecords { into: Some(_), .. })
                | Request::Undo(Undo { into: Some(_), .. })
        );
        Ok(Self { right, reach, copies_records })
    }

    /// With the names of the plan's items too.
    pub fn covering(self, items: &[Item]) -> Self {
        let subjects = || items.iter().map(|item| &item.subject);
        let reach = self.reach.topics(subjects().filter_map(Subject::topic));
        Self { reach: reach.groups(subjects().filter_map(Subject::group)), ..self }
    }
}

impl Right {
    /// An undo puts back either records, commits or replicas.
    pub fn to_undo(run: &Run) -> Self {
        match run.plan.items.iter().any(|item| item.subject.group().is_some()) {
            true => Self::ResetOffsets,
            false if run.backups.is_empty() => Self::MovePartitions,
            false => Self::RestoreRecords,
        }
    }
}

impl Reach {
    fn of_reset(reset: &ResetOffsets) -> Self {
        let reach = match &reset.scope {
            Scope::AllTopics => Self::default(),
            Scope::Topics(selections) => Self::default().selected(selections),
        };
        match &reset.to {
            Target::Group(source) => reach.groups([source]),
            Target::Offsets(rows) => reach
                .topics(rows.iter().map(|row| &row.topic))
                .groups(rows.iter().filter_map(|row| row.group.as_ref())),
            _ => reach,
        }
        .named(&reset.groups)
    }

    fn topics<'a>(mut self, names: impl IntoIterator<Item = &'a TopicName>) -> Self {
        self.topics.extend(names.into_iter().cloned());
        self
    }

    fn groups<'a>(mut self, ids: impl IntoIterator<Item = &'a GroupId>) -> Self {
        self.groups.extend(ids.into_iter().cloned());
        self
    }

    fn selected(self, selections: &[Selection]) -> Self {
        self.topics(selections.iter().map(|selection| &selection.topic))
    }

    fn named(self, groups: &Groups) -> Self {
        match groups {
            Groups::All => self,
            Groups::Named(ids) => self.groups(ids),
        }
    }
}

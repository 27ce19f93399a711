//! Elect preferred leaders: hand each partition to the first of its replicas.

use serde::{Deserialize, Serialize};

use super::{Context, Draft, Operation, Wording, draft::locate};
use crate::{
    api::Problem,
    facts::{Facts, Gap},
    ids::TopicPartition,
    input::Selection,
    kafka::Partition,
    note::Note,
    plan::{Item, Subject, Value},
    steps::ElectLeader,
    text::count,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ElectLeaders {
    /// Absent means every topic.
    pub topics: Option<Vec<Selection>>,
}

impl Operation for ElectLeaders {
    fn title(&self) -> String {
        "Elect preferred leaders".into()
    }

    fn plan(&self, facts: &Facts, _: &Context) -> Result<Draft, Problem> {
        let mut draft = Draft::default();
        let partitions: Vec<_> = match &self.topics {
            Some(selections) => draft.select_all(facts, selections)?.into_iter().collect(),
            None => {
                let names = facts.topic_names.get(&())?.iter().cloned();
                names.flat_map(|name| draft.select(facts, &Selection::whole(name))).collect()
            }
        };
        let is_in_order = |one: &Partition| one.leader.as_ref() == one.replicas.first();
        for at in partitions {
            if !facts.partition(&at).is_ok_and(|partition| partition.is_some_and(is_in_order)) {
                draft.decide(Subject::Leader(at.clone()), |item| plan_election(facts, &at, item));
            }
        }
        Ok(draft)
    }

    fn wording(&self, changes: &[&Item]) -> Wording {
        Wording::of("Elect", &count(changes.len(), "preferred leader"), "elected")
    }

    fn nothing_to_do(&self) -> &'static str {
        "Every partition is led by its preferred leader already."
    }
}

fn plan_election(facts: &Facts, at: &TopicPartition, item: &mut Item) -> Result<ElectLeader, Note> {
    let topic_id = locate(facts, at, item)?;
    let partition = facts.partition(at)?.ok_or(Gap::NotRead)?;
    item.before = Some(partition.leader.map_or(Value::Absent, Value::Leader));
    let to = *partition.replicas.first().ok_or_else(|| Gap::unknown("it has no replicas"))?;
    if !partition.in_sync.contains(&to) {
        let message = format!(
            "Broker {to}, the preferred leader, is not in sync. Wait until it has caught up."
        );
        return Err(Note::refusal("not-in-sync", message));
    }
    item.after = Some(Value::Leader(to));
    Ok(ElectLeader { partition: at.clone(), topic_id, to })
}

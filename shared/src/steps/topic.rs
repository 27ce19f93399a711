//! Deleting a topic, and creating one.

use serde::{Deserialize, Serialize};

use super::{Action, Goal, Halt, KnownLosers, Lock, Sight, WholeTopic, same_topic, stale};
use crate::{
    facts::{Facts, Reading},
    ids::{TopicId, TopicName},
    kafka::{Acl, AclOperation, Layout, Move, Resource, Topic, TopicSpec, Write},
    plan::Value,
};

/// What it would take to create `topic` again. A partition in motion counts as where it began.
pub fn spec_of(facts: &Facts, name: &TopicName, topic: &Topic) -> Reading<TopicSpec> {
    let (settings, moves) = (facts.topic_settings(name), facts.moves()?);
    let replicas = topic.partitions.iter().map(|partition| {
        moves
            .get(&name.partition(partition.id))
            .map_or_else(|| partition.replicas.clone(), Move::origin)
    });
    let overrides =
        settings?.overrides().filter_map(|(key, one)| Some((key.clone(), one.value.clone()?)));
    let (layout, overrides) = (Layout::Assigned(replicas.collect()), overrides.collect());
    Ok(TopicSpec { name: name.clone(), layout, overrides })
}

/// What a controller with ZooKeeper would wait for. It accepts the deletion, carries it out at some
/// later time, and until then lets nobody create the topic again.
pub fn delay_of_deletion(
    facts: &Facts,
    name: &TopicName,
    topic: &Topic,
) -> Reading<Option<String>> {
    let cluster = facts.cluster()?;
    if !cluster.has_zookeeper {
        return Ok(None);
    }
    if facts.moves()?.using(&Resource::Topic(name.clone())).next().is_some() {
        return Ok(Some("its moves have ended".into()));
    }
    let mut replicas = topic.partitions.iter().flat_map(|partition| &partition.replicas);
    Ok(replicas.find(|id| !cluster.is_up(**id)).map(|id| format!("broker {id} is back")))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeleteTopic {
    pub topic: WholeTopic,
    pub spec: TopicSpec,
    pub readers: KnownLosers,
}

impl Action for DeleteTopic {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let mut sight = Sight::of(Value::Topic(self.spec.clone()), false);
        match facts.topic(&self.topic.name)? {
            None => sight = Sight::of(Value::Absent, true),
            Some(topic) if topic.id != self.topic.id => {
                sight.found = Value::NewTopic(spec_of(facts, &self.topic.name, topic)?);
                sight.goal =
                    Goal::ReachedIfOurs("it was deleted and created again after the review".into());
                sight.remark = Some("something else created the topic again at once".into());
            }
            Some(_) => {}
        }
        Ok(sight)
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        let WholeTopic { name, id, .. } = &self.topic;
        let (readers, logs) = (facts.live_readers(), self.topic.unchanged(facts));
        let topic = same_topic(facts, name, id)?;
        if spec_of(facts, name, topic)? != self.spec {
            return stale("its partitions or settings changed after the review");
        }
        if let Some(awaited) = delay_of_deletion(facts, name, topic)? {
            return stale(format!("Kafka would now put the deletion off until {awaited}"));
        }
        self.readers.cover(readers, logs?.iter().flat_map(|(at, _)| readers.on(at)))?;
        Ok(Some(Write::DeleteTopic { name: name.clone(), id: id.clone() }))
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Topic(self.topic.name.clone())]
    }

    fn acls(&self) -> Vec<Acl> {
        vec![AclOperation::Delete.on_topic(&self.topic.name)]
    }

    /// The controller also takes Delete on the cluster, which comes with All. Brokers do not tell
    /// of either, but a client has ClusterAction only by All.
    fn may_do_without_acls(&self, facts: &Facts) -> bool {
        let signs = [AclOperation::Describe, AclOperation::ClusterAction];
        !signs.iter().any(|sign| facts.lacks(&sign.on_cluster()))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CreateTopic {
    pub spec: TopicSpec,
    /// In a recreate, the topic that the step before deletes.
    pub replaces: Option<TopicId>,
}

impl CreateTopic {
    fn is_old(&self, topic: &Topic) -> bool {
        self.replaces.is_some() && topic.id == self.replaces
    }

    fn is_met_by(&self, found: &TopicSpec) -> bool {
        let layout = match &self.spec.layout {
            Layout::Assigned(_) => found.layout == self.spec.layout,
            Layout::Counted { .. } => found.layout.counts() == self.spec.layout.counts(),
        };
        // Kafka may respell a value, such as a list with spaces, so the keys are compared.
        layout && found.overrides.keys().eq(self.spec.overrides.keys())
    }
}

impl Action for CreateTopic {
    fn look(&self, facts: &Facts) -> Result<Sight, Halt> {
        let Some(topic) = facts.topic(&self.spec.name)? else {
            return Ok(Sight::of(Value::Absent, false));
        };
        let found = spec_of(facts, &self.spec.name, topic)?;
        let lost_race = format!(
            "something else, such as a client with auto-creation on, created the topic first, with {found}"
        );
        let (goal, provisional, found) = match () {
            () if self.is_old(topic) => {
                (Goal::Overtaken("the topic is still as it was".into()), true, Value::Topic(found))
            }
            () if self.is_met_by(&found) => {
                (Goal::ReachedIfOurs(lost_race), false, Value::NewTopic(found))
            }
            () => (Goal::Overtaken(lost_race), true, Value::NewTopic(found)),
        };
        Ok(Sight { found, goal, provisional, remark: None })
    }

    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt> {
        // Sent even while the old topic shows: this broker may not have seen it deleted yet.
        match facts.topic(&self.spec.name)? {
            Some(topic) if !self.is_old(topic) => stale("something else created the topic first"),
            _ => Ok(Some(Write::CreateTopic(self.spec.clone()))),
        }
    }

    fn locks(&self) -> Vec<Lock> {
        vec![Lock::Topic(self.spec.name.clone())]
    }

    /// For the proof. Create may be on the topic or on the cluster, and the planner's trial has it.
    fn acls(&self) -> Vec<Acl> {
        vec![
            AclOperation::DescribeConfigs.on_topic(&self.spec.name),
            AclOperation::Describe.on_cluster(),
        ]
    }
}

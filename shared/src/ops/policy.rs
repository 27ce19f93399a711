//! Which topics are off limits.

use itertools::Itertools;

use crate::{
    access::{Patterns, Right},
    ids::TopicName,
    kafka::Topic,
    note::{Note, Risk},
    plan::Plan,
};

#[derive(Clone, Debug)]
pub struct Policy {
    /// Topics to which no record is restored, and from which none is deleted.
    pub protected: Patterns,
    /// Topics that another tool, such as Strimzi or Terraform, manages.
    pub managed: Patterns,
}

/// Protects the usual names of Schema Registry's, Connect's and MirrorMaker's state.
impl Default for Policy {
    fn default() -> Self {
        let mut protected: Vec<String> =
            ["_schemas", "_schemas_acl", "_schema_encoders", "_confluent*", "mm2-*.internal"]
                .map(String::from)
                .into();
        for worker in ["connect", "_connect", "*-connect", "connect-cluster", "*-connect-cluster"] {
            for state in ["config", "configs", "offsets", "status", "statuses"] {
                protected.push(format!("{worker}-{state}"));
            }
        }
        Self { protected: protected.into(), managed: Patterns::default() }
    }
}

impl Policy {
    pub fn new(protected: Option<Patterns>, managed: Patterns) -> Self {
        Self { protected: protected.unwrap_or_else(|| Self::default().protected), managed }
    }

    /// A topic that the plan changes the records of, and that has been protected since it was made.
    pub fn protects_from<'a>(&self, plan: &'a Plan) -> Option<&'a TopicName> {
        use Right::{DeleteRecords, DeleteTopics, RestoreRecords};
        let touches = matches!(plan.claim.right, DeleteRecords | DeleteTopics | RestoreRecords);
        let open = plan.items.iter().filter(|item| touches && !item.is_refused());
        open.filter_map(|item| item.subject.topic())
            .dedup()
            .find(|name| self.protected.matches(name))
    }

    /// The risk in changing a topic's settings or existence behind its manager's back.
    pub fn managed_risk(&self, name: &TopicName) -> Option<Note> {
        let message =
            format!("Another tool manages {name}, and may undo this half-way or redo it.");
        self.managed.matches(name).then(|| Note::risk(Risk::ManagedTopic, message))
    }

    /// Refuses to destroy records that Kafka or its ecosystem lives on.
    pub fn allows_deleting(&self, name: &TopicName, topic: &Topic) -> Result<(), Note> {
        if topic.internal {
            let message = format!(
                "{name} is Kafka's own state. To remove a group's offsets, delete the group instead."
            );
            return Err(Note::refusal("internal-topic", message));
        }
        self.allows_writing(name, topic)
    }

    pub fn allows_writing(&self, name: &TopicName, topic: &Topic) -> Result<(), Note> {
        if topic.internal {
            return Err(Note::refusal("internal-topic", format!("{name} is Kafka's own state.")));
        }
        match self.protected.first_match(name) {
            None => Ok(()),
            Some(pattern) => Err(Note::refusal(
                "protected-topic",
                format!(
                    "{name} is protected by the pattern {pattern}, since another system may keep \
                     its state there. To allow it, leave it out of protected_topics in weir.toml, \
                     or of --protected-topics."
                ),
            )),
        }
    }
}

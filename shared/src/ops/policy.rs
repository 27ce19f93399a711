//! Which topics are off limits.

use wildmatch::WildMatch;

use crate::{
    ids::TopicName,
    kafka::Topic,
    note::{Note, Risk},
};

#[derive(Clone, Debug)]
pub struct Policy {
    /// Patterns, with `*` and `?`, of topics whose records are never deleted.
    pub protected: Vec<String>,
    /// Patterns of topics that another tool, such as Strimzi or Terraform, manages.
    pub managed: Vec<String>,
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
        Self { protected, managed: vec![] }
    }
}

impl Policy {
    /// The risk in changing a topic's settings or existence behind its manager's back.
    pub fn managed_risk(&self, name: &TopicName) -> Option<Note> {
        let message =
            format!("Another tool manages {name}, and may undo this half-way or redo it.");
        matching(&self.managed, name).map(|_| Note::risk(Risk::ManagedTopic, message))
    }

    /// Refuses to destroy records that Kafka or its ecosystem lives on.
    pub fn allows_deleting(&self, name: &TopicName, topic: &Topic) -> Result<(), Note> {
        if topic.internal {
            let message = format!(
                "{name} is Kafka's own state. To remove a group's offsets, delete the group instead."
            );
            return Err(Note::refusal("internal-topic", message));
        }
        match matching(&self.protected, name) {
            None => Ok(()),
            Some(pattern) => Err(Note::refusal(
                "protected-topic",
                format!(
                    "{name} is protected by the pattern {pattern}, since another system may keep \
                     its state there. To allow it, run Weir with --protected-topics that leave it out."
                ),
            )),
        }
    }
}

fn matching<'a>(patterns: &'a [String], name: &str) -> Option<&'a String> {
    patterns.iter().find(|pattern| WildMatch::new(pattern).matches(name))
}

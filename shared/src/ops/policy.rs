//! Which topics are off limits.

use wildmatch::WildMatch;

use crate::{ids::TopicName, kafka::Topic, note::Note};

#[derive(Clone, Debug)]
pub struct Policy {
    /// Patterns, with `*` and `?`, of topics whose records are never deleted.
    pub protected: Vec<String>,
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
        Self { protected }
    }
}

impl Policy {
    /// Refuses to destroy records that Kafka or its ecosystem lives on.
    pub fn allows_deleting(&self, name: &TopicName, topic: &Topic) -> Result<(), Note> {
        if topic.internal {
            let message = format!(
                "{name} is Kafka's own state. To remove a group's offsets, delete the group instead."
            );
            return Err(Note::refusal("internal-topic", message));
        }
        match self.protected.iter().find(|pattern| WildMatch::new(pattern).matches(name)) {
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

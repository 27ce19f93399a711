//! The requests that tests make most.

use serde::Serialize;
use serde_json::{Value, json};

use super::Run;

/// Deletes everything from these topics.
pub fn delete_all(topics: &[&str]) -> Value {
    delete(topics.iter().map(|topic| json!({ "topic": topic, "before": "end" })).collect())
}

/// Deletes up to one offset in every partition.
pub fn delete_before(topic: &str, offset: i64) -> Value {
    delete(json!([{ "topic": topic, "before": { "offset": offset } }]))
}

pub fn delete(cuts: Value) -> Value {
    json!({ "delete-records": { "cuts": cuts } })
}

/// Resets a group on whole topics, `to` being `"earliest"`, `"latest"` or a [`shift`].
pub fn reset(group: &str, topics: &[&str], to: impl Serialize) -> Value {
    let topics: Value = topics.iter().map(|topic| json!({ "topic": topic })).collect();
    reset_in(&[group], json!({ "topics": topics }), to)
}

pub fn reset_in(groups: &[&str], scope: Value, to: impl Serialize) -> Value {
    json!({ "reset-offsets": { "groups": { "named": groups }, "scope": scope, "to": to } })
}

pub fn shift(by: i64) -> Value {
    json!({ "shift-by": by })
}

pub fn delete_groups(groups: &[&str]) -> Value {
    json!({ "delete-groups": { "groups": { "named": groups } } })
}

pub fn delete_offsets(group: &str, topics: &[&str]) -> Value {
    let topics: Value = topics.iter().map(|topic| json!({ "topic": topic })).collect();
    json!({ "delete-offsets": { "groups": { "named": [group] }, "topics": topics } })
}

pub fn purge(topic: &str) -> Value {
    json!({ "purge-topics": { "topics": [topic] } })
}

pub fn recreate(topic: &str) -> Value {
    json!({ "recreate-topics": { "topics": [topic] } })
}

pub fn delete_topic(topic: &str) -> Value {
    json!({ "delete-topics": { "topics": [topic] } })
}

pub fn create_topic(topic: &str, partitions: i32, factor: i16) -> Value {
    json!({
        "create-topic": { "topic": topic, "partitions": partitions, "replication_factor": factor }
    })
}

pub fn undo_of(run: &Run) -> Value {
    json!({ "undo": { "run": run.id() } })
}

/// The same request with one more field.
pub fn with(mut request: Value, field: &str, value: impl Serialize) -> Value {
    let operation = request.as_object_mut().and_then(|request| request.values_mut().next());
    operation.expect("a request names its operation")[field] = json!(value);
    request
}

/// Moves partition 0 of each topic, beside any moves in flight.
pub fn start_moves(topics: &[&str], replicas: &[i32]) -> Value {
    let assignment = |topic| json!({ "topic": topic, "partition": 0, "replicas": replicas });
    let assignments: Value = topics.iter().map(assignment).collect();
    json!({ "start-moves": { "assignments": assignments, "additional": true } })
}

pub fn cancel_moves(topics: &[&str]) -> Value {
    let topics: Value = topics.iter().map(|topic| json!({ "topic": topic })).collect();
    json!({ "cancel-moves": { "topics": topics } })
}

pub fn cancel_all() -> Value {
    json!({ "cancel-all": {} })
}

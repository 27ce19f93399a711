//! The requests that tests make most.

use serde::Serialize;
use serde_json::{Value, json};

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

pub fn cancel_all() -> Value {
    json!({ "cancel-all": {} })
}

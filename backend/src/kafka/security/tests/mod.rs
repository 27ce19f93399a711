//! What can be shown without a broker. `e2e` tries each mechanism and store against a real one.

mod fuzz;
mod peer;
mod scram;
mod settings;
mod tls;
mod tokens;

use crate::kafka::ConnectionSettings;

const SECRET: &str = "hunter2";

fn settings(bootstrap: &str, properties: &str) -> ConnectionSettings {
    ConnectionSettings::new(Some(bootstrap), Some(properties)).unwrap()
}

#[track_caller]
fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "{part:?} is missing from: {message}");
    assert!(!message.contains(SECRET), "a secret is in: {message}");
}

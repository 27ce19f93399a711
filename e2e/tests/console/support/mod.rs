//! What every test works with. A module needs only `use crate::support::*`.

mod change;
mod clock;
mod hook;
mod requests;
mod scene;
mod store;

use std::thread;

pub use anyhow::Result;
pub use serde_json::{Value, json};
pub use weir_e2e::proxy::{Api, Leg, Proxy};
pub use weir_e2e::{
    Commit, Console, Consumer, Move, NewTopic, Output, Reply, Resource, Weir, eventually,
};

pub use self::change::{ApiUser, Plan, Run};
pub use self::clock::{HOUR, MINUTE, NOON, now};
pub use self::hook::Hook;
pub use self::requests::*;
pub use self::scene::{Scene, unique};

/// Does `act` for each input at the same moment.
pub fn at_once<I: Send, T: Send>(
    inputs: impl IntoIterator<Item = I>,
    act: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    thread::scope(|threads| {
        let acts: Vec<_> = inputs.into_iter().map(|input| threads.spawn(|| act(input))).collect();
        acts.into_iter().map(|act| act.join().expect("a case failed")).collect()
    })
}

/// One field of every element of a JSON array, by JSON pointer. A missing one is null.
#[track_caller]
pub fn column(rows: &Value, pointer: &str) -> Value {
    elements(rows).iter().map(|row| row.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[track_caller]
pub fn elements(array: &Value) -> &[Value] {
    array.as_array().unwrap_or_else(|| panic!("not an array: {array}"))
}

#[track_caller]
pub fn text(string: &Value) -> &str {
    string.as_str().unwrap_or_else(|| panic!("not a string: {string}"))
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

/// Checks a command's exit status, and that it printed all of `parts` on one stream or the other.
#[track_caller]
pub fn assert_exit(output: &Output, status: i32, parts: &[&str]) {
    let printed = format!("{}{}", output.stdout, output.stderr);
    assert_eq!(output.status, status, "{printed}");
    assert_mentions(&printed, parts);
}

/// Checks that a reply is the one error envelope, whose message holds all of `parts`.
#[track_caller]
pub fn assert_problem(reply: &Reply, status: u16, code: &str, parts: &[&str]) {
    let problem = reply.json().unwrap_or_default();
    assert_eq!((reply.status, &problem["code"]), (status, &json!(code)), "{}", reply.text);
    assert_ne!(text(&problem["request_id"]), "");
    assert_mentions(text(&problem["message"]), parts);
}

/// The words of the first printed line that starts with these ones.
#[track_caller]
pub fn printed_row<'a>(output: &'a Output, start: &[&str]) -> Vec<&'a str> {
    let mut rows = output.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.find(|row| row.starts_with(start))
        .unwrap_or_else(|| panic!("no row starts with {start:?}:\n{}", output.stdout))
}

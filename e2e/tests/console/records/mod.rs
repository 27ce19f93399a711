//! Reading records: pages, contents, streams, boundaries and the command line.

mod boundaries;
mod command_line;
mod contents;
mod faults;
mod memory;
mod paging;
mod streams;

use std::io::{BufRead, BufReader};
use std::time::Duration;

use weir_e2e::{Codec, Exact, Isolation};

use crate::support::*;

const API: &str = "/api/v1/clusters/default";

fn try_page(console: &Console, topic: &str, query: Value) -> Result<Reply> {
    console.post(&format!("{API}/topics/{topic}/records"), query)
}

fn page(scene: &Scene, topic: &str, query: Value) -> Result<Value> {
    try_page(&scene.console, topic, query)?.success()
}

/// A stream's lines as they come. Dropping them closes the connection.
fn open(
    console: &Console,
    topic: &str,
    query: Value,
) -> Result<impl Iterator<Item = Value> + use<>> {
    open_at(&console.url(), console.token().unwrap_or_default(), topic, query)
}

fn open_at(
    site: &str,
    token: &str,
    topic: &str,
    query: Value,
) -> Result<impl Iterator<Item = Value> + use<>> {
    let request = weir_e2e::agent().post(format!("{site}{API}/topics/{topic}/records/stream"));
    let request = request.config().timeout_global(Some(Duration::from_secs(90))).build();
    let reply = request.header("Authorization", format!("Bearer {token}")).send_json(query)?;
    anyhow::ensure!(reply.status() == 200, "{:?}", Reply::read(reply));
    let lines = BufReader::new(reply.into_body().into_reader()).lines();
    Ok(lines.map(|line| serde_json::from_str(&line.expect("a line in time")).expect("JSON")))
}

/// All of a stream's records, and its last line.
fn drain(lines: impl Iterator<Item = Value>) -> (Value, Value) {
    let lines: Vec<_> = lines.collect();
    let records = lines.iter().flat_map(|line| elements(&line["records"])).cloned().collect();
    let last = lines.last().expect("a line").clone();
    assert_eq!(last["is_last"], true, "{last}");
    (records, last)
}

/// Each record's partition and offset.
fn places(records: &Value) -> Vec<(i64, i64)> {
    let place = |one: &Value| Some((one["partition"].as_i64()?, one["offset"].as_i64()?));
    elements(records).iter().map(|record| place(record).expect("a record")).collect()
}

fn offsets(page: &Value) -> Value {
    column(&page["records"], "/offset")
}

//! Starting, watching, throttling, cancelling and undoing moves.

mod cancelling;
mod generating;
mod leaders;
mod progress;
mod starting;
mod throttles;
mod undoing;

use std::collections::BTreeMap;

use anyhow::Context;
use weir_e2e::Witness;

use crate::support::*;

pub const LEADER_RATE: &str = "leader.replication.throttled.rate";
pub const FOLLOWER_RATE: &str = "follower.replication.throttled.rate";
pub const LOG_DIR_RATE: &str = "replica.alter.log.dirs.io.max.bytes.per.second";
pub const LEADER_LIST: &str = "leader.replication.throttled.replicas";
pub const FOLLOWER_LIST: &str = "follower.replication.throttled.replicas";

/// Kafka lets 1 MiB through about every ten seconds, however low the rate.
pub const CRAWL: u64 = 1_000;
const SPRINT: u64 = 1_000_000_000;

/// Every throttle on the topics and on brokers 1 to 3, by `topic key` or `broker key`.
pub fn throttles(kafka: &Witness) -> Result<BTreeMap<String, String>> {
    let topics = kafka.topics()?;
    let topics = topics.iter().map(|topic| (topic.clone(), Resource::Topic(topic)));
    let brokers = (1..=3).map(|id| (id.to_string(), Resource::Broker(id)));
    let mut all = BTreeMap::new();
    for (name, resource) in topics.chain(brokers) {
        let own = kafka.overrides(resource)?.into_iter();
        let own = own.filter(|(key, _)| key.contains("throttled") || key == LOG_DIR_RATE);
        all.extend(own.map(|(key, value)| (format!("{name} {key}"), value)));
    }
    Ok(all)
}

/// One partition's entry in Kafka's reassignment file, and in Weir's requests.
pub fn to(topic: &str, partition: i32, replicas: &[i32]) -> Value {
    json!({ "topic": topic, "partition": partition, "replicas": replicas })
}

/// [`to`], with a log directory for each replica.
pub fn to_dirs(topic: &str, partition: i32, replicas: &[i32], dirs: &[&str]) -> Value {
    json!({ "topic": topic, "partition": partition, "replicas": replicas, "log_dirs": dirs })
}

/// Writes Kafka's reassignment file, and gives the flag that names it.
fn file_flag(scene: &Scene, partitions: &[Value]) -> Result<String> {
    let file = json!({ "version": 1, "partitions": partitions }).to_string();
    let path = scene.console.weir().file(&format!("{}.json", unique("moves")), file)?;
    Ok(format!("--reassignment-json-file {path}"))
}

/// The log directory that holds a replica, and its broker's other one.
fn dirs(kafka: &Witness, topic: &str, partition: i32, broker: i32) -> Result<[String; 2]> {
    let replicas = kafka.replicas(topic)?.into_iter();
    let mut held = replicas.filter(|one| (one.partition, one.broker) == (partition, broker));
    let dir = held.find(|one| !one.future).context("the broker has no such replica")?.dir;
    let mut both = disks(kafka, broker)?;
    both.sort_by_key(|disk| *disk != dir);
    Ok(both)
}

/// Both log directories of a broker, in order.
pub fn disks(kafka: &Witness, broker: i32) -> Result<[String; 2]> {
    let replicas = kafka.replicas("__consumer_offsets")?;
    let held = replicas.iter().find(|one| one.broker == broker).context("it holds nothing")?;
    Ok(['a', 'b'].map(|disk| format!("{}{disk}", held.dir.trim_end_matches(['a', 'b']))))
}

/// Puts enough into each partition that a move at [`CRAWL`] lasts most of a minute.
pub fn weigh_down(kafka: &Witness, topic: &str) -> Result<()> {
    let mut partitions = (0..).take(kafka.assignment(topic)?.len());
    partitions.try_for_each(|partition| kafka.produce_sized(topic, partition, 600, 10_000))
}

fn heavy_topic(scene: &Scene, assignment: &[&[i32]]) -> Result<String> {
    let topic = scene.topic_on(assignment)?;
    weigh_down(scene.kafka, &topic)?;
    Ok(topic)
}

pub fn await_assignment(kafka: &Witness, topic: &str, expected: &[&[i32]]) -> Result<()> {
    eventually(&format!("{topic} to be on {expected:?}"), || {
        Ok(kafka.assignment(topic)? == expected && targets(kafka, topic)?.is_empty())
    })
}

pub fn await_throttles(kafka: &Witness, expected: &BTreeMap<String, String>) -> Result<()> {
    let waited = eventually("the throttles", || Ok(throttles(kafka)? == *expected));
    assert_eq!(throttles(kafka)?, *expected);
    waited
}

/// Where each moving partition of a topic is going.
fn targets(kafka: &Witness, topic: &str) -> Result<Vec<(i32, Vec<i32>)>> {
    let moves = kafka.moves()?.into_iter().filter(|one| one.topic == topic);
    let target = |mut one: weir_e2e::witness::MoveInFlight| {
        one.replicas.retain(|broker| !one.removing.contains(broker));
        (one.partition, one.replicas)
    };
    Ok(moves.map(target).collect())
}

fn is_changing_disk(kafka: &Witness, topic: &str) -> Result<bool> {
    Ok(kafka.replicas(topic)?.iter().any(|replica| replica.future))
}

pub fn start(assignments: &[Value], throttle: Option<u64>) -> Value {
    json!({ "start-moves": { "assignments": assignments, "throttle": throttle, "additional": true } })
}

fn cancel(topic: &str, partitions: &[i32]) -> Value {
    json!({ "cancel-moves": { "topics": [{ "topic": topic, "partitions": partitions }] } })
}

fn set_throttle(rate: u64) -> Value {
    json!({ "throttle-moves": { "throttle": rate } })
}

/// Plans and applies, accepting a move to the broker that is down, and expects success.
#[track_caller]
fn succeed(scene: &Scene, request: Value) -> Result<Run> {
    let run = scene.apply_accepting(&scene.plan(request)?, &["offline-broker"])?;
    assert_eq!(run["verdict"], "succeeded", "{}", run["results"]);
    Ok(run)
}

/// Returns once the console has done a round of its own duties that began after this call. It puts
/// back a throttle that it was given for the purpose, on a topic of its own and on broker 3.
fn await_console_round(scene: &Scene) -> Result<()> {
    let topic = scene.topic_on(&[&[3]])?;
    succeed(scene, start(&[to(&topic, 0, &[4])], Some(CRAWL)))?;
    scene.kafka.start_moves(&[Move::cancel(&topic, 0)])?;
    eventually("the console to put a throttle back", || {
        let (on_topic, on_broker) = (Resource::Topic(&topic), Resource::Broker(3));
        Ok(scene.kafka.overrides(on_topic)?.is_empty()
            && scene.kafka.overrides(on_broker)?.is_empty())
    })
}

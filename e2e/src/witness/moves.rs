use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Witness;

impl Witness {
    /// Starts reassignments. One to a stopped broker stays in flight at no cost.
    pub fn start_moves(&self, moves: &[Move]) -> Result<()> {
        self.call("moves/start", json!({ "moves": moves }))
    }

    /// Starts reassignments that stay in flight with every broker up. Each must add a replica.
    ///
    /// Pads each partition to over 3 MB, sets its topic's `leader.replication.throttled.replicas`
    /// to `*` and its leader's `leader.replication.throttled.rate` to 1. Clearing either lets the
    /// move finish.
    pub fn stall_moves(&self, moves: &[Move]) -> Result<()> {
        self.call("moves/stall", json!({ "moves": moves }))
    }

    /// Every reassignment in flight, sorted by topic and partition.
    pub fn moves(&self) -> Result<Vec<MoveInFlight>> {
        self.call("moves/list", json!({}))
    }

    /// Cancels every reassignment, and removes the throttles of all topics and live brokers.
    pub fn clear_moves(&self) -> Result<()> {
        self.call("moves/clear", json!({}))
    }

    /// A topic's replicas on the live brokers' disks.
    pub fn replicas(&self, topic: &str) -> Result<Vec<Replica>> {
        self.call("log-dirs/replicas", json!({ "topic": topic }))
    }

    /// Moves a replica to a log directory of its broker. Naming its current one cancels a move.
    pub fn move_log_dir(&self, topic: &str, partition: i32, broker: i32, dir: &str) -> Result<()> {
        self.call(
            "log-dirs/move",
            json!({ "topic": topic, "partition": partition, "broker": broker, "dir": dir }),
        )
    }

    /// Starts moving a replica to its broker's other log directory, and keeps that in flight.
    ///
    /// Pads the partition to over 30 MB, and sets the broker's
    /// `replica.alter.log.dirs.io.max.bytes.per.second` to 1. Kafka still copies 1 MiB about every
    /// ten seconds, so it lasts some five minutes.
    pub fn stall_log_dir_move(&self, topic: &str, partition: i32, broker: i32) -> Result<()> {
        self.call(
            "log-dirs/stall",
            json!({ "topic": topic, "partition": partition, "broker": broker }),
        )
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Move {
    pub topic: String,
    pub partition: i32,
    /// The target, or none to cancel.
    pub replicas: Option<Vec<i32>>,
}

impl Move {
    pub fn new(topic: &str, partition: i32, replicas: &[i32]) -> Self {
        Self { topic: topic.to_owned(), partition, replicas: Some(replicas.to_vec()) }
    }

    pub fn cancel(topic: &str, partition: i32) -> Self {
        Self { topic: topic.to_owned(), partition, replicas: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct MoveInFlight {
    pub topic: String,
    pub partition: i32,
    pub replicas: Vec<i32>,
    pub adding: Vec<i32>,
    pub removing: Vec<i32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Replica {
    pub partition: i32,
    pub broker: i32,
    pub dir: String,
    pub size: u64,
    /// The copy that a log-dir move is still filling.
    pub future: bool,
}

//! What is timed. Every job works on the topic `bench` and, if it needs one, the group `bench`.

use std::fmt;

use anyhow::Result;
use serde_json::{Value, json};
use weir_e2e::{Move, Witness};

pub const TOPIC: &str = "bench";
const GROUP: &str = "bench";

/// A move to it stays in flight for as long as need be.
pub const STOPPED_BROKER: i32 = 4;

pub const ROWS: &[Row] = &[
    Row { job: &DELETE_RECORDS, partitions: 3, replicas: 1 },
    Row { job: &DELETE_RECORDS, partitions: 1000, replicas: 1 },
    // Kafka answers only after each follower's next fetch, whoever asks.
    Row { job: &DELETE_RECORDS, partitions: 3, replicas: 3 },
    Row { job: &RESET_OFFSETS, partitions: 3, replicas: 1 },
    Row { job: &RESET_OFFSETS, partitions: 1000, replicas: 1 },
    Row { job: &CANCEL_ALL, partitions: 3, replicas: 1 },
    Row { job: &CANCEL_ALL, partitions: 1000, replicas: 1 },
];

const DELETE_RECORDS: Job = Job {
    name: "Delete records",
    arrange: |kafka, _| kafka.produce_each(TOPIC, 10),
    is_done: |kafka, _| Ok(kafka.start_offsets(TOPIC)? == kafka.end_offsets(TOPIC)?),
    request: || json!({ "delete-records": { "cuts": [{ "topic": TOPIC, "before": "end" }] } }),
    weir: "delete-records --offset-json-file FILE --yes",
    tool: "kafka-delete-records --offset-json-file FILE",
    file: Some(|row| row.file("offset", &json!(-1))),
};

const RESET_OFFSETS: Job = Job {
    name: "Reset offsets",
    arrange: |kafka, _| {
        kafka.produce_each(TOPIC, 1)?;
        kafka.commit(GROUP, TOPIC, &kafka.end_offsets(TOPIC)?)
    },
    is_done: |kafka, _| Ok(kafka.committed(GROUP, TOPIC)?.iter().all(|at| *at == Some(0))),
    request: || {
        let (groups, scope) =
            (json!({ "named": [GROUP] }), json!({ "topics": [{ "topic": TOPIC }] }));
        json!({ "reset-offsets": { "groups": groups, "scope": scope, "to": "earliest" } })
    },
    weir: "consumer-groups --reset-offsets --group bench --topic bench --to-earliest --execute",
    tool: "kafka-consumer-groups --reset-offsets --group bench --topic bench --to-earliest --execute",
    file: None,
};

/// Kafka's tool is spared the throttles, since it would wait in vain to clear the stopped broker's.
/// Weir looks for them as usual.
const CANCEL_ALL: Job = Job {
    name: "Cancel all moves",
    arrange: |kafka, row| {
        let moves = (0..row.partitions).map(|at| Move::new(TOPIC, at, &[STOPPED_BROKER]));
        kafka.start_moves(&moves.collect::<Vec<_>>())
    },
    is_done: |kafka, _| Ok(kafka.moves()?.is_empty()),
    request: || json!({ "cancel-all": {} }),
    weir: "reassign-partitions --cancel-all --yes",
    tool: "kafka-reassign-partitions --cancel --preserve-throttles --reassignment-json-file FILE",
    file: Some(|row| row.file("replicas", &json!([STOPPED_BROKER]))),
};

/// A job at one size: a row of the table.
pub struct Row {
    pub job: &'static Job,
    pub partitions: i32,
    pub replicas: i16,
}

/// One piece of work, and the three ways to ask for it.
pub struct Job {
    pub name: &'static str,
    /// Makes the work to be done, before every timing.
    pub arrange: fn(&Witness, &Row) -> Result<()>,
    /// False after `arrange`, and true after every timing.
    pub is_done: fn(&Witness, &Row) -> Result<bool>,
    pub request: fn() -> Value,
    /// The arguments of `weir`.
    pub weir: &'static str,
    /// Kafka's tool and its arguments.
    pub tool: &'static str,
    /// What `FILE` holds, in both command lines.
    pub file: Option<fn(&Row) -> String>,
}

impl Row {
    /// A JSON file of Kafka's tools that gives every partition the same value.
    fn file(&self, key: &str, value: &Value) -> String {
        let entry = |partition| json!({ "topic": TOPIC, "partition": partition, key: value });
        let partitions: Value = (0..self.partitions).map(entry).collect();
        json!({ "version": 1, "partitions": partitions }).to_string()
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} partitions", self.job.name, self.partitions)?;
        if self.replicas > 1 { write!(f, ", {} replicas", self.replicas) } else { Ok(()) }
    }
}

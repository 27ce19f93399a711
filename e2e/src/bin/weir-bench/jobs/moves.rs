//! Starting, throttling and cancelling moves.

use anyhow::Result;
use serde_json::json;
use weir_e2e::{Move, Resource, Witness, eventually};

use super::{Call, Job, Proof, Row, STOPPED_BROKER, TOPIC};

const RATE: &str = "leader.replication.throttled.rate";
const LIST: &str = "leader.replication.throttled.replicas";

pub const ROWS: &[Row] = &[
    START.on(3),
    START.on(100),
    GENERATE.on(3),
    GENERATE.on(1000),
    REPLICATE.on(3),
    LIST_MOVES.on(1000),
    CANCEL.on(3),
    CANCEL_ALL.on(3),
    CANCEL_ALL.on(1000),
    UNDO_CANCEL.on(3),
    VERIFY.on(3),
    CLEAR_THROTTLES.on(3),
    CHANGE_THROTTLE.on(3),
    Row { replicas: 2, ..ELECT.on(3) },
    Row { replicas: 2, ..ELECT.on(100) },
];

/// Timed until the moves have started, not until they have ended.
const START: Job = Job {
    name: "Start moves",
    arrange: |kafka, row| place(kafka, row, &[1]),
    proof: Proof::State(|kafka, _| Ok(kafka.assignment(TOPIC)?.iter().all(|all| all.contains(&2)))),
    api: Call::Change(
        |row| json!({ "start-moves": { "assignments": row.entries("replicas", &json!([2])) } }),
    ),
    page: "change/start-moves",
    weir: "reassign-partitions --execute --reassignment-json-file FILE",
    tools: &["kafka-reassign-partitions --execute --reassignment-json-file FILE"],
    file: |row| row.file("replicas", &json!([2])),
    ..Job::PLAIN
};

const GENERATE: Job = Job {
    name: "Generate moves",
    api: Call::Plan(|_| {
        let spread = json!({ "topics": [TOPIC], "brokers": [1, 2] });
        json!({ "generate-moves": { "purpose": { "spread": spread } } })
    }),
    page: "change/generate-moves?topics=bench&brokers=1,2",
    weir: "reassign-partitions --generate --topics-to-move-json-file FILE --broker-list 1,2",
    tools: &[
        "kafka-reassign-partitions --generate --topics-to-move-json-file FILE --broker-list 1,2",
    ],
    file: |_| json!({ "version": 1, "topics": [{ "topic": TOPIC }] }).to_string(),
    ..Job::PLAIN
};

/// Nobody is timed writing Kafka's file from the description.
const REPLICATE: Job = Job {
    name: "Change the replication factor",
    arrange: |kafka, row| place(kafka, row, &[1]),
    proof: Proof::State(|kafka, _| Ok(kafka.assignment(TOPIC)?.iter().all(|all| all.len() == 2))),
    api: Call::Change(|_| {
        let factor = json!({ "topics": [TOPIC], "replicas": 2 });
        json!({ "generate-moves": { "purpose": { "replication-factor": factor } } })
    }),
    page: "change/generate-moves?topics=bench&purpose=replicas&replication+factor=2",
    weir: "reassign-partitions --set-replication-factor 2 --topic bench --yes",
    tools: &["kafka-topics --topic bench --describe", START.tools[0]],
    file: |row| row.file("replicas", &json!([1, 2])),
    ..Job::PLAIN
};

const LIST_MOVES: Job = Job {
    name: "List moves",
    proof: Proof::Answer,
    api: Call::Read("/moves?live=true&limit=1000"),
    page: "offsets",
    weir: "reassign-partitions --list",
    tools: &["kafka-reassign-partitions --list"],
    bare: None,
    ..CANCEL_ALL
};

/// Kafka's tool is spared the throttles, since it would wait in vain to clear the stopped broker's.
/// Weir looks for them as usual.
const CANCEL_ALL: Job = Job {
    name: "Cancel all moves",
    bare: Some("cancel-all"),
    arrange: |kafka, row| match kafka.moves()?.is_empty() {
        true => kafka.start_moves(&all_to(row, &[STOPPED_BROKER])),
        false => Ok(()),
    },
    proof: Proof::State(|kafka, _| Ok(kafka.moves()?.is_empty())),
    api: Call::Change(|_| json!({ "cancel-all": {} })),
    page: "change/cancel-moves?which=all",
    weir: "reassign-partitions --cancel-all --yes",
    tools: &[
        "kafka-reassign-partitions --cancel --preserve-throttles --reassignment-json-file FILE",
    ],
    file: |row| row.file("replicas", &json!([STOPPED_BROKER])),
    ..Job::PLAIN
};

const CANCEL: Job = Job {
    name: "Cancel chosen moves",
    api: Call::Change(|_| json!({ "cancel-moves": { "topics": [{ "topic": TOPIC }] } })),
    page: "change/cancel-moves?topics=bench",
    weir: "reassign-partitions --cancel --reassignment-json-file FILE --yes",
    bare: None,
    ..CANCEL_ALL
};

/// Kafka's tool starts no move to a stopped broker, so a throttle keeps these in flight.
const UNDO_CANCEL: Job = Job {
    name: "Undo a cancel",
    arrange: stall,
    first: Some(&Job {
        api: Call::Change(|_| json!({ "cancel-all": { "preserve_throttles": true } })),
        weir: "reassign-partitions --cancel-all --preserve-throttles --yes",
        bare: None,
        ..CANCEL_ALL
    }),
    api: Call::Undo,
    page: "/runs/RUN",
    weir: "runs undo RUN --yes",
    ..START
};

const VERIFY: Job = Job {
    name: "Verify moves",
    arrange: |kafka, row| {
        place(kafka, row, &[1])?;
        kafka.set_config(Resource::Topic(TOPIC), LIST, "*")?;
        kafka.set_config(Resource::Broker(1), RATE, "1000")
    },
    proof: Proof::State(|kafka, _| {
        let (on_topic, on_broker) = (Resource::Topic(TOPIC), Resource::Broker(1));
        Ok(kafka.overrides(on_topic)?.is_empty() && kafka.overrides(on_broker)?.is_empty())
    }),
    api: Call::Change(
        |row| json!({ "verify-moves": { "assignments": row.entries("replicas", &json!([1])) } }),
    ),
    weir: "reassign-partitions --verify --reassignment-json-file FILE",
    tools: &["kafka-reassign-partitions --verify --reassignment-json-file FILE"],
    file: |row| row.file("replicas", &json!([1])),
    ..Job::PLAIN
};

/// Weir has to find them. Kafka's tool is told where they are, and clears them all in one call.
const CLEAR_THROTTLES: Job = Job {
    name: "Clear unused throttles",
    api: Call::Change(|_| json!({ "clear-throttles": {} })),
    page: "change/clear-throttles",
    weir: "reassign-partitions --clear-throttles --yes",
    ..VERIFY
};

const CHANGE_THROTTLE: Job = Job {
    name: "Change the throttle",
    arrange: stall,
    proof: Proof::State(|kafka, _| {
        Ok(kafka.overrides(Resource::Broker(1))?.get(RATE).is_some_and(|rate| rate == "2"))
    }),
    api: Call::Change(|_| json!({ "throttle-moves": { "throttle": 2 } })),
    page: "change/throttle-moves?throttle=2&throttle+unit=B/s",
    weir: "reassign-partitions --set-throttle --throttle 2 --yes",
    tools: &[
        "kafka-reassign-partitions --execute --additional --throttle 2 --reassignment-json-file FILE",
    ],
    file: |row| row.file("replicas", &json!([2])),
    ..Job::PLAIN
};

const ELECT: Job = Job {
    name: "Elect preferred leaders",
    // A new order leaves the leader where it is.
    arrange: |kafka, _| {
        let reversed = (0..).zip(kafka.assignment(TOPIC)?).map(|(partition, mut replicas)| {
            replicas.reverse();
            Move::new(TOPIC, partition, &replicas)
        });
        kafka.start_moves(&reversed.collect::<Vec<_>>())
    },
    proof: Proof::State(|kafka, _| {
        Ok(kafka
            .topic(TOPIC)?
            .partitions
            .iter()
            .all(|one| one.leader.as_ref() == one.replicas.first()))
    }),
    api: Call::Change(|_| json!({ "elect-leaders": { "topics": [{ "topic": TOPIC }] } })),
    page: "change/elect-leaders?scope=chosen&topics=bench",
    weir: "leader-election --election-type preferred --path-to-json-file FILE --yes",
    tools: &["kafka-leader-election --election-type preferred --path-to-json-file FILE"],
    file: |row| {
        let entry = |partition| json!({ "topic": TOPIC, "partition": partition });
        json!({ "partitions": Vec::from_iter((0..row.partitions).map(entry)) }).to_string()
    },
    ..Job::PLAIN
};

/// Has every partition on its way from broker 1 to 2, at one byte a second.
fn stall(kafka: &Witness, row: &Row) -> Result<()> {
    if kafka.moves()?.is_empty() {
        place(kafka, row, &[1])?;
        (0..row.partitions).try_for_each(|at| kafka.produce_sized(TOPIC, at, 2_000, 10_000))?;
        kafka.stall_moves(&all_to(row, &[2]))?;
    }
    kafka.set_config(Resource::Broker(1), RATE, "1")
}

fn all_to(row: &Row, replicas: &[i32]) -> Vec<Move> {
    (0..row.partitions).map(|partition| Move::new(TOPIC, partition, replicas)).collect()
}

fn place(kafka: &Witness, row: &Row, replicas: &[i32]) -> Result<()> {
    let await_rest = || eventually("the moves to end", || Ok(kafka.moves()?.is_empty()));
    await_rest()?;
    kafka.start_moves(&all_to(row, replicas))?;
    await_rest()
}

//! Deleting records and topics.

use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use weir_e2e::{Resource, Witness};

use super::{Call, Job, Proof, Row, TOPIC, topic_exists};

pub const ROWS: &[Row] = &[
    DELETE_RECORDS.on(3),
    DELETE_RECORDS.on(1000),
    // Kafka answers only after each follower's next fetch, whoever asks.
    Row { replicas: 3, ..DELETE_RECORDS.on(3) },
    DELETE_BY_TIME.on(3),
    DELETE_BY_TIME.on(1000),
    GET_OFFSETS.on(3),
    GET_OFFSETS.on(1000),
    PURGE.on(3),
    RECREATE.on(3),
    RECREATE.on(100),
    DELETE_TOPIC.on(3),
    CREATE_TOPIC.on(3),
];

const DELETE_RECORDS: Job = Job {
    name: "Delete records",
    bare: Some("delete-records"),
    arrange: |kafka, _| kafka.produce_each(TOPIC, 10),
    proof: Proof::State(|kafka, _| is_empty(kafka)),
    api: Call::Change(
        |_| json!({ "delete-records": { "cuts": [{ "topic": TOPIC, "before": "end" }] } }),
    ),
    page: "change/delete-records?topics=bench",
    weir: "delete-records --offset-json-file FILE --yes",
    tools: &["kafka-delete-records --offset-json-file FILE"],
    file: |row| row.file("offset", &json!(-1)),
    ..Job::PLAIN
};

/// The time lies after every record. Nobody is timed writing Kafka's file from the look-up.
const DELETE_BY_TIME: Job = Job {
    name: "Delete records before a time",
    // The page's least age is a second.
    arrange: |kafka, _| {
        kafka.produce_each(TOPIC, 10)?;
        thread::sleep(Duration::from_secs(1));
        Ok(())
    },
    api: Call::Change(
        |_| json!({ "delete-records": { "cuts": [{ "topic": TOPIC, "before": { "older-than": 1 } }] } }),
    ),
    page: "change/delete-records?topics=bench&mode=age&age=1&age+unit=seconds",
    weir: "delete-records --topic bench --older-than PT0.001S --yes",
    tools: &[
        "kafka-get-offsets --topic bench --time 4000000000000",
        "kafka-delete-records --offset-json-file FILE",
    ],
    bare: None,
    ..DELETE_RECORDS
};

const GET_OFFSETS: Job = Job {
    name: "Get offsets",
    api: Call::Ask("/offsets", |_| json!({ "topics": [{ "topic": TOPIC }], "at": "end" })),
    page: "offsets?topics=bench&at=end",
    weir: "get-offsets --topic bench --time latest",
    tools: &["kafka-get-offsets --topic bench --time latest"],
    ..Job::PLAIN
};

/// These brokers check retention every second; by default it is every five minutes.
const PURGE: Job = Job {
    name: "Purge by retention",
    proof: Proof::State(|kafka, _| {
        Ok(is_empty(kafka)? && kafka.overrides(Resource::Topic(TOPIC))?.is_empty())
    }),
    api: Call::Change(|_| json!({ "purge-topics": { "topics": [TOPIC] } })),
    page: "change/delete-records?topics=bench&method=retention&writes=yes",
    weir: "delete-records --topic bench --all --method retention --yes --accept-risk live-writes",
    tools: &[
        "kafka-configs --topic bench --describe",
        "kafka-configs --topic bench --alter --add-config retention.ms=1",
        "WAIT",
        "kafka-configs --topic bench --alter --delete-config retention.ms",
    ],
    bare: None,
    ..DELETE_RECORDS
};

const RECREATE: Job = Job {
    name: "Delete and recreate",
    proof: Proof::State(|kafka, row| {
        Ok(kafka.end_offsets(TOPIC)? == vec![0; row.partitions.try_into()?])
    }),
    api: Call::Change(|_| json!({ "recreate-topics": { "topics": [TOPIC] } })),
    page: "change/delete-records?topics=bench&method=recreate&writes=yes",
    weir: "delete-records --topic bench --all --method recreate --yes --accept-risk live-writes",
    tools: &[
        "kafka-topics --topic bench --describe",
        "kafka-topics --topic bench --delete",
        "kafka-topics --topic bench --create --partitions PARTITIONS --replication-factor 1",
    ],
    bare: None,
    ..DELETE_RECORDS
};

const DELETE_TOPIC: Job = Job {
    name: "Delete a topic",
    arrange: |kafka, row| if topic_exists(kafka)? { Ok(()) } else { row.create_topic(kafka) },
    proof: Proof::State(|kafka, _| Ok(!topic_exists(kafka)?)),
    api: Call::Change(|_| json!({ "delete-topics": { "topics": [TOPIC] } })),
    page: "change/delete-topics?topics=bench",
    weir: "topics --topic bench --delete --yes",
    tools: &["kafka-topics --topic bench --delete"],
    ..Job::PLAIN
};

const CREATE_TOPIC: Job = Job {
    name: "Create a topic",
    arrange: |kafka, _| kafka.delete_topic(TOPIC),
    proof: Proof::State(|kafka, _| topic_exists(kafka)),
    api: Call::Change(|row| {
        let topic =
            json!({ "topic": TOPIC, "partitions": row.partitions, "replication_factor": 1 });
        json!({ "create-topic": topic })
    }),
    page: "change/create-topic?name=bench&partition+count=PARTITIONS&replication+factor=1",
    weir: "topics --topic bench --create --partitions PARTITIONS --replication-factor 1 --yes",
    tools: &["kafka-topics --topic bench --create --partitions PARTITIONS --replication-factor 1"],
    ..Job::PLAIN
};

pub fn is_empty(kafka: &Witness) -> Result<bool> {
    Ok(kafka.start_offsets(TOPIC)? == kafka.end_offsets(TOPIC)?)
}

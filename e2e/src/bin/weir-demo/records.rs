//! The demo's records to read: a poison message, Avro and Protobuf, and groups at work on them.

use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::json;
use weir_e2e::{Consumer, Encoded, Exact, NewTopic, SchemaRegistry, SchemaType, Witness};

use crate::data::{Data, order_id};

const CUSTOMER: &str = r#"{"type": "record", "name": "Customer", "namespace": "shop", "fields": [
  {"name": "id", "type": "string"},
  {"name": "tier", "type": {"type": "enum", "name": "Tier", "symbols": ["NEW", "REGULAR", "GOLD"]}},
  {"name": "country", "type": "string"},
  {"name": "voucher", "type": ["null", "string"], "default": null},
  {"name": "credit", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
  {"name": "changed_at", "type": {"type": "long", "logicalType": "timestamp-millis"}}
]}"#;

const DELIVERY: &str = r#"syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";

message Delivery {
  enum Stage { COLLECTED = 0; AT_DEPOT = 1; ON_THE_WAY = 2; DELIVERED = 3; }
  string order = 1;
  uint64 parcel = 2;
  Stage stage = 3;
  google.protobuf.Timestamp scanned_at = 4;
}"#;

const REFUNDS: i64 = 1_800;
/// It is in partition 1, at offset 512.
const POISON: i64 = 1_537;
const POISON_AMOUNT: &str = "NaN";

pub fn open(kafka: &Witness, registry: &SchemaRegistry) -> Result<()> {
    kafka.create_topics(&[
        NewTopic::new("refunds", 3).replicated(2),
        NewTopic::new("customers", 1).replicated(2).config("cleanup.policy", "compact"),
        NewTopic::new("deliveries", 2).replicated(2),
    ])?;
    let mut data = Data::new()?;
    let avro = registry.register("customers-value", SchemaType::Avro, CUSTOMER, &[]);
    let protobuf = registry.register("deliveries-value", SchemaType::Protobuf, DELIVERY, &[]);
    let mut write = |topic, count, make: &dyn Fn(&mut Data, i64, i64) -> Exact| {
        let record = |number| {
            let time = data.time(number, count);
            make(&mut data, number, time).at(time)
        };
        kafka.write(topic, &(0..count).map(record).collect::<Vec<_>>())
    };
    write("refunds", REFUNDS, &|data, number, _| refund(data, number))?;
    write("customers", 300, &|data, number, time| customer(data, avro, number, time))?;
    write("deliveries", 400, &|data, number, time| delivery(data, protobuf, number, time))?;

    let new_refunds: Vec<_> =
        (REFUNDS..REFUNDS + 1_000).map(|number| data.refund(number)).collect();
    kafka.start_producer("refunds", Duration::from_millis(500), &new_refunds)?.detach();
    let group =
        |name| Consumer::classic(name, &["refunds"]).property("auto.commit.interval.ms", "1000");
    let groups = [
        ("refund-worker", 500, group("refund-worker").failing_on(POISON_AMOUNT)),
        ("fraud-review", 590, group("fraud-review").taking(Duration::from_millis(1_000))),
        ("ledger", 100, group("ledger").taking(Duration::from_millis(250))),
    ];
    thread::scope(|scope| {
        let starts = groups.map(|(name, offset, consumer)| {
            scope.spawn(move || {
                kafka.commit(name, "refunds", &[offset; 3])?;
                kafka.start_consumer(consumer).map(|client| client.detach())
            })
        });
        starts.into_iter().try_for_each(|start| start.join().map_err(|_| anyhow!("a panic"))?)
    })
}

fn refund(data: &mut Data, number: i64) -> Exact {
    let order = order_id(number);
    let (value, version) = match number {
        POISON => (
            Some(json!({ "order": order, "amount_cents": POISON_AMOUNT }).to_string()),
            "2.4.0-rc1",
        ),
        _ => (data.refund(number).value, "2.3.1"),
    };
    Exact::new(order, value.unwrap_or_default())
        .partition([0, 1, 2][usize::try_from(number % 3).unwrap_or_default()])
        .header("content-type", "application/json")
        .header("producer", format!("returns-desk/{version}"))
        .header("trace-id", format!("{:016x}", data.random.u64(..)))
}

/// Every twentieth is a tombstone: a customer who has asked to be forgotten.
fn customer(data: &mut Data, schema: u32, number: i64, time: i64) -> Exact {
    let id = format!("cus-{}", data.random.u32(1000..1120));
    if number % 20 == 17 {
        return Exact::default().key(id).header("reason", "erasure request");
    }
    let value = Encoded::framed(schema).sized(&id).long(data.random.i64(0..3));
    let value = value.sized(data.pick(&["DE", "FR", "NL", "ES", "IT", "PL"]));
    let value = if data.random.bool() { value.long(0) } else { value.long(1).sized("WELCOME10") };
    Exact::new(id, value.sized(data.random.i16(0..9_000).to_be_bytes()).long(time))
}

fn delivery(data: &mut Data, schema: u32, number: i64, time: i64) -> Exact {
    let order = order_id(number / 4);
    let value = Encoded::framed(schema).long(0).field(1, &order);
    let value = value.number(2, 9_100_000_000_000_000_001 + number / 4).number(3, number % 4);
    Exact::new(order, value.field(4, Encoded::default().number(1, time / 1000)))
        .partition(i32::from(number / 4 % 2 == 1))
        .header("carrier", data.pick(&["road", "rail", "bicycle"]))
}

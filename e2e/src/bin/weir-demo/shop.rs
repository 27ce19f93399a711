//! The demo's topics, groups and moves: something to try each job on.

use std::time::Duration;

use anyhow::Result;
use weir_e2e::{Consumer, Move, NewTopic, Witness};

use crate::data::Data;

pub const THINGS_TO_TRY: &str = "\
Things to try:
  Delete records  from `payments`, which `billing` has not finished reading
  Reset offsets   of `billing`, which is stopped and behind
  Cancel all      three throttled moves of `clickstream`
  Skip a record   at which `refund-worker` is stuck; it is empty for a moment after each crash
  Read records    of `customers` (Avro, with tombstones) and `deliveries` (Protobuf)
  Watch the lag   of `ledger`, which is catching up, and `fraud-review`, which is falling behind
";

pub fn open(kafka: &Witness) -> Result<()> {
    kafka.create_topics(&[
        NewTopic::new("orders", 6).replicated(3).config("min.insync.replicas", "2"),
        NewTopic::new("payments", 3).replicated(3).config("retention.ms", "2592000000"),
        NewTopic::new("payments.dead-letter", 1).replicated(3),
        NewTopic::new("shipments", 3).replicated(2),
        NewTopic::new("inventory", 3).replicated(3).config("cleanup.policy", "compact"),
        NewTopic::on("clickstream", &[&[1, 2], &[2, 3], &[3, 1], &[1, 3]])
            .config("retention.ms", "259200000"),
    ])?;

    let mut data = Data::new()?;
    kafka.send("orders", &data.history(24_000, Data::order))?;
    kafka.send("payments", &data.history(18_000, Data::payment))?;
    kafka.send("payments.dead-letter", &data.history(37, Data::failed_payment))?;
    kafka.send("shipments", &data.history(9_000, Data::shipment))?;
    kafka.send("inventory", &data.history(2_400, Data::stock_level))?;
    // Enough that the moves below need no padding.
    kafka.send("clickstream", &data.history(64_000, Data::page_view))?;
    // Retention would have taken the oldest orders by now.
    for (partition, start) in (0..).zip([410, 385, 442, 398, 371, 420]) {
        kafka.delete_records("orders", partition, start)?;
    }

    stopped_group(kafka, "billing", "orders", 72)?;
    stopped_group(kafka, "billing", "payments", 80)?;
    stopped_group(kafka, "analytics", "clickstream", 35)?;
    stopped_group(kafka, "search-indexer", "inventory", 100)?;

    let live = [
        (Consumer::classic("fulfilment", &["orders"]), "fulfilment-1"),
        (Consumer::consumer_protocol("notifications", &["orders", "shipments"]), "mailer-1"),
    ];
    for (consumer, name) in live {
        let consumer =
            consumer.property("client.id", name).property("auto.commit.interval.ms", "2000");
        kafka.start_consumer(consumer)?.detach();
    }
    let new_orders: Vec<_> = (24_000..34_000).map(|number| data.order(number)).collect();
    kafka.start_producer("orders", Duration::from_millis(400), &new_orders)?.detach();

    kafka.stall_moves(&[
        Move::new("clickstream", 0, &[1, 3]),
        Move::new("clickstream", 1, &[1, 3]),
        Move::new("clickstream", 2, &[3, 1, 2]),
    ])
}

/// A group without members that has read about `percent` of each partition.
fn stopped_group(kafka: &Witness, group: &str, topic: &str, percent: i64) -> Result<()> {
    let offsets: Vec<_> = kafka.end_offsets(topic)?.iter().map(|end| end * percent / 100).collect();
    kafka.commit(group, topic, &offsets)
}

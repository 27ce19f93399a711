//! Says which records a `read_committed` consumer does not get.
//!
//! librdkafka does not tell a record's transaction, so the same offsets are read again as such a
//! consumer.

use std::collections::HashSet;

use itertools::Itertools;
use tokio_util::sync::CancellationToken;
use weir_shared::{ids::Offset, records::Record};

use super::logs::Logs;
use crate::{
    cluster::Cluster,
    kafka::{Flow, Isolation, Pace, Scan, Seen, Span},
};

const ABORTED: &str = "Its transaction was aborted, so read_committed consumers pass over it.";
const OPEN: &str =
    "It is in or behind an open transaction, so read_committed consumers wait for it.";
const UNKNOWN: &str = "Whether its transaction, if it has one, was aborted could not be told.";
/// A long aborted transaction is read to its end before anything arrives.
const MOST_IDLE_TICKS: u32 = 20;

pub fn mark(cluster: &Cluster, logs: &Logs, records: &mut [Record], cancel: &CancellationToken) {
    if logs.isolation == Isolation::Committed {
        return;
    }
    let is_open =
        |one: &Record| logs.parts.get(&one.partition).is_some_and(|it| one.offset >= it.stable);
    let settled = records.iter().filter(|one| !is_open(one)).map(|one| (one.partition, one.offset));
    let spans =
        settled.into_grouping_map().minmax().into_iter().filter_map(|(partition, range)| {
            let (start, last) = range.into_option()?;
            Some(Span { partition, start, end: Offset(last.0 + 1) })
        });
    let scan = Scan { isolation: Isolation::Committed, ..logs.scan(Pace::Page, spans.collect()) };
    let (mut committed, mut ended, mut lost) = (HashSet::new(), HashSet::new(), HashSet::new());
    let mut idle_ticks = 0;
    let scanned = cluster.kafka.scanner().scan(&scan, cancel, |seen| {
        idle_ticks = if matches!(seen, Seen::Tick) { idle_ticks + 1 } else { 0 };
        match seen {
            Seen::Record(record) => committed.extend([(record.partition, record.offset)]),
            Seen::Ended(partition) => ended.extend([partition]),
            Seen::Lost(span) => lost.extend([span.partition]),
            Seen::Tick => {}
        }
        if idle_ticks < MOST_IDLE_TICKS { Flow::Continue } else { Flow::Stop }
    });
    for record in records.iter_mut().filter(|one| !committed.contains(&(one.partition, one.offset)))
    {
        let id = &record.partition;
        let remark = match scanned.is_ok() && ended.contains(id) && !lost.contains(id) {
            _ if is_open(record) => OPEN,
            true => ABORTED,
            false => UNKNOWN,
        };
        let earlier = record.remark.take();
        record.remark = Some(earlier.map_or_else(|| remark.into(), |it| format!("{it} {remark}")));
    }
}

//! The records nearest to a place in each partition, on one side of it.
//!
//! Partitions are merged by time. Timestamps need not rise with offsets, so a record is ranked by
//! the latest one up to it. What is kept of a partition is then always a run that begins at its
//! place, and a page leaves no hole.

use std::collections::{BTreeMap, HashMap};

use tokio_util::sync::CancellationToken;
use weir_shared::{
    ids::{Offset, PartitionId},
    records::Record,
};

use super::{
    aborted,
    content::{Extent, Renderer},
    cursor::Direction,
    logs::{Logs, lost, note},
};
use crate::{
    cluster::Cluster,
    error::Result,
    kafka::{Flow, Pace, Raw, Seen, Span},
};

#[derive(Clone, Copy)]
pub enum Limit {
    InAll(usize),
    Each(usize),
}

/// Gives them oldest first, and moves the places in `logs` past them.
pub fn nearest(
    cluster: &Cluster,
    logs: &mut Logs,
    direction: Direction,
    limit: Limit,
    cancel: &CancellationToken,
) -> Result<Vec<Record>> {
    let renderer = Renderer::new(cluster, Extent::Clipped);
    let mut pick = Pick { direction, limit, renderer, kept: BTreeMap::new(), cuts: HashMap::new() };
    match direction {
        Direction::Newer => pick.newer(cluster, logs, cancel)?,
        Direction::Older => pick.older(cluster, logs, cancel)?,
    }
    for (id, part) in &mut logs.parts {
        let bound = match direction {
            Direction::Newer => part.log.end.max(part.at),
            Direction::Older => part.log.start,
        };
        part.at = pick.cuts.get(id).copied().unwrap_or(bound);
    }
    let mut records: Vec<_> = pick.kept.into_values().flat_map(BTreeMap::into_values).collect();
    aborted::mark(cluster, logs, &mut records, cancel);
    Ok(records)
}

type Rank = (i64, PartitionId, Offset);

struct Pick<'a> {
    direction: Direction,
    limit: Limit,
    renderer: Renderer<'a>,
    /// Under each partition, or all under none.
    kept: BTreeMap<Option<PartitionId>, BTreeMap<Rank, Record>>,
    /// For the partitions of which a record found no room: where the next page begins.
    cuts: HashMap<PartitionId, Offset>,
}

impl Pick<'_> {
    fn newer(
        &mut self,
        cluster: &Cluster,
        logs: &mut Logs,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let (scan, mut times) = (logs.scan(Pace::Page, logs.ahead().collect()), HashMap::new());
        Ok(cluster.kafka.scanner().scan(&scan, cancel, |seen| {
            match seen {
                Seen::Record(record) => {
                    self.offer(latest(&mut times, record), record);
                    if self.cuts.contains_key(&record.partition) {
                        return Flow::Leave(record.partition);
                    }
                }
                Seen::Lost(Span { partition, start, end }) => {
                    logs.notes.push(note(&[partition], &lost(start.distance_to(end))));
                }
                Seen::Ended(_) | Seen::Tick => {}
            }
            Flow::Continue
        })?)
    }

    /// Kafka reads only forwards, so this reads ever wider windows, each ending where the last began.
    fn older(&mut self, cluster: &Cluster, logs: &Logs, cancel: &CancellationToken) -> Result<()> {
        let mut width = match self.limit {
            Limit::InAll(limit) => (2 * limit / logs.parts.len().max(1) + 2).min(limit + 1),
            Limit::Each(limit) => limit + 1,
        } as i64;
        let mut unread: Vec<_> = (logs.parts.iter())
            .map(|(id, part)| Span {
                partition: *id,
                start: part.log.start,
                end: part.log.clamp(part.at),
            })
            .collect();
        // No record may rank above one that follows it, in a window that was read before.
        let mut ceilings = HashMap::new();
        while !unread.is_empty() {
            let windows = unread.iter_mut().map(|span| {
                let window = Span {
                    start: Offset(span.end.0.saturating_sub(width)).max(span.start),
                    ..*span
                };
                span.end = window.start;
                window
            });
            let scan = logs.scan(Pace::Page, windows.collect());
            let (mut times, mut firsts) = (HashMap::new(), HashMap::new());
            cluster.kafka.scanner().scan(&scan, cancel, |seen| {
                if let Seen::Record(record) = seen {
                    let ceiling = ceilings.get(&record.partition).copied().unwrap_or(i64::MAX);
                    let time = latest(&mut times, record).min(ceiling);
                    firsts.entry(record.partition).or_insert(time);
                    self.offer(time, record);
                }
                Flow::Continue
            })?;
            ceilings.extend(firsts);
            unread.retain(|span| span.start < span.end && !self.cuts.contains_key(&span.partition));
            width = width.saturating_mul(4);
        }
        Ok(())
    }

    fn offer(&mut self, time: i64, record: &Raw<'_>) {
        let rank = (time, record.partition, record.offset);
        let (kept, limit) = match self.limit {
            Limit::InAll(limit) => (self.kept.entry(None).or_default(), limit),
            Limit::Each(limit) => (self.kept.entry(Some(record.partition)).or_default(), limit),
        };
        let mut loser = None;
        if kept.len() >= limit {
            let farthest = match self.direction {
                Direction::Newer => kept.last_entry().filter(|last| rank < *last.key()),
                Direction::Older => kept.first_entry().filter(|first| rank > *first.key()),
            };
            loser = Some(farthest.map_or(rank, |entry| entry.remove_entry().0));
        }
        if loser != Some(rank) {
            kept.insert(rank, self.renderer.record(record));
        }
        let Some((_, partition, offset)) = loser else { return };
        let (cut, nearer): (_, fn(_, _) -> _) = match self.direction {
            Direction::Newer => (offset, Offset::min),
            Direction::Older => (Offset(offset.0 + 1), Offset::max),
        };
        self.cuts.entry(partition).and_modify(|old| *old = nearer(*old, cut)).or_insert(cut);
    }
}

fn latest(times: &mut HashMap<PartitionId, i64>, record: &Raw<'_>) -> i64 {
    let latest = times.entry(record.partition).or_insert(i64::MIN);
    *latest = record.timestamp.map_or(*latest, |time| time.0.max(*latest));
    *latest
}

//! Searching and following: records a line at a time, no faster than the client takes them.

use std::{
    mem,
    time::{Duration, Instant},
};

use bytes::Bytes;
use tokio::{runtime::Handle, sync::mpsc, time::timeout};
use tokio_util::sync::CancellationToken;
use weir_shared::{
    api::Problem,
    facts::Facts,
    ids::{Offset, PartitionId},
    kafka::Position,
    records::{Record, RecordPage, RecordQuery},
    text::count,
};

use super::{
    LONGEST_STALL,
    content::{Extent, Renderer},
    cursor::Direction,
    logs::{Logs, lost, note},
    search::Search,
};
use crate::{
    cluster::Cluster,
    kafka::{Flow, Isolation, Pace, Raw, Seen, Span},
};

/// Where a search ends unless it is given a limit.
const MATCHES: usize = 1000;
/// About how much text makes a line.
const LINE_BYTES: usize = 128 << 10;
/// Keeps proxies from closing a quiet stream.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
/// A follower skips to the end once it has lost this many offsets of ground for `GRACE`.
const SLACK: u64 = 5000;
const GRACE: Duration = Duration::from_secs(3);
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

pub struct Streamer<'a> {
    cluster: &'a Cluster,
    query: &'a RecordQuery,
    search: Option<Search>,
    renderer: Renderer<'a>,
    logs: Logs,
    lines: mpsc::Sender<Bytes>,
    cancel: &'a CancellationToken,
    /// How many more records may be sent.
    room: usize,
    scanned: u64,
    /// The next line's, and about how many bytes they come to.
    records: Vec<Record>,
    bytes: usize,
    /// When the latest line went, and its `scanned`.
    sent: (Instant, u64),
    looked: Instant,
    /// The least that a follower has been behind, and when it was last within `SLACK` of that.
    kept_up: (u64, Instant),
}

impl<'a> Streamer<'a> {
    pub fn new(
        cluster: &'a Cluster,
        query: &'a RecordQuery,
        search: Option<Search>,
        logs: Logs,
        lines: mpsc::Sender<Bytes>,
        cancel: &'a CancellationToken,
    ) -> Self {
        let is_capped = search.is_some() && !query.follow && !query.whole;
        let now = Instant::now();
        Self {
            renderer: Renderer::new(
                cluster,
                if query.whole { Extent::Whole } else { Extent::Clipped },
            ),
            room: query.limit.unwrap_or(if is_capped { MATCHES } else { usize::MAX }),
            scanned: 0,
            records: Vec::new(),
            bytes: 0,
            sent: (now, 0),
            looked: now,
            kept_up: (logs.remaining(), now),
            cluster,
            query,
            search,
            logs,
            lines,
            cancel,
        }
    }

    pub fn run(mut self) {
        self.send(RecordPage::default());
        let error = self.read().err().map(|problem| problem.message);
        self.logs.notes.extend(self.search.as_ref().and_then(Search::doubt));
        self.send(RecordPage { is_last: true, error, ..RecordPage::default() });
    }

    fn read(&mut self) -> Result<(), Problem> {
        let scanner = self.cluster.kafka.scanner();
        if !self.query.follow {
            let scan = self.logs.scan(Pace::Bulk, self.logs.ahead().collect());
            return Ok(scanner.scan(&scan, self.cancel, |seen| self.visit(seen))?);
        }
        // Each skip begins a new scan.
        while self.room > 0 && !self.cancel.is_cancelled() {
            let spans = self.logs.ahead().map(|span| Span { end: Offset(i64::MAX), ..span });
            let scan = self.logs.scan(Pace::Follow, spans.collect());
            scanner.scan(&scan, self.cancel, |seen| self.visit(seen))?;
        }
        Ok(())
    }

    fn visit(&mut self, seen: Seen<'_>) -> Flow {
        match seen {
            Seen::Record(record) => self.take(record),
            Seen::Lost(Span { partition, start, end }) => {
                self.logs.notes.push(note(&[partition], &lost(start.distance_to(end))));
                self.advance(partition, end);
            }
            Seen::Ended(partition) => {
                let end = self.logs.parts.get(&partition).map(|part| part.log.end);
                end.into_iter().for_each(|end| self.advance(partition, end));
            }
            Seen::Tick => {
                let has_skipped = self.query.follow && self.keep_up();
                let is_news = self.scanned != self.sent.1 || !self.logs.notes.is_empty();
                if is_news || self.sent.0.elapsed() >= LONGEST_SILENCE {
                    self.send(RecordPage::default());
                }
                if has_skipped {
                    return Flow::Stop;
                }
            }
        }
        if self.room == 0 { Flow::Stop } else { Flow::Continue }
    }

    fn take(&mut self, raw: &Raw<'_>) {
        self.advance(raw.partition, Offset(raw.offset.0 + 1));
        if self.search.as_mut().is_some_and(|search| !search.finds(raw, &self.renderer)) {
            return;
        }
        let record = self.renderer.record(raw);
        let values =
            record.headers.iter().map(|header| &header.value).chain([&record.key, &record.value]);
        self.bytes +=
            values.map(|one| 100 + one.as_ref().map_or(0, |it| it.text.len())).sum::<usize>();
        self.bytes += record.headers.iter().map(|header| header.name.len()).sum::<usize>();
        self.records.push(record);
        self.room -= 1;
        if self.bytes >= LINE_BYTES {
            self.send(RecordPage::default());
        }
    }

    fn advance(&mut self, partition: PartitionId, to: Offset) {
        if let Some(part) = self.logs.parts.get_mut(&partition) {
            self.scanned += part.at.distance_to(to);
            part.at = part.at.max(to);
        }
    }

    /// Looks where the logs end by now. Gives whether it has skipped there.
    fn keep_up(&mut self) -> bool {
        if self.looked.elapsed() < BETWEEN_LOOKS {
            return false;
        }
        let Logs { topic, parts, isolation, .. } = &mut self.logs;
        let end =
            if *isolation == Isolation::Committed { Position::StableEnd } else { Position::End };
        let ends = self.cluster.observe(|facts: &Facts| {
            Vec::from_iter(parts.keys().map(|id| facts.offset(&topic.partition(*id), end)))
        });
        let ends = Handle::current().block_on(timeout(BETWEEN_LOOKS, ends)).unwrap_or_default();
        for (part, end) in parts.values_mut().zip(ends) {
            part.log.end = end.unwrap_or(part.log.end);
        }
        self.looked = Instant::now();
        let (behind, (least, since)) = (self.logs.remaining(), self.kept_up);
        if self.query.whole || behind <= least + SLACK {
            self.kept_up = (least.min(behind), self.looked);
            return false;
        } else if since.elapsed() < GRACE {
            return false;
        }
        self.logs.parts.values_mut().for_each(|part| part.at = part.at.max(part.log.end));
        let skipped = count(behind, "offset");
        self.logs
            .notes
            .push(format!("Skipped {skipped}: records came faster than they were taken."));
        self.kept_up = (0, self.looked);
        true
    }

    /// Waits until the client has taken the line before.
    fn send(&mut self, ending: RecordPage) {
        let page = RecordPage {
            records: mem::take(&mut self.records),
            newer: self.logs.cursor(Direction::Newer),
            remaining: self.logs.remaining(),
            scanned: self.scanned,
            notes: mem::take(&mut self.logs.notes),
            is_partial: self.logs.is_partial(),
            ..ending
        };
        let taken = self.cancel.run_until_cancelled(async {
            let place = timeout(LONGEST_STALL, self.lines.reserve()).await.ok()?.ok()?;
            let mut line = serde_json::to_vec(&page).ok()?;
            line.push(b'\n');
            place.send(line.into());
            Some(())
        });
        if Handle::current().block_on(taken).flatten().is_none() {
            self.room = 0;
            self.cancel.cancel();
        }
        (self.bytes, self.sent) = (0, (Instant::now(), self.scanned));
    }
}

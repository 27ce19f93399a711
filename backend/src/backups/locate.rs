//! Reading a target partition, to see how far a restore has come.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use anyhow::{Context, Result, anyhow, ensure};
use tokio_util::sync::CancellationToken;
use weir_shared::ids::Offset;

use super::{
    format::Record,
    ledger::{Ledger, Stretch},
    reader::PartReader,
    storage::{Storage, cause},
    task::Task,
};
use crate::kafka::{Flow, Isolation, Pace, Raw, Scan, Scanner, Seen, Span};

/// Checks each task's ledger against its target, and adds those in doubt that are there. A task
/// that cannot be checked becomes the reason. It blocks.
pub fn locate(
    scanner: &Scanner,
    storage: &Storage,
    tasks: &mut [Result<Task>],
    stop: &CancellationToken,
) {
    // One scan reads a topic's partitions, each of them once.
    let (mut scans, mut turns) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for slot in tasks {
        let Ok(task) = slot else { continue };
        if task.ledger != Ledger::default() {
            let turn = turns.entry(task.into.clone()).and_modify(|turn| *turn += 1).or_insert(0);
            scans.entry((task.into.topic.clone(), *turn)).or_default().push(slot);
        }
    }
    for ((topic, _), slots) in scans {
        let tasks = || slots.iter().flat_map(|slot| slot.as_ref());
        let scan = Scan {
            topic,
            topic_id: tasks().find_map(|task| task.topic_id.clone()),
            spans: tasks().map(span).collect(),
            // Another producer's open transaction would hide what was written after it began.
            isolation: Isolation::Uncommitted,
            pace: Pace::Bulk,
        };
        let search = |task| Ok(Search::new(storage, task, stop));
        let mut searches: HashMap<_, Result<Search>> =
            tasks().map(|task| (task.into.partition, search(task))).collect();
        let scanned = scanner.scan(&scan, stop, |seen| {
            let partition = match &seen {
                Seen::Record(Raw { partition, .. })
                | Seen::Lost(Span { partition, .. })
                | Seen::Ended(partition) => *partition,
                Seen::Tick => return Flow::Continue,
            };
            let Some(search) = searches.get_mut(&partition) else { return Flow::Continue };
            let Ok(Err(error)) = search.as_mut().map(|search| search.see(seen)) else {
                return Flow::Continue;
            };
            *search = Err(error);
            Flow::Leave(partition)
        });
        let mut found: HashMap<_, _> = searches
            .into_iter()
            .map(|(id, search)| (id, search.and_then(Search::finish)))
            .collect();
        for slot in slots {
            let Ok(task) = slot else { continue };
            let ledger = found.remove(&task.into.partition).context("it was not read").flatten();
            match scanned.clone().map_err(Into::into).and(ledger) {
                Ok(ledger) => task.ledger = ledger,
                Err(error) => {
                    let why = cause(&error);
                    *slot = Err(anyhow!("cannot tell which records were restored before: {why}"));
                }
            }
        }
    }
}

/// The offsets at which the task's records can be.
fn span(Task { ledger, log, into, .. }: &Task) -> Span {
    let first = ledger.placed.first().map(|placed| placed.offset);
    let start = first.or(ledger.in_doubt.map(|stretch| stretch.from)).unwrap_or(log.end);
    let end = ledger.end().filter(|_| ledger.in_doubt.is_none()).unwrap_or(log.end);
    Span { partition: into.partition, start: start.max(log.start), end: end.min(log.end) }
}

struct Search<'a> {
    storage: &'a Storage,
    task: &'a Task,
    stop: &'a CancellationToken,
    /// These two are made at the first record that needs them, and dropped after the last.
    reader: Option<PartReader>,
    candidates: Option<Candidates>,
    ledger: Ledger,
    log_start: Offset,
}

impl<'a> Search<'a> {
    fn new(storage: &'a Storage, task: &'a Task, stop: &'a CancellationToken) -> Self {
        let (ledger, log_start) = (task.ledger.clone(), task.log.start);
        Self { storage, task, stop, reader: None, candidates: None, ledger, log_start }
    }

    fn see(&mut self, seen: Seen<'_>) -> Result<()> {
        match seen {
            Seen::Record(raw) => return self.record(raw),
            Seen::Lost(span) => self.log_start = span.end,
            Seen::Ended(_) => (self.reader, self.candidates) = (None, None),
            Seen::Tick => {}
        }
        Ok(())
    }

    fn record(&mut self, raw: &Raw<'_>) -> Result<()> {
        let (known, offset) = (&self.task.ledger, raw.offset);
        // A record whose headers cannot be read is not one from a backup.
        let found = || {
            let record = Record::of(raw).ok()?;
            Some(digest(&record, (!raw.is_stamped_by_broker()).then_some(record.timestamp)))
        };
        if let Some(number) = known.record_at(offset) {
            let written = self.read(number)?;
            let timestamp = Some(written.restored_timestamp());
            let expected = digest(&written, timestamp.filter(|_| !raw.is_stamped_by_broker()));
            ensure!(found() == Some(expected), "offset {offset} is not the record written there");
        } else if let Some(stretch) = known.in_doubt.filter(|stretch| offset >= stretch.from) {
            let mut candidates =
                self.candidates.take().map_or_else(|| self.doubtful(stretch), Ok)?;
            // Offsets with no record, which those in doubt may have had.
            let gap_end = if self.task.is_compacted { offset } else { self.log_start.min(offset) };
            candidates.may_be_missing += candidates.next_offset.distance_to(gap_end);
            candidates.next_offset = Offset(offset.0.saturating_add(1));
            if let Some(number) = found().and_then(|it| candidates.take(it, self.ledger.written()))
            {
                self.ledger.place(number, offset);
            }
            self.candidates = Some(candidates);
        }
        Ok(())
    }

    fn doubtful(&mut self, stretch: Stretch) -> Result<Candidates> {
        let first = self.task.ledger.written();
        let mut digests = Vec::new();
        for number in first..first.saturating_add(stretch.count.into()) {
            let record = self.read(number)?;
            let timestamps = [Some(record.restored_timestamp()), None];
            digests.extend(timestamps.map(|timestamp| (digest(&record, timestamp), number)));
        }
        digests.sort_unstable();
        Ok(Candidates { digests, may_be_missing: 0, next_offset: stretch.from })
    }

    fn read(&mut self, number: u64) -> Result<Record> {
        let open = || PartReader::open(self.storage, &self.task.file, &self.task.part);
        let reader = self.reader.take().map_or_else(open, Ok).context("reading the backup")?;
        self.reader.insert(reader).seek(number, self.stop).context("reading the backup")
    }

    fn finish(self) -> Result<Ledger> {
        let Self { mut ledger, task, .. } = self;
        let end = task.ledger.end().unwrap_or(task.log.end);
        ensure!(end <= task.log.end, "they reached offset {end}, but the log ends before that");
        // With all of them gone again, a restore begins anew.
        if ledger.end().is_none_or(|end| end <= self.log_start) {
            ledger.placed.clear();
        }
        Ok(ledger)
    }
}

/// The records in doubt. Those that arrived did so in order, with other producers' in between.
struct Candidates {
    /// Sorted, with each record's number.
    digests: Vec<(u64, u64)>,
    /// How many of them compaction or retention can have removed, at most.
    may_be_missing: u64,
    next_offset: Offset,
}

impl Candidates {
    /// The number of the first record from `next` on that has this digest and can be the next one.
    fn take(&mut self, digest: u64, next: u64) -> Option<u64> {
        let index = self.digests.partition_point(|candidate| *candidate < (digest, next));
        let (_, number) = self.digests.get(index).filter(|(found, _)| *found == digest)?;
        self.may_be_missing = self.may_be_missing.checked_sub(number - next)?;
        Some(*number)
    }
}

fn digest(record: &Record, timestamp: Option<i64>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (timestamp, &record.key, &record.value, &record.headers).hash(&mut hasher);
    hasher.finish()
}

//! From Kafka to the storage. Reading, compressing, writing and reading back all overlap, and each
//! holds up the one before it, so that memory does not grow with the job.

use std::{
    collections::{HashMap, hash_map::Entry},
    mem,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures::{StreamExt, stream};
use itertools::Itertools;
use object_store::{buffered::BufWriter, path::Path};
use openssl::sha::Sha256;
use prost::Message;
use tokio::{
    sync::mpsc,
    task::{JoinSet, spawn_blocking},
};
use tokio_util::sync::CancellationToken;
use weir_shared::{
    backup::{Part, Span},
    ids::{Offset, TopicId, TopicName},
};

use super::{
    Transfer,
    format::{Record, empty_part, hex},
    reader::PartReader,
    storage::Storage,
};
use crate::{
    cluster::Cluster,
    kafka::{Flow, Isolation, Pace, Scan, Scanner, Seen},
};

/// The records that go into one zstd frame, in bytes. Frames are compressed side by side.
const FRAME: usize = 512 << 10;
const LEVEL: i32 = -3;
const FRAMES_AT_ONCE: usize = 3;
const READ_BACK_AT_ONCE: usize = 4;

pub struct Job {
    pub topic: TopicName,
    pub topic_id: Option<TopicId>,
    pub span: Span,
    pub file: Path,
}

/// Some records of the job with this index.
struct Frame {
    job: usize,
    bytes: Vec<u8>,
    /// How many offsets it covers.
    offsets: u64,
    /// With a job's last frame, the count of all its records.
    tally: Option<Part>,
}

/// Gives each job's part, in order, once all have been read back. When it fails, nothing is still
/// being written.
pub async fn copy(
    storage: &Arc<Storage>,
    cluster: &Cluster,
    jobs: Vec<Job>,
    transfer: &Transfer,
) -> Result<Vec<Part>> {
    let (jobs, stop) = (Arc::<[Job]>::from(jobs), transfer.stop.child_token());
    let _stop_on_drop = stop.clone().drop_guard();
    transfer
        .total
        .store(jobs.iter().map(|it| it.span.start.distance_to(it.span.end)).sum(), Relaxed);
    let (sender, mut frames) = mpsc::channel(2);
    let reading = spawn_blocking({
        let (scanner, jobs, stop) = (cluster.kafka.scanner(), jobs.clone(), stop.clone());
        move || read(&scanner, &jobs, &sender, &stop)
    });
    let frames = stream::poll_fn(move |context| frames.poll_recv(context));
    let mut frames = frames.map(|it| spawn_blocking(|| compress(it))).buffered(FRAMES_AT_ONCE);
    let (open, closing, parts) = Default::default();
    let mut files = Files { storage, jobs: &jobs, stop: &stop, open, closing, parts };
    let copied = stop.run_until_cancelled(async {
        while let Some(frame) = frames.next().await {
            let frame = frame??;
            transfer.done.fetch_add(frame.offsets, Relaxed);
            files.write(frame).await?;
        }
        reading.await?.context("reading from Kafka")?;
        files.await_all_but(0).await
    });
    if let Err(error) = copied.await.context("stopped").flatten() {
        stop.cancel();
        files.abandon().await;
        return Err(error);
    }
    ensure!(files.parts.len() == jobs.len(), "stopped");
    Ok(files.parts.into_iter().sorted_by_key(|(job, _)| *job).map(|(_, part)| part).collect())
}

fn read(
    scanner: &Scanner,
    jobs: &[Job],
    frames: &mpsc::Sender<Frame>,
    stop: &CancellationToken,
) -> Result<()> {
    let mut first = 0;
    for of_topic in jobs.chunk_by(|a, b| a.topic == b.topic && a.span.partition < b.span.partition)
    {
        let gather = |(job, it): (usize, &Job)| (it.span.partition, Gathering::new(job, it.span));
        let mut gatherings: HashMap<_, _> = (first..).zip(of_topic).map(gather).collect();
        first += of_topic.len();
        let scan = Scan {
            topic: of_topic[0].topic.clone(),
            topic_id: of_topic[0].topic_id.clone(),
            spans: of_topic.iter().map(|job| job.span).collect(),
            isolation: Isolation::Committed,
            pace: Pace::Bulk,
        };
        let mut visit = |seen: Seen<'_>| -> Result<()> {
            let frame = match seen {
                Seen::Record(raw) => {
                    let (partition, offset) = (raw.partition, raw.offset);
                    let place = || format!("offset {offset} of {}-{partition}", scan.topic);
                    let record = Record::of(raw).with_context(place)?;
                    gatherings.get_mut(&partition).with_context(place)?.add(&record)?
                }
                Seen::Ended(partition) => gatherings.remove(&partition).map(Gathering::end),
                Seen::Lost(_) | Seen::Tick => None,
            };
            frame.map_or(Ok(()), |frame| frames.blocking_send(frame).ok().context("stopped"))
        };
        let mut visited = Ok(());
        scanner.scan(&scan, stop, |seen| {
            visited = visit(seen);
            if visited.is_ok() { Flow::Continue } else { Flow::Stop }
        })?;
        visited?;
    }
    Ok(())
}

/// The records of one job that await their frame.
struct Gathering {
    job: usize,
    encoded: Vec<u8>,
    from: Offset,
    tally: Part,
}

impl Gathering {
    fn new(job: usize, span: Span) -> Self {
        Self { job, encoded: Vec::new(), from: span.start, tally: empty_part(span) }
    }

    fn add(&mut self, record: &Record) -> Result<Option<Frame>> {
        record.count_in(&mut self.tally);
        if self.encoded.is_empty() {
            self.encoded.reserve(FRAME + FRAME / 8);
        }
        record.encode_length_delimited(&mut self.encoded)?;
        let next = Offset(record.offset.saturating_add(1));
        Ok((self.encoded.len() >= FRAME).then(|| self.frame(next)))
    }

    fn end(mut self) -> Frame {
        let frame = self.frame(self.tally.span.end);
        Frame { tally: Some(self.tally), ..frame }
    }

    fn frame(&mut self, next: Offset) -> Frame {
        let offsets = mem::replace(&mut self.from, next).distance_to(next);
        Frame { job: self.job, bytes: mem::take(&mut self.encoded), offsets, tally: None }
    }
}

fn compress(frame: Frame) -> Result<Frame> {
    let mut compressor = zstd::bulk::Compressor::new(LEVEL)?;
    // Of the bytes before compression, so that reading back checks that step too.
    compressor.include_checksum(true)?;
    let mut bytes = compressor.compress(&frame.bytes)?;
    bytes.shrink_to_fit();
    Ok(Frame { bytes, ..frame })
}

struct Files<'a> {
    storage: &'a Arc<Storage>,
    jobs: &'a [Job],
    stop: &'a CancellationToken,
    /// As many as the scanner reads partitions at once.
    open: HashMap<usize, File>,
    closing: JoinSet<Result<(usize, Part)>>,
    parts: Vec<(usize, Part)>,
}

struct File {
    writer: BufWriter,
    sha256: Sha256,
    bytes: u64,
}

impl Files<'_> {
    async fn write(&mut self, Frame { job, bytes, tally, .. }: Frame) -> Result<()> {
        let path = &self.jobs[job].file;
        let file = match self.open.entry(job) {
            Entry::Occupied(file) => file.into_mut(),
            Entry::Vacant(room) => {
                let writer = self.storage.begin(path).await.context("writing")?;
                room.insert(File { writer, sha256: Sha256::new(), bytes: 0 })
            }
        };
        file.sha256.update(&bytes);
        file.bytes += bytes.len() as u64;
        file.writer.put(Bytes::from(bytes)).await.context("writing")?;
        let Some(tally) = tally else { return Ok(()) };
        self.await_all_but(READ_BACK_AT_ONCE - 1).await?;
        let Some(File { writer, sha256, bytes }) = self.open.remove(&job) else { return Ok(()) };
        let part = Part { bytes, sha256: hex(sha256.finish()), ..tally };
        let (storage, path, stop) = (self.storage.clone(), path.clone(), self.stop.clone());
        self.closing.spawn(async move {
            storage.finish(&path, writer).await.context("writing")?;
            spawn_blocking(move || {
                let read = PartReader::verify(&storage, &path, &part, &stop);
                read.with_context(|| format!("reading back partition {}", part.span.partition))?;
                Ok((job, part))
            })
            .await?
        });
        Ok(())
    }

    async fn await_all_but(&mut self, left: usize) -> Result<()> {
        while self.closing.len() > left
            && let Some(closed) = self.closing.join_next().await
        {
            self.parts.push(closed??);
        }
        Ok(())
    }

    /// S3 keeps the pieces of an unfinished object, out of sight, until it is told not to.
    async fn abandon(mut self) {
        for file in self.open.values_mut() {
            let _ = file.writer.abort().await;
        }
        while self.closing.join_next().await.is_some() {}
    }
}

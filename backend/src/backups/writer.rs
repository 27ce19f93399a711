//! Writing one part's records to one partition, on a blocking thread, and keeping its ledger.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use object_store::PutMode;
use tokio::{runtime::Handle, sync::mpsc};
use tokio_util::sync::CancellationToken;
use weir_shared::{
    ids::{Offset, TopicPartition},
    kafka::Reply,
    text::number,
};

use super::{
    ledger::Stretch,
    reader::PartReader,
    storage::{Storage, cause},
    task::Task,
};
use crate::kafka::{Kafka, Outgoing, Packing, Producer, Stalled};

/// How many records can be in doubt at once. Each stretch costs one durable write.
const STRETCH: u32 = 50_000;
/// Progress is reported after so many bytes.
const REPORT: usize = 1 << 20;
/// More than a batch and its one record add to the record's own bytes, but for many headers.
const OVERHEAD: u64 = 1000;

pub struct Writer {
    kafka: Arc<Kafka>,
    storage: Arc<Storage>,
    stop: CancellationToken,
    /// Takes numbers of records as they are sent.
    progress: mpsc::UnboundedSender<u64>,
    /// Kept from one partition to the next, unless it has failed.
    producer: Option<(Packing, Producer)>,
    /// Where its last task's records ended. Another part may hold records that look the same.
    last: Option<(TopicPartition, Offset)>,
}

impl Writer {
    pub fn new(
        kafka: Arc<Kafka>,
        storage: Arc<Storage>,
        stop: CancellationToken,
        progress: mpsc::UnboundedSender<u64>,
    ) -> Self {
        Self { kafka, storage, stop, progress, producer: None, last: None }
    }

    /// Writes the records from the end of the task's ledger up to number `wanted`.
    pub fn restore(&mut self, mut task: Task, wanted: u64) -> Reply {
        if let Some((_, end)) = self.last.take().filter(|(into, _)| *into == task.into) {
            task.log.end = task.log.end.max(end);
        }
        let result = self.write(&mut task, wanted);
        self.last = Some((task.into.clone(), task.next_offset()));
        let Err(error) = result else { return Reply::Accepted };
        let (written, why) = (task.ledger.written(), cause(&error));
        if written >= wanted {
            // Only the ledger's last entry is missing, and a read makes up for it.
            Reply::Accepted
        } else if error.is::<Stalled>() {
            Reply::Unsure(why)
        } else if written == 0 {
            Reply::Refused(why)
        } else {
            Reply::Refused(format!("after {} of {}: {why}", number(written), number(wanted)))
        }
    }

    fn write(&mut self, task: &mut Task, wanted: u64) -> Result<()> {
        ensure!(!self.stop.is_cancelled(), "stopped");
        if task.ledger.written() < wanted {
            let packing = Packing {
                largest_batch: task.largest_batch,
                is_tight: task.part.largest.saturating_add(OVERHEAD) > task.largest_batch as u64,
            };
            let kept = self.producer.take().filter(|(its, _)| *its == packing).map(|(_, it)| it);
            let mut producer = kept.map_or_else(|| self.kafka.producer(packing), Ok)?;
            let sent = self.send(&mut producer, task, wanted);
            // Not into the storage: the run may have a new owner, who keeps the ledger now.
            place(&mut producer, task);
            sent?;
            self.producer = Some((packing, producer));
        }
        if task.ledger.in_doubt.take().is_some() {
            self.note(task)?;
        }
        Ok(())
    }

    fn send(&self, producer: &mut Producer, task: &mut Task, wanted: u64) -> Result<()> {
        let mut reader = PartReader::open(&self.storage, &task.file, &task.part)?;
        while let (first, left @ 1..) = (task.ledger.written(), wanted - task.ledger.written()) {
            let count = STRETCH.min(left.try_into().unwrap_or(STRETCH));
            task.ledger.in_doubt = Some(Stretch { from: task.next_offset(), count });
            self.note(task)?;
            let (mut records, mut bytes) = (0, 0);
            for number in first..first + u64::from(count) {
                let record = reader.seek(number, &self.stop)?;
                let headers = record.headers.iter().map(|it| (&*it.name, it.value.as_deref()));
                let outgoing = Outgoing {
                    timestamp: record.restored_timestamp(),
                    key: record.key.as_deref(),
                    value: record.value.as_deref(),
                    headers: headers.collect(),
                    size: record.size(),
                };
                producer.send(&task.into, &outgoing, &self.stop)?;
                (records, bytes) = (records + 1, bytes + outgoing.size);
                if bytes >= REPORT {
                    let _ = self.progress.send(records);
                    (records, bytes) = (0, 0);
                }
            }
            producer.flush(&self.stop)?;
            let _ = self.progress.send(records);
            place(producer, task);
        }
        Ok(())
    }

    fn note(&self, task: &Task) -> Result<()> {
        ensure!(!self.stop.is_cancelled(), "stopped");
        let json = serde_json::to_vec(&task.ledger)?;
        let put = self.storage.put(&task.ledger_file, json, PutMode::Overwrite);
        Handle::current().block_on(put).context("noting its progress beside the backup")
    }
}

fn place(producer: &mut Producer, task: &mut Task) {
    for offset in producer.take_offsets() {
        task.ledger.place(task.ledger.written(), offset);
    }
}

//! Writing records to one partition at a time: in order, once each, and with none left out.

use std::{
    collections::VecDeque,
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail, ensure};
use parking_lot::Mutex;
use rdkafka::{
    Message,
    error::{KafkaError, RDKafkaErrorCode as Code},
    message::{Header, OwnedHeaders},
    producer::{BaseProducer, BaseRecord, DeliveryResult, Producer as _, ProducerContext},
};
use tokio_util::sync::CancellationToken;
use weir_shared::ids::{Offset, TopicPartition};

use super::{Context, client};
use crate::kafka::Kafka;

/// The bytes that may await Kafka's answer, unless they are of one record.
const WINDOW: usize = 4 << 20;
/// What librdkafka holds for each record besides its bytes.
const OVERHEAD: usize = 400;
/// It outlasts the election of a leader.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
pub struct Packing {
    /// The topic's `max.message.bytes`.
    pub largest_batch: usize,
    /// Whether some record fits only once it is compressed, as well as may be.
    pub is_tight: bool,
}

pub struct Outgoing<'a> {
    /// librdkafka takes 0 to mean now.
    pub timestamp: i64,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    pub headers: Vec<(&'a str, Option<&'a [u8]>)>,
    pub size: usize,
}

/// What was sent may have been written, or may be yet.
#[derive(Debug, thiserror::Error)]
#[error("Kafka took no record for {seconds} s: {0}", seconds = PATIENCE.as_secs())]
pub struct Stalled(String);

/// Use and drop it on a blocking thread of the runtime. After a failure it is of no more use, and
/// dropping it discards what it has not sent.
pub struct Producer {
    client: BaseProducer<Context>,
    answers: Arc<Mutex<Answers>>,
    /// The sizes of the records that await their answer, and their sum.
    waiting: VecDeque<usize>,
    waiting_bytes: usize,
    offsets: Vec<Offset>,
}

#[derive(Default)]
pub struct Answers {
    offsets: Vec<Offset>,
    failure: Option<KafkaError>,
}

impl Kafka {
    pub fn producer(&self, Packing { largest_batch, is_tight }: Packing) -> Result<Producer> {
        // With room for a broker that compresses it again, and so makes it larger.
        let batch = (largest_batch / 8 * 7).clamp(1, 1 << 20).to_string();
        let own = [
            ("enable.idempotence", "true"),
            ("acks", "all"),
            // Otherwise it would go on after a batch that was refused, or that it gave up on.
            ("enable.gapless.guarantee", "true"),
            ("message.timeout.ms", "0"),
            // So a killed process leaves one request behind, and not a queue of them.
            ("max.in.flight", "1"),
            ("batch.size", &batch),
            ("linger.ms", "2"),
            // It is checked before compression, so the limit is left to the broker.
            ("message.max.bytes", "1000000000"),
            ("compression.type", if is_tight { "zstd" } else { "lz4" }),
            ("reconnect.backoff.ms", "20"),
            ("reconnect.backoff.max.ms", "1000"),
        ];
        let client = client(self.pool.settings(), &own).map_err(|why| anyhow!(why))?;
        let (answers, waiting, waiting_bytes, offsets) = Default::default();
        Ok(Producer { client, answers, waiting, waiting_bytes, offsets })
    }
}

impl Producer {
    /// Flush before turning to another partition.
    pub fn send(
        &mut self,
        to: &TopicPartition,
        record: &Outgoing<'_>,
        stop: &CancellationToken,
    ) -> Result<()> {
        let size = record.size + OVERHEAD;
        self.await_answers(WINDOW.saturating_sub(size), stop)?;
        let add = |all: OwnedHeaders, &(key, value)| all.insert::<[u8]>(Header { key, value });
        let headers = &record.headers;
        let sent = self.client.send(BaseRecord {
            topic: &to.topic,
            partition: Some(to.partition.0),
            payload: record.value,
            key: record.key,
            timestamp: Some(record.timestamp),
            headers: (!headers.is_empty()).then(|| headers.iter().fold(OwnedHeaders::new(), add)),
            delivery_opaque: self.answers.clone(),
        });
        if let Err((error, _)) = sent {
            // The answer to an earlier record says best what went wrong.
            self.flush(stop)?;
            bail!("{}", self.explain(&error));
        }
        self.waiting.push_back(size);
        self.waiting_bytes += size;
        Ok(())
    }

    pub fn flush(&mut self, stop: &CancellationToken) -> Result<()> {
        self.await_answers(0, stop)
    }

    /// Of the records that Kafka has taken since the last call, in order.
    pub fn take_offsets(&mut self) -> Vec<Offset> {
        mem::take(&mut self.offsets)
    }

    fn await_answers(&mut self, bytes_left: usize, stop: &CancellationToken) -> Result<()> {
        let mut answered = None;
        while self.waiting_bytes > bytes_left {
            ensure!(!stop.is_cancelled(), "stopped");
            // It returns only when its time is up.
            self.client.poll(Duration::from_millis(2));
            let Answers { offsets, failure } = mem::take(&mut *self.answers.lock());
            if answered.is_none() || !offsets.is_empty() {
                answered = Some(Instant::now());
            }
            for offset in offsets {
                ensure!(offset.0 >= 0, "Kafka took a record, but gave no offset for it");
                self.waiting_bytes -= self.waiting.pop_front().unwrap_or_default();
                self.offsets.push(offset);
            }
            if let Some(error) = failure {
                bail!("{}", self.explain(&error));
            } else if answered.is_some_and(|at| at.elapsed() > PATIENCE) {
                let reason = self.client.context().trouble.lock().reason.clone();
                let unknown = "the partition may have no leader, or too few replicas in sync";
                bail!(Stalled(reason.unwrap_or(unknown.into())));
            }
        }
        Ok(())
    }

    fn explain(&self, error: &KafkaError) -> String {
        match (error.rdkafka_error_code(), self.client.client().fatal_error()) {
            (Some(Code::TopicAuthorizationFailed), _) => {
                "Kafka's ACLs do not allow Write on the topic".into()
            }
            (Some(Code::MessageSizeTooLarge), _) => {
                "a record is larger than the topic's max.message.bytes".into()
            }
            (Some(Code::Fatal | Code::PurgeQueue | Code::PurgeInflight), Some((_, words))) => words,
            _ => error.to_string(),
        }
    }
}

impl ProducerContext for Context {
    type DeliveryOpaque = Arc<Mutex<Answers>>;

    fn delivery(&self, result: &DeliveryResult<'_>, answers: Self::DeliveryOpaque) {
        let mut answers = answers.lock();
        match result {
            _ if answers.failure.is_some() => {}
            Ok(record) => answers.offsets.push(Offset(record.offset())),
            Err((error, _)) => answers.failure = Some(error.clone()),
        }
    }
}

//! One scan under way. librdkafka waits out most faults in silence, so the admin client is asked
//! what is wrong.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use rdkafka::{
    consumer::{BaseConsumer, Consumer},
    error::{KafkaError, RDKafkaErrorCode as Code},
};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use weir_shared::{
    facts::{self, Facts, Gap},
    ids::{Offset, PartitionId, TopicPartition},
    kafka::Position,
};

use super::{
    Context, Flow, Isolation, Pace, Raw, Scan, ScanError, Seen, Span, consumers::Profile,
    gears::Gearbox, spans::Spans,
};
use crate::kafka::Kafka;

const TICK: Duration = Duration::from_millis(100);
const BETWEEN_CHECKS: Duration = Duration::from_secs(2);

type Result<T = (), E = ScanError> = std::result::Result<T, E>;

pub struct Reading<'a> {
    kafka: &'a Kafka,
    scan: &'a Scan,
    cancel: &'a CancellationToken,
    visit: &'a mut dyn FnMut(Seen<'_>) -> Flow,
    spans: Spans<'a>,
    gearbox: Gearbox,
    is_stopped: bool,
    /// The time spent waiting for Kafka since it last gave anything. The visitor's does not count.
    waited: Duration,
    /// The best explanation so far, should nothing more arrive.
    trouble: Option<String>,
}

impl<'a> Reading<'a> {
    pub fn run(
        kafka: &'a Kafka,
        scan: &'a Scan,
        cancel: &'a CancellationToken,
        visit: &'a mut dyn FnMut(Seen<'_>) -> Flow,
    ) -> Result {
        let (filled, empty): (VecDeque<Span>, _) =
            scan.spans.iter().copied().partition(|span| span.start < span.end);
        let spans = Spans::new(&scan.topic, filled, scan.pace.partitions_at_once());
        let is_stopped = empty.iter().any(|span| visit(Seen::Ended(span.partition)) == Flow::Stop);
        let (gearbox, waited, trouble) = Default::default();
        let mut this =
            Self { kafka, scan, cancel, visit, spans, gearbox, is_stopped, waited, trouble };
        if this.is_over() {
            return Ok(());
        }
        while !this.is_over() {
            let (gear, waits) = (this.gearbox.gear, scan.pace == Pace::Follow);
            let profile = Profile { isolation: scan.isolation, gear, waits };
            let lease = kafka.consumers.lend(kafka.pool.settings(), profile, scan);
            let lease = lease.map_err(Gap::unknown)?;
            this.read(lease.consumer())?;
            this.spans.suspend();
            kafka.consumers.take_back(lease);
        }
        Ok(this.check_topic()??)
    }

    fn is_over(&self) -> bool {
        self.is_stopped || self.spans.are_read()
    }

    /// Reads until the scan is over, or needs another consumer.
    fn read(&mut self, consumer: &BaseConsumer<Context>) -> Result {
        let (mut ticked, mut checked) = (Instant::now(), Instant::now());
        let mut wait = Duration::ZERO;
        while !self.is_over() {
            self.spans.admit(consumer)?;
            let polled = consumer.poll(wait);
            let (now, is_drained) = (Instant::now(), polled.is_none());
            match polled {
                Some(Ok(message)) => self.record(consumer, &Raw::new(&message))?,
                Some(Err(error)) => self.fault(consumer, &error)?,
                None if self.scan.pace != Pace::Page && self.gearbox.end_round() => break,
                None => {}
            }
            wait = if is_drained { TICK } else { Duration::ZERO };
            if now - ticked < TICK || self.is_over() {
                continue;
            } else if self.cancel.is_cancelled() {
                return Err(ScanError::Cancelled);
            }
            self.waited += TICK;
            if now - checked >= BETWEEN_CHECKS {
                self.check(consumer)?;
                checked = Instant::now();
            }
            self.show(consumer, Seen::Tick)?;
            ticked = Instant::now();
        }
        Ok(())
    }

    fn record(&mut self, consumer: &BaseConsumer<Context>, record: &Raw<'_>) -> Result {
        self.gearbox.count([record.key, record.value].into_iter().flatten().map(<[u8]>::len).sum());
        let Some(span) = self.spans.active.get_mut(&record.partition) else { return Ok(()) };
        if record.offset < span.start {
            return Ok(());
        }
        (self.waited, self.trouble) = Default::default();
        span.start = Offset(record.offset.0.saturating_add(1));
        if record.offset < span.end {
            self.show(consumer, Seen::Record(record))?;
        }
        self.end_if_past(consumer, record.partition, Offset(record.offset.0.saturating_add(1)))
    }

    fn end_if_past(
        &mut self,
        consumer: &BaseConsumer<Context>,
        id: PartitionId,
        at: Offset,
    ) -> Result {
        if self.spans.active.get(&id).is_some_and(|span| at >= span.end) {
            self.waited = Duration::ZERO;
            self.spans.leave(consumer, id)?;
            self.show(consumer, Seen::Ended(id))?;
        }
        Ok(())
    }

    fn show(&mut self, consumer: &BaseConsumer<Context>, seen: Seen<'_>) -> Result {
        if !self.is_stopped {
            match (self.visit)(seen) {
                Flow::Continue => {}
                Flow::Leave(partition) => self.spans.leave(consumer, partition)?,
                Flow::Stop => self.is_stopped = true,
            }
        }
        Ok(())
    }

    fn fault(&mut self, consumer: &BaseConsumer<Context>, error: &KafkaError) -> Result {
        let words = consumer.context().last_words.lock().clone();
        if let KafkaError::PartitionEOF(id) = error {
            // Only this ends a span whose last offsets hold no record. A new leader may report too
            // early an end, so the offset matters, and rdkafka gives it nowhere but in these words.
            let offset = words.split("at offset ").nth(1).and_then(|rest| rest.split(' ').next());
            let offset = offset.and_then(|offset| offset.parse().ok());
            return offset.map_or(Ok(()), |at| self.end_if_past(consumer, PartitionId(*id), at));
        }
        match error.rdkafka_error_code() {
            Some(Code::GroupAuthorizationFailed) => Ok(()),
            Some(Code::TopicAuthorizationFailed) => {
                Err(Gap::Forbidden("Kafka's ACLs do not allow Read on the topic".into()).into())
            }
            Some(Code::AutoOffsetReset) => self.catch_up_with_starts(consumer),
            Some(
                Code::BrokerTransportFailure
                | Code::AllBrokersDown
                | Code::Resolve
                | Code::OperationTimedOut
                | Code::UnknownTopic
                | Code::UnknownPartition
                | Code::UnknownTopicOrPartition
                | Code::WaitingForCoordinator
                | Code::CoordinatorLoadInProgress
                | Code::CoordinatorNotAvailable
                | Code::NotCoordinator,
            ) => {
                self.trouble = Some(words);
                Ok(())
            }
            // Such as a batch that will not unpack, which librdkafka would pass over.
            _ => Err(Gap::unknown(words).into()),
        }
    }

    /// After a fetch was out of range, in a partition that rdkafka does not name.
    fn catch_up_with_starts(&mut self, consumer: &BaseConsumer<Context>) -> Result {
        self.check_topic()??;
        let logs = self.of_active(|facts, span| facts.log(&self.at(span)))?;
        for (span, log) in logs {
            let log = log?;
            if span.start > log.end {
                let (id, end) = (span.partition, log.end);
                return Err(Gap::unknown(format!("partition {id} was cut back to {end}")).into());
            } else if span.start < log.start {
                self.spans.active.insert(span.partition, Span { start: log.start, ..span });
                self.show(consumer, Seen::Lost(Span { end: log.start.min(span.end), ..span }))?;
                self.end_if_past(consumer, span.partition, log.start)?;
            }
        }
        self.spans.suspend();
        Ok(consumer.unassign()?)
    }

    /// Fails where waiting longer is of no use.
    fn check(&mut self, consumer: &BaseConsumer<Context>) -> Result {
        let began = Instant::now();
        let mut gap = self.check_topic()?.err();
        if self.waited >= BETWEEN_CHECKS / 2 {
            let is_committed = self.scan.isolation == Isolation::Committed;
            let position = if is_committed { Position::StableEnd } else { Position::End };
            for (span, end) in
                self.of_active(|facts, span| facts.offset(&self.at(span), position))?
            {
                let id = span.partition;
                match end {
                    Err(why) => gap = Some(Gap::unknown(format!("partition {id}: {why}"))),
                    Ok(end) if is_committed && end < span.end && self.scan.pace != Pace::Follow => {
                        let why =
                            format!("partition {id} has a transaction open from offset {end}");
                        return Err(Gap::unknown(why).into());
                    }
                    Ok(_) => {}
                }
            }
            self.waited += began.elapsed();
            // A follower on a sound topic has only nothing to read. Or aborted records went by.
            if gap.is_none() && (self.scan.pace == Pace::Follow || self.spans.moved(consumer)?) {
                self.waited = Duration::ZERO;
            }
        }
        if self.waited < self.scan.pace.patience() {
            return Ok(());
        }
        let why = gap.map(|gap| gap.to_string()).or(self.trouble.take());
        let why = why.unwrap_or_else(|| "its leader sends none".into());
        Err(Gap::unknown(format!("no record came for {} s: {why}", self.waited.as_secs())).into())
    }

    /// Fails if the topic is gone or is another one. The inner error is why that is unknown.
    fn check_topic(&self) -> Result<facts::Reading<()>> {
        let id =
            self.observe(|facts| Ok(facts.topic(&self.scan.topic)?.map(|it| it.id.clone())))?;
        match id {
            Ok(None) => Err(Gap::unknown("the topic has been deleted").into()),
            Ok(Some(id)) if self.scan.topic_id.is_some() && id != self.scan.topic_id => {
                Err(Gap::unknown("the topic has been deleted and created again").into())
            }
            other => Ok(other.map(drop)),
        }
    }

    fn at(&self, span: &Span) -> TopicPartition {
        self.scan.topic.partition(span.partition)
    }

    fn of_active<T>(&self, view: impl Fn(&Facts, &Span) -> T) -> Result<Vec<(Span, T)>> {
        let spans = &self.spans.active;
        self.observe(|facts| spans.values().map(|span| (*span, view(facts, span))).collect())
    }

    fn observe<T>(&self, view: impl Fn(&Facts) -> T) -> Result<T> {
        let mut facts = Facts::default();
        let observed = self.cancel.run_until_cancelled(self.kafka.observe(&mut facts, view));
        Handle::current().block_on(observed).ok_or(ScanError::Cancelled)
    }
}

impl From<KafkaError> for ScanError {
    fn from(error: KafkaError) -> Self {
        Gap::unknown(error).into()
    }
}

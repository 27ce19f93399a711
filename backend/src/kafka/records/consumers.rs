//! librdkafka's consumers, kept for a while between scans: a new one must first connect and sign in.

use std::{
    collections::HashMap,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rdkafka::consumer::{BaseConsumer, Consumer};
use weir_shared::ids::{PartitionId, TopicId, TopicName};

use super::{Context, Isolation, Scan, client, gears::Gear};
use crate::kafka::ConnectionSettings;

/// librdkafka assigns partitions only to a consumer that names a group. It looks that group's
/// coordinator up, and may be refused; it never joins the group or commits to it.
const GROUP: &str = "weir-never-joined";
const LONGEST_IDLE: Duration = Duration::from_secs(60);
/// After this, a consumer makes way for one with the certificates as they are by then.
const LONGEST_LIFE: Duration = Duration::from_secs(600);
const MOST_IDLE: usize = 8;
/// It keeps its topics' metadata up to date, so it is not kept once it knows many.
const MOST_TOPICS: usize = 100;

/// The settings that librdkafka cannot change on a running consumer.
#[derive(Clone, Copy, PartialEq)]
pub struct Profile {
    pub isolation: Isolation,
    pub gear: Gear,
    /// Whether a broker holds a fetch while it has no records. Nothing else is fetched from that
    /// broker meanwhile, and the end of a log shows only afterwards.
    pub waits: bool,
}

#[derive(Default)]
pub struct Consumers {
    idle: Mutex<Vec<Lease>>,
}

pub struct Lease {
    /// Taken only to be closed.
    consumer: Option<BaseConsumer<Context>>,
    profile: Profile,
    /// Those that it has read, each with its id and the highest partition that it knows of.
    topics: HashMap<TopicName, (Option<TopicId>, Option<PartitionId>)>,
    made: Instant,
    used: Instant,
}

impl Consumers {
    /// A consumer with nothing assigned, which knows no earlier topic of this name.
    pub fn lend(
        &self,
        settings: &ConnectionSettings,
        profile: Profile,
        Scan { topic, topic_id, spans, .. }: &Scan,
    ) -> Result<Lease, String> {
        let mut idle = self.idle.lock();
        idle.retain(|lease| lease.topics.get(topic).is_none_or(|(known, _)| known == topic_id));
        let kept = idle.iter().rposition(|lease| lease.profile == profile);
        let kept = kept.map(|index| idle.remove(index));
        drop(idle);
        let mut lease = kept.map_or_else(|| Lease::new(settings, profile), Ok)?;
        lease.drain();
        let highest = spans.iter().map(|span| span.partition).max();
        if lease.topics.get(topic).is_none_or(|(_, known)| *known < highest) {
            lease.topics.insert(topic.clone(), (topic_id.clone(), highest));
            // Left to itself, it would look for a topic's leaders up to a second later, and for
            // added partitions minutes later. A failure shows when it is polled.
            let _ = lease.consumer().fetch_metadata(Some(topic), Duration::from_millis(500));
        }
        Ok(lease)
    }

    /// Only for a consumer whose scan went well.
    pub fn take_back(self: &Arc<Self>, mut lease: Lease) {
        let is_worn = lease.made.elapsed() > LONGEST_LIFE || lease.topics.len() >= MOST_TOPICS;
        if is_worn || lease.consumer().unassign().is_err() {
            return;
        }
        lease.drain();
        lease.used = Instant::now();
        let mut idle = self.idle.lock();
        idle.push(lease);
        if idle.len() > MOST_IDLE {
            idle.remove(0);
        }
        let consumers = Arc::downgrade(self);
        tokio::spawn(async move {
            tokio::time::sleep(LONGEST_IDLE).await;
            if let Some(consumers) = consumers.upgrade() {
                consumers.idle.lock().retain(|lease| lease.used.elapsed() < LONGEST_IDLE);
            }
        });
    }
}

impl Lease {
    pub fn consumer(&self) -> &BaseConsumer<Context> {
        self.consumer.as_ref().expect("a lease has its consumer until it is dropped")
    }

    fn new(settings: &ConnectionSettings, profile: Profile) -> Result<Self, String> {
        let isolation = match profile.isolation {
            Isolation::Committed => "read_committed",
            Isolation::Uncommitted => "read_uncommitted",
        };
        let own = [
            ("group.id", GROUP),
            ("enable.auto.commit", "false"),
            ("enable.auto.offset.store", "false"),
            ("auto.offset.reset", "error"),
            ("enable.partition.eof", "true"),
            ("check.crcs", "true"),
            ("isolation.level", isolation),
            ("fetch.wait.max.ms", if profile.waits { "100" } else { "1" }),
            ("fetch.max.bytes", &profile.gear.fetch_bytes().to_string()),
            ("max.partition.fetch.bytes", &profile.gear.partition_bytes().to_string()),
            // It must not exceed `fetch.max.bytes`, and does not limit what a consumer reads.
            ("message.max.bytes", "100000"),
            // Fetch only when no record is waiting. The limit in bytes counts values alone.
            ("queued.min.messages", "1"),
            ("fetch.queue.backoff.ms", "1"),
            ("fetch.error.backoff.ms", "100"),
            // Half of this passes between its first connection and the next.
            ("reconnect.backoff.ms", "20"),
            ("reconnect.backoff.max.ms", "1000"),
        ];
        let (consumer, now) = (Some(client(settings, &own)?), Instant::now());
        Ok(Self { consumer, profile, topics: HashMap::new(), made: now, used: now })
    }

    /// Frees what was fetched in vain, drops old errors, and serves a request for a token.
    fn drain(&self) {
        while self.consumer().poll(Duration::ZERO).is_some() {}
    }
}

impl Drop for Lease {
    /// Closing takes a tenth of a second, which nothing should wait for.
    fn drop(&mut self) {
        let consumer = self.consumer.take();
        let _ = thread::Builder::new().spawn(move || drop(consumer));
    }
}

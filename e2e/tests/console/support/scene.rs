//! A test's cluster, witness and console.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};
use serde_json::Value;
use weir_e2e::{
    Cluster, Console, ConsoleBuilder, Exact, Isolation, NewTopic, Output, Process, Record, Reply,
    Resource, Witness,
};

use super::Proxy;

static SHARED: LazyLock<Result<Cluster>> = LazyLock::new(|| {
    Cluster::builder().brokers(2).property("auto.create.topics.enable", "true").start()
});

static EXCLUSIVE: LazyLock<Result<Cluster>> = LazyLock::new(|| {
    let cluster = Cluster::builder().brokers(4).start()?;
    cluster.stop_broker(4)?;
    Ok(cluster)
});

static PECULIAR: LazyLock<Result<Cluster>> = LazyLock::new(|| {
    Cluster::builder().brokers(1).property("delete.topic.enable", "false").tiered_storage()?.start()
});

static TURN: Mutex<()> = Mutex::new(());

/// A console of the test's own, with a fresh store, that reaches Kafka through a [`Proxy`].
pub struct Scene {
    pub cluster: &'static Cluster,
    pub kafka: &'static Witness,
    pub console: Console,
    pub proxy: Proxy,
    _turn: Option<MutexGuard<'static, ()>>,
}

impl Scene {
    /// On brokers 1 and 2, which other tests use meanwhile: touch only your own topics and groups.
    pub fn shared() -> Result<Self> {
        Self::shared_with(|console| console)
    }

    /// [`Self::shared`], with a console that is started differently.
    pub fn shared_with(set_up: impl FnOnce(ConsoleBuilder) -> ConsoleBuilder) -> Result<Self> {
        Self::shared_from(|bootstrap| set_up(Console::builder(bootstrap)))
    }

    /// [`Self::shared`], with any console for the bootstrap address that `console` is given.
    pub fn shared_from(console: impl FnOnce(&str) -> ConsoleBuilder) -> Result<Self> {
        Self::on(started(&SHARED)?, None, console)
    }

    /// On one shared broker with tiered storage and `delete.topic.enable=false`.
    pub fn peculiar() -> Result<Self> {
        Self::on(started(&PECULIAR)?, None, Console::builder)
    }

    /// Alone on a cluster with no topic, move or throttle. Brokers 1 to 3 run and may be stopped.
    /// Broker 4 is down, so a move to it stays in flight at no cost.
    pub fn exclusive() -> Result<Self> {
        Self::exclusive_from(Console::builder)
    }

    /// [`Self::exclusive`], with any console for the bootstrap address that `console` is given.
    pub fn exclusive_from(console: impl FnOnce(&str) -> ConsoleBuilder) -> Result<Self> {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let cluster = started(&EXCLUSIVE)?;
        // Tidying first, rather than afterwards, also covers a test that failed half-way.
        tidy(cluster)?;
        Self::on(cluster, Some(turn), console)
    }

    /// On a cluster that the test has started for itself.
    pub fn alone_on(cluster: &'static Cluster) -> Result<Self> {
        Self::on(cluster, None, Console::builder)
    }

    fn on(
        cluster: &'static Cluster,
        turn: Option<MutexGuard<'static, ()>>,
        console: impl FnOnce(&str) -> ConsoleBuilder,
    ) -> Result<Self> {
        let proxy = Proxy::before(&cluster.bootstrap())?;
        let console = console(&proxy.bootstrap()).start()?;
        Ok(Self { cluster, kafka: cluster.witness(), console, proxy, _turn: turn })
    }

    /// Creates a topic with one replica and so many records in each partition, and gives its name.
    pub fn topic(&self, records: &[u32]) -> Result<String> {
        self.topic_with(&[], records)
    }

    /// [`Self::topic`], with overrides.
    pub fn topic_with(&self, overrides: &[(&str, &str)], records: &[u32]) -> Result<String> {
        let name = unique("topic");
        let topic = NewTopic::new(&name, records.len().try_into()?);
        let topic = overrides.iter().fold(topic, |topic, (key, value)| topic.config(key, value));
        self.kafka.create_topic(topic)?;
        self.fill(&name, records)?;
        Ok(name)
    }

    /// Creates an empty topic with these replicas for each partition, and gives its name.
    pub fn topic_on(&self, assignment: &[&[i32]]) -> Result<String> {
        let name = unique("topic");
        self.kafka.create_topic(NewTopic::on(&name, assignment))?;
        Ok(name)
    }

    /// Appends so many records to partitions 0, 1, …
    pub fn fill(&self, topic: &str, records: &[u32]) -> Result<()> {
        let records: Vec<_> = (0..)
            .zip(records)
            .flat_map(|(at, &count)| (0..count).map(move |n| Record::new(n, n).partition(at)))
            .collect();
        self.kafka.send(topic, &records)
    }

    /// Appends one record for each of these timestamps.
    pub fn stamp(&self, topic: &str, partition: i32, timestamps: &[i64]) -> Result<()> {
        let record = |at: &i64| Record::new(at, at).partition(partition).at(*at);
        self.kafka.send(topic, &timestamps.iter().map(record).collect::<Vec<_>>())
    }

    /// Creates a group with no members and these commits on partitions 0, 1, …, and gives its name.
    pub fn group(&self, topic: &str, commits: &[i64]) -> Result<String> {
        let name = unique("group");
        self.kafka.commit(&name, topic, commits)?;
        Ok(name)
    }

    /// A topic's own settings, once every broker has caught up with what Weir did.
    pub fn topic_overrides(&self, topic: &str) -> Result<BTreeMap<String, String>> {
        self.cluster.settle()?;
        self.kafka.overrides(Resource::Topic(topic))
    }

    /// What a consumer of committed records gets, partition by partition, without the offsets.
    pub fn contents(&self, topic: &str) -> Result<Vec<Exact>> {
        let mut all = Vec::new();
        for partition in 0..self.kafka.topic(topic)?.partitions.len().try_into()? {
            all.extend(self.kafka.read_exact(topic, partition, Isolation::Committed)?);
        }
        Ok(all.into_iter().map(Exact::content).collect())
    }

    /// A GET under the cluster's address, such as `/topics?limit=1`.
    pub fn get(&self, path: &str) -> Result<Reply> {
        self.console.get(&format!("/api/v1/clusters/default{path}"))
    }

    /// The body of a [`Self::get`] that must succeed.
    pub fn read(&self, path: &str) -> Result<Value> {
        self.get(path)?.success()
    }

    /// Has the lists show what was just arranged, without waiting for the next refresh.
    pub fn refresh(&mut self) -> Result<()> {
        self.console.restart()
    }

    /// Runs `weir LINE` in process, on the console's store and straight at the brokers.
    pub fn cli(&self, line: &str) -> Result<Output> {
        let bootstrap = self.cluster.bootstrap();
        self.console.weir().run(line.split_whitespace().chain(["--bootstrap-server", &bootstrap]))
    }

    /// [`Self::cli`], left running.
    pub fn spawn_cli(&self, line: &str) -> Result<Process> {
        let bootstrap = self.cluster.bootstrap();
        self.console.weir().spawn(line.split_whitespace().chain(["--bootstrap-server", &bootstrap]))
    }
}

/// A name that no other test has. Later ones sort after earlier ones of the same stem.
pub fn unique(stem: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("{stem}-{:04}", NEXT.fetch_add(1, Ordering::Relaxed))
}

fn started(cluster: &'static Result<Cluster>) -> Result<&'static Cluster> {
    cluster.as_ref().map_err(|error| anyhow!("the cluster did not start: {error:#}"))
}

fn tidy(cluster: &Cluster) -> Result<()> {
    let (kafka, running) = (cluster.witness(), cluster.running_brokers());
    for broker in (1..=3).filter(|broker| !running.contains(broker)) {
        cluster.restart_broker(broker)?;
    }
    if running.contains(&4) {
        cluster.stop_broker(4)?;
    }
    for topic in kafka.topics()?.iter().filter(|topic| !topic.starts_with("__")) {
        kafka.delete_topic(topic)?;
    }
    for key in kafka.overrides(Resource::Cluster)?.keys().filter(|key| key.contains("throttled")) {
        kafka.delete_config(Resource::Cluster, key)?;
    }
    kafka.clear_moves()
}

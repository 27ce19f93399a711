//! What is timed. Every job works on the topic `bench` and on groups whose names start with that.

mod deleting;
mod moves;
mod offsets;

use std::fmt;

use anyhow::Result;
use serde_json::{Value, json};
use weir_e2e::{NewTopic, Witness};

pub use self::{deleting::is_empty, offsets::many_groups};

pub const TOPIC: &str = "bench";

/// A move to it stays in flight for as long as need be.
pub const STOPPED_BROKER: i32 = 4;

pub fn rows() -> impl Iterator<Item = &'static Row> {
    [deleting::ROWS, offsets::ROWS, moves::ROWS].into_iter().flatten()
}

/// A job at one size: a row of the table.
pub struct Row {
    pub job: &'static Job,
    pub partitions: i32,
    pub replicas: i16,
}

/// One piece of work, and the ways to ask for it.
///
/// In a command line, `FILE` names a file that holds [`Self::file`], `PARTITIONS` is the row's
/// size, and `RUN` the run of [`Self::first`]. The line `WAIT` waits until the logs are empty, and
/// so spares Kafka's tools all polling. An address has `GROUPS` too, for [`many_groups`].
pub struct Job {
    pub name: &'static str,
    /// Makes the work to be done, before every timing.
    pub arrange: fn(&Witness, &Row) -> Result<()>,
    /// For an undo: the job that is done after `arrange`, untimed.
    pub first: Option<&'static Job>,
    pub proof: Proof,
    pub api: Call,
    /// The page's address with the form filled in, but for [`Self::file`]. Empty if it has none.
    pub page: &'static str,
    /// The arguments of `weir`.
    pub weir: &'static str,
    /// Kafka's tools and their arguments.
    pub tools: &'static [&'static str],
    pub file: fn(&Row) -> String,
    /// Its name for [`Witness::bare`], which shows how much of the time is the brokers'.
    pub bare: Option<&'static str>,
}

/// What shows that a timing did the work.
pub enum Proof {
    /// False beforehand, and true afterwards.
    State(fn(&Witness, &Row) -> Result<bool>),
    /// The answer names the topic at least once for each partition.
    Answer,
}

pub enum Call {
    /// Plans this request, and applies the plan.
    Change(fn(&Row) -> Value),
    /// Only plans it.
    Plan(fn(&Row) -> Value),
    /// A GET under the cluster's address.
    Read(&'static str),
    /// A POST there that changes nothing.
    Ask(&'static str, fn(&Row) -> Value),
    /// Plans and applies the undo of [`Job::first`].
    Undo,
}

impl Job {
    /// The fields that most jobs leave alone.
    const PLAIN: Self = Self {
        name: "",
        arrange: |_, _| Ok(()),
        first: None,
        proof: Proof::Answer,
        api: Call::Undo,
        page: "",
        weir: "",
        tools: &[],
        file: |_| String::new(),
        bare: None,
    };

    const fn on(&'static self, partitions: i32) -> Row {
        Row { job: self, partitions, replicas: 1 }
    }
}

impl Row {
    pub fn create_topic(&self, kafka: &Witness) -> Result<()> {
        kafka.create_topic(NewTopic::new(TOPIC, self.partitions).replicated(self.replicas))
    }

    /// Entries for every partition that give it the same value.
    fn entries(&self, key: &str, value: &Value) -> Value {
        let entry = |partition| json!({ "topic": TOPIC, "partition": partition, key: value });
        (0..self.partitions).map(entry).collect()
    }

    /// A JSON file of Kafka's tools, with [`Self::entries`].
    fn file(&self, key: &str, value: &Value) -> String {
        json!({ "version": 1, "partitions": self.entries(key, value) }).to_string()
    }
}

pub fn topic_exists(kafka: &Witness) -> Result<bool> {
    Ok(kafka.topics()?.iter().any(|topic| topic == TOPIC))
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} partitions", self.job.name, self.partitions)?;
        if self.replicas > 1 { write!(f, ", {} replicas", self.replicas) } else { Ok(()) }
    }
}

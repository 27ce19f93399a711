//! The topics, groups and store of one case.

use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::ground::{COORDINATOR, Ground, LEADER, STOPPED};
use crate::witness::{Client, Picture};
use crate::{Commit, Consumer, Move, NewTopic, Output, Resource, Weir, Witness};

/// In each partition, from `value-0` on.
pub const RECORDS: u64 = 10;
/// Every rate that is set by another tool than Weir begins so, and every such list is `*`.
pub const FOREIGN_RATE: &str = "777";
/// For a change with no fault. Weir rightly holds a deletion back while it cannot read some group,
/// as happens when another site's share group comes or goes.
pub const TRIES: usize = 3;

/// Topic `a` has two partitions and a retention of its own, and `b` has one and inherits it. Group
/// `g` reads both, and `h` reads `b`. No request names the topic or the group `bystander`.
pub struct Site<'a> {
    pub ground: &'a Ground,
    pub kafka: &'a Witness,
    pub weir: Weir,
    /// A consumer in `g`.
    pub member: Option<Client<'a>>,
    prefix: String,
    is_cluster_wide: bool,
    /// The latest run of [`Self::change`].
    earlier: Value,
}

impl<'a> Site<'a> {
    pub fn new(ground: &'a Ground, is_cluster_wide: bool) -> Result<Self> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let prefix = format!("case{}-", NEXT.fetch_add(1, Ordering::Relaxed));
        let (kafka, weir, earlier) = (ground.kafka(), Weir::new()?, Value::Null);
        let site = Self { ground, kafka, weir, member: None, prefix, is_cluster_wide, earlier };
        let [a, b, bystander] = ["a", "b", "bystander"].map(|name| site.name(name));
        let (usual, reversed) = ([LEADER, COORDINATOR], [COORDINATOR, LEADER]);
        kafka.create_topics(&[
            NewTopic::on(&a, &[&usual, &reversed]).config("retention.ms", "86400000"),
            NewTopic::on(&b, &[&usual]).config("max.message.bytes", "500000"),
            NewTopic::on(&bystander, &[&usual]).config("retention.ms", "43200000"),
        ])?;
        for topic in [&a, &b, &bystander] {
            kafka.produce_each(topic, RECORDS)?;
        }
        let commits = [(&a, 0), (&a, 1), (&b, 0)].map(|(topic, at)| Commit::new(topic, at, 4));
        kafka.commit_all(&site.name("g"), &commits)?;
        kafka.commit(&site.name("h"), &b, &[5])?;
        kafka.commit_all(&bystander, &[Commit::new(&a, 0, 3), Commit::new(&bystander, 0, 3)])?;
        Ok(site)
    }

    pub fn name(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    pub fn picture(&self) -> Result<Picture> {
        self.kafka.picture(&self.prefix, self.is_cluster_wide)
    }

    /// The arguments for `line`, in which `@a` is the site's `a`, and `RUN` and `BACKUP` are those
    /// of the latest [`Self::change`].
    pub fn args(&self, line: &str, bootstrap: &str) -> Vec<String> {
        let words = line.split_whitespace().map(|word| match word {
            "RUN" => text(&self.earlier["id"]).to_owned(),
            "BACKUP" => text(&self.earlier["backups"][0]).to_owned(),
            word => word.replace('@', &self.prefix),
        });
        let common = ["--output", "json", "--bootstrap-server", bootstrap];
        words.chain(common.map(String::from)).collect()
    }

    /// Runs `weir LINE` straight at the brokers.
    pub fn run(&self, line: &str) -> Result<Output> {
        self.weir.run(self.args(line, &self.ground.bootstrap))
    }

    /// Has Weir make a change, which must succeed.
    pub fn change(&mut self, line: &str) -> Result<()> {
        let line = format!("{line} --yes --accept-risk offline-broker");
        for _ in 0..TRIES {
            self.earlier = self.run(&line)?.json()?;
            if self.earlier["verdict"] != "nothing-done" {
                break;
            }
        }
        ensure!(self.earlier["verdict"] == "succeeded", "{line} gave {}", self.earlier);
        Ok(())
    }

    /// Writes `moves.json`, with the replicas for partition 0 of each topic.
    pub fn write_moves(&self, moves: &[(&str, &[i32])]) -> Result<()> {
        let entry = |(topic, replicas): &(&str, &[i32])| json!({ "topic": self.name(topic), "partition": 0, "replicas": replicas });
        self.write_assignments(moves.iter().map(entry).collect())
    }

    pub fn write_assignments(&self, partitions: Value) -> Result<()> {
        let file = json!({ "version": 1, "partitions": partitions });
        self.weir.file("moves.json", file.to_string()).map(drop)
    }

    /// Gives partition 0 these replicas, as another tool would.
    pub fn reassign(&self, topic: &str, replicas: &[i32]) -> Result<()> {
        self.kafka.start_moves(&[Move::new(&self.name(topic), 0, replicas)])
    }

    /// Throttles `a` and the leader, as another tool would. `digits` end the rate.
    pub fn throttle(&self, digits: &str) -> Result<()> {
        for side in ["leader", "follower"] {
            let list = format!("{side}.replication.throttled.replicas");
            self.kafka.set_config(Resource::Topic(&self.name("a")), &list, "*")?;
        }
        let rate = format!("{FOREIGN_RATE}{digits}");
        self.kafka.set_config(Resource::Broker(LEADER), "leader.replication.throttled.rate", &rate)
    }

    /// Starts a consumer of `a` in `g`, which neither reads nor commits.
    pub fn join(&mut self) -> Result<()> {
        let consumer = Consumer::classic(&self.name("g"), &[&self.name("a")]).paused();
        let consumer = consumer.property("allow.auto.create.topics", "false");
        self.member = Some(self.kafka.start_consumer(consumer)?);
        Ok(())
    }

    /// Cancels every move in flight, as another tool would.
    pub fn cancel_moves(&self) -> Result<()> {
        let moves = self.kafka.moves()?.into_iter();
        let cancels = moves.map(|moving| Move::cancel(&moving.topic, moving.partition));
        self.kafka.start_moves(&Vec::from_iter(cancels))
    }

    /// Whether every move in flight is one that cannot end.
    pub fn is_at_rest(&self) -> Result<bool> {
        Ok(!self.is_cluster_wide
            || self.kafka.moves()?.iter().all(|moving| moving.adding.contains(&STOPPED)))
    }

    fn tidy(&self) -> Result<()> {
        self.kafka.delete_all(&self.prefix)?;
        if self.is_cluster_wide {
            for broker in [LEADER, COORDINATOR].map(Resource::Broker) {
                for key in self.kafka.overrides(broker)?.keys() {
                    self.kafka.delete_config(broker, key)?;
                }
            }
        }
        Ok(())
    }
}

impl Drop for Site<'_> {
    fn drop(&mut self) {
        self.member = None;
        if let Err(error) = self.tidy() {
            eprintln!("{}* could not be deleted: {error:#}", self.prefix);
        }
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

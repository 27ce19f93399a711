//! The drill's cluster, and the nodes in it that can be killed.

use anyhow::Result;

use crate::{Cluster, Move, NewTopic, Witness, eventually};

/// It leads most of a site's partitions.
pub const LEADER: i32 = 1;
/// It coordinates every group.
pub const COORDINATOR: i32 = 2;
/// It stays down, so a move to it stays in flight at no cost.
pub const STOPPED: i32 = 3;

const OFFSETS: &str = "__consumer_offsets";

pub struct Ground {
    cluster: Cluster,
    /// The brokers that run.
    pub bootstrap: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Node {
    Leader,
    Coordinator,
    Controller,
}

impl Ground {
    pub fn start() -> Result<Self> {
        let cluster = Cluster::builder()
            .brokers(3)
            .property("offsets.topic.num.partitions", "2")
            .property("share.coordinator.state.topic.replication.factor", "2")
            // Kafka would drop the groups that have lost their commits, in the middle of a case.
            .property("offsets.retention.check.interval.ms", "86400000")
            .start()?;
        let moves = [0, 1].map(|partition| Move::new(OFFSETS, partition, &[COORDINATOR, LEADER]));
        cluster.witness().start_moves(&moves)?;
        cluster.stop_broker(STOPPED)?;
        // The first share group takes seconds, in which Kafka creates the topic for their state.
        cluster.witness().create_topic(NewTopic::on("first", &[&[LEADER]]))?;
        cluster.witness().set_share_starts("first", "first", &[0])?;
        cluster.witness().delete_all("first")?;
        let brokers = [cluster.broker_address(LEADER)?, cluster.broker_address(COORDINATOR)?];
        let ground = Self { cluster, bootstrap: brokers.join(",") };
        ground.restore_leaders()?;
        Ok(ground)
    }

    pub fn kafka(&self) -> &Witness {
        self.cluster.witness()
    }

    pub fn kill(&self, node: Node) -> Result<()> {
        match node {
            Node::Leader => self.cluster.kill_broker(LEADER),
            Node::Coordinator => self.cluster.kill_broker(COORDINATOR),
            Node::Controller => self.cluster.kill_controller(),
        }
    }

    /// Returns once the node has caught up.
    pub fn revive(&self, node: Node) -> Result<()> {
        match node {
            Node::Leader => self.cluster.restart_broker(LEADER)?,
            Node::Coordinator => self.cluster.restart_broker(COORDINATOR)?,
            Node::Controller => self.cluster.restart_controller()?,
        }
        self.cluster.settle()?;
        eventually("both brokers to be in sync", || {
            Ok(self.kafka().topic(OFFSETS)?.partitions.iter().all(|one| one.isr.len() == 2))
        })
    }

    /// It elects in every topic, so no case may be under way.
    pub fn restore_leaders(&self) -> Result<()> {
        eventually("the coordinator to take its groups", || {
            self.kafka().elect_preferred_leaders()?;
            let partitions = self.kafka().topic(OFFSETS)?.partitions;
            Ok(partitions.iter().all(|one| one.leader == Some(COORDINATOR)))
        })
    }
}

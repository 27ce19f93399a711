//! Awkward states that take stopping brokers. Those that do not are the witness's:
//! [`stall_moves`](crate::Witness::stall_moves) and
//! [`stall_log_dir_move`](crate::Witness::stall_log_dir_move).
//!
//! Each needs four brokers, of which 1 to 3 run, creates its topic with one partition, and leaves
//! brokers stopped; [`Cluster::restart_broker`] brings them back.

use anyhow::Result;

use crate::{Cluster, Move, NewTopic, eventually};

impl Cluster {
    /// A move from `[3]` to `[1, 4]` whose only in-sync replica is the arriving 1, so that a cancel
    /// is unclean. The log ends at 20, and only broker 1 has the last ten records. Stops 3 and 4.
    pub fn arrange_unclean_cancel(&self, topic: &str) -> Result<()> {
        self.witness().create_topic(NewTopic::on(topic, &[&[3]]))?;
        self.witness().produce(topic, 0, 10)?;
        self.stop_broker(4)?;
        self.move_until_in_sync(Move::new(topic, 0, &[1, 4]), 1)?;
        self.stop_broker(3)?;
        self.witness().produce(topic, 0, 10)
    }

    /// A move from `[1, 3]` to `[1, 2, 4]` whose cancel leaves one replica in sync, below the
    /// topic's `min.insync.replicas` of 2. Stops 3 and 4.
    pub fn arrange_cancel_that_blocks_writes(&self, topic: &str) -> Result<()> {
        let new = NewTopic::on(topic, &[&[1, 3]]).config("min.insync.replicas", "2");
        self.witness().create_topic(new)?;
        self.stop_broker(4)?;
        self.move_until_in_sync(Move::new(topic, 0, &[1, 2, 4]), 2)?;
        self.stop_broker(3)
    }

    fn move_until_in_sync(&self, to: Move, broker: i32) -> Result<()> {
        self.witness().start_moves(std::slice::from_ref(&to))?;
        eventually(&format!("broker {broker} to catch up"), || {
            let partitions = self.witness().topic(&to.topic)?.partitions;
            Ok(partitions.iter().all(|partition| partition.isr.contains(&broker)))
        })
    }
}

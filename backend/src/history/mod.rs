//! Records commits and end offsets, and reads them back.
//!
//! Each sample is written at once as frames, which hold its differences from the one before. After
//! a period of 128 samples the frames are turned into tapes: columns for each topic and each group
//! on it, which are smaller and can be read apart. Old tapes are thinned, and at last dropped.

mod columns;
mod frame;
#[cfg(test)]
mod fuzz;
mod play;
mod recorder;
mod reel;
mod sampler;
#[cfg(test)]
mod simulation;
mod trend;
mod upkeep;

use sha2::{Digest, Sha256};
use weir_shared::{history::Interval, ids::ClusterId};

pub use self::{
    play::pasts,
    sampler::Sampler,
    trend::{Subject, trend},
};
use crate::config;

const HOUR: i64 = 3_600_000;
/// The name of a topic with no partitions, whose tapes say when the cluster was observed.
const CLUSTER: &str = "";
const SHARDS: i64 = 64;

/// In milliseconds.
#[derive(Clone, Copy)]
struct Pace {
    interval: Interval,
    thin_after: i64,
    keep: i64,
}

impl From<config::History> for Pace {
    fn from(config: config::History) -> Self {
        let interval = Interval(i64::from(config.interval_seconds) * 1000);
        Self { interval, thin_after: 48 * HOUR, keep: i64::from(config.keep_days) * 24 * HOUR }
    }
}

/// A topic's or a group's key in the store, which is above 0.
fn key(cluster: &ClusterId, name: &str) -> i64 {
    let hash = Sha256::new().chain_update(&**cluster).chain_update([0]).chain_update(name);
    let bits = hash.finalize().iter().take(8).fold(0, |bits, byte| bits << 8 | u64::from(*byte));
    (bits >> 1).max(1).cast_signed()
}

/// The cluster's own tape is read for every question, so it has a shard to itself.
fn shard(cluster: &ClusterId, topic: &str) -> i64 {
    if topic == CLUSTER { SHARDS } else { key(cluster, topic) % SHARDS }
}

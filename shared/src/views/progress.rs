//! How far moves have come, and how fast.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{SortKey, Survey};
use crate::{
    ids::{BrokerId, Timestamp, TopicPartition},
    text,
};

/// Throttled replication comes in bursts some ten seconds apart, so a rate spans several.
const WINDOW_MS: i64 = 60_000;
const STALLED_AFTER_MS: i64 = 30_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Progress {
    /// The size of the source, once for each arriving copy.
    pub bytes_to_copy: Option<u64>,
    /// What the arriving copies hold so far.
    pub bytes_copied: Option<u64>,
    /// Bytes a second over the last minute. Absent until the server has seen it advance.
    pub rate: Option<u64>,
    pub seconds_left: Option<u64>,
    /// Why it is not advancing. There is then no estimate.
    pub stalled: Option<String>,
}

impl Progress {
    pub(super) const COLUMNS: &[&str] =
        &["name", "bytes_to_copy", "bytes_copied", "rate", "seconds_left"];

    pub(super) fn key<'a>(&self, column: &str, name: &'a str) -> Option<SortKey<'a>> {
        let number = match column {
            "bytes_to_copy" => self.bytes_to_copy,
            "bytes_copied" => self.bytes_copied,
            "rate" => self.rate,
            "seconds_left" => self.seconds_left,
            _ => return Some(SortKey::Text(name)),
        };
        number.map(SortKey::Number)
    }

    /// Of several moves together. Bytes are unknown if any part is, and any stall ends estimates.
    pub fn total<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let stalled = parts.clone().filter(|part| part.stalled.is_some()).count();
        let mut total = Self {
            bytes_to_copy: parts.clone().map(|part| part.bytes_to_copy).sum(),
            bytes_copied: parts.clone().map(|part| part.bytes_copied).sum(),
            stalled: (stalled > 0).then(|| format!("{} stalled", text::count(stalled, "move"))),
            ..Self::default()
        };
        total.estimate(parts.filter_map(|part| part.rate).sum());
        total
    }

    fn estimate(&mut self, rate: u64) {
        self.rate = (rate > 0).then_some(rate);
        let left =
            self.bytes_to_copy.zip(self.bytes_copied).map(|(all, done)| all.saturating_sub(done));
        let usable = self.rate.filter(|_| self.stalled.is_none());
        self.seconds_left = left.zip(usable).map(|(left, rate)| left.div_ceil(rate));
    }
}

/// Turns the sizes of successive surveys into rates.
#[derive(Default)]
pub struct Speedometer {
    /// A move between disks is keyed with its broker.
    samples: FxHashMap<(TopicPartition, Option<BrokerId>), Samples>,
}

impl Speedometer {
    pub fn measure(&mut self, survey: &mut Survey, now: Timestamp) {
        let moves = survey.moves.rows.iter_mut();
        let moves =
            moves.map(|row| ((row.topic.partition(row.partition), None), &mut row.progress));
        let disks = survey.disk_moves.rows.iter_mut();
        let disks = disks
            .map(|row| ((row.topic.partition(row.partition), Some(row.broker)), &mut row.progress));
        let mut earlier = std::mem::take(&mut self.samples);
        for (key, progress) in moves.chain(disks) {
            let mut samples = earlier.remove(&key).unwrap_or_default();
            measure_one(&mut samples, progress, now);
            self.samples.insert(key, samples);
        }
    }
}

/// When the copied bytes were first seen at each size.
type Samples = VecDeque<(Timestamp, u64)>;

fn measure_one(samples: &mut Samples, progress: &mut Progress, now: Timestamp) {
    let (Some(copied), None) = (progress.bytes_copied, &progress.stalled) else {
        return samples.clear();
    };
    if samples.back().is_some_and(|(_, last)| *last > copied) {
        samples.clear();
    }
    if samples.back().is_none_or(|(_, last)| *last < copied) {
        samples.push_back((now, copied));
    }
    while samples.get(1).is_some_and(|(at, _)| now.0 - at.0 > WINDOW_MS) {
        samples.pop_front();
    }
    let (Some(&(since, first)), Some(&(grew, _))) = (samples.front(), samples.back()) else {
        return;
    };
    if now.0 - grew.0 >= STALLED_AFTER_MS {
        let quiet = text::duration((now.0 - grew.0).unsigned_abs() / 1000);
        progress.stalled = Some(format!("nothing copied for {quiet}; a throttle may be too low"));
    } else if now > since {
        progress.estimate((copied - first).saturating_mul(1000) / (now.0 - since.0).unsigned_abs());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_has_an_estimate_only_while_it_advances() {
        let mut samples = VecDeque::new();
        let mut at = |second: i64, copied| {
            let mut progress = Progress {
                bytes_to_copy: Some(1000),
                bytes_copied: Some(copied),
                ..Progress::default()
            };
            measure_one(&mut samples, &mut progress, Timestamp(second * 1000));
            (progress.rate, progress.seconds_left, progress.stalled.is_some())
        };
        assert_eq!(at(0, 0), (None, None, false));
        assert_eq!(at(10, 100), (Some(10), Some(90), false));
        assert_eq!(at(20, 100), (Some(5), Some(180), false));
        assert_eq!(at(40, 100), (None, None, true));
        assert_eq!(at(50, 500), (Some(10), Some(50), false));
    }
}

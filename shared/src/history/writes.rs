//! When a partition's records were written, as told by its end offsets.

use crate::ids::{Offset, Timestamp};

/// Older ends are forgotten for as long as that moves no time by more than this part of its age.
const PRECISION: i64 = 24;
const ROOM: usize = 768;

/// Ends that never fall, oldest first.
#[derive(Clone, Default)]
pub struct Writes(Vec<(Timestamp, Offset)>);

impl Writes {
    pub fn push(&mut self, at: Timestamp, end: Offset) {
        // The log was cut back, so its offsets now name other records.
        while self.0.pop_if(|(_, later)| *later > end).is_some() {}
        if let [.., (_, one), (_, other)] = self.0[..]
            && (one, other) == (end, end)
        {
            self.0.pop();
        }
        self.0.push((at, end));
    }

    /// Bounds the memory. Ages are then precise only from the latest observation on.
    pub fn forget_detail(&mut self) {
        let (true, Some(&(now, _))) = (self.0.len() > ROOM, self.0.last()) else { return };
        let mut kept = vec![self.0[0]];
        for pair in self.0[1..].windows(2) {
            let (since, next) = (kept[kept.len() - 1].0, pair[1].0);
            if next.0 - since.0 > (now.0 - next.0) / PRECISION {
                kept.push(pair[0]);
            }
        }
        kept.extend(self.0.last());
        self.0 = kept;
    }

    /// How many seconds old the record at `offset` was at `now`, taking writes to be even between
    /// observations; and whether that is a lower bound, since it was there at the first.
    pub fn age(&self, offset: Offset, now: Timestamp) -> Option<(u64, bool)> {
        let index = self.0.partition_point(|(_, end)| *end <= offset);
        let (after, end_after) = *self.0.get(index)?;
        let before = index.checked_sub(1).map(|index| self.0[index]);
        let written = before.map_or(after.0, |(before, end_before)| {
            let part = (end_before.distance_to(offset) + 1) as f64
                / end_before.distance_to(end_after) as f64;
            before.0 + ((after.0 - before.0) as f64 * part) as i64
        });
        Some(((now.0 - written).max(0).unsigned_abs() / 1000, before.is_none()))
    }
}

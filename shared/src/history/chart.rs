//! The observations that a window shows, and the figures gathered for each.

use itertools::Itertools;

use super::Moment;
use crate::{ids::Timestamp, views::TrendPoint};

const STEPS: i64 = 240;

pub struct Chart {
    pub(super) from: Timestamp,
    pub(super) until: Timestamp,
    /// Oldest first.
    slots: Vec<Slot>,
}

pub(super) struct Slot {
    pub point: TrendPoint,
    follows_gap: bool,
    /// Some end was not read, so the lag and the produce rate would be too low.
    pub lacks_end: bool,
    /// Some commit was not read, so the lag and the consume rate would be.
    pub lacks_commit: bool,
}

impl Chart {
    /// Shows the last of `moments` in each step of the window, and both edges of a longer gap.
    pub fn new(moments: &[Moment], from: Timestamp, until: Timestamp) -> Self {
        let step = ((until.0 - from.0) / STEPS).max(1);
        let shown = moments.iter().filter(|one| (from..=until).contains(&one.at)).collect_vec();
        let follows_gap = |index: usize| {
            index > 0 && shown[index].resumed && shown[index].at.0 - shown[index - 1].at.0 >= step
        };
        let is_chosen = |&index: &usize| {
            let is_last = |next: &&Moment| next.at.0 / step != shown[index].at.0 / step;
            index == 0 || follows_gap(index) || shown.get(index + 1).is_none_or(is_last)
        };
        let slot = |index: usize| Slot {
            point: blank(shown[index].at),
            follows_gap: follows_gap(index),
            lacks_end: false,
            lacks_commit: false,
        };
        Self { from, until, slots: (0..shown.len()).filter(is_chosen).map(slot).collect() }
    }

    /// For each of `moments`, the slot that shows it. A slot that falls between two of them has
    /// been thinned out of this tape, and shows nothing.
    pub(super) fn slots_of(&mut self, moments: &[Moment]) -> Vec<Option<usize>> {
        let first = moments.first().map(|moment| moment.at);
        let mut next = self.slots.partition_point(|slot| Some(slot.point.at) < first);
        let slot_of = |moment: &Moment| {
            while let Some(slot) = self.slots.get_mut(next).filter(|it| it.point.at <= moment.at) {
                next += 1;
                if slot.point.at == moment.at {
                    return Some(next - 1);
                }
                (slot.lacks_end, slot.lacks_commit) = (true, true);
            }
            None
        };
        moments.iter().map(slot_of).collect()
    }

    pub(super) fn slot(&mut self, index: usize) -> &mut Slot {
        &mut self.slots[index]
    }

    /// None at all if nothing is known.
    pub(super) fn points(self) -> Vec<TrendPoint> {
        let mut points = Vec::<TrendPoint>::new();
        for Slot { point, follows_gap, lacks_end, lacks_commit } in self.slots {
            if let Some(before) = points.last().filter(|_| follows_gap) {
                points.push(blank(Timestamp(before.at.0.midpoint(point.at.0))));
            }
            let rounded = |rate: f64| (rate * 1000.0).round() / 1000.0;
            points.push(TrendPoint {
                at: point.at,
                lag: point.lag.filter(|_| !lacks_end && !lacks_commit),
                lag_seconds: point.lag_seconds.filter(|_| !lacks_end && !lacks_commit),
                produced: point.produced.filter(|_| !lacks_end).map(rounded),
                consumed: point.consumed.filter(|_| !lacks_end && !lacks_commit).map(rounded),
            });
        }
        if points.iter().all(|point| *point == blank(point.at)) {
            points.clear();
        }
        points
    }
}

fn blank(at: Timestamp) -> TrendPoint {
    TrendPoint { at, lag: None, lag_seconds: None, produced: None, consumed: None }
}

/// Counts records between two points of a chart.
#[derive(Clone, Copy, Default)]
pub(super) struct Meter {
    records: u64,
    millis: i64,
}

impl Meter {
    pub fn count(&mut self, records: u64, millis: i64) {
        (self.records, self.millis) = (self.records.saturating_add(records), self.millis + millis);
    }

    /// Adds its rate to `total`, and begins again.
    pub fn read_into(&mut self, total: &mut Option<f64>) {
        let Self { records, millis } = std::mem::take(self);
        if millis > 0 {
            *total.get_or_insert(0.0) += records as f64 * 1000.0 / millis as f64;
        }
    }
}

//! How a group is doing on a partition, kept up from one observation to the next.

use super::Interval;
use crate::{
    ids::{Offset, Timestamp},
    views::Status,
};

/// A transaction's marker takes an offset that no consumer commits past.
pub const MARKER: u64 = 1;
/// A commit that moves twice within so many milliseconds with no member is that of a consumer which
/// assigns itself partitions. Once is a reset.
pub const LONE_COMMITS: i64 = 30 * 60_000;

/// One observation.
#[derive(Clone, Copy)]
pub struct Beat {
    pub at: Timestamp,
    pub end: Offset,
    pub commit: Offset,
    pub lag: u64,
    pub attended: bool,
}

impl Beat {
    pub fn new(at: Timestamp, end: Offset, commit: Offset, spared: i64, attended: bool) -> Self {
        let lag = commit.distance_to(end).saturating_sub(spared.unsigned_abs());
        Self { at, end, commit, lag, attended }
    }

    /// The oldest unread record that is still there.
    pub fn position(self) -> Offset {
        Offset(self.end.0.saturating_sub_unsigned(self.lag))
    }
}

#[derive(Clone)]
pub struct Pulse {
    pub last: Beat,
    /// When the commit last moved with no member.
    moved_alone: Timestamp,
    reads_alone: bool,
    /// It had a member, or has been watched for long enough to know that nobody reads.
    is_known: bool,
    /// Since when records have waited behind this commit.
    waiting_since: Timestamp,
    /// An end that it has yet to reach, and when that was the end.
    goal: (Timestamp, Offset),
    /// Whether it reached the goal before that one promptly.
    was_prompt: Option<bool>,
    /// Two earlier lags, the older first. The trend is measured from that one.
    earlier: [(Timestamp, u64); 2],
}

impl Pulse {
    pub fn new(beat: Beat) -> Self {
        Self {
            last: beat,
            moved_alone: Timestamp(0),
            reads_alone: false,
            is_known: beat.attended,
            waiting_since: beat.at,
            goal: (beat.at, beat.end),
            was_prompt: (beat.lag <= MARKER).then_some(true),
            earlier: [(beat.at, beat.lag); 2],
        }
    }

    /// Gives the records read since the last beat, or `None` if the commit was moved instead.
    /// `was_reset` says that Weir has done so.
    pub fn beat(&mut self, beat: Beat, was_reset: bool, interval: Interval) -> Option<u64> {
        let (last, patience) = (self.last, interval.patience());
        let has_moved = beat.commit != last.commit;
        let mut is_jump =
            beat.commit < last.commit || beat.end < last.end || (has_moved && was_reset);
        if has_moved && !is_jump && !beat.attended && !last.attended {
            self.reads_alone = beat.at.0 - self.moved_alone.0 <= LONE_COMMITS;
            (self.moved_alone, is_jump) = (beat.at, !self.reads_alone);
        }
        self.reads_alone &= !beat.attended;
        if is_jump || beat.at.0 - last.at.0 > patience {
            let Self { moved_alone, reads_alone, is_known, .. } = *self;
            *self = Self { moved_alone, reads_alone, is_known, ..Self::new(beat) };
        }
        if has_moved || last.lag <= MARKER || beat.attended != last.attended {
            self.waiting_since = beat.at;
        }
        self.is_known |= beat.attended || beat.at.0 - self.waiting_since.0 >= patience;
        if beat.position().distance_to(self.goal.1) <= MARKER {
            self.was_prompt = Some(beat.lag <= MARKER || self.is_on_time(beat.at, interval));
            self.goal = (beat.at, beat.end);
        }
        if beat.at.0 - self.earlier[1].0.0 >= patience {
            self.earlier = [self.earlier[1], (beat.at, beat.lag)];
        }
        self.last = beat;
        let read = last.commit.distance_to(beat.commit);
        (!is_jump).then(|| read.min(last.position().distance_to(beat.position())))
    }

    pub fn verdict(&self, interval: Interval) -> Verdict {
        let (Beat { at, lag, attended, .. }, patience) = (self.last, interval.patience());
        let (then, lag_then) = self.earlier[0];
        let watched = at.0 - then.0;
        let drain = (lag_then as f64 - lag as f64) * 1000.0 / watched.max(1) as f64;
        let is_still = at.0 - self.waiting_since.0 >= patience;
        let is_live = attended || (self.reads_alone && !is_still);
        let status = match () {
            () if lag <= MARKER => Status::CaughtUp,
            () if !is_live && (self.is_known || is_still) => Status::Stopped,
            () if !is_live => Status::Unknown,
            () if is_still => Status::Stuck,
            () if self.was_prompt == Some(true) && self.is_on_time(at, interval) => {
                Status::CaughtUp
            }
            () if watched < patience * 3 / 4 => Status::Unknown,
            () if drain > 0.0 => Status::CatchingUp,
            () => Status::FallingBehind,
        };
        let is_behind = matches!(status, Status::CatchingUp | Status::FallingBehind);
        Verdict {
            worst: Some(status).filter(|status| *status != Status::Stopped),
            has_stopped: status == Status::Stopped,
            is_live,
            behind: if is_behind { lag } else { 0 },
            drain: if is_behind { drain } else { 0.0 },
            growth: -drain,
        }
    }

    fn is_on_time(&self, at: Timestamp, interval: Interval) -> bool {
        at.0 - self.goal.0.0 <= interval.patience() * 3 / 4
    }
}

/// How a group stands on some partitions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verdict {
    /// Of those that have not stopped.
    worst: Option<Status>,
    has_stopped: bool,
    is_live: bool,
    /// The lag of those that read but are behind, and how much it shrinks in a second.
    behind: u64,
    drain: f64,
    /// How much the lag of them all grows in a second.
    pub growth: f64,
}

impl Verdict {
    pub fn and(self, other: Self) -> Self {
        Self {
            worst: self.worst.max(other.worst),
            has_stopped: self.has_stopped || other.has_stopped,
            is_live: self.is_live || other.is_live,
            behind: self.behind.saturating_add(other.behind),
            drain: self.drain + other.drain,
            growth: self.growth + other.growth,
        }
    }

    /// Commits left on a topic that a running group no longer reads do not make it stopped.
    pub fn status(self) -> Status {
        match self.worst.unwrap_or_default() {
            _ if self.has_stopped && !self.is_live => Status::Stopped,
            Status::CatchingUp | Status::FallingBehind if self.drain > 0.0 => Status::CatchingUp,
            Status::CatchingUp => Status::FallingBehind,
            worst => worst,
        }
    }

    pub fn catch_up_seconds(self) -> Option<u64> {
        let seconds = (self.behind as f64 / self.drain).ceil() as u64;
        (self.status() == Status::CatchingUp).then_some(seconds)
    }
}

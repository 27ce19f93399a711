//! What a server has observed of commits and end offsets, and all that is worked out from it.
//!
//! A [`Sample`] is the whole cluster at one moment. Read back, the samples come by topic: a
//! [`Tape`] is a stretch of one topic's end offsets, and each group has a [`Track`] on it. They are
//! played one at a time, so memory does not grow with the length of the history.

mod board;
mod chart;
mod pulse;
mod recall;
mod retention;
mod sample;
mod tape;
#[cfg(test)]
mod tests;
mod trace;
mod writes;

pub use self::{
    board::{Board, Statuses},
    chart::Chart,
    recall::{Past, PastCommit, Recall, Stood},
    retention::{Backlog, retention_warnings},
    sample::{GroupSample, Place, Sample, TopicSample},
    tape::{Column, Coverage, Lane, Moment, Presence, Reel, Tape, Track},
    trace::{About, Trace, Traced},
};

/// Takes each topic's tapes oldest first, each followed by its tracks.
pub trait Player {
    fn tape(&mut self, tape: &Tape);

    fn track(&mut self, _tape: &Tape, _track: &Track) {}
}

/// When the cluster was observed.
impl Player for Vec<Moment> {
    fn tape(&mut self, tape: &Tape) {
        self.extend(&tape.moments);
    }
}

/// The milliseconds between samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval(pub i64);

impl Interval {
    /// A longer time with no sample is a gap.
    pub fn longest_silence(self) -> i64 {
        2 * self.0 + 3_000
    }

    /// How long a commit may stand still. Consumers commit every 5 seconds unless told otherwise.
    fn patience(self) -> i64 {
        (4 * self.0).max(10_000)
    }
}

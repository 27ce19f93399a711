//! A partition's log, and where a group stands in it.

use serde::{Deserialize, Serialize};

use crate::{
    ids::{Offset, Timestamp},
    text::count,
};

/// The offsets that a partition holds: from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Log {
    pub start: Offset,
    /// The high watermark.
    pub end: Offset,
}

impl Log {
    /// An upper bound: compaction and transaction markers leave offsets with no record.
    pub fn records(self) -> u64 {
        self.start.distance_to(self.end)
    }

    /// The nearest offset from which a consumer can resume.
    pub fn clamp(self, offset: Offset) -> Offset {
        offset.min(self.end).max(self.start)
    }

    /// The records that a group at `commit` can still read.
    pub fn lag(self, commit: Offset) -> u64 {
        self.clamp(commit).distance_to(self.end)
    }

    /// What a bare lag figure would hide about `commit`.
    pub fn remark(self, commit: Offset) -> Option<String> {
        if commit > self.end {
            Some(format!("past the end by {}", count(self.end.distance_to(commit), "offset")))
        } else if commit < self.start {
            let missed = count(commit.distance_to(self.start), "record");
            Some(format!("behind the start, {missed} missed"))
        } else if self.lag(commit) == 1 {
            Some("the one offset left may be a transaction marker".into())
        } else {
            None
        }
    }
}

/// A place in a log that a broker can look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Position {
    Start,
    /// The high watermark.
    End,
    /// Where the oldest open transaction begins; the end if there is none.
    StableEnd,
    /// The first record stamped at or after this time.
    Time(Timestamp),
    /// The record with the largest timestamp.
    MaxTimestamp,
}

/// What a broker found at a [`Position`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub offset: Offset,
    pub timestamp: Option<Timestamp>,
}

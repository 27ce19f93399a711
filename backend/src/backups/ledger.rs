//! Where the records of one part went in one partition.
//!
//! A record cannot be marked without changing it, so this is what keeps a restore from writing one
//! twice. Before each stretch of records it notes that they may be in Kafka, and afterwards the
//! offsets that they got. Only one stretch is ever in doubt, and `locate` looks for it.

use serde::{Deserialize, Serialize};
use weir_shared::ids::Offset;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ledger {
    /// In order. Records that lie between two of them had been removed before they were looked for.
    pub placed: Vec<Placed>,
    /// The records after the last that is placed, if some of them may have been sent.
    pub in_doubt: Option<Stretch>,
}

/// Consecutive records of the part, at consecutive offsets.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Placed {
    /// The number of the first in its part, from 0.
    pub record: u64,
    pub offset: Offset,
    pub count: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    /// None of them has an offset before this.
    pub from: Offset,
    pub count: u32,
}

impl Ledger {
    /// How many of the part's first records are known to have been written.
    pub fn written(&self) -> u64 {
        self.placed.last().map_or(0, |last| last.record.saturating_add(last.count.into()))
    }

    /// The offset after the last record that is placed.
    pub fn end(&self) -> Option<Offset> {
        self.placed.last().map(|last| Offset(last.offset.0.saturating_add(last.count.into())))
    }

    /// How many records were written at offsets before this one.
    pub fn placed_before(&self, offset: Offset) -> u64 {
        let of = |placed: &Placed| placed.offset.distance_to(offset).min(placed.count.into());
        self.placed.iter().map(of).sum()
    }

    pub fn place(&mut self, record: u64, offset: Offset) {
        let follows = self.written() == record && self.end() == Some(offset);
        match self.placed.last_mut().filter(|last| follows && last.count < u32::MAX) {
            Some(last) => last.count += 1,
            None => self.placed.push(Placed { record, offset, count: 1 }),
        }
    }

    /// The number of the record that was written at `offset`.
    pub fn record_at(&self, offset: Offset) -> Option<u64> {
        let after = self.placed.partition_point(|placed| placed.offset <= offset);
        let placed = self.placed.get(after.checked_sub(1)?)?;
        let within = placed.offset.distance_to(offset);
        (within < placed.count.into()).then_some(placed.record.saturating_add(within))
    }
}

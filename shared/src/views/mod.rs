//! What the pages and the CLI show, each a pure function of [`Facts`](crate::facts::Facts).

mod group;
mod list;
mod moves;
mod offsets;
mod progress;
mod survey;
mod topic;
mod trend;

pub use self::{
    group::*, list::*, moves::*, offsets::*, progress::*, survey::*, topic::*, trend::*,
};
use crate::facts::{Gap, Reading};

/// A sum that remembers whether parts of it are missing.
#[derive(Clone, Debug, Default)]
struct Total {
    /// Absent when no part is known.
    known: Option<u64>,
    gap: Option<Gap>,
}

impl Total {
    fn add(&mut self, part: Reading<u64>) {
        match part {
            Ok(part) => self.known = Some(self.known.unwrap_or(0).saturating_add(part)),
            Err(gap) => self.gap = Some(gap),
        }
    }
}

impl FromIterator<Reading<u64>> for Total {
    fn from_iter<I: IntoIterator<Item = Reading<u64>>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.into_iter().for_each(|part| total.add(part));
        total
    }
}

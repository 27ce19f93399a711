//! `[history]`.

use serde::Deserialize;
use weir_shared::input::Invalid;

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct History {
    pub interval_seconds: u32,
    pub keep_days: u32,
}

impl Default for History {
    /// The interval leaves a slow read two seconds, and still gives a sample every 30.
    fn default() -> Self {
        Self { interval_seconds: 28, keep_days: 7 }
    }
}

impl History {
    pub(super) fn check(&self) -> Result<(), Invalid> {
        match (self.interval_seconds, self.keep_days) {
            (1..=30, 1..=366) => Ok(()),
            (1..=30, _) => Err(Invalid::new("history.keep_days", "must be from 1 to 366")),
            _ => Err(Invalid::new("history.interval_seconds", "must be from 1 to 30")),
        }
    }
}

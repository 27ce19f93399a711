//! Waiting for a condition, never for a fixed time.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Polls until `is_true` holds, for a minute at most. An error from it ends the wait.
pub fn eventually(what: &str, is_true: impl FnMut() -> Result<bool>) -> Result<()> {
    eventually_within(Duration::from_secs(60), what, is_true)
}

/// [`eventually`], with a limit of its own.
pub fn eventually_within(
    limit: Duration,
    what: &str,
    mut is_true: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let start = Instant::now();
    while !is_true()? {
        ensure!(start.elapsed() < limit, "waited {limit:?} in vain for {what}");
        sleep(Duration::from_millis(25));
    }
    Ok(())
}

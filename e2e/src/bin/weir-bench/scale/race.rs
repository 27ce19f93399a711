//! Timing several ways of doing one job against each other.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// Does the job, checks it, and says how long the job alone took.
pub type Way<'a> = &'a dyn Fn() -> Result<Duration>;

/// After this many rounds, a quick job is warm.
const MOST_WARM_UPS: usize = 30;

#[derive(Clone, Copy)]
pub struct Pace {
    pub runs: usize,
    /// Untimed rounds go on for this long.
    pub warm_up: Duration,
}

impl Pace {
    /// Each way's median. Every round starts with another way, so that none always follows one.
    pub fn race<const N: usize>(self, ways: [Way; N]) -> Result<[Duration; N]> {
        let started = Instant::now();
        for _ in (0..MOST_WARM_UPS).take_while(|_| started.elapsed() < self.warm_up) {
            ways.iter().try_for_each(|way| way().map(drop)).context("warming up")?;
        }
        let mut times = [const { Vec::new() }; N];
        for round in 0..self.runs {
            for index in (round..round + N).map(|turn| turn % N) {
                times[index].push(ways[index]()?);
            }
        }
        Ok(times.map(|times| percentile(times, 50)))
    }
}

/// The least value that `share` percent of them do not exceed.
pub fn percentile<T: Ord + Copy + Default>(mut values: Vec<T>, share: usize) -> T {
    values.sort();
    let rank = (values.len() * share).div_ceil(100);
    values.get(rank.saturating_sub(1)).copied().unwrap_or_default()
}

pub fn timed<T>(job: impl FnOnce() -> Result<T>) -> Result<(Duration, T)> {
    let started = Instant::now();
    let result = job()?;
    Ok((started.elapsed(), result))
}

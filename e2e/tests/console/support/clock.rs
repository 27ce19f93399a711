//! Times, as milliseconds since 1970.

use std::time::UNIX_EPOCH;

pub const MINUTE: i64 = 60_000;
pub const HOUR: i64 = 60 * MINUTE;
/// 2024-03-01T12:00:00Z.
pub const NOON: i64 = 1_709_294_400_000;

pub fn now() -> i64 {
    let elapsed = UNIX_EPOCH.elapsed().expect("the clock is past 1970");
    elapsed.as_millis().try_into().expect("the time fits")
}

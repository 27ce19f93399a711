//! Round figures and round times for a chart's axes.

use js_sys::Date;
use weir_shared::text;

use crate::ui::time_text;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Count,
    Seconds,
    /// In hundredths.
    PerSecond,
}

impl Unit {
    /// From zero up to the first that is not below `highest`.
    pub(super) fn ticks(self, highest: u64) -> Vec<u64> {
        let highest = highest.max(if self == Self::PerSecond { 100 } else { 1 });
        let step = match self {
            Self::Seconds => round_duration(highest.div_ceil(4)),
            Self::Count | Self::PerSecond => round_number(highest.div_ceil(4)),
        };
        (0..=highest.div_ceil(step)).map(|nth| nth.saturating_mul(step)).collect()
    }

    /// For a tick, which is round and so loses nothing by it.
    pub(super) fn brief(self, value: u64) -> String {
        let hundredths = match self {
            _ if value == 0 => return "0".into(),
            Self::Seconds => return text::duration(value),
            Self::Count => value.saturating_mul(100),
            Self::PerSecond => value,
        };
        let thousands = ((hundredths / 100).max(1).ilog10() / 3).min(4);
        let suffix = ["", "k", "M", "B", "T"][thousands as usize];
        decimal(hundredths / 1000u64.pow(thousands)) + suffix
    }

    pub(super) fn exact(self, value: u64) -> String {
        match self {
            Self::Count => text::number(value),
            Self::Seconds => text::duration(value),
            Self::PerSecond if value < 1000 => decimal(value) + "/s",
            Self::PerSecond => text::number(value.saturating_add(50) / 100) + "/s",
        }
    }
}

/// Times that are round on the browser's clock, with their labels.
pub fn times(from: i64, until: i64) -> Vec<(i64, String)> {
    let seconds = round_duration((until.abs_diff(from) / 1000).div_ceil(8));
    let step = seconds as i64 * 1000;
    let date = |at: i64| Date::new(&(at as f64).into());
    let behind_utc = |at: i64| date(at).get_timezone_offset() as i64 * 60_000;
    let first = (from - behind_utc(from)) / step;
    // Each has its own offset, since the clocks may change within the window.
    let ticks =
        (first..first + 10).map(|nth| nth * step + behind_utc(nth * step + behind_utc(from)));
    let label = |at: i64| match time_text(at).get(11..19).unwrap_or_default() {
        "00:00:00" => String::from(date(at).to_date_string()).get(4..10).unwrap_or_default().into(),
        clock if seconds < MINUTE => clock.into(),
        clock => clock.get(..5).unwrap_or_default().into(),
    };
    ticks.filter(|at| (from..=until).contains(at)).map(|at| (at, label(at))).collect()
}

/// The browser's zone at that time, such as `UTC` or `GMT+1`.
pub fn zone(at: i64) -> String {
    time_text(at).get(20..).unwrap_or_default().into()
}

/// 1, 2 or 5 times a power of ten.
fn round_number(least: u64) -> u64 {
    let power = 10u64.pow(least.max(1).ilog10());
    [1, 2, 5]
        .map(|it| power.saturating_mul(it))
        .into_iter()
        .find(|it| *it >= least)
        .unwrap_or(power.saturating_mul(10))
}

fn round_duration(least: u64) -> u64 {
    let (unit, steps): (_, &[u64]) = match least {
        ..MINUTE => (1, &[1, 2, 5, 10, 15, 30, 60]),
        MINUTE..HOUR => (MINUTE, &[1, 2, 5, 10, 15, 30, 60]),
        HOUR..DAY => (HOUR, &[1, 2, 3, 6, 12, 24]),
        _ => return round_number(least.div_ceil(DAY)).saturating_mul(DAY),
    };
    steps.iter().map(|step| step * unit).find(|step| *step >= least).unwrap_or(least)
}

/// `1250` as `12.5`. Whole numbers keep the code that prints floats out of the page.
fn decimal(hundredths: u64) -> String {
    let fraction = format!(".{:02}", hundredths % 100);
    text::number(hundredths / 100) + fraction.trim_end_matches(['0', '.'])
}

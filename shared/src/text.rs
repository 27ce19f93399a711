//! Figures and lists as the page and the CLI word them.

use std::fmt::Display;

use itertools::Itertools;

/// `41210` as `41,210`. Never rounds.
pub fn number(value: impl Into<i128>) -> String {
    let value = value.into();
    let mut text = value.unsigned_abs().to_string();
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    if value < 0 { format!("-{text}") } else { text }
}

/// `1 record`, `41,210 records`.
pub fn count(value: impl TryInto<u64>, noun: &str) -> String {
    let value = value.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// `38.2 MiB`.
pub fn bytes(value: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let step = value.max(1).ilog2() / 10;
    let tenths = (u128::from(value) * 10) >> (10 * step);
    match step {
        0 => format!("{value} B"),
        _ => format!("{}.{} {}", tenths / 10, tenths % 10, UNITS[step as usize]),
    }
}

/// A length of time in its largest whole unit: `45 s`, `3 min`, `2 h`, `7 d`.
pub fn duration(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        7200..172_800 => format!("{} h", seconds / 3600),
        _ => format!("{} d", seconds / 86_400),
    }
}

/// `a, b and c`; past five, `a, b, c, d, e and 7 more`.
pub fn list(values: impl IntoIterator<Item = impl Display>) -> String {
    let mut values = values.into_iter();
    let mut shown = values.by_ref().take(5).map(|value| value.to_string()).collect_vec();
    let last = match values.count() {
        0 => shown.pop().unwrap_or_default(),
        more => format!("{} more", number(more as u64)),
    };
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

/// `topic a`, `topics a and b`.
pub fn named(noun: &str, names: impl ExactSizeIterator<Item = impl Display>) -> String {
    format!("{noun}{} {}", if names.len() == 1 { "" } else { "s" }, list(names))
}

/// `[1, 2, 3]`, whole and in order.
pub fn replicas(brokers: &[impl Display]) -> String {
    format!("[{}]", brokers.iter().join(", "))
}

/// Whether a terminal acts on it instead of showing it, or lays the rest of the line out otherwise.
pub fn is_steering(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_and_exact() {
        let cases = [(0, "0"), (999, "999"), (1000, "1,000"), (-123_456, "-123,456")];
        for (value, text) in cases {
            assert_eq!(number(value), text);
        }
        assert_eq!(number(i64::MAX), "9,223,372,036,854,775,807");
    }

    #[test]
    fn sizes_take_the_largest_unit() {
        assert_eq!([0, 1023, 1536].map(bytes), ["0 B", "1023 B", "1.5 KiB"]);
        assert_eq!(bytes(u64::MAX), "15.9 EiB");
    }

    #[test]
    fn long_lists_are_cut_with_a_count() {
        assert_eq!([list(1..2), list(1..4)], ["1", "1, 2 and 3"]);
        assert_eq!(list(1..9), "1, 2, 3, 4, 5 and 3 more");
    }
}

//! The values of flags: times, durations and rates.

use jiff::{Span, SpanRelativeTo, fmt::temporal::Pieces, tz::TimeZone};
use weir_shared::{ids::Timestamp, input};

/// An ISO-8601 date and time. As in Kafka's tools, one with no zone is in UTC.
pub fn time(text: &str) -> Result<Timestamp, String> {
    let forms = "write 2026-03-01T14:30:00.000, then Z, +01:00 or [Europe/Paris] unless it is UTC";
    let pieces =
        Pieces::parse(text.trim()).map_err(|_| format!("it is no date and time; {forms}"))?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let instant = match (pieces.to_numeric_offset(), pieces.time_zone_annotation()) {
        // jiff checks the offset against the zone.
        (Some(_), Some(_)) => {
            text.trim().parse::<jiff::ZonedDateTime>().map(|zoned| zoned.timestamp())
        }
        (Some(offset), None) => offset.to_timestamp(local),
        // A time that a change of the clocks skips or repeats is refused, not guessed.
        (None, _) => pieces.to_time_zone().and_then(|zone| {
            zone.unwrap_or(TimeZone::UTC).to_ambiguous_timestamp(local).unambiguous()
        }),
    };
    let time = Timestamp(instant.map_err(|error| error.to_string())?.as_millisecond());
    input::check_time(time).map_err(|invalid| format!("it {}", invalid.cause))?;
    Ok(time)
}

/// An ISO-8601 duration, or one such as `90m`, in milliseconds. A day is 24 hours.
pub fn millis(text: &str) -> Result<u64, String> {
    let span: Span =
        text.trim().parse().map_err(|_| "write a duration such as P7D, PT1H30M or 90m")?;
    let duration = span.to_duration(SpanRelativeTo::days_are_24_hours());
    let duration = duration.map_err(|_| "months and years vary in length; write days, as P30D")?;
    duration.as_millis().try_into().map_err(|_| "it must not be negative".into())
}

/// A duration, or a bare number of seconds.
pub fn deadline(text: &str) -> Result<u64, String> {
    let seconds = text.trim().parse().or_else(|_| millis(text).map(|millis| millis / 1000))?;
    input::check_deadline(seconds).map_err(|invalid| format!("it {}", invalid.cause))?;
    Ok(seconds)
}

/// Bytes a second. `None` is Kafka's -1, which asks for no throttle.
#[derive(Clone, Copy)]
pub struct Rate(pub Option<u64>);

pub fn rate(text: &str) -> Result<Rate, &'static str> {
    match input::whole_number("rate", text) {
        Ok(-1) => Ok(Rate(None)),
        Ok(rate @ 1..) => Ok(Rate(Some(rate.unsigned_abs()))),
        _ => Err("it must be at least 1 byte a second, in digits such as 50000000, or -1 for none"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_instant_agrees() {
        for text in [
            "2026-03-01T12:00:00.000",
            "2026-03-01 12:00",
            "2026-03-01T12:00:00Z",
            "2026-03-01T13:00:00.000+01",
            "2026-03-01T17:30:00.000+0530",
            "2026-03-01T07:00:00-05:00",
            "2026-03-01T13:00[Europe/Paris]",
            "2026-03-01T13:00+01:00[Europe/Paris]",
        ] {
            assert_eq!(time(text), Ok(Timestamp(1_772_366_400_000)), "{text}");
        }
    }

    #[test]
    fn a_doubtful_time_is_refused() {
        for text in [
            "01/02/2026",
            "1969-12-31T23:59:59",
            "2026-03-29T02:30[Europe/Paris]",
            "2026-10-25T02:30[Europe/Paris]",
            "2026-03-01T13:00+05:00[Europe/Paris]",
            "1772366400000",
        ] {
            assert!(time(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations_have_one_length_or_are_refused() {
        for (text, length) in [("P7D", 604_800_000), ("pt0.5s", 500), ("90m", 5_400_000)] {
            assert_eq!(millis(text), Ok(length));
        }
        for text in ["P1M", "-PT1H", "7", ""] {
            assert!(millis(text).is_err(), "{text}");
        }
    }
}

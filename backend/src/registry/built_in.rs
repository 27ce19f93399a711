//! The Protobuf types that a registry lets a schema import without a reference, beyond
//! `google/protobuf/`. All of their fields and values are numbered in order.

use itertools::Itertools;

pub fn file(name: &str) -> Option<String> {
    let (folder, stem) = name.strip_suffix(".proto")?.rsplit_once('/')?;
    let body = match (folder, stem) {
        // It defines options, which are dropped.
        ("confluent", "meta") => String::new(),
        ("confluent/type", "decimal") => {
            message("Decimal", "bytes value, uint32 precision, int32 scale")
        }
        ("google/type", _) => google_type(stem)?,
        _ => return None,
    };
    Some(format!("syntax = 'proto3'; package {}; {body}", folder.replace('/', ".")))
}

fn google_type(stem: &str) -> Option<String> {
    const DATE: &str = "int32 year, int32 month, int32 day";
    const TIME: &str = "int32 hours, int32 minutes, int32 seconds, int32 nanos";
    Some(match stem {
        "date" => message("Date", DATE),
        "timeofday" => message("TimeOfDay", TIME),
        "datetime" => {
            let zone = "optional google.protobuf.Duration utc_offset, TimeZone time_zone";
            import("duration")
                + &message("DateTime", &format!("{DATE}, {TIME}, {zone}"))
                + &message("TimeZone", "string id, string version")
        }
        "interval" => {
            let ends = "google.protobuf.Timestamp start_time, google.protobuf.Timestamp end_time";
            import("timestamp") + &message("Interval", ends)
        }
        "color" => {
            let parts = "float red, float green, float blue, google.protobuf.FloatValue alpha";
            import("wrappers") + &message("Color", parts)
        }
        "decimal" => message("Decimal", "string value"),
        "expr" => {
            message("Expr", "string expression, string title, string description, string location")
        }
        "fraction" => message("Fraction", "int64 numerator, int64 denominator"),
        "latlng" => message("LatLng", "double latitude, double longitude"),
        "money" => message("Money", "string currency_code, int64 units, int32 nanos"),
        "quaternion" => message("Quaternion", "double x, double y, double z, double w"),
        "phone_number" => {
            let parts = "optional string e164_number, ShortCode short_code, string extension";
            message("PhoneNumber", parts)
                + &message("ShortCode", "string region_code, string number")
        }
        "postal_address" => message(
            "PostalAddress",
            "int32 revision, string region_code, string language_code, string postal_code, \
             string sorting_code, string administrative_area, string locality, string sublocality, \
             repeated string address_lines, repeated string recipients, string organization",
        ),
        "calendar_period" => values(
            "CalendarPeriod",
            "CALENDAR_PERIOD_UNSPECIFIED DAY WEEK FORTNIGHT MONTH QUARTER HALF YEAR",
        ),
        "dayofweek" => values(
            "DayOfWeek",
            "DAY_OF_WEEK_UNSPECIFIED MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY",
        ),
        "month" => values(
            "Month",
            "MONTH_UNSPECIFIED JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER \
             NOVEMBER DECEMBER",
        ),
        _ => return None,
    })
}

fn import(stem: &str) -> String {
    format!("import 'google/protobuf/{stem}.proto';")
}

fn message(name: &str, fields: &str) -> String {
    format!("message {name} {{ {} }}", numbered(fields.split(','), 1))
}

fn values(name: &str, values: &str) -> String {
    format!("enum {name} {{ {} }}", numbered(values.split(' '), 0))
}

fn numbered<'a>(parts: impl Iterator<Item = &'a str>, first: u32) -> String {
    parts.zip(first..).map(|(part, number)| format!("{part} = {number};")).join(" ")
}

//! No input makes a parser panic, and whatever one takes means the same once it is written again.

use std::fmt::Debug;

use serde_json::Value;
use weir_shared::{
    api::{from_route, into_route},
    files::{self, deletion, election, offsets, reassignment, topics},
    ids::{Offset, PartitionId},
    input::{self, Invalid, Selection},
    json,
    ops::{Request, delete_records::Boundary, reset_offsets::OffsetRow},
};

use crate::{mutation::fuzz, saved::*};

fn round_trips<T: PartialEq + Debug>(
    seeds: &[&str],
    parse: fn(&str) -> Result<T, Invalid>,
    write: impl Fn(&T) -> String,
) {
    fuzz(seeds, |bytes| {
        let Ok(value) = upload(bytes, parse) else { return false };
        assert_eq!(parse(&write(&value)), Ok(value));
        true
    });
}

fn fuzz_text(seeds: &[&str], mut accepts: impl FnMut(&str) -> bool) {
    fuzz(seeds, |bytes| accepts(&String::from_utf8_lossy(bytes)));
}

#[test]
fn a_deletion_file() {
    round_trips(&[DELETION], deletion::parse, |request| {
        let cuts = request.cuts.iter().map(|cut| {
            let at = cut.topic.partition(*cut.partitions.iter().flatten().next().unwrap());
            (at, if let Boundary::Offset(offset) = cut.before { Some(offset) } else { None })
        });
        deletion::write(&cuts.collect::<Vec<_>>())
    });
}

#[test]
fn a_reassignment_file() {
    let seeds = [REASSIGNMENT, &generated(ROLLBACK, REASSIGNMENT)];
    round_trips(&seeds, reassignment::parse, |rows| reassignment::write(rows));
}

#[test]
fn a_topics_file() {
    round_trips(&[TOPICS], topics::parse, topics::write);
}

#[test]
fn an_election_file() {
    round_trips(&[ELECTION], election::parse, |chosen| {
        let at =
            |it: &Selection| it.topic.partition(*it.partitions.iter().flatten().next().unwrap());
        election::write(chosen.iter().map(at).collect::<Vec<_>>().iter())
    });
}

#[test]
fn an_offsets_file() {
    let seeds = [OFFSETS, "Title\n\noffset;Group;topic;partition\n\"14 000\";\" a\";orders;0\n"];
    round_trips(&seeds, offsets::parse, |rows| offsets::write(rows));
}

#[test]
fn a_groups_name_in_an_export_and_in_a_route() {
    fuzz_text(&["billing", "=1+1", "'-a", ".."], |name| {
        if input::check_group_id(&name.into()).is_err() {
            return false;
        }
        let (partition, offset) = (PartitionId(0), Offset(i64::MAX));
        let rows =
            vec![OffsetRow { group: Some(name.into()), topic: "t".into(), partition, offset }];
        let file = offsets::write(&rows);
        let cell = file.strip_prefix('"').unwrap_or(&file);
        assert!(!cell.trim_start().starts_with(['=', '+', '@']));
        assert_eq!(upload(file.as_bytes(), offsets::parse), Ok(rows));
        let route = into_route(name);
        assert!(from_route(&route) == name && route != "." && route != "..");
        true
    });
}

#[test]
fn a_number_is_its_digits_and_nothing_else() {
    fuzz_text(&["14,000", "-9 007 199 254 740 993", "7.0"], |text| {
        let Ok(value) = input::whole_number("n", text) else { return false };
        let whole = text.split('.').next().unwrap();
        let digits: String = whole.chars().filter(char::is_ascii_digit).collect();
        assert_eq!(digits.parse(), Ok(value.unsigned_abs()));
        assert_eq!(value < 0, value != 0 && text.contains(['-', '−', '–']));
        true
    });
}

#[test]
fn a_selection_with_a_colon_is_never_a_whole_topic() {
    fuzz_text(&["orders:0,1, 12", "audit.eu"], |text| {
        let Ok(selection) = text.parse::<Selection>() else { return false };
        assert_eq!(selection.check(), Ok(()));
        assert_eq!(selection.partitions.is_some(), text.contains(':'));
        true
    });
}

#[test]
fn the_pages_json_reader_agrees_with_serde_json() {
    let seeds = [
        r#"{"reset-offsets":{"groups":{"named":["a\n\u00e9"]},"scope":"all-topics","to":{"shift-by":-9007199254740993},"when_empty":null}}"#,
        r#"{"delete-records":{"cuts":[{"topic":"t","partitions":[0,1],"before":"end"}],"backup":true}}"#,
    ];
    fuzz_text(&seeds, |text| {
        assert_eq!(json::from_str::<Value>(text).ok(), serde_json::from_str::<Value>(text).ok());
        let Ok(request) = json::from_str::<Request>(text) else { return false };
        assert_eq!(serde_json::from_str::<Request>(text).ok(), Some(request));
        true
    });
}

#[test]
fn any_bytes_are_text_exactly_or_refused() {
    fuzz(&["Zürich,0\r\n"], |bytes| {
        let Ok(text) = files::decode(bytes) else { return false };
        if !matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            assert_eq!(text.as_bytes(), bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes));
        }
        true
    });
}

//! A file means the same however it was saved. Where that is in doubt, the line and cause are named.

use std::fmt::Debug;

use weir_shared::{
    files::{self, deletion, election, offsets, reassignment, topics},
    input::Invalid,
};

pub const DELETION: &str = r#"{"version": 1, "partitions": [
  {"topic": "orders", "partition": 0, "offset": 9007199254740993},
  {"topic": "orders", "partition": 1, "offset": -1}
]}
"#;
pub const REASSIGNMENT: &str = r#"{"version": 1, "partitions": [
  {"topic": "orders", "partition": 0, "replicas": [2, 1], "log_dirs": ["any", "/b"]},
  {"topic": "orders", "partition": 1, "replicas": [3]}
]}
"#;
pub const ROLLBACK: &str = r#"{"partitions":[{"topic":"orders","partition":0,"replicas":[1]}]}"#;
pub const TOPICS: &str = "{\"version\": 1, \"topics\": [\n  {\"topic\": \"orders\"}\n]}\n";
pub const ELECTION: &str = "{\"partitions\": [\n  {\"topic\": \"orders\", \"partition\": 1}\n]}\n";
pub const OFFSETS: &str = "Zürich,orders,0,14000\nZürich,orders,1,9223372036854775807\n";

pub fn upload<T>(bytes: &[u8], parse: fn(&str) -> Result<T, Invalid>) -> Result<T, Invalid> {
    parse(&files::decode(bytes)?)
}

/// What Kafka's `--generate` prints.
pub fn generated(current: &str, proposed: &str) -> String {
    format!(
        "Current partition replica assignment\n{current}\n\n\
         Proposed partition reassignment configuration\n{proposed}"
    )
}

/// The ways of saving any text.
fn saved(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect();
    let texts = [
        text.to_owned(),
        windows.clone(),
        text.replace('\n', "\r"),
        text.replacen('\n', "\r\n", 1),
        text.trim_end().to_owned(),
        text.replace('\n', "\n\n  \n"),
        format!("Approved on 2 January\n\n{text}"),
        format!("```text\n{text}\n```\n"),
    ];
    let utf16 = [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    texts.into_iter().map(String::into_bytes).chain(utf16).collect()
}

#[track_caller]
fn assert_alike<T: PartialEq + Debug>(parse: fn(&str) -> Result<T, Invalid>, texts: &[&str]) {
    let clean = parse(texts[0]);
    assert!(clean.is_ok(), "{clean:?}");
    for bytes in texts.iter().flat_map(|text| saved(text)) {
        assert_eq!(upload(&bytes, parse), clean, "{}", bytes.escape_ascii());
    }
}

#[track_caller]
fn assert_refused<T: Debug>(parse: fn(&str) -> Result<T, Invalid>, cases: &[(&str, &str, &str)]) {
    for (text, place, cause) in cases {
        for text in [text.to_string(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let message = upload(text.as_bytes(), parse).expect_err(&text).to_string();
            assert!(message.starts_with(place) && message.contains(cause), "{text}\n{message}");
        }
    }
}

/// As a script or an editor leaves a JSON file.
fn assert_json_alike<T: PartialEq + Debug>(parse: fn(&str) -> Result<T, Invalid>, clean: &str) {
    let variants = [
        clean,
        &clean.replace([' ', '\n'], ""),
        &clean.replace(' ', " \t ").replace("\"orders\"", "\" orders \""),
        &clean.replace(": 1", ": \"1\"").replace(": 0", ": 0.0"),
        &clean.replace("orders", "\\u006frders"),
        &clean.replace("\"version\": 1, ", "").replace("{\"topic\"", "{\"note\": [], \"topic\""),
    ];
    assert_alike(parse, &variants);
    assert_refused(
        parse,
        &[
            ("", "file", "holds no JSON"),
            ("{}", "", "lists no"),
            (&format!("{}\n{clean}", clean.replace('\n', "")), "line 2", "another JSON document"),
            (&format!("\n[{clean}]"), "line 2", "begins a list"),
            (&clean.replacen("orders", "a b", 1), "line 2", "not a topic name"),
            (&clean.replacen("\"orders\"", "“orders”", 1), "line 2", "curly quotes"),
            (&clean.replacen("\"orders\"", "'orders'", 1), "line 2", "only double quotes"),
            (&clean.replacen("\n ", "\n\u{a0}", 1), "line 2", "no-break"),
            (&clean.replacen("\n ", "\n// ", 1), "line 2", "no comments"),
            (&clean.replacen('}', ",}", 1), "line 2", "remove the comma"),
            (clean.trim_end().trim_end_matches('}'), "line", "EOF"),
        ],
    );
}

#[test]
fn every_json_file() {
    assert_json_alike(deletion::parse, DELETION);
    assert_json_alike(reassignment::parse, REASSIGNMENT);
    assert_json_alike(topics::parse, TOPICS);
    assert_json_alike(election::parse, ELECTION);
}

#[test]
fn a_doubtful_deletion() {
    let with = |old, new| DELETION.replace(old, new);
    assert_refused(
        deletion::parse,
        &[
            (&with("\"partition\": 1", "\"partition\": 0"), "line 3", "orders-0: is listed twice"),
            (&with("9007199254740993", "1.2E+15"), "line 2", "may have rounded"),
            (&with("9007199254740993", "9007199254740992.0"), "line 2", "may have rounded"),
            (&with("9007199254740993", "9223372036854775808"), "line 2", "not a whole 64-bit"),
            (&with(" \"offset\": -1", "\n\"offset\": -2"), "line 4", "offset: -2 is negative"),
            (&with("-1", "null"), "line 3", "offset: \"null\""),
            (&with("-1", "-1, \"offset\": 5"), "line 3", "duplicate field `offset`"),
            (&with(", \"offset\": -1", ""), "line 3", "missing field `offset`"),
            (&with("\"version\": 1", "\"version\": 2"), "version", "is 2"),
        ],
    );
}

#[test]
fn saved_output_means_its_proposal_or_its_only_document() {
    let rollback = format!(
        "Current partition replica assignment\n\n{REASSIGNMENT}\nSave this to use as the \
         --reassignment-json-file option during rollback\n"
    );
    let repeat =
        r#"[3]}, {"topic": "orders", "partition": 1, "replicas": [3], "log_dirs": ["any"]}"#;
    let repeated = REASSIGNMENT.replace("[3]}", repeat);
    let texts = [REASSIGNMENT, &generated(ROLLBACK, REASSIGNMENT), &rollback, &repeated];
    assert_alike(reassignment::parse, &texts);

    let with = |old, new| REASSIGNMENT.replace(old, new);
    assert_refused(
        reassignment::parse,
        &[
            (&generated(ROLLBACK, ""), "line 4", "no proposal"),
            (&(generated(ROLLBACK, ROLLBACK) + "\n").repeat(2), "line 7", "another JSON document"),
            (&with("\"partition\": 1", "\"partition\": 0"), "line 3", "orders-0: is listed twice"),
            (&with("[3]", "[3, 3]"), "line 3", "names a broker twice"),
            (&with("[3]", "[1.5]"), "line 3", "\"1.5\" is not a broker's id"),
            (&with("[2, 1]", "[2]"), "line 2", "needs one log dir"),
        ],
    );
}

#[test]
fn offsets_as_spreadsheets_save_them() {
    let header = format!("Group,Topic,Partition,Offset\n{OFFSETS}");
    assert_alike(
        offsets::parse,
        &[
            OFFSETS,
            &header,
            &header.replace(',', ";"),
            &OFFSETS.replace(',', "\t"),
            &OFFSETS.replace(',', " , "),
            &OFFSETS.replace('\n', ",,\n,,,,,\n"),
            &OFFSETS.repeat(2),
            &header.repeat(2),
            &format!("Where,,How far,\n{header}"),
            &format!("#TYPE System.Management.Automation.PSCustomObject\n{header}"),
            &format!("sep=;\n{}", OFFSETS.replace(',', ";").replace("14000", "14\u{a0}000")),
            &OFFSETS.replace(",0,14000", ",0.0,14000.0"),
            &OFFSETS.replace("14000", "\"14,000\"").replace("Zürich", "\"Zürich\""),
            "offset;note;topic;Group ID;partition\n14000;;orders;Zürich;0\n\
             9223372036854775807;late;orders;Zürich;1",
        ],
    );
    let padded = offsets::parse("topic,group,partition,offset\norders,\" a \",0,1").unwrap();
    assert_eq!(padded[0].group.as_deref(), Some(" a "));
}

#[test]
fn doubtful_offsets() {
    assert_refused(
        offsets::parse,
        &[
            ("orders,0,5\n\norders,0,6", "line 3", "orders-0: is listed twice"),
            ("orders,0,5\r\rorders,0,6", "line 3", "orders-0: is listed twice"),
            ("orders,0,1.2E+15", "line 1", "may have rounded"),
            ("orders;0;1,2E+15", "line 1", "may have rounded"),
            ("orders,0,9007199254740992.0", "line 1", "may have rounded"),
            ("orders,0,14.000", "line 1", "without a point"),
            ("orders,0,#DIV/0!", "line 1", "offset:"),
            ("orders,O,five\norders,1,7", "line 1", "partition: \"O\" is not"),
            ("orders,0,five\ntopic,partition,offset\norders,1,7", "line 1", "offset:"),
            ("orders,0\norders,1,7", "line 1", "row: is not"),
            ("orders;0;5\norders,1,7\norders,2,7", "line 1", "row: is not"),
            ("orders;0;5\ntopic,partition,offset\norders,1,7", "line 1", "row: is not"),
            ("topic,partition,offset,Remarks\norders,0,5,ok", "line 1", "a further column"),
            ("orders,0,5\nthe end", "line 2", "row: is not"),
            ("orders,0,5\norders,1,14,000", "line 2", "some rows name a group"),
            ("topic,partition,offset\norders,1,14,000", "line 2", "has more columns"),
            (
                "group,topic,partition,offset\na,orders,0,5\n,orders,1,5",
                "line 3",
                "group: is empty",
            ),
            ("o\0r\0d\0,\x000\0,\x005\0", "", "UTF-16"),
            ("topic,partition,offset\n", "file", "has no row"),
        ],
    );
    let latin1 = upload(b"a,orders,0,5\nZ\xfcrich,orders,0,5", offsets::parse).unwrap_err();
    assert_eq!(latin1.to_string(), "file: is not UTF-8 text, in line 2; save it as UTF-8");
}

//! Mutations of encoded records, which any producer can write. What decodes is valid JSON.

use serde::de::IgnoredAny;

use super::{Schema, client::Sources};
use crate::mutation::fuzz;

fn decodes_to_json(kind: &str, schema: &str, seed: &[u8]) {
    let sources = Sources { kind: kind.into(), text: schema.into(), references: vec![] };
    let schema = Schema::compile(&sources).unwrap();
    fuzz(&[seed], |bytes| {
        let Ok(decoded) = schema.decode(1, bytes) else { return false };
        assert!(serde_json::from_str::<IgnoredAny>(&decoded.json).is_ok(), "{}", decoded.json);
        true
    });
}

#[test]
fn protobuf() {
    let schema = r#"syntax = "proto3";
        import "google/protobuf/any.proto";
        import "google/protobuf/timestamp.proto";
        message Order {
          string id = 1; repeated sint64 counts = 2; map<string, int32> tags = 3; Order next = 4;
          google.protobuf.Timestamp at = 5; google.protobuf.Any extra = 6; float price = 7;
        }"#;
    let record = b"\0\x0a\x01a\x12\x02\x01\x02\x1a\x05\x0a\x01k\x10\x07\x22\x03\x0a\x01b\
                   \x2a\x02\x08\x09\x32\x0b\x0a\x07x/Order\x12\x00\x3d\0\0\xc0\x3f";
    decodes_to_json("PROTOBUF", schema, record);
}

#[test]
fn avro() {
    let schema = r#"{"type": "record", "name": "Order", "fields": [
        {"name": "id", "type": "string"},
        {"name": "counts", "type": {"type": "array", "items": "long"}},
        {"name": "tags", "type": {"type": "map", "values": ["null", "int", "float"]}},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "time", "type": {"type": "int", "logicalType": "time-millis"}},
        {"name": "day", "type": {"type": "int", "logicalType": "date"}},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}]}"#;
    decodes_to_json(
        "AVRO",
        schema,
        b"\x02a\x04\x01\x02\0\x02\x02k\x02\x0e\0\x12\x04\x06\x04\x04\xe2",
    );
}

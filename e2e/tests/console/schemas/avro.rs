//! Avro, with bytes worked out from its specification.

use weir_e2e::{Encoded, SchemaType::Avro};

use super::{Decoding, nothing};
use crate::support::*;

#[test]
fn every_type_is_shown_faithfully_and_a_malformed_one_with_its_reason() -> Result<()> {
    let decoding = Decoding::start()?;
    let by = |schema: Value| {
        Encoded::framed(decoding.registry.register("s", Avro, &schema.to_string(), &[]))
    };
    let logical = |base: &str, name: &str| by(json!({ "type": base, "logicalType": name }));
    let money =
        by(json!({ "type": "bytes", "logicalType": "decimal", "precision": 40, "scale": 2 }));
    let fixed = |size: u32, name: &str| {
        by(
            json!({ "type": "fixed", "name": "F", "size": size, "logicalType": name, "precision": 4, "scale": 3 }),
        )
    };
    let list = |items: &str| by(json!({ "type": "array", "items": items }));
    let choice = by(
        json!(["null", "int", "long", { "type": "enum", "name": "a.Size", "symbols": ["S", "L"] }]),
    );
    let chain = by(
        json!({ "type": "record", "name": "Link", "fields": [{ "name": "next", "type": ["null", "Link"] }] }),
    );
    // The specification's own example, with a default that registries let through.
    let example = by(json!({ "type": "record", "name": "test", "fields": [
        { "name": "z", "type": "long" },
        { "name": "a", "type": "string", "default": null },
    ] }));
    let (string, long) = (by(json!("string")), by(json!("long")));
    let deep = r#"{"next":"#.repeat(20) + "null" + &"}".repeat(20);
    let moment = 1_700_000_000_123;
    decoding.expect(&[
        (example.clone().raw(b"\x36\x06foo"), Ok(r#"{"z":27,"a":"foo"}"#)),
        (list("long").raw([4, 6, 0x36, 0]), Ok("[3,27]")),
        (list("boolean").long(-1).long(1).raw([1]).long(1).raw([0, 0]), Ok("[true,false]")),
        (long.clone().long(i64::MIN), Ok("-9223372036854775808")),
        (
            list("float").long(2).raw(0.1_f32.to_le_bytes()).raw(f32::NAN.to_le_bytes()).long(0),
            Ok(r#"[0.1,"NaN"]"#),
        ),
        (by(json!("double")).raw(f64::NEG_INFINITY.to_le_bytes()), Ok(r#""-Infinity""#)),
        (string.clone().sized("é\"\n"), Ok(r#""é\"\n""#)),
        (list("bytes").long(1).sized([0, 255]).long(0), Ok(r#"["AP8="]"#)),
        (by(json!("bytes")).raw([0, 255]), Ok(r#""AP8=""#)),
        (
            by(json!({ "type": "map", "values": "int" }))
                .long(2)
                .sized("b")
                .long(1)
                .sized("a")
                .long(2)
                .long(0),
            Ok(r#"{"a":2,"b":1}"#),
        ),
        (choice.clone().long(0), Ok("null")),
        (choice.clone().long(2).long(5), Ok(r#"{"long":5}"#)),
        (choice.clone().long(3).long(1), Ok(r#"{"a.Size":"L"}"#)),
        (chain.clone().raw([2; 19]).long(0), Ok(deep.as_str())),
        (money.clone().sized((-1250_i16).to_be_bytes()), Ok("-12.50")),
        (
            money.clone().sized(i128::MAX.to_be_bytes()),
            Ok("1701411834604692317316873037158841057.27"),
        ),
        (fixed(2, "decimal").raw([0, 5]), Ok("0.005")),
        (
            logical("bytes", "big-decimal").sized(nothing().sized([7]).long(i64::MAX)),
            Ok("7e-9223372036854775807"),
        ),
        (fixed(16, "uuid").raw([0xab; 16]), Ok(r#""abababab-abab-abab-abab-abababababab""#)),
        (logical("string", "uuid").sized("no UUID"), Ok(r#""no UUID""#)),
        (
            fixed(12, "duration").raw([1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0]),
            Ok(r#"{"months":1,"days":2,"milliseconds":3}"#),
        ),
        (logical("int", "date").long(-1), Ok(r#""1969-12-31""#)),
        (logical("int", "time-millis").long(3_600_001), Ok(r#""01:00:00.001""#)),
        (logical("long", "time-micros").long(-1), Ok("-1")),
        (logical("long", "timestamp-millis").long(moment), Ok(r#""2023-11-14T22:13:20.123Z""#)),
        (
            logical("long", "local-timestamp-micros").long(moment * 1000 + 4),
            Ok(r#""2023-11-14T22:13:20.123004""#),
        ),
        (logical("long", "timestamp-millis").long(i64::MAX), Ok("9223372036854775807")),
        (example.clone().raw(b"\x36\x06fo"), Err("ends too soon")),
        (example.raw(b"\x36\x06food"), Err("1 byte left over")),
        (long.raw([0xff; 11]), Err("does not decode as Avro")),
        (string.clone().sized([0xff]), Err("does not decode as Avro")),
        (choice.long(9), Err("does not decode as Avro")),
        (string.long(1 << 40), Err("more than Weir decodes")),
        (list("null").long(1 << 40), Err("more than Weir decodes")),
        (
            list("null").raw(nothing().long(100_000).as_ref().repeat(1_000)),
            Err("more than Weir decodes"),
        ),
        (chain.raw([2; 100_000]), Err("nested too deeply")),
        (money.sized([1; 100_000]), Err("over 1 kB")),
        (by(json!({ "type": "nonsense" })), Err("cannot be used")),
    ])
}

#[test]
fn references_are_followed_to_any_depth_within_a_limit() -> Result<()> {
    let decoding = Decoding::start()?;
    let register = |subject: &str, schema: Value, references: &[_]| {
        Encoded::framed(decoding.registry.register(subject, Avro, &schema.to_string(), references))
    };
    let holding = |name: &str, inner: Value| json!({ "type": "record", "name": name, "namespace": "shop", "fields": [{ "name": "it", "type": inner }] });
    let currency = json!({ "type": "enum", "name": "Currency", "symbols": ["EUR"] });
    let price = [("shop.Price", "common/price é")];
    register(price[0].1, holding("Price", currency), &[]);
    decoding.registry.soft_delete(price[0].1);
    register("sale", holding("Sale", json!("Price")), &price);
    register("refund", holding("Refund", json!("shop.Currency")), &price);
    let both = [("shop.Sale", "sale"), ("shop.Refund", "refund")];
    let event = register("event", json!(["shop.Sale", "shop.Refund"]), &both);
    let lost = register("lost", json!("shop.Lost"), &[("shop.Lost", "absent")]);
    let circle = register("circle", holding("Circle", json!("int")), &[("self", "circle")]);
    let names: Vec<_> = (0..101).map(|number| format!("name{number}")).collect();
    let many: Vec<_> = names.iter().map(|name| (name.as_str(), "sale")).collect();
    decoding.expect(&[
        (event.clone().long(0).long(0), Ok(r#"{"shop.Sale":{"it":{"it":"EUR"}}}"#)),
        (event.long(1).long(0), Ok(r#"{"shop.Refund":{"it":"EUR"}}"#)),
        (lost, Err("has no version 1 of absent")),
        (circle, Err("cannot be used")),
        (register("many", json!("int"), &many), Err("over 100 references")),
    ])
}

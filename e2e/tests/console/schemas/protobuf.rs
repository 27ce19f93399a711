//! Protobuf, with bytes worked out from its specification.

use weir_e2e::{Encoded, SchemaType::Protobuf};

use super::{Decoding, nothing};
use crate::support::*;

const COMMON: &str = "syntax = 'proto3'; package common; enum State { NEW = 0; PAID = 1; }
    message Note { string text = 1; }";

const SHOP: &str = r#"syntax = "proto3";
package shop;
import "common/types.proto";
import "confluent/meta.proto";
import "confluent/type/decimal.proto";
import "google/protobuf/any.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
import "google/type/date.proto";

message Order {
  int64 order_id = 1 [(confluent.field_meta) = { doc: "Unique" }];
  uint64 large = 2;
  common.State state = 3;
  optional bytes token = 4;
}
message Basket {
  map<string, sint32> counts = 1;
  repeated int32 sizes = 2;
  message Line { string sku = 1; }
}
message Known {
  google.protobuf.Timestamp at = 1;
  google.protobuf.Int64Value count = 2;
  google.protobuf.Struct extra = 3;
  google.protobuf.Any any = 4;
  confluent.type.Decimal price = 5;
  google.type.Date day = 6;
}
message Tree { repeated Tree children = 1; }
"#;

/// As Confluent's Java serializer registers a generated class that has a map.
const SPELT_OUT: &str = "syntax = 'proto3'; message Tagged { repeated TagsEntry tags = 1;
    message TagsEntry { option map_entry = true; string key = 1; string value = 2; }
    message Inner { bool flag = 1; } }";

#[test]
fn every_message_is_found_and_shown_faithfully_and_a_malformed_one_with_its_reason() -> Result<()> {
    let decoding = Decoding::start()?;
    let register = |subject: &str, text: &str, references: &[_]| {
        Encoded::framed(decoding.registry.register(subject, Protobuf, text, references))
    };
    register("common", COMMON, &[]);
    let common = [("common/types.proto", "common")];
    let (shop, spelt_out) = (register("shop", SHOP, &common), register("tagged", SPELT_OUT, &[]));
    let wrapper =
        register("wrapper", "syntax = 'proto3'; import public 'common/types.proto';", &common);
    let old = register(
        "old",
        "message Old { optional group Part = 1 { optional int32 n = 2 [default = 4]; } }",
        &[],
    );
    let order = || shop.clone().long(0);
    let [basket, known, tree] = [1, 2, 3].map(|index| shop.clone().long(1).long(index));
    let any =
        |name: &str, inner: Encoded| nothing().field(4, nothing().field(1, name).field(2, inner));
    let entry = |key: &str, value| nothing().field(1, key).number(2, value);
    let null_entry = nothing().field(1, nothing().field(1, "k").field(2, nothing().number(1, 0)));
    let deep = (0..1_000).fold(nothing(), |inner, _| nothing().field(1, inner));
    decoding.expect(&[
        (order().raw([0x08, 0x96, 0x01]), Ok(r#"{"order_id":150,"large":0,"state":"NEW"}"#)),
        (
            order().number(1, i64::MIN).number(2, -1).number(3, 7).field(4, [0, 255]),
            Ok(r#"{"order_id":-9223372036854775808,"large":18446744073709551615,"state":7,"token":"AP8="}"#),
        ),
        (
            basket.field(1, entry("b", 1)).field(1, entry("a", 2)).field(2, [1, 2]).number(2, 3),
            Ok(r#"{"counts":{"a":1,"b":-1},"sizes":[1,2,3]}"#),
        ),
        (shop.clone().long(2).long(1).long(0).field(1, "mug"), Ok(r#"{"sku":"mug"}"#)),
        (spelt_out.clone().long(0).field(1, nothing().field(1, "k").field(2, "v")), Ok(r#"{"tags":{"k":"v"}}"#)),
        (spelt_out.long(2).long(0).long(1).number(1, 1), Ok(r#"{"flag":true}"#)),
        (wrapper.long(0).field(1, "hello"), Ok(r#"{"text":"hello"}"#)),
        (old.long(0).raw([0x0b, 0x10, 5, 0x0c]), Ok(r#"{"part":{"n":5}}"#)),
        (
            known.clone().field(1, nothing().number(1, 1_700_000_000)).field(2, "").field(3, null_entry),
            Ok(r#"{"at":"2023-11-14T22:13:20Z","count":0,"extra":{"k":null}}"#),
        ),
        (known.clone().field(1, nothing().number(1, i64::MAX)), Ok(r#"{"at":{"seconds":9223372036854775807,"nanos":0}}"#)),
        (
            known.clone().field(5, nothing().field(1, [4, 0xe2]).number(3, 2)).field(6, nothing().number(1, 2027)),
            Ok(r#"{"price":12.50,"day":{"year":2027,"month":0,"day":0}}"#),
        ),
        (
            known.clone().raw(any("x/common.Note", nothing().field(1, "hi"))),
            Ok(r#"{"any":{"@type":"x/common.Note","value":{"text":"hi"}}}"#),
        ),
        (known.clone().raw(any("x/Other", nothing().raw([1]))), Ok(r#"{"any":{"type_url":"x/Other","value":"AQ=="}}"#)),
        (known.clone().number(9, 1), Ok(r#"{"@unknown":"SAE="}"#)),
        (shop.clone(), Err("does not begin with message indexes")),
        (shop.clone().long(1 << 30), Err("does not begin with message indexes")),
        (shop.clone().long(1).long(9), Err("no message at the indexes [9]")),
        (order().raw([0x22]).varint(1 << 40), Err("ends too soon")),
        (order().field(1, "text"), Err("does not decode as Protobuf")),
        (order().raw([0x4b; 100_000]), Err("nested too deeply")),
        (tree.clone().raw(deep), Err("nested too deeply")),
        (tree.raw([0x0a, 0].repeat(100_000)), Err("more than Weir decodes")),
        (register("local", "import 'weir.toml'; message A {}", &[]).long(0), Err("'weir.toml' not found")),
    ])?;

    // Each `Any` is a message of its own, so a limit within one message does not bound these.
    let nested = (0..2_000).fold(nothing(), |inner, _| any("x/shop.Known", inner));
    let topic = decoding.topic(&[weir_e2e::Exact::default().value(known.raw(nested))])?;
    let read = decoding.read(&topic, &[])?;
    assert_mentions(text(&read[0]["value"]["text"]), &[r#""@type":"x/shop.Known""#, "type_url"]);
    Ok(())
}

#[test]
fn the_types_that_a_registry_has_built_in_need_no_reference() -> Result<()> {
    let decoding = Decoding::start()?;
    let files = "calendar_period color date datetime dayofweek decimal expr fraction interval latlng \
                 money month phone_number postal_address quaternion timeofday";
    let imports = files.split(' ').map(|file| format!("import 'google/type/{file}.proto';"));
    let fields = "google.type.Money price = 1; google.type.Month month = 2;";
    let schema =
        format!("syntax = 'proto3'; {} message M {{ {fields} }}", String::from_iter(imports));
    let value = Encoded::framed(decoding.registry.register("s", Protobuf, &schema, &[])).long(0);
    decoding.expect(&[(
        value.field(1, nothing().field(1, "EUR").number(2, 3)).number(2, 12),
        Ok(r#"{"price":{"currency_code":"EUR","units":3,"nanos":0},"month":"DECEMBER"}"#),
    )])
}

//! Records that are decoded through a Schema Registry.

mod avro;
mod connecting;
mod protobuf;
mod sparing;

use weir_e2e::{Encoded, Exact, SchemaRegistry, SchemaType};

use crate::support::*;

/// A console with a registry of its own.
struct Decoding {
    scene: Scene,
    registry: SchemaRegistry,
}

impl Decoding {
    fn start() -> Result<Self> {
        let registry = SchemaRegistry::start()?;
        let scene =
            Scene::shared_with(|console| console.arg("--schema-registry").arg(&registry.url()))?;
        Ok(Self { scene, registry })
    }

    /// Checks that each value is shown as exactly this JSON, or else as bytes for this reason.
    fn expect(&self, cases: &[(Encoded, Result<&str, &str>)]) -> Result<()> {
        let records: Vec<_> =
            cases.iter().map(|(value, _)| Exact::default().value(value)).collect();
        let read = self.read(&self.topic(&records)?, &[])?;
        assert_eq!(read.len(), cases.len());
        let faults = cases.iter().zip(&read).filter_map(|((_, expected), record)| {
            let value = &record["value"];
            let is_right = match expected {
                Ok(json) => value["format"] == "json" && value["text"] == *json,
                Err(why) => {
                    value["format"] == "hex"
                        && value["problem"].as_str().is_some_and(|said| said.contains(why))
                }
            };
            (!is_right).then(|| format!("expected {expected:?}, not {:.400}\n", value.to_string()))
        });
        let faults = String::from_iter(faults);
        assert!(faults.is_empty(), "{faults}");
        Ok(())
    }

    fn topic(&self, records: &[Exact]) -> Result<String> {
        let topic = self.scene.topic_with(&[("max.message.bytes", "16000000")], &[0])?;
        self.scene.kafka.write(&topic, records)?;
        Ok(topic)
    }

    fn read(&self, topic: &str, more: &[&str]) -> Result<Vec<Value>> {
        let args = ["records", "--topic", topic, "--from-beginning", "--output", "json"];
        let output = self.scene.console.cli(args.iter().chain(more))?.success()?;
        Ok(elements(&output.json()?["records"]).to_vec())
    }
}

fn nothing() -> Encoded {
    Encoded::default()
}

#[test]
fn keys_and_values_are_decoded_and_searched_and_other_bytes_are_left_alone() -> Result<()> {
    let decoding = Decoding::start()?;
    let key = decoding.registry.register("key", SchemaType::Avro, r#""long""#, &[]);
    let unneeded = [("other.json", "absent")];
    let value =
        decoding.registry.register("value", SchemaType::Json, r#"{"type":"object"}"#, &unneeded);
    let document = r#"{"id":12345678901234567890123,"price":1.10}"#;
    let topic = decoding.topic(&[
        Exact::new(Encoded::framed(key).long(4_711_000), Encoded::framed(value).raw(document)),
        Exact::new(7_i64.to_be_bytes(), Encoded::framed(value).raw("{\"cut\":")),
        Exact::new([0, 0, 0, 1], "plain"),
    ])?;
    let read = json!(decoding.read(&topic, &[])?);
    let keys = json!(["4711000", "00 00 00 00 00 00 00 07", "00 00 00 01"]);
    assert_eq!(column(&read, "/key/text"), keys);
    assert_eq!(column(&read, "/key/schema"), json!(["Avro, schema 1", null, null]));
    assert_eq!(column(&read, "/key/problem"), json!([null, null, null]));
    assert_eq!(column(&read, "/value/schema"), json!(["JSON, schema 2", null, null]));
    assert_eq!(read[0]["value"]["text"], document);
    assert_mentions(text(&read[1]["value"]["problem"]), &["does not decode as JSON by schema 2"]);

    let found = json!(decoding.read(&topic, &["--search", "4711000"])?);
    assert_eq!(column(&found, "/offset"), json!([0]));
    assert_eq!(decoding.registry.requests(), 2);
    Ok(())
}

//! How seldom a registry is asked.

use weir_e2e::{Encoded, Exact, SchemaType::Avro};

use super::Decoding;
use crate::support::*;

#[test]
fn a_silent_registry_costs_one_time_out_and_known_schemas_still_decode() -> Result<()> {
    let decoding = Decoding::start()?;
    let known = Encoded::framed(decoding.registry.register("s", Avro, r#""int""#, &[])).long(5);
    decoding.expect(&[(known.clone(), Ok("5"))])?;
    decoding.registry.fall_silent();
    let unknown = (2..50).map(|id| (Encoded::framed(id), Err("did not answer within 3s")));
    decoding.expect(&unknown.chain([(known, Ok("5"))]).collect::<Vec<_>>())?;
    assert_eq!(decoding.registry.requests(), 2);
    Ok(())
}

#[test]
fn binary_keys_neither_flood_the_registry_nor_keep_a_real_schema_from_being_found() -> Result<()> {
    let decoding = Decoding::start()?;
    let real = decoding.registry.register("s", Avro, r#""long""#, &[]);
    let noise = (0..3_000).map(|n| Exact::new(Encoded::framed(0x4000_0000 + n).raw("id"), "x"));
    let wanted = Exact::default().value(Encoded::framed(real).long(987_654_321));
    let topic = decoding.topic(&noise.chain([wanted]).collect::<Vec<_>>())?;
    let began = std::time::Instant::now();
    let found = json!(decoding.read(&topic, &["--search", "987654321"])?);
    assert_eq!(column(&found, "/offset"), json!([3_000]));
    let allowed = 22 + usize::try_from(began.elapsed().as_secs())?;
    assert!(
        (2..=allowed).contains(&decoding.registry.requests()),
        "{}",
        decoding.registry.requests()
    );

    let first = decoding.read(&topic, &["--max-messages", "1"])?;
    assert_mentions(text(&first[0]["key"]["problem"]), &["has no schema 1073741824"]);
    Ok(())
}

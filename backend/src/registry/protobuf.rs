//! Protobuf's binary encoding, after the indexes that say which of a schema's messages it is.
//!
//! The library's own JSON is not used for a whole message: it follows `Any` to any depth, fails on
//! one whose type it lacks, hides unknown fields, and shuffles maps.

use std::collections::HashMap;

use apache_avro::{BigDecimal, Decimal};
use itertools::Itertools;
use prost::encoding::{WireType, decode_key, decode_varint};
use prost_reflect::{DynamicMessage, Kind, MapKey, MessageDescriptor, ReflectMessage, Value};

use super::{
    MEMORY_LIMIT,
    json::{Json, TOO_DEEP, TOO_LARGE, Written},
};

const DEEPEST: usize = 64;
/// About what the library takes for a value, and for a message's table of fields.
const VALUE_BYTES: usize = size_of::<Value>();
const MESSAGE_BYTES: usize = 12 * VALUE_BYTES;
const CUT_SHORT: &str = "it ends too soon";

pub struct Protobuf {
    /// By their place in the schema, and in the messages around them.
    pub messages: HashMap<Vec<u64>, MessageDescriptor>,
}

/// Reads one record, within the memory that is left for it.
struct Reader {
    left: usize,
}

impl Protobuf {
    pub fn decode(&self, mut data: &[u8]) -> Result<String, String> {
        let path = indexes(&mut data).ok_or("it does not begin with message indexes")?;
        let missing = || format!("the schema has no message at the indexes {path:?}");
        let mut reader = Reader { left: MEMORY_LIMIT };
        let message = reader.read(self.messages.get(&path).ok_or_else(missing)?, data, 0)?;
        Json::of(|json| reader.write(json, &message, 0))
    }
}

/// A count and that many indexes, all in zigzag form. A count of zero is short for `[0]`.
fn indexes(data: &mut &[u8]) -> Option<Vec<u64>> {
    let mut next = || decode_varint(data).ok().filter(|n| n % 2 == 0).map(|n| n / 2);
    match next().filter(|count| *count <= DEEPEST as u64)? {
        0 => Some(vec![0]),
        count => (0..count).map(|_| next()).collect(),
    }
}

impl Reader {
    fn read(
        &mut self,
        of: &MessageDescriptor,
        data: &[u8],
        depth: usize,
    ) -> Result<DynamicMessage, String> {
        self.weigh(Some(of), &mut &*data, depth)?;
        DynamicMessage::decode(of.clone(), data).map_err(|error| error.to_string())
    }

    /// Two bytes of data can make the library take a kilobyte, and it has no limit of its own.
    fn weigh(&mut self, of: Option<&MessageDescriptor>, data: &mut &[u8], depth: usize) -> Written {
        if depth > DEEPEST {
            return Err(TOO_DEEP.into());
        }
        self.spend(MESSAGE_BYTES)?;
        while !data.is_empty() {
            let (number, wire_type) = decode_key(data).map_err(|error| error.to_string())?;
            let kind = of.and_then(|of| {
                let extension = || Some(of.get_extension(number)?.kind());
                of.get_field(number).map(|field| field.kind()).or_else(extension)
            });
            let inner = kind.as_ref().and_then(Kind::as_message);
            self.spend(2 * VALUE_BYTES)?;
            match wire_type {
                WireType::Varint => drop(decode_varint(data).map_err(|_| CUT_SHORT)?),
                WireType::ThirtyTwoBit => drop(data.split_off(..4).ok_or(CUT_SHORT)?),
                WireType::SixtyFourBit => drop(data.split_off(..8).ok_or(CUT_SHORT)?),
                WireType::StartGroup => self.weigh(inner, data, depth + 1)?,
                WireType::EndGroup => break,
                WireType::LengthDelimited => {
                    let length = decode_varint(data).ok().and_then(|n| usize::try_from(n).ok());
                    let mut part = length.and_then(|n| data.split_off(..n)).ok_or(CUT_SHORT)?;
                    match &kind {
                        Some(Kind::Message(_)) => self.weigh(inner, &mut part, depth + 1)?,
                        Some(Kind::String | Kind::Bytes) | None => self.spend(part.len())?,
                        Some(packed) => self.spend(packed_count(packed, part) * VALUE_BYTES)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Written {
        self.left = self.left.checked_sub(bytes).ok_or(TOO_LARGE)?;
        Ok(())
    }

    fn write(&mut self, json: &mut Json, message: &DynamicMessage, depth: usize) -> Written {
        let of = message.descriptor();
        let is_known = of.parent_file().name().starts_with("google/protobuf/");
        match of.name() {
            _ if message.unknown_fields().next().is_some() => {}
            "Any" if is_known => {
                if let Some((url, inner)) = self.unpack(message, depth) {
                    return json.object(|json| {
                        json.key("@type")?.text(&url)?;
                        self.write(json.key("value")?, &inner, depth + 1)
                    });
                }
            }
            // One that is out of range is shown by its fields.
            "Timestamp" | "Duration" if is_known => {
                if let Ok(text) = serde_json::to_value(message) {
                    return json.value(text);
                }
            }
            // These only wrap their one value.
            name if is_known && wraps(&of, name) => {
                let field = message.fields().next().map(|(field, _)| field);
                if let Some(field) = field.or_else(|| of.fields().next()) {
                    return self.write_value(
                        json,
                        &message.get_field(&field),
                        &field.kind(),
                        depth,
                    );
                }
            }
            _ if of.full_name() == "confluent.type.Decimal" => {
                if let Some(decimal) = decimal(message) {
                    return json.decimal(&decimal);
                }
            }
            _ => {}
        }
        json.object(|json| self.write_fields(json, message, depth))
    }

    /// A field that cannot tell unset from zero is shown as zero.
    fn write_fields(&mut self, json: &mut Json, message: &DynamicMessage, depth: usize) -> Written {
        let of = message.descriptor();
        for field in of.fields().filter(|one| !one.supports_presence() || message.has_field(one)) {
            self.write_value(
                json.key(field.name())?,
                &message.get_field(&field),
                &field.kind(),
                depth,
            )?;
        }
        for (extension, value) in message.extensions() {
            self.write_value(json.key(extension.json_name())?, value, &extension.kind(), depth)?;
        }
        let mut unknown = Vec::new();
        message.unknown_fields().for_each(|field| field.encode(&mut unknown));
        if unknown.is_empty() { Ok(()) } else { json.key("@unknown")?.bytes(&unknown) }
    }

    fn write_value(
        &mut self,
        json: &mut Json,
        value: &Value,
        kind: &Kind,
        depth: usize,
    ) -> Written {
        match value {
            Value::Bool(value) => json.value(value),
            Value::I32(value) => json.value(value),
            Value::I64(value) => json.value(value),
            Value::U32(value) => json.value(value),
            Value::U64(value) => json.value(value),
            Value::F32(value) => json.float(*value),
            Value::F64(value) => json.float(*value),
            Value::String(text) => json.text(text),
            Value::Bytes(bytes) => json.bytes(bytes),
            Value::EnumNumber(number) => {
                match kind.as_enum().and_then(|of| of.get_value(*number)) {
                    Some(known) if known.full_name() == "google.protobuf.NULL_VALUE" => {
                        json.value(())
                    }
                    Some(known) => json.text(known.name()),
                    None => json.value(number),
                }
            }
            Value::Message(message) => self.write(json, message, depth + 1),
            Value::List(items) => json.array(|json| {
                items.iter().try_for_each(|item| self.write_value(json, item, kind, depth))
            }),
            Value::Map(entries) => json.object(|json| {
                let kind =
                    kind.as_message().ok_or("a map has no entries")?.map_entry_value_field().kind();
                entries.iter().sorted_by_key(|(key, _)| *key).try_for_each(|(key, value)| {
                    self.write_value(json.key(&key_text(key))?, value, &kind, depth + 1)
                })
            }),
        }
    }

    /// `None` leaves an `Any` as its address and its bytes.
    fn unpack(&mut self, any: &DynamicMessage, depth: usize) -> Option<(String, DynamicMessage)> {
        let url = any.get_field_by_name("type_url")?.as_str()?.to_owned();
        let of = any.descriptor().parent_pool().get_message_by_name(url.rsplit('/').next()?)?;
        let inner = self.read(&of, any.get_field_by_name("value")?.as_bytes()?, depth + 1).ok()?;
        Some((url, inner))
    }
}

fn wraps(of: &MessageDescriptor, name: &str) -> bool {
    ["Struct", "Value", "ListValue"].contains(&name)
        || of.parent_file().name().ends_with("/wrappers.proto")
}

fn packed_count(kind: &Kind, data: &[u8]) -> usize {
    match kind.wire_type() {
        WireType::ThirtyTwoBit => data.len() / 4,
        WireType::SixtyFourBit => data.len() / 8,
        _ => data.iter().filter(|byte| **byte < 0x80).count(),
    }
}

fn decimal(message: &DynamicMessage) -> Option<BigDecimal> {
    let digits = Decimal::new(message.get_field_by_name("value")?.as_bytes()?).ok()?;
    Some(BigDecimal::new(digits.into(), message.get_field_by_name("scale")?.as_i32()?.into()))
}

fn key_text(key: &MapKey) -> String {
    match key {
        MapKey::Bool(key) => key.to_string(),
        MapKey::I32(key) => key.to_string(),
        MapKey::I64(key) => key.to_string(),
        MapKey::U32(key) => key.to_string(),
        MapKey::U64(key) => key.to_string(),
        MapKey::String(key) => key.clone(),
    }
}

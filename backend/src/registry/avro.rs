//! Avro's binary encoding, read by its writer's schema.

use std::{error::Error, io, iter::successors};

use apache_avro::{
    BigDecimal, Schema,
    error::Details,
    reader::datum::GenericDatumReader,
    schema::{NamesRef, ResolvedSchema, SchemaKind, UnionSchema},
    types::Value,
    util::{max_allocation_bytes, max_decode_recursion_depth},
};
use heck::ToKebabCase;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp, civil::Time, tz::Offset};
use ouroboros::self_referencing;
use serde_json::json;

use super::{
    MEMORY_LIMIT,
    client::Sources,
    json::{Json, TOO_DEEP, TOO_LARGE, Written},
};

/// A record, a union and the use of a name each count as a level.
const DEEPEST: usize = 64;

#[self_referencing]
pub struct Avro {
    /// A record with a field for each schema that is referred to, and last for the writer's own.
    all: Schema,
    #[borrows(all)]
    #[covariant]
    reader: Reader<'this>,
}

struct Reader<'a> {
    root: &'a Schema,
    names: NamesRef<'a>,
    datum: GenericDatumReader<'a>,
}

impl Avro {
    pub fn compile(sources: &Sources) -> Result<Self, String> {
        max_allocation_bytes(MEMORY_LIMIT);
        max_decode_recursion_depth(DEEPEST);
        // The library's own list takes named types only, and reads them in no fixed order.
        let texts = sources.references.iter().map(|(_, text)| text).unique();
        let field = |(place, text): (usize, &String)| {
            let mut schema = serde_json::from_str(text).map_err(|error| error.to_string())?;
            loosen(&mut schema);
            Ok::<_, String>(json!({ "name": format!("_{place}"), "type": schema }))
        };
        let fields: Vec<_> = texts.chain([&sources.text]).enumerate().map(field).try_collect()?;
        let all = json!({ "type": "record", "name": "_WeirSchemas", "fields": fields });
        let avro = Schema::parse(all).and_then(|all| Self::try_new(all, |all| Reader::new(all)));
        avro.map_err(|error| error.to_string())
    }

    pub fn decode(&self, mut data: &[u8]) -> Result<String, String> {
        let reader = self.borrow_reader();
        // Confluent's serializers write these without their length.
        if matches!(reader.root, Schema::Bytes) {
            return Json::of(|json| json.bytes(data));
        }
        let value = reader.datum.read_value(&mut data).map_err(|error| reason(&error))?;
        if !data.is_empty() {
            return Err(format!("{} left over", weir_shared::text::count(data.len(), "byte")));
        }
        Json::of(|json| reader.write(json, value, reader.root))
    }
}

/// Drops what the library checks more strictly than a registry, and a writer's schema never needs.
fn loosen(schema: &mut serde_json::Value) {
    if let Some(object) = schema.as_object_mut() {
        object.remove("default");
        let is = |key: &str, word: &str| object.get(key).is_some_and(|value| value == word);
        if is("type", "string") {
            object.remove("logicalType");
        }
        object.values_mut().for_each(loosen);
    }
    schema.as_array_mut().into_iter().flatten().for_each(loosen);
}

fn reason(error: &apache_avro::Error) -> String {
    let causes = successors(Some(error.details() as &dyn Error), |&error| error.source());
    match error.details() {
        Details::MemoryAllocation { .. } => TOO_LARGE.into(),
        Details::DecodeRecursionLimit { .. } => TOO_DEEP.into(),
        _ if causes.into_iter().any(|cause| cause.is::<io::Error>()) => "it ends too soon".into(),
        other => other.to_string(),
    }
}

impl<'a> Reader<'a> {
    fn new(all: &'a Schema) -> Result<Self, apache_avro::Error> {
        let root = match all {
            Schema::Record(record) => record.fields.last().map_or(all, |field| &field.schema),
            other => other,
        };
        let resolved = ResolvedSchema::new(all)?;
        let names = resolved.get_names().clone();
        let datum = GenericDatumReader::builder(root).resolved_writer_schemata(resolved).build()?;
        Ok(Self { root, names, datum })
    }

    fn write(&self, json: &mut Json, value: Value, schema: &Schema) -> Written {
        let schema = match schema {
            Schema::Ref { name } => self.names.get(name).copied().unwrap_or(schema),
            other => other,
        };
        match (value, schema) {
            (Value::Record(values), Schema::Record(record)) => json.object(|json| {
                values.into_iter().zip(&record.fields).try_for_each(|((name, value), field)| {
                    self.write(json.key(&name)?, value, &field.schema)
                })
            }),
            (Value::Array(items), Schema::Array(array)) => json.array(|json| {
                items.into_iter().try_for_each(|item| self.write(json, item, &array.items))
            }),
            (Value::Map(entries), Schema::Map(map)) => json.object(|json| {
                let mut entries = entries.into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
                entries.try_for_each(|(key, value)| self.write(json.key(&key)?, value, &map.types))
            }),
            (Value::Union(index, value), Schema::Union(union)) => {
                self.write_branch(json, *value, union, index as usize)
            }
            (Value::Decimal(digits), Schema::Decimal(decimal)) => {
                let scale = decimal.scale.try_into().unwrap_or(i64::MAX);
                json.decimal(&BigDecimal::new(digits.into(), scale))
            }
            (value, _) => write_simple(json, value),
        }
    }

    /// Names the branch, as Avro's own JSON does, unless the only other one is null.
    fn write_branch(
        &self,
        json: &mut Json,
        value: Value,
        union: &UnionSchema,
        index: usize,
    ) -> Written {
        let branch = union.get_variant(index).map_err(|error| error.to_string())?;
        let choices = union.variants().len() - usize::from(union.is_nullable());
        if choices == 1 || matches!(value, Value::Null) {
            return self.write(json, value, branch);
        }
        let name = match branch.name() {
            Some(name) => name.fullname(None),
            None => format!("{:?}", SchemaKind::from(branch)).to_kebab_case(),
        };
        json.object(|json| self.write(json.key(&name)?, value, branch))
    }
}

fn write_simple(json: &mut Json, value: Value) -> Written {
    const MILLI: i128 = 1_000_000;
    const MICRO: i128 = 1_000;
    const DAY: i128 = 86_400_000 * MILLI;
    let instant: fn(Timestamp) -> Option<String> = |at| Some(at.to_string());
    let local: fn(Timestamp) -> Option<String> = |at| Some(Offset::UTC.to_datetime(at).to_string());
    let date: fn(Timestamp) -> Option<String> =
        |at| Some(Offset::UTC.to_datetime(at).date().to_string());
    let time: fn(Timestamp) -> Option<String> =
        |at| Some(Time::MIN.checked_add(at.as_duration()).ok()?.to_string());
    let (count, unit, show) = match value {
        Value::Null => return json.value(()),
        Value::Boolean(value) => return json.value(value),
        Value::Int(value) => return json.value(value),
        Value::Long(value) => return json.value(value),
        Value::Float(value) => return json.float(value),
        Value::Double(value) => return json.float(value),
        Value::String(text) | Value::Enum(_, text) => return json.text(&text),
        Value::Bytes(bytes) | Value::Fixed(_, bytes) => return json.bytes(&bytes),
        Value::BigDecimal(value) => return json.decimal(&value),
        Value::Uuid(value) => return json.shown(value),
        Value::Duration(span) => {
            return json.object(|json| {
                json.key("months")?.value(u32::from(span.months()))?;
                json.key("days")?.value(u32::from(span.days()))?;
                json.key("milliseconds")?.value(u32::from(span.millis()))
            });
        }
        Value::Date(days) => (days.into(), DAY, date),
        Value::TimeMillis(count) => (count.into(), MILLI, time),
        Value::TimeMicros(count) => (count, MICRO, time),
        Value::TimestampMillis(count) => (count, MILLI, instant),
        Value::TimestampMicros(count) => (count, MICRO, instant),
        Value::TimestampNanos(count) => (count, 1, instant),
        Value::LocalTimestampMillis(count) => (count, MILLI, local),
        Value::LocalTimestampMicros(count) => (count, MICRO, local),
        Value::LocalTimestampNanos(count) => (count, 1, local),
        Value::Record(_)
        | Value::Array(_)
        | Value::Map(_)
        | Value::Union(..)
        | Value::Decimal(_) => {
            return Err("a value does not fit its schema".into());
        }
    };
    let since = SignedDuration::try_from_nanos_i128(i128::from(count) * unit);
    // What no calendar or clock has stays the number that it is.
    match since.and_then(|since| Timestamp::from_duration(since).ok()).and_then(show) {
        Some(text) => json.text(&text),
        None => json.value(count),
    }
}

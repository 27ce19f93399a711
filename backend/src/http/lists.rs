//! Refuses a request with an overlong list, before anything is built from it or asked of Kafka.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use weir_shared::{
    api::{Problem, ProblemCode},
    plan::MAX_ITEMS,
    text::number,
};

/// Other faults in `json` are left to its parser.
pub fn check(json: &str) -> Result<(), Problem> {
    let could_be = memchr::memchr_iter(b',', json.as_bytes()).count() >= MAX_ITEMS;
    if could_be && serde_json::from_str::<Bounded>(json).is_err_and(|error| error.is_data()) {
        let most = number(MAX_ITEMS as u64);
        let message =
            format!("A list in a request holds at most {most} entries. Split the request.");
        return Err(Problem::new(ProblemCode::TooLarge, message));
    }
    Ok(())
}

/// Any value with no such list in it.
struct Bounded;

impl<'de> Deserialize<'de> for Bounded {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($value:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $value)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Bounded {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self, A::Error> {
        for _ in 0..=MAX_ITEMS {
            if list.next_element::<Self>()?.is_none() {
                return Ok(self);
            }
        }
        Err(A::Error::custom("too long"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        while map.next_entry::<IgnoredAny, Self>()?.is_some() {}
        Ok(self)
    }
}

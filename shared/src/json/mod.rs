//! Reads JSON as `serde_json::from_str` does, in far less code, for the page's sake.
//!
//! That function compiles its parser anew into every type, along with a second way of reading each
//! struct, from an array. Here `serde_json` parses through one visitor, still in one pass, and
//! each type is compiled against a [`Token`] for the one shape that it has.

mod token;

use std::{fmt, marker::PhantomData};

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess,
    Visitor,
};
use serde_json::{Error, Result};

use self::token::{Inside, Token};

pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<T> {
    token::required(token::pull(&mut Document(text), PhantomData))
}

/// Receives one value.
type Take<'a> = &'a mut dyn FnMut(Token) -> Result<()>;

struct Document<'a>(&'a str);

struct Elements<A>(A);

/// Keys and values in turn.
struct Entries<A> {
    map: A,
    is_at_key: bool,
}

impl Inside for Document<'_> {
    fn next(&mut self, take: Take) -> Result<()> {
        let mut parser = serde_json::Deserializer::from_str(self.0);
        Relay(take).deserialize(&mut parser)?;
        parser.end()
    }
}

impl<'de, A: SeqAccess<'de>> Inside for Elements<A> {
    fn next(&mut self, take: Take) -> Result<()> {
        self.0.next_element_seed(Relay(take)).map(drop).map_err(Error::custom)
    }
}

impl<'de, A: MapAccess<'de>> Inside for Entries<A> {
    fn next(&mut self, take: Take) -> Result<()> {
        self.is_at_key = !self.is_at_key;
        match self.is_at_key {
            true => self.map.next_key_seed(Relay(&mut |key| take(key.into_key()))).map(drop),
            false => self.map.next_value_seed(Relay(take)),
        }
        .map_err(Error::custom)
    }
}

/// The one visitor that `serde_json` meets.
struct Relay<'a>(Take<'a>);

type Relayed<E> = std::result::Result<(), E>;

impl Relay<'_> {
    fn pass<E: de::Error>(self, token: Token) -> Relayed<E> {
        self.0(token).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for Relay<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Relayed<D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Relay<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E: de::Error>(self) -> Relayed<E> {
        self.pass(Token::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Relayed<E> {
        self.pass(Token::Bool(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Relayed<E> {
        self.pass(Token::Unsigned(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Relayed<E> {
        self.pass(Token::Signed(value))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Relayed<E> {
        self.pass(Token::Float(value))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Relayed<E> {
        self.pass(Token::Text(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, elements: A) -> Relayed<A::Error> {
        self.pass(Token::Array(&mut Elements(elements)))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Relayed<A::Error> {
        self.pass(Token::Object(&mut Entries { map, is_at_key: false }))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::Deserialize;

    #[derive(Debug, PartialEq, Deserialize)]
    enum Shape {
        Unit,
        Newtype(Id),
        Tuple(i64, u64),
        Struct { text: Option<String>, rate: f64 },
        Map(BTreeMap<i32, Vec<bool>>),
        Nested(Vec<Shape>),
    }

    #[derive(Debug, PartialEq, Deserialize)]
    struct Id(String);

    #[test]
    fn it_accepts_and_refuses_what_serde_json_does() {
        let good = [
            r#""Unit""#,
            r#"{"Unit": null}"#,
            r#"{"Newtype": "a\n\u00e9\ud83d\ude00"}"#,
            r#"{"Tuple": [-9223372036854775807, 18446744073709551615]}"#,
            r#"{"Struct": {"rate": 2, "later": [{"x": [1, null]}, "y"], "text": ""}}"#,
            r#"{"Struct": {"rate": 0.25, "text": null}}"#,
            r#"{"Struct": {"rate": -1e3}}"#,
            r#"{"Map": {"-1": [], "7": [true, false]}}"#,
            r#"{"Nested": ["Unit", {"Nested": []}]}"#,
        ];
        for text in good {
            let expected: Shape = serde_json::from_str(text).unwrap();
            assert_eq!(super::from_str::<Shape>(text).unwrap(), expected);
        }
        let deep = r#"{"Nested":["#.repeat(10_000);
        let bad = [
            "",
            "{}",
            "null",
            r#""Unit" 1"#,
            r#""Other""#,
            r#""Newtype""#,
            r#"{"Unit": 1}"#,
            r#"{"Newtype": "a", "Unit": null}"#,
            r#"{"Tuple": [1]}"#,
            r#"{"Tuple": [1, 2, 3]}"#,
            r#"{"Tuple": [1.5, 2]}"#,
            r#"{"Tuple": ["1", 2]}"#,
            r#"{"Tuple": [9223372036854775808, 2]}"#,
            r#"{"Struct": {"text": "a"}}"#,
            r#"{"Struct": {"rate": 1, "rate": 2}}"#,
            r#"{"Map": {"x": []}}"#,
            r#"{"Nested": ["Unit""#,
            &deep,
        ];
        for text in bad {
            assert!(serde_json::from_str::<Shape>(text).is_err(), "{text}");
            assert!(super::from_str::<Shape>(text).is_err(), "{text}");
        }
    }
}

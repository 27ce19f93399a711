//! One JSON value, from which any type can be deserialised.

use serde::{
    de::{
        DeserializeSeed, Deserializer, EnumAccess, Error as _, Expected, MapAccess, SeqAccess,
        Unexpected, VariantAccess, Visitor,
    },
    forward_to_deserialize_any,
};
use serde_json::{Error, Result};

use super::Take;

pub enum Token<'a> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Text(&'a str),
    /// Text that may stand for a number.
    Key(&'a str),
    Array(&'a mut dyn Inside),
    Object(&'a mut dyn Inside),
}

/// The part of an array or an object that is yet to be parsed.
pub trait Inside {
    /// Hands over the next value, unless there is no more.
    fn next(&mut self, take: Take) -> Result<()>;
}

pub fn pull<'de, S: DeserializeSeed<'de>>(
    inside: &mut dyn Inside,
    seed: S,
) -> Result<Option<S::Value>> {
    let (mut seed, mut value) = (Some(seed), None);
    inside.next(&mut |token| {
        if let Some(seed) = seed.take() {
            value = Some(seed.deserialize(token)?);
        }
        Ok(())
    })?;
    Ok(value)
}

pub fn required<T>(pulled: Result<Option<T>>) -> Result<T> {
    pulled?.ok_or_else(missing)
}

fn missing() -> Error {
    Error::custom("a value is missing")
}

fn unlike(expected: &dyn Expected) -> Error {
    Error::invalid_type(Unexpected::Other("another kind of value"), expected)
}

impl Token<'_> {
    pub fn into_key(self) -> Self {
        if let Self::Text(text) = self { Self::Key(text) } else { self }
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self {
                Self::Key(text) => visitor.visit_i64(text.parse().map_err(Error::custom)?),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Token<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Bool(value) => visitor.visit_bool(value),
            Self::Unsigned(value) => visitor.visit_u64(value),
            Self::Signed(value) => visitor.visit_i64(value),
            Self::Float(value) => visitor.visit_f64(value),
            Self::Text(text) | Self::Key(text) => visitor.visit_str(text),
            Self::Array(inside) => visitor.visit_seq(Rest(inside)),
            Self::Object(inside) => visitor.visit_map(Rest(inside)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Self::Null = self { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (Self::Text(text) | Self::Key(text)) = self else { return Err(unlike(&"a name")) };
        visitor.visit_str(text)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Self::Array(inside) = self else { return Err(unlike(&"an array")) };
        visitor.visit_seq(Rest(inside))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Self::Object(inside) = self else { return Err(unlike(&"an object")) };
        visitor.visit_map(Rest(inside))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(Variant(self))
    }

    integers!(deserialize_i32 deserialize_i64 deserialize_u32 deserialize_u64);

    forward_to_deserialize_any! {
        bool i8 i16 u8 u16 f32 f64 char str string bytes byte_buf unit unit_struct tuple_struct
        ignored_any
    }
}

struct Rest<'a>(&'a mut dyn Inside);

impl<'de> SeqAccess<'de> for Rest<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        pull(self.0, seed)
    }
}

impl<'de> MapAccess<'de> for Rest<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        pull(self.0, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        required(pull(self.0, seed))
    }
}

/// A name alone, or an object with that name as its only key.
struct Variant<'a>(Token<'a>);

impl Inside for Variant<'_> {
    fn next(&mut self, take: Take) -> Result<()> {
        match self.0 {
            Token::Object(ref mut inside) => inside.next(take),
            Token::Text(name) | Token::Key(name) => {
                self.0 = Token::Null;
                take(Token::Text(name))
            }
            _ => Ok(()),
        }
    }
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<(S::Value, Self)> {
        Ok((required(pull(&mut self, seed))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(mut self) -> Result<()> {
        self.next(&mut |token| serde::Deserialize::deserialize(token))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<S::Value> {
        required(pull(&mut self, seed))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.newtype_variant_seed(FromArray(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Result<V::Value> {
        self.newtype_variant_seed(FromObject(visitor))
    }
}

struct FromArray<V>(V);

struct FromObject<V>(V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for FromArray<V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(
        self,
        token: D,
    ) -> std::result::Result<V::Value, D::Error> {
        token.deserialize_seq(self.0)
    }
}

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for FromObject<V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(
        self,
        token: D,
    ) -> std::result::Result<V::Value, D::Error> {
        token.deserialize_map(self.0)
    }
}

//! JSON as it is written: fields in their order, numbers with every digit, and of bounded size.

use std::fmt::Display;

use apache_avro::BigDecimal;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;

use super::MEMORY_LIMIT;

pub const TOO_LARGE: &str = "it holds more than Weir decodes in one record";
pub const TOO_DEEP: &str = "it is nested too deeply";
/// Printing a number takes time that grows with the square of its length.
const LONGEST_DECIMAL_BITS: u64 = 8_192;
const LARGEST_PLAIN_SCALE: u64 = 1_000;

pub type Written = Result<(), String>;

#[derive(Default)]
pub struct Json(Vec<u8>);

impl Json {
    pub fn of(write: impl FnOnce(&mut Self) -> Written) -> Result<String, String> {
        let mut json = Self::default();
        write(&mut json)?;
        String::from_utf8(json.0).map_err(|error| error.to_string())
    }

    pub fn object(&mut self, members: impl FnOnce(&mut Self) -> Written) -> Written {
        self.enclose(*b"{}", members)
    }

    pub fn array(&mut self, items: impl FnOnce(&mut Self) -> Written) -> Written {
        self.enclose(*b"[]", items)
    }

    pub fn key(&mut self, key: &str) -> Result<&mut Self, String> {
        self.text(key)?;
        self.0.push(b':');
        Ok(self)
    }

    pub fn value(&mut self, value: impl Serialize) -> Written {
        self.begin(0)?;
        serde_json::to_writer(&mut self.0, &value).map_err(|error| error.to_string())
    }

    pub fn text(&mut self, text: &str) -> Written {
        // A control character takes six bytes.
        self.begin(text.len() + 5 * text.bytes().filter(|byte| *byte < b' ').count())?;
        serde_json::to_writer(&mut self.0, text).map_err(|error| error.to_string())
    }

    pub fn shown(&mut self, value: impl Display) -> Written {
        self.text(&value.to_string())
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Written {
        self.text(&BASE64_STANDARD.encode(bytes))
    }

    /// JSON has no number for these three.
    pub fn float(&mut self, value: impl Into<f64> + Serialize + Copy) -> Written {
        match value.into() {
            f64::INFINITY => self.text("Infinity"),
            f64::NEG_INFINITY => self.text("-Infinity"),
            other if other.is_nan() => self.text("NaN"),
            _ => self.value(value),
        }
    }

    pub fn decimal(&mut self, value: &BigDecimal) -> Written {
        let (digits, scale) = value.as_bigint_and_scale();
        if digits.bits() > LONGEST_DECIMAL_BITS {
            return Err("a decimal in it is over 1 kB long".into());
        }
        let text = match scale.unsigned_abs() {
            ..=LARGEST_PLAIN_SCALE if scale >= 0 => value.to_plain_string(),
            _ => format!("{digits}e{}", -i128::from(scale)),
        };
        self.begin(text.len())?;
        self.0.extend(text.bytes());
        Ok(())
    }

    fn enclose(&mut self, ends: [u8; 2], inside: impl FnOnce(&mut Self) -> Written) -> Written {
        self.begin(0)?;
        self.0.push(ends[0]);
        inside(self)?;
        self.0.push(ends[1]);
        Ok(())
    }

    fn begin(&mut self, size: usize) -> Written {
        if self.0.len() + size > MEMORY_LIMIT {
            return Err(TOO_LARGE.into());
        }
        if !matches!(self.0.last(), None | Some(b'{' | b'[' | b':')) {
            self.0.push(b',');
        }
        Ok(())
    }
}

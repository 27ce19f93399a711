//! Whether a record holds some text.

use regex::bytes::{Regex, RegexBuilder};
use weir_shared::{
    input::Invalid,
    text::{count, number},
};

use super::content::Renderer;
use crate::kafka::Raw;

const LONGEST: usize = 1000;

pub struct Search {
    text: Regex,
    /// How many keys and values would not decode, and why the first would not.
    undecoded: Option<(u64, String)>,
}

impl Search {
    /// None for no text, which every record holds.
    pub fn new(text: &str) -> Result<Option<Self>, Invalid> {
        if text.len() > LONGEST {
            return Err(Invalid::new("search", format!("has at most {}", count(LONGEST, "byte"))));
        } else if text.is_empty() {
            return Ok(None);
        }
        let text = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        Ok(Some(Self {
            text: text.map_err(|error| Invalid::new("search", error))?,
            undecoded: None,
        }))
    }

    pub fn finds(&mut self, record: &Raw<'_>, renderer: &Renderer<'_>) -> bool {
        [record.key, record.value].into_iter().flatten().any(|bytes| self.is_in(bytes, renderer))
            || record.each_header().flatten().any(|(name, value)| {
                self.text.is_match(name.as_bytes())
                    || value.is_some_and(|it| self.text.is_match(it))
            })
    }

    /// What may have been missed.
    pub fn doubt(&self) -> Option<String> {
        let (failures, why) = self.undecoded.as_ref()?;
        let number = number(*failures);
        Some(format!(
            "Of the keys and values, {number} would not decode and were searched as bytes. The first: {why}."
        ))
    }

    fn is_in(&mut self, bytes: &[u8], renderer: &Renderer<'_>) -> bool {
        match renderer.decode(bytes) {
            Some(Ok(decoded)) => return self.text.is_match(decoded.json.as_bytes()),
            Some(Err(why)) => self.undecoded.get_or_insert((0, why)).0 += 1,
            None => {}
        }
        self.text.is_match(bytes)
    }
}

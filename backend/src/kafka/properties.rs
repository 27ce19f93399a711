//! A `client.properties`. Any value may be a secret, so this has no `Debug`, and a message shows a
//! value only through [`shown`].

use std::{collections::BTreeMap, env, path::Path};

use java_properties::PropertiesIter;
use weir_shared::input::{self, Invalid};

use crate::text_file;

/// How the keys that Weir reads begin.
const OURS: [&str; 6] = ["bootstrap.", "metadata.broker.", "security.", "ssl.", "sasl.", "https."];

#[derive(Default)]
pub struct Properties(BTreeMap<String, String>);

impl Properties {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let mut properties = Self::default();
        // The library would drop a last line that ends in a backslash. Java keeps it.
        let text = format!("{text}\n\n");
        PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8)
            // A pasted no-break space would hide `security.protocol`, and leave the line in clear.
            .read_into(|key, value| properties.extend([(input::tidy(&key).into(), value)]))
            .map_err(|error| {
                let line = error.line_number().unwrap_or(1);
                let cause = "has a \\u that is no Unicode escape; write a backslash as \\\\";
                Invalid::new(format!("line {line}"), cause)
            })?;
        if properties.0.keys().any(|key| key.contains('\0')) {
            return Err(Invalid::new("file", "has zero bytes, as UTF-16 does; save it as UTF-8"));
        }
        let mut joined =
            properties.0.keys().filter_map(|key| key.split_once(['\u{a0}', '\u{202f}']));
        if let Some((key, _)) = joined.find(|(key, _)| OURS.iter().any(|it| key.starts_with(it))) {
            return Err(Invalid::new(shown(key), "is followed by a no-break space; replace it"));
        }
        Ok(properties)
    }

    pub fn extend(&mut self, pairs: impl IntoIterator<Item = (String, String)>) {
        self.0.extend(pairs);
    }

    /// Trims values and fills in `${provider:path:key}`, as Kafka does.
    pub fn resolve(self) -> Result<Self, Invalid> {
        let resolve = |(key, value): (&String, &String)| {
            let is_ours = OURS.iter().any(|start| key.starts_with(start));
            let value = if is_ours { self.fill_in(value) } else { Ok(value.clone()) };
            let value = value.map_err(|cause| Invalid::new(shown(key), cause))?;
            let value = value.trim_matches(|c| c <= ' ');
            if is_ours && value.contains('\0') {
                return Err(Invalid::new(shown(key), "contains a NUL character"));
            }
            Ok((key.clone(), value.to_owned()))
        };
        self.0.iter().map(resolve).collect::<Result<_, _>>().map(Self)
    }

    /// Like [`Self::resolve`], for one key of another client's, when that client is needed.
    pub fn filled_in(&self, key: &str) -> Result<String, Invalid> {
        let value = self.fill_in(self.get(key).unwrap_or_default());
        Ok(value.map_err(|cause| Invalid::new(shown(key), cause))?.trim().to_owned())
    }

    /// An empty value counts as none.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.get_even_if_empty(key).filter(|value| !value.is_empty())
    }

    pub fn get_even_if_empty(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// The first of these spellings that has a value.
    pub fn first(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(key))
    }

    /// The keys that begin with `start`, without it, and their values.
    pub fn under<'a>(&'a self, start: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(key, value)| Some((key.strip_prefix(start)?, &**value)))
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool, Invalid> {
        let parse = |value: &str| value.to_lowercase().parse();
        let flag = self.get(key).map_or(Ok(default), parse);
        flag.map_err(|_| Invalid::new(key, "must be true or false"))
    }

    /// Refuses `key`, unless it is unset or has one of the `known` values.
    pub fn allow_only(&self, key: &str, known: &[&str]) -> Result<(), Invalid> {
        match self.get(key) {
            Some(value) if !known.iter().any(|one| one.eq_ignore_ascii_case(value)) => {
                Err(unsupported(key, value, known))
            }
            _ => Ok(()),
        }
    }

    fn fill_in(&self, mut value: &str) -> Result<String, String> {
        let mut filled = String::new();
        while let Some((before, rest)) = value.split_once("${")
            && let Some((reference, after)) = rest.split_once('}')
        {
            filled += before;
            filled += &self.provide(reference)?.unwrap_or_else(|| format!("${{{reference}}}"));
            value = after;
        }
        Ok(filled + value)
    }

    /// `None` if `reference` names no declared provider, and so is plain text.
    fn provide(&self, reference: &str) -> Result<Option<String>, String> {
        let mut declared = self.get("config.providers").unwrap_or_default().split(',');
        let parts = reference.split_once(':');
        let Some((name, rest)) = parts.filter(|(name, _)| declared.any(|one| one.trim() == *name))
        else {
            return Ok(None);
        };
        let (path, key) = rest.rsplit_once(':').unwrap_or(("", rest));
        let class = self.get(&format!("config.providers.{name}.class")).unwrap_or_default().trim();
        let value = match class.strip_prefix("org.apache.kafka.common.config.provider.") {
            Some("EnvVarConfigProvider") => env::var(key).ok(),
            Some("DirectoryConfigProvider") => Some(read_text(&Path::new(path).join(key))?),
            Some("FileConfigProvider") => {
                let file = Self::parse(&read_text(Path::new(path))?);
                file.map_err(|invalid| format!("{}, {invalid}", shown(path)))?.0.remove(key)
            }
            _ => {
                return Err(format!(
                    "the config provider \"{}\" is not supported; Weir has Kafka's \
                     FileConfigProvider, DirectoryConfigProvider and EnvVarConfigProvider",
                    shown(class)
                ));
            }
        };
        value.map(Some).ok_or_else(|| format!("${{{}}} has no value", shown(reference)))
    }
}

pub fn unsupported(key: &str, value: &str, known: &[&str]) -> Invalid {
    if value.starts_with(['"', '\'']) {
        return Invalid::new(key, "has quotes, which a properties file keeps; remove them");
    }
    let remedy = match known {
        [] => "remove the setting if the cluster can do without it".into(),
        [one] => format!("Weir has only {one}"),
        [most @ .., last] => format!("Weir has {} and {last}", most.join(", ")),
    };
    Invalid::new(key, format!("\"{}\" is not supported; {remedy}", shown(value)))
}

/// A name, path or address, unless a slip has put something there that may hold a secret: the next
/// line after a stray backslash, a key in place of its path, or `user:password@`.
pub fn shown(value: &str) -> &str {
    let is_suspect = value.contains(['=', '@', '"', '\n']) || value.contains("-----");
    if is_suspect || value.len() > 300 { "(not shown)" } else { value }
}

pub fn read_text(path: &Path) -> Result<String, String> {
    text_file::text(path).map_err(|cause| format!("{} {cause}", shown(&path.to_string_lossy())))
}

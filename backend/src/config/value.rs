//! The kinds of value in `weir.toml` that are more than their text.

use std::{
    cell::RefCell,
    env,
    ops::Deref,
    path::{Path, PathBuf},
};

use reqwest::Url;
use secrecy::SecretString;
use serde::Deserialize;
use toml::Value;

use crate::text_file;

thread_local! {
    /// Serde carries no context, and resolving a path while it is parsed gives a fault its line.
    static DIRECTORY: RefCell<PathBuf> = RefCell::default();
}

pub(super) fn relative_to<T>(directory: &Path, parse: impl FnOnce() -> T) -> T {
    DIRECTORY.set(directory.into());
    parse()
}

/// Relative to the configuration's own directory.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(from = "String")]
pub struct FilePath(PathBuf);

impl From<String> for FilePath {
    fn from(path: String) -> Self {
        Self(DIRECTORY.with_borrow(|directory| directory.join(path)))
    }
}

impl Deref for FilePath {
    type Target = Path;
    fn deref(&self) -> &Path {
        &self.0
    }
}

/// `"text"`, `{ env = "NAME" }` or `{ file = "PATH" }`. No fault quotes it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub struct Secret(SecretString);

impl TryFrom<Value> for Secret {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        const FORMS: &str = "write \"text\", { env = \"NAME\" } or { file = \"PATH\" }; \
                             a key with dots needs quotes";
        let text = match value {
            Value::String(text) => text,
            Value::Integer(number) => number.to_string(),
            Value::Boolean(switch) => switch.to_string(),
            Value::Table(table) if table.len() == 1 => match table.into_iter().next() {
                Some((key, Value::String(name))) if key == "env" => {
                    let text = env::var(&name).ok().filter(|text| !text.is_empty());
                    // Anything but a variable's usual kind of name may be the secret itself.
                    let is_name =
                        |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
                    let name = if name.chars().all(is_name) { &name } else { "of that name" };
                    text.ok_or_else(|| {
                        format!("the environment variable {name} is unset or empty")
                    })?
                }
                Some((key, Value::String(path))) if key == "file" && !path.contains("://") => {
                    // Editors and `echo` end a file with a line break, which is not part of it.
                    let whole = |text: &str| Ok(text.trim_end_matches(['\r', '\n']).to_owned());
                    text_file::read(&FilePath::from(path), whole).map_err(|why| why.to_string())?
                }
                _ => return Err(FORMS.into()),
            },
            _ => return Err(FORMS.into()),
        };
        Ok(Self(text.into()))
    }
}

impl Deref for Secret {
    type Target = SecretString;
    fn deref(&self) -> &SecretString {
        &self.0
    }
}

/// Serde's complaint without the value that it repeats, which may be a secret under the wrong key.
/// A misspelt word stays, so that it can be found in a list.
pub(super) fn unquoted(complaint: &str) -> String {
    let Some((found, expected)) = complaint.rsplit_once(", expected ") else {
        return complaint.into();
    };
    let is_word = |text: &str| text.chars().all(|c| c.is_ascii_alphabetic() || "-_ ".contains(c));
    match found.split_once(['"', '`']) {
        Some(("unknown field ", _)) | None => complaint.into(),
        Some(("unknown variant ", word)) if is_word(word.trim_end_matches('`')) => complaint.into(),
        Some((kind, _)) => format!("{}, expected {expected}", kind.trim_end()),
    }
}

/// Such as `https://tools.example.com/kafka`.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicUrl {
    /// Scheme, host and port, as a browser writes them in `Origin`.
    pub origin: String,
    pub host: String,
    pub base_path: String,
}

impl PublicUrl {
    /// `path` begins with a slash.
    pub fn link(&self, path: &str) -> String {
        format!("{}{}{path}", self.origin, self.base_path)
    }
}

impl TryFrom<String> for PublicUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.query().or(url.fragment()).is_none()
        };
        let url = Url::parse(text.trim()).ok().filter(is_plain);
        let url = url.ok_or("write an address such as https://tools.example.com/kafka")?;
        Ok(Self {
            origin: url.origin().ascii_serialization(),
            host: url.host_str().unwrap_or_default().into(),
            base_path: base_path(url.path())?,
        })
    }
}

/// With a leading slash and none at the end; empty for the root.
pub fn base_path(text: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.~".contains(c);
    let segments: Vec<_> = text.split('/').filter(|segment| !segment.is_empty()).collect();
    if !segments.iter().all(|segment| segment.chars().all(is_plain) && !segment.starts_with('.')) {
        return Err("use letters, digits and - _ . ~ between the slashes");
    }
    Ok(segments.iter().flat_map(|segment| ["/", segment]).collect())
}

//! The files of Kafka's own tools, as people really save them.

pub mod deletion;
pub mod election;
pub mod offsets;
pub mod reassignment;
pub mod topics;

use std::borrow::Cow;

use crate::{api::MAX_UPLOAD, input::Invalid, text};

/// A file's text: UTF-8, or UTF-16 with a byte-order mark as PowerShell writes it.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Invalid> {
    if bytes.len() > MAX_UPLOAD {
        let limit = text::bytes(MAX_UPLOAD as u64);
        return Err(Invalid::new("file", format!("is larger than the limit of {limit}")));
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (_, _, true) => Err(Invalid::new("file", "is not UTF-8 text; save it as UTF-8")),
    }
}

fn check_version(version: Option<i64>) -> Result<(), Invalid> {
    match version {
        None | Some(1) => Ok(()),
        Some(other) => Err(Invalid::new("version", format!("is {other}, but only 1 exists"))),
    }
}

/// A document on one line. Names, numbers and lists always serialise.
fn json_line(document: &impl serde::Serialize) -> String {
    serde_json::to_string(document).unwrap_or_default() + "\n"
}

/// Names the line of a JSON error first, as every other message about a file does.
fn json_error(error: serde_json::Error) -> Invalid {
    json_error_in("", "", error)
}

/// The same for an error in `part`, a slice of `text`.
fn json_error_in(text: &str, part: &str, error: serde_json::Error) -> Invalid {
    let (line, column, above) = (error.line(), error.column(), before(text, part));
    let indent = above.rsplit('\n').next().filter(|_| line == 1).map_or(0, str::len);
    let place = format!("line {} column {}", above.matches('\n').count() + line, indent + column);
    Invalid::new(place, error.to_string().replace(&format!(" at line {line} column {column}"), ""))
}

/// `line 7`, for a `part` that is a slice of `text`.
fn line_of(text: &str, part: &str) -> String {
    format!("line {}", before(text, part).matches('\n').count() + 1)
}

fn before<'a>(text: &'a str, part: &str) -> &'a str {
    text.get(..part.as_ptr().addr().saturating_sub(text.as_ptr().addr())).unwrap_or_default()
}

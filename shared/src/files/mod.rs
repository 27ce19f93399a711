//! The files of Kafka's own tools, as people really save them.

pub mod deletion;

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

/// Names the line of a JSON error first, as every other message about a file does.
fn json_error(error: serde_json::Error) -> Invalid {
    let place = format!("line {} column {}", error.line(), error.column());
    let message = error.to_string();
    Invalid::new(&place, message.trim_end_matches(&format!(" at {place}")))
}

/// `line 7`, for a `part` that is a slice of `text`.
fn line_of(text: &str, part: &str) -> String {
    let start = part.as_ptr().addr().saturating_sub(text.as_ptr().addr());
    format!("line {}", text.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1)
}

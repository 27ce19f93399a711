//! The files of Kafka's own tools, as people really save them.

pub mod deletion;
pub mod election;
mod json;
pub mod offsets;
pub mod reassignment;
mod sheet;
pub mod topics;

use std::borrow::Cow;

pub use self::sheet::as_text;
use crate::{api::MAX_UPLOAD, input::Invalid, plan::MAX_ITEMS, text};

/// A file's text: UTF-8, or UTF-16 with a byte-order mark as PowerShell writes it.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Invalid> {
    if bytes.len() > MAX_UPLOAD {
        let limit = text::bytes(MAX_UPLOAD as u64);
        return Err(Invalid::new("file", format!("is larger than the limit of {limit}")));
    }
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    match text.matches(char::REPLACEMENT_CHARACTER).next().filter(|_| is_damaged) {
        Some(first) => {
            let line = line_of(&text, first);
            Err(Invalid::new("file", format!("is not UTF-8 text, in {line}; save it as UTF-8")))
        }
        None => Ok(text),
    }
}

/// What to add to a parser's complaint about `text`, where a word processor or a chat has put
/// something in that looks right and is not.
pub fn slip(text: &str) -> &'static str {
    match () {
        () if text.contains(['“', '”', '„', '‘', '’']) => "; replace its curly quotes",
        () if text.contains(['\u{a0}', '\u{202f}']) => "; replace its no-break spaces",
        () if text.contains('\0') => "; it has zero bytes, as UTF-16 does: save it as UTF-8",
        () => "",
    }
}

fn check_rows(rows: usize) -> Result<(), Invalid> {
    let cause = || format!("has more than {}; split it", text::count(MAX_ITEMS, "row"));
    if rows > MAX_ITEMS { Err(Invalid::new("file", cause())) } else { Ok(()) }
}

/// `line 7`, for a `part` that is a slice of `text`.
fn line_of(text: &str, part: &str) -> String {
    format!("line {}", lines(before(text, part)) + 1)
}

/// How many lines end in `text`, in any system's way.
fn lines(text: &str) -> usize {
    text.matches(['\n', '\r']).count() - text.matches("\r\n").count()
}

fn before<'a>(text: &'a str, part: &str) -> &'a str {
    text.get(..part.as_ptr().addr().saturating_sub(text.as_ptr().addr())).unwrap_or_default()
}

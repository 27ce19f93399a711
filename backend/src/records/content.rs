//! Bytes as text, JSON or hex.

use itertools::Itertools;
use tokio::runtime::Handle;
use weir_shared::{
    audit::clip,
    records::{Content, Format, Header, Record},
    text::count,
};

use super::json;
use crate::{cluster::Cluster, kafka::Raw, registry::Decoded};

/// What a list shows of a key or value, in bytes of text.
const CLIP: usize = 1000;
/// The same for a header's name or value.
const HEADER_CLIP: usize = 200;
const LISTED_HEADERS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Clipped,
    /// Whole, and as it was written.
    Whole,
    /// Up to so many bytes of text, with JSON indented.
    Indented(usize),
    /// Up to so many bytes of text, and all in hex.
    Hex(usize),
}

/// For a blocking thread of the runtime.
pub struct Renderer<'a> {
    cluster: &'a Cluster,
    extent: Extent,
}

impl<'a> Renderer<'a> {
    pub fn new(cluster: &'a Cluster, extent: Extent) -> Self {
        Self { cluster, extent }
    }

    pub fn record(&self, raw: &Raw<'_>) -> Record {
        let (mut headers, mut unlisted, mut unreadable) = (Vec::new(), 0_u64, 0_u64);
        for header in raw.each_header() {
            match header {
                Ok(_) if headers.len() >= self.room(LISTED_HEADERS) => unlisted += 1,
                Ok((name, value)) => headers.push(Header {
                    name: clip(name, self.room(HEADER_CLIP)).into_owned(),
                    value: value.map(|bytes| self.plain(bytes, self.room(HEADER_CLIP))),
                }),
                Err(_) => unreadable += 1,
            }
        }
        let remarks = [
            (unlisted, "that only the whole record shows"),
            (unreadable, "whose name is not UTF-8"),
        ];
        let remarks = remarks.into_iter().filter(|(headers, _)| *headers > 0);
        let remark =
            remarks.map(|(n, why)| format!("Left out: {} {why}.", count(n, "header"))).join(" ");
        Record {
            partition: raw.partition,
            offset: raw.offset,
            timestamp: raw.timestamp,
            key: raw.key.map(|bytes| self.content(bytes)),
            value: raw.value.map(|bytes| self.content(bytes)),
            headers,
            remark: Some(remark).filter(|remark| !remark.is_empty()),
        }
    }

    /// None where no schema applies.
    pub fn decode(&self, bytes: &[u8]) -> Option<Result<Decoded, String>> {
        let registry = self.cluster.registry.as_ref().filter(|_| bytes.first() == Some(&0))?;
        Handle::current().block_on(registry.decode(bytes))
    }

    fn content(&self, bytes: &[u8]) -> Content {
        let room = self.room(CLIP);
        match (!self.is_hex()).then(|| self.decode(bytes)).flatten() {
            None => self.plain(bytes, room),
            Some(Ok(Decoded { json, schema })) => {
                let content = self.text(Format::Json, &json, room);
                Content { size: bytes.len() as u64, schema: Some(schema), ..content }
            }
            Some(Err(problem)) => Content { problem: Some(problem), ..hex(bytes, room) },
        }
    }

    fn plain(&self, bytes: &[u8], room: usize) -> Content {
        // A small number in binary is valid UTF-8 too. An escape is common in coloured logs.
        let is_binary = |byte: &u8| *byte < b' ' && !matches!(byte, b'\t' | b'\n' | b'\r' | 0x1b);
        match str::from_utf8(bytes) {
            Ok(text) if !self.is_hex() && !bytes.iter().take(CLIP).any(is_binary) => self.text(
                if json::is_document(text) { Format::Json } else { Format::Text },
                text,
                room,
            ),
            _ => hex(bytes, room),
        }
    }

    fn text(&self, format: Format, whole: &str, room: usize) -> Content {
        let shown = &whole[..whole.floor_char_boundary(room)];
        let indents = format == Format::Json && matches!(self.extent, Extent::Indented(_));
        let text = indents.then(|| json::indent(shown)).flatten().unwrap_or_else(|| shown.into());
        let (size, clipped) = (whole.len() as u64, shown.len() < whole.len());
        Content { format, text, size, clipped, schema: None, problem: None }
    }

    fn room(&self, in_a_list: usize) -> usize {
        match self.extent {
            Extent::Clipped => in_a_list,
            Extent::Whole => usize::MAX,
            Extent::Indented(room) | Extent::Hex(room) => room,
        }
    }

    fn is_hex(&self) -> bool {
        matches!(self.extent, Extent::Hex(_))
    }
}

fn hex(bytes: &[u8], room: usize) -> Content {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let shown = &bytes[..bytes.len().min(room / 3)];
    let mut text = String::with_capacity(3 * shown.len());
    for byte in shown {
        text.push(DIGITS[usize::from(byte >> 4)].into());
        text.push(DIGITS[usize::from(byte & 15)].into());
        text.push(' ');
    }
    text.pop();
    let (size, clipped) = (bytes.len() as u64, shown.len() < bytes.len());
    Content { format: Format::Hex, text, size, clipped, schema: None, problem: None }
}

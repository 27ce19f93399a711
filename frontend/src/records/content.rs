//! Keys, values and headers as text, in which nothing is invisible or changes the direction.

use weir_shared::records::{Content, Format};

use crate::ui::{self, Cell, Tone};

/// The most bytes of text that are drawn in a row, and in an open record.
const IN_A_ROW: usize = 240;
const IN_FULL: usize = 48 * 1024;
/// Each piece is an element, and too many would stall the page.
const MOST_PIECES: usize = 5000;
/// Longer JSON is not coloured, as that could use the pieces up.
const COLOURED: usize = 12 * 1024;

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Line,
    /// Outside its strings, where they mean nothing, JSON holds no tab or line break.
    JsonLine,
    Block,
    Json,
}

/// For a row, with each occurrence of `sought` marked.
pub fn preview(content: &Content, sought: &str) -> Cell {
    if content.size == 0 {
        return empty();
    }
    let (class, manner) = match content.format {
        Format::Json => ("content json", Manner::JsonLine),
        Format::Text => ("content", Manner::Line),
        Format::Hex => ("content muted", Manner::Line),
    };
    let (mut pieces, is_cut) = pieces(&content.text, IN_A_ROW, manner, sought);
    pieces.extend((is_cut || content.clipped).then(|| ui::muted("…")));
    ui::group(class, pieces)
}

/// For an open record, and whether that is only the beginning.
pub fn whole(content: &Content) -> (Cell, bool) {
    let text = &content.text;
    let (class, (cells, is_cut)) = match content.format {
        _ if content.size == 0 => return (empty(), false),
        Format::Hex => ("content dump", (dump(text), text.len() > IN_FULL)),
        Format::Json if text.len() <= COLOURED => {
            ("content", pieces(text, IN_FULL, Manner::Json, ""))
        }
        Format::Json | Format::Text => ("content", pieces(text, IN_FULL, Manner::Block, "")),
    };
    (ui::group(class, cells), is_cut || content.clipped)
}

/// For other words that come from a record, such as a header's name.
pub fn words(class: &'static str, text: &str) -> Cell {
    let (mut pieces, is_cut) = pieces(text, IN_FULL, Manner::Line, "");
    pieces.extend(is_cut.then(|| ui::muted("…")));
    ui::group(class, pieces)
}

pub fn tombstone() -> Cell {
    ui::badge(Tone::Warning, "tombstone")
}

/// Outlined, so that it cannot be taken for the text `null`.
pub fn null() -> Cell {
    ui::styled("absent", "null")
}

fn empty() -> Cell {
    ui::styled("absent", "empty")
}

/// Runs of characters that are drawn alike, and whether they stop short of the end.
fn pieces(text: &str, limit: usize, manner: Manner, sought: &str) -> (Vec<Cell>, bool) {
    let mut runs = Vec::<(&str, String)>::new();
    // Blanks at either end would not be seen.
    let inner = text.len() - text.trim_ascii_start().len()..text.trim_ascii_end().len();
    let (mut class, mut class_ends, mut is_cut) = ("", 0, false);
    for (at, letter) in text.char_indices() {
        is_cut = at >= limit || runs.len() >= MOST_PIECES;
        if is_cut {
            break;
        }
        if at >= class_ends {
            let rest = text.get(at..).unwrap_or_default();
            let (next, length) = match rest.get(..sought.len()) {
                Some(start) if !sought.is_empty() && start.eq_ignore_ascii_case(sought) => {
                    ("found", sought.len())
                }
                _ if manner == Manner::Json => token(rest),
                _ => ("", 0),
            };
            (class, class_ends) = (next, at + length);
        }
        let sign = match letter {
            '\n' | '\t' if manner != Manner::Line && inner.contains(&at) => None,
            '\r' if manner == Manner::JsonLine => None,
            '\n' => Some("\\n".into()),
            '\t' => Some("\\t".into()),
            '\r' => Some("\\r".into()),
            ' ' => (!inner.contains(&at)).then(|| "·".into()),
            _ => is_unseen(letter).then(|| format!("U+{:04X}", u32::from(letter))),
        };
        match (sign, runs.last_mut()) {
            (Some(sign), _) => runs.push(("sign", sign)),
            (None, Some((last, run))) if *last == class => run.push(letter),
            (None, _) => runs.push((class, letter.into())),
        }
    }
    (runs.into_iter().map(|(class, run)| ui::styled(class, run)).collect(), is_cut)
}

/// The class and the length of the name or string with which `json` begins.
fn token(json: &str) -> (&'static str, usize) {
    let mut bytes = json.bytes();
    match bytes.next() {
        Some(b'"') => {}
        Some(b'-' | b'+' | b'.' | b'0'..=b'9' | b'E' | b'a'..=b'z') => return ("literal", 0),
        _ => return ("", 0),
    }
    while let Some(byte) = bytes.next().filter(|byte| *byte != b'"') {
        if byte == b'\\' {
            bytes.next();
        }
    }
    let length = json.len() - bytes.len();
    (if bytes.next() == Some(b':') { "property" } else { "string" }, length)
}

/// Controls, spaces other than the plain one, and what Unicode lets a font draw as nothing, which
/// includes every character that sets the direction.
fn is_unseen(letter: char) -> bool {
    letter.is_control()
        || letter.is_whitespace()
        || matches!(u32::from(letter),
            0xAD | 0x34F | 0x61C | 0x115F..=0x1160 | 0x17B4..=0x17B5 | 0x180B..=0x180F
            | 0x200B..=0x200F | 0x202A..=0x202E | 0x2060..=0x206F | 0x2800 | 0x3164
            | 0xFE00..=0xFE0F | 0xFEFF | 0xFFA0 | 0xFFF0..=0xFFFC | 0x1BCA0..=0x1BCA3
            | 0x1D173..=0x1D17A | 0xE0000..=0xE0FFF)
}

/// Three columns: the position, sixteen bytes, and those of them that are ASCII.
fn dump(hex: &str) -> Vec<Cell> {
    let [mut positions, mut bytes, mut letters] = [const { String::new() }; 3];
    for (at, digits) in hex.split(' ').take(IN_FULL / 3).enumerate() {
        if at % 16 == 0 {
            positions += &format!("{at:04x}\n");
        }
        let byte = u8::from_str_radix(digits, 16).ok().filter(u8::is_ascii_graphic);
        letters.push(byte.map_or('.', char::from));
        bytes += digits;
        if at % 16 == 15 {
            bytes.push('\n');
            letters.push('\n');
        } else {
            bytes.push(' ');
        }
    }
    vec![ui::styled("muted minor", positions), ui::text(bytes), ui::styled("muted minor", letters)]
}

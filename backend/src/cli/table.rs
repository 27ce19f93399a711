//! Columns of text, aligned. A table can have a hundred thousand rows.

use core::fmt::NumBuffer;
use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

const GAP: usize = 2;

pub enum Cell<'a> {
    Text(Cow<'a, str>),
    /// Spelt straight into the table, which spares a long one most of its allocations.
    Number(i64),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

/// Adds a blank line, `headings` and `rows` to `text`; nothing if there are no rows. A last column
/// `NOTE` is left out where no row has a note.
pub fn write<'a, S: Into<Cell<'a>>, const N: usize>(
    text: &mut String,
    headings: [&str; N],
    rows: impl Iterator<Item = [S; N]>,
) {
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return;
    }
    // All cells in one text, and for each where it ends and how wide it is.
    let (mut cells, mut extents, mut widths) = (String::new(), Vec::new(), [0; N]);
    let mut add = |column: usize, cell: &str| {
        let start = cells.len();
        let width = if is_plain(cell) {
            cells.push_str(cell);
            cell.len()
        } else {
            cells.push_str(&harmless(cell));
            cells[start..].width()
        };
        widths[column] = widths[column].max(width);
        extents.push((cells.len(), width));
    };
    headings.iter().enumerate().for_each(|(column, heading)| add(column, heading));
    let mut hides_last = headings.last() == Some(&"NOTE");
    for row in rows {
        let row = row.map(S::into);
        hides_last &= matches!(row.last(), Some(Cell::Text(text)) if text.is_empty());
        for (column, cell) in row.iter().enumerate() {
            match cell {
                Cell::Text(text) => add(column, text),
                Cell::Number(number) => add(column, number.format_into(&mut NumBuffer::new())),
            }
        }
    }
    let columns = N - usize::from(hides_last);
    let blank = " ".repeat(widths.iter().sum::<usize>() + N * GAP);
    text.push('\n');
    let mut start = 0;
    for line in extents.chunks(N) {
        let mut owed = 0;
        for (column, (&(end, width), most)) in line.iter().zip(widths).enumerate() {
            if end > start && column < columns {
                text.push_str(&blank[..std::mem::take(&mut owed)]);
                text.push_str(&cells[start..end]);
            }
            (owed, start) = (owed + most - width + GAP, end);
        }
        text.push('\n');
    }
}

/// A group's name can hold anything, and must not drive the terminal or forge a line.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if is_plain(text) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if weir_shared::text::is_steering(c) {
            safe.extend(c.escape_default())
        } else {
            safe.push(c)
        }
    }
    safe.into()
}

fn is_plain(text: &str) -> bool {
    // With no early exit, the compiler checks many bytes at once.
    text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn columns_line_up_on_a_terminal_and_no_line_ends_in_spaces() {
        let mut text = String::new();
        let rows = [["日本", "", "x"], ["a\tb\n", "1", ""]];
        super::write(&mut text, ["NAME", "N", "NOTE"], rows.into_iter());
        assert_eq!(text, "\nNAME    N  NOTE\n日本       x\na\\tb\\n  1\n");
    }

    #[test]
    fn a_column_of_no_notes_is_left_out() {
        let mut text = String::new();
        super::write(&mut text, ["NAME", "NOTE"], [["a", ""], ["b", ""]].into_iter());
        assert_eq!(text, "\nNAME\na\nb\n");
    }
}

//! Columns of text, aligned. A table can have a hundred thousand rows, so cells are not copied.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

const GAP: usize = 2;

/// Adds a blank line, `headings` and `rows` to `text`; nothing if there are no rows.
pub fn write<S: AsRef<str>, const N: usize>(
    text: &mut String,
    headings: [&str; N],
    rows: impl Iterator<Item = [S; N]>,
) {
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() {
        return;
    }
    let lines = || {
        let rows = rows.iter().map(|row| row.each_ref().map(AsRef::as_ref));
        [headings].into_iter().chain(rows).map(|line| line.map(measured))
    };
    let mut widths = [0; N];
    for line in lines() {
        widths.iter_mut().zip(line).for_each(|(most, (_, width))| *most = width.max(*most));
    }
    text.push('\n');
    for line in lines() {
        let mut owed = 0;
        for ((cell, width), most) in line.into_iter().zip(widths) {
            if !cell.is_empty() {
                text.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed)));
                text.push_str(&cell);
            }
            owed += most - width + GAP;
        }
        text.push('\n');
    }
}

fn measured(cell: &str) -> (Cow<'_, str>, usize) {
    if is_plain(cell) {
        return (cell.into(), cell.len());
    }
    let cell = harmless(cell);
    let width = cell.width();
    (cell, width)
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
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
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
}

//! Standard output for files and documents, which hold names as they are.

use std::io::{self, IsTerminal, Write};

use weir_shared::text::is_steering;

/// A pipe or a file gets every byte. A terminal gets what it would act on as JSON's escapes.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut out = io::stdout();
        if !out.is_terminal() {
            return out.write(bytes);
        }
        let mut shown = String::new();
        for c in String::from_utf8_lossy(bytes).replace("\r\n", "\n").chars() {
            match is_steering(c) && !matches!(c, '\n' | '\t') {
                true => shown += &format!("\\u{:04x}", u32::from(c)),
                false => shown.push(c),
            }
        }
        out.write_all(shown.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

//! What goes to standard output and standard error.

use std::io::{self, Write};

use jiff::tz::TimeZone;
use serde::Serialize;
use weir_shared::{api::Problem, facts::Gap, ids::Timestamp, input::Invalid};

use super::{
    stdout::Stdout,
    table::{self, harmless},
};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Failures to write are ignored throughout: a closed pipe must not end a run half-way.
#[derive(Clone, Copy)]
pub struct Output {
    format: Format,
    /// Standard output is kept for a file of Kafka's.
    aside: bool,
}

impl Output {
    pub fn new(format: Format) -> Self {
        Self { format, aside: false }
    }

    pub fn is_json(&self) -> bool {
        self.format == Format::Json
    }

    /// With text for people on standard error, to make way for [`Self::data`].
    pub fn aside(self) -> Self {
        Self { aside: true, ..self }
    }

    /// The same, for a `flag` whose whole purpose is that data.
    pub fn for_data(self, flag: &str) -> Result<Self, Invalid> {
        match self.format {
            Format::Text => Ok(self.aside()),
            Format::Json => Err(Invalid::new(flag, "does not go with --output json")),
        }
    }

    /// A file's text, exactly.
    pub fn data(&self, text: &str) {
        match self.format {
            Format::Text => drop(Stdout.write_all(text.as_bytes())),
            Format::Json => self.write(text.as_bytes()),
        }
    }

    /// A line for people. It makes way when standard output carries a document.
    pub fn say(&self, line: impl AsRef<str>) {
        self.write(format!("{}\n", harmless(line.as_ref())).as_bytes());
    }

    /// A line for people that is no part of the answer.
    pub fn warn(&self, line: impl AsRef<str>) {
        let _ = writeln!(io::stderr(), "{}", harmless(line.as_ref()));
    }

    /// Columns under `headings`, after a blank line. Nothing if there are no rows.
    pub fn table<const N: usize>(
        &self,
        headings: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) {
        let mut text = String::new();
        table::write(&mut text, headings, rows);
        self.print(&text);
    }

    /// Text for people that `table::write` and `harmless` have made.
    pub fn print(&self, text: &str) {
        self.write(text.as_bytes());
    }

    /// The API's own document, with `--output json`.
    pub fn document(&self, value: &impl Serialize) {
        if self.format == Format::Json {
            let mut json = serde_json::to_vec(value).unwrap_or_default();
            json.push(b'\n');
            let _ = Stdout.write_all(&json);
        }
    }

    /// Says why some `things` may be missing from a list, and gives whether it is whole.
    pub fn report_gap(&self, things: &str, gap: Option<&Gap>) -> bool {
        self.note_scope(things, gap == Some(&Gap::OutOfScope));
        let fault = gap.filter(|gap| **gap != Gap::OutOfScope);
        fault
            .inspect(|gap| self.warn(format!("error: Some {things} may be missing: {gap}")))
            .is_none()
    }

    /// What a person's roles hide is no failure, but must not pass for all that there is.
    pub fn note_scope(&self, things: &str, hidden: bool) {
        if hidden {
            self.warn(format!("note: The {things} outside the scope of your roles are left out."));
        }
    }

    /// Scripts for Kafka's tools pass `--timeout`. It is not worth failing them for.
    pub fn note_timeout(&self, timeout: Option<u64>) {
        if timeout.is_some() {
            self.warn("warning: --timeout has no effect: Weir has time limits of its own.");
        }
    }

    pub fn fail(&self, problem: &Problem) {
        self.warn(format!("error: {problem}"));
        self.document(problem);
    }

    fn write(&self, text: &[u8]) {
        let _ = match self.format {
            Format::Text if !self.aside => io::stdout().write_all(text),
            Format::Text | Format::Json => io::stderr().write_all(text),
        };
    }
}

/// A value, or `-` where there is none.
pub fn cell(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}

pub fn local_time(at: Timestamp) -> String {
    let time = jiff::Timestamp::from_millisecond(at.0).unwrap_or_default();
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
}

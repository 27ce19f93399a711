//! Records on standard output.

use std::io::{self, BufWriter, Write};

use itertools::Itertools;
use weir_shared::{
    api::{Problem, ProblemCode},
    records::{Content, Format, Record, RecordPage},
};

use crate::{
    cli::{Exit, output::Output, stdout::Stdout, table::harmless},
    error::Result,
};

/// Prints records as they come, so that memory does not grow with their number.
pub struct Printer {
    out: Output,
    stdout: BufWriter<Stdout>,
    /// A follower has no end, so its JSON is a document a line. Any other has one in all.
    is_endless: bool,
    printed: u64,
    /// The rest of that one document.
    summary: RecordPage,
    failure: Option<io::Error>,
}

impl Printer {
    pub fn new(out: Output, is_endless: bool) -> Self {
        let stdout = BufWriter::with_capacity(64 << 10, Stdout);
        Self { out, stdout, is_endless, printed: 0, summary: RecordPage::default(), failure: None }
    }

    /// Gives whether standard output is still open.
    pub fn print(&mut self, mut page: RecordPage) -> bool {
        page.notes.iter().for_each(|note| self.out.warn(format!("note: {note}")));
        self.failure = self.failure.take().or_else(|| self.write(&page).err());
        if !self.is_endless {
            page.notes.splice(..0, self.summary.notes.drain(..));
            self.summary = RecordPage { records: vec![], ..page };
        }
        self.failure.is_none()
    }

    fn write(&mut self, page: &RecordPage) -> io::Result<()> {
        if self.out.is_json() && self.is_endless {
            serde_json::to_writer(&mut self.stdout, page)?;
            writeln!(self.stdout)?;
            return self.stdout.flush();
        }
        for record in &page.records {
            if self.out.is_json() {
                self.stdout.write_all(if self.printed == 0 { OPENING } else { "," }.as_bytes())?;
                serde_json::to_writer(&mut self.stdout, record)?;
            } else {
                let line = columns(record).iter().map(|column| harmless(column)).join("\t");
                writeln!(self.stdout, "{}", line.trim_end_matches('\t'))?;
            }
            self.printed += 1;
        }
        self.stdout.flush()
    }

    pub fn finish(mut self, read: Result<()>) -> Result<Exit> {
        let error = match read {
            Err(error) if self.printed == 0 => return Err(error),
            read => read.err().map(|error| error.to_string()),
        };
        error.iter().for_each(|error| self.out.warn(format!("error: {error}")));
        let is_whole = error.is_none() && !self.summary.is_partial;
        if self.out.is_json() && !self.is_endless && self.failure.is_none() {
            let summary = RecordPage { error, is_last: true, ..self.summary };
            let json = serde_json::to_string(&summary).unwrap_or_default();
            let rest = if self.printed == 0 { &json } else { json.trim_start_matches(OPENING) };
            self.failure = writeln!(self.stdout, "{rest}").and_then(|()| self.stdout.flush()).err();
        }
        match self.failure.filter(|failure| failure.kind() != io::ErrorKind::BrokenPipe) {
            Some(failure) => {
                Err(Problem::new(ProblemCode::Internal, format!("Cannot write: {failure}")).into())
            }
            None => Ok(Exit::done_if(is_whole)),
        }
    }
}

/// How a [`RecordPage`] begins.
const OPENING: &str = r#"{"records":["#;

/// Place, time, key, value, headers and remarks.
pub fn columns(record: &Record) -> [String; 6] {
    let time = record.timestamp.and_then(|time| jiff::Timestamp::from_millisecond(time.0).ok());
    let mut headers =
        record.headers.iter().map(|one| format!("{}={}", one.name, shown(&one.value)));
    let problems = [&record.key, &record.value].into_iter().flatten().flat_map(|it| &it.problem);
    let problems = problems.map(|problem| format!("Not decoded: {problem}."));
    [
        format!("{}@{}", record.partition, record.offset),
        time.map_or_else(|| "-".into(), |time| format!("{time:.3}")),
        shown(&record.key),
        shown(&record.value),
        headers.join(", "),
        problems.chain(record.remark.clone()).join(" "),
    ]
}

fn shown(content: &Option<Content>) -> String {
    let Some(Content { format, text, clipped, .. }) = content else { return "(null)".into() };
    let more = if *clipped { "…" } else { "" };
    match format {
        _ if text.is_empty() => "(empty)".into(),
        Format::Hex => format!("(hex) {text}{more}"),
        Format::Text | Format::Json => format!("{text}{more}"),
    }
}

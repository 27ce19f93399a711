//! Rows and cells, as spreadsheets write and read them.

use std::iter::from_fn;

use csv::{ReaderBuilder, StringRecord};

use crate::input;

/// One more than a spreadsheet has.
const MOST_COLUMNS: usize = 16_385;

/// A row that is not blank.
pub struct Record<'a> {
    /// The row as it stands in the file.
    pub source: &'a str,
    pub cells: Vec<String>,
}

impl Record<'_> {
    /// The cells without the empty columns that a spreadsheet leaves on either side.
    pub fn filled(&self) -> &[String] {
        let first = self.cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
        let last = self.cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
        self.cells.get(first..=last).unwrap_or_default()
    }
}

/// A cell loses the spaces around it, unless they are inside its quotes.
pub fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record<'_>> {
    let mut builder = ReaderBuilder::new();
    let builder = builder.has_headers(false).flexible(true).delimiter(delimiter);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), StringRecord::new());
    let all = from_fn(move || {
        let start = usize::try_from(reader.position().byte()).ok()?;
        // Valid text in memory, with rows of any length, gives the reader nothing to fail on.
        reader.read_record(&mut record).ok().filter(|is_there| *is_there)?;
        let end = usize::try_from(reader.position().byte()).ok()?;
        let source = text.get(start..end).unwrap_or(text).trim_start_matches(['\r', '\n']);
        // A search for each of thousands of cells would take long, and such a row is no use.
        let may_be_a_row = record.len() < 100;
        let tidy = |cell: &str| {
            let quoted = || source.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
            let bare = unpadded(cell);
            if bare != cell && may_be_a_row && quoted() { cell } else { bare }.to_owned()
        };
        let beyond = record.iter().skip(MOST_COLUMNS).find(|cell| !cell.trim().is_empty());
        let cells = record.iter().take(MOST_COLUMNS).chain(beyond).map(tidy);
        Some(Record { source, cells: cells.collect() })
    });
    let is_fence = |record: &Record| record.cells.len() == 1 && record.source.starts_with("```");
    all.filter(move |it| !is_fence(it) && it.cells.iter().any(|cell| !cell.trim().is_empty()))
}

/// A space before an opening quote makes the reader keep the quotes.
fn unpadded(cell: &str) -> &str {
    let trimmed = cell.trim();
    let inner = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|_| cell.starts_with(char::is_whitespace)).unwrap_or(trimmed)
}

/// A name as a row's first cell. `csv`'s writer would bring the parser of floats into the page.
pub fn first_cell(name: &str) -> String {
    // Where a spreadsheet splits at semicolons or tabs, a formula could begin after one. Quotes
    // also tell a name's own spaces from stray ones.
    match name.contains([',', ';', '\t', '"', '\r', '\n']) || name != input::tidy(name) {
        true => format!("\"{}\"", as_text(name).replace('"', "\"\"")),
        false => as_text(name),
    }
}

/// A cell that a spreadsheet shows and does not run.
pub fn as_text(cell: &str) -> String {
    if is_formula(cell) { format!("'{cell}") } else { cell.into() }
}

/// The other way round.
pub fn unmarked(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}

/// Whether a spreadsheet could run this name, so that it is written after an apostrophe. A plain
/// name with a leading dash can run nothing, and stays readable for Kafka's tool.
fn is_formula(name: &str) -> bool {
    let name = name.trim_start_matches('\'');
    let is_plain = name.starts_with('-') && input::check_topic_name(name).is_ok();
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    (name.starts_with(['\t', '\r']) || name.trim_start().starts_with(signs)) && !is_plain
}

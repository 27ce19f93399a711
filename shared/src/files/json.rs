//! What Kafka's JSON files have in common: one document, which holds a list of rows.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{before, check_rows, line_of, lines, reassignment::PROPOSED, slip};
use crate::{
    ids::PartitionId,
    input::{self, Invalid},
};

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    version: Option<Number<'a>>,
    #[serde(borrow)]
    partitions: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    topics: Option<Vec<&'a RawValue>>,
}

/// As it was written, so that it is read exactly, and in quotes too.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Number<'a>(#[serde(borrow)] &'a RawValue);

impl Number<'_> {
    pub fn text(&self) -> &str {
        self.0.get().trim_matches('"')
    }

    pub fn partition(&self) -> Result<PartitionId, Invalid> {
        input::partition(self.text()).map_err(|fault| fault.at("partition"))
    }
}

/// Gives `take` each row of the list of this `noun`. Its fault gets the line of the field that it
/// names, or else of the row.
pub fn rows<'a, R: Deserialize<'a>>(
    text: &'a str,
    noun: &str,
    mut take: impl FnMut(R) -> Result<(), Invalid>,
) -> Result<(), Invalid> {
    let document = meant_document(text)?;
    let file: File = serde_json::from_str(document).map_err(|why| fault(text, document, why))?;
    if let Some(version) = file.version.map(|it| input::whole_number("version", it.text()))
        && let Some(other) = Some(version?).filter(|version| *version != 1)
    {
        return Err(Invalid::new("version", format!("is {other}, but only 1 exists")));
    }
    let rows = if noun == "topic" { file.topics } else { file.partitions }.unwrap_or_default();
    if rows.is_empty() {
        return Err(Invalid::new(format!("{noun}s"), format!("lists no {noun}")));
    }
    check_rows(rows.len())?;
    rows.iter().map(|row| row.get()).try_for_each(|source| {
        let row = serde_json::from_str(source).map_err(|why| fault(text, source, why))?;
        take(row).map_err(|fault| {
            let field = source.matches(&format!("\"{}\"", fault.place)).next();
            Invalid::new(line_of(text, field.unwrap_or(source)), fault)
        })
    })
}

/// A document on one line. Names, numbers and lists always serialise.
pub fn line(document: &impl Serialize) -> String {
    serde_json::to_string(document).unwrap_or_default() + "\n"
}

/// The one document among titles, code fences and what Kafka's tools print around it. Of the two
/// that `--generate` prints, the proposed one.
fn meant_document(text: &str) -> Result<&str, Invalid> {
    let (mut rest, mut documents) = (text, Vec::new());
    while let Some((prose, json)) = rest.find(['{', '}']).map(|start| rest.split_at(start))
        && documents.len() < 3
    {
        if documents.is_empty() && prose.trim_end().ends_with('[') {
            let cause = "begins a list; Kafka's file is an object that holds the list";
            return Err(Invalid::new(line_of(text, json), cause));
        }
        let document = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(json))
            .map_err(|why| fault(text, json, why))?
            .get();
        documents.push((prose, document));
        rest = json.get(document.len()..).unwrap_or_default();
    }
    if let Some(heading) = rest.matches(PROPOSED).next().filter(|_| documents.len() < 3) {
        return Err(Invalid::new(line_of(text, heading), "no proposal follows this heading"));
    }
    match documents[..] {
        [] => Err(Invalid::new("file", "holds no JSON document")),
        [(_, only)] => Ok(only),
        [(first, _), (second, proposal)]
            if !first.contains(PROPOSED) && second.contains(PROPOSED) =>
        {
            Ok(proposal)
        }
        [.., (_, last)] => {
            let cause = "another JSON document starts here; keep only the one that is meant";
            Err(Invalid::new(line_of(text, last), cause))
        }
    }
}

/// An error in `part`, a slice of `text`, with its line first as in every message about a file.
fn fault(text: &str, part: &str, error: serde_json::Error) -> Invalid {
    let (line, column, above) = (error.line(), error.column(), before(text, part));
    let indent = above.rsplit('\n').next().filter(|_| line == 1).map_or(0, str::len);
    let place = format!("line {} column {}", lines(above) + line, indent + column);
    let cause = error.to_string().replace(&format!(" at line {line} column {column}"), "");
    let there = part.split('\n').nth(line.saturating_sub(1)).filter(|_| error.is_syntax());
    let there = there.and_then(|line| line.get(column.saturating_sub(1)..)).unwrap_or_default();
    let hint = match there.chars().next() {
        Some('/' | '#') => "; JSON has no comments",
        Some('}') if cause.starts_with("key must") => "; remove the comma before the brace",
        Some('\'') => "; JSON has only double quotes",
        _ => slip(there.get(..there.ceil_char_boundary(1)).unwrap_or_default()),
    };
    Invalid::new(place, format!("{}{hint}", crate::audit::clip(&cause, 300)))
}

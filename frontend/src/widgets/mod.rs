//! Kafka's things as several pages draw them.

mod chips;
mod ruler;

use weir_shared::{
    facts::Gap,
    ids::{GroupId, TopicName, TopicPartition},
    run::{Outcome, RunState, Verdict},
    text,
};

pub use self::{chips::Chips, ruler::Ruler};
use crate::{
    address::Place,
    console::{cluster, console},
    ui::{self, Cell, Tone},
};

/// The cluster's name and address, and whether it may be changed.
pub fn whereabouts() -> Cell {
    let Some(status) = console().status() else { return ui::nothing() };
    let address = match status.bootstrap.split_once(',') {
        Some((first, rest)) => format!("{first} +{}", rest.split(',').count()),
        None => status.bootstrap,
    };
    let mut cells = vec![ui::name(&*status.name), ui::styled("bootstrap", address)];
    cells.extend(status.read_only.then(|| ui::badge(Tone::Warning, "read-only")));
    ui::group("whereabouts", cells)
}

pub fn topic(name: &TopicName) -> Cell {
    ui::link("name", &**name, Place::Topic(name.clone()).href(&cluster()))
}

pub fn partition(at: &TopicPartition) -> Cell {
    ui::link("name", at.to_string(), Place::Topic(at.topic.clone()).href(&cluster()))
}

pub fn group(id: &GroupId) -> Cell {
    let label = if id.trim().is_empty() { format!("\"{id}\"") } else { id.to_string() };
    ui::link("name", label, Place::Group(id.clone()).href(&cluster()))
}

/// A directory. Unlike other names, it wraps to fit its column.
pub fn path(dir: &str) -> Cell {
    ui::styled("name path", dir)
}

/// A replica on its way from one log directory to another.
pub fn dirs(from: &str, to: &str) -> Cell {
    let line = |word, dir| ui::group("dir", vec![ui::muted(word), path(dir)]);
    ui::stack(vec![line("from", from), line("to", to)])
}

/// The first few of a list, and how many more there are.
pub fn few<T>(all: &[T], cell: fn(&T) -> Cell) -> Cell {
    const SHOWN: usize = 3;
    let more = (all.len() > SHOWN).then(|| ui::muted(format!("+{}", all.len() - SHOWN)));
    ui::inline(all.iter().take(SHOWN).map(cell).chain(more).collect())
}

/// For where there is, rightly, no value.
pub fn none() -> Cell {
    ui::muted("–")
}

pub fn count(value: Option<u64>, gap: Option<&Gap>) -> Cell {
    total(value.map(text::number), gap)
}

pub fn size(bytes: Option<u64>, gap: Option<&Gap>) -> Cell {
    total(bytes.map(text::bytes), gap)
}

/// Known, partial, unknown, forbidden and absent all look different.
fn total(known: Option<String>, gap: Option<&Gap>) -> Cell {
    match (known, gap) {
        (Some(value), None) => ui::text(value),
        (Some(value), Some(gap)) => {
            ui::inline(vec![ui::hinted("partial", gap.to_string()), ui::text(value)])
        }
        (None, Some(gap)) => missing(gap),
        (None, None) => none(),
    }
}

pub fn missing(gap: &Gap) -> Cell {
    let word = if matches!(gap, Gap::Forbidden(_)) { "forbidden" } else { "unknown" };
    ui::hinted(word, gap.to_string())
}

pub fn unknown() -> Cell {
    ui::muted("unknown")
}

/// Says that some of `things` may be missing from what follows, and why.
pub fn incomplete(things: &str, gap: Option<&Gap>) -> Cell {
    gap.map_or_else(ui::nothing, |gap| {
        let message = format!("Some {things} may be missing: {gap}");
        ui::notice(Tone::Warning, "Incomplete", ui::text(message))
    })
}

pub fn group_state(state: &str) -> Cell {
    let tone = match state {
        "Stable" => Tone::Active,
        "Empty" | "Dead" => Tone::Neutral,
        _ => Tone::Warning,
    };
    ui::badge(tone, state)
}

pub fn outcome_tone(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Pending => Tone::Active,
        Outcome::Verified => Tone::Good,
        Outcome::Unchanged => Tone::Neutral,
        Outcome::Skipped | Outcome::Unknown => Tone::Warning,
        Outcome::Failed => Tone::Bad,
    }
}

/// How a run stands, as a colour and a word.
pub fn standing(state: RunState, verdict: Option<Verdict>) -> (Tone, String) {
    let Some(verdict) = verdict else { return (Tone::Active, state.to_string()) };
    let tone = match verdict {
        Verdict::Succeeded => Tone::Good,
        Verdict::Partial | Verdict::NothingDone | Verdict::Unknown => Tone::Warning,
        Verdict::Failed => Tone::Bad,
    };
    (tone, verdict.to_string())
}

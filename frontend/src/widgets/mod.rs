//! Kafka's things as several pages draw them.

mod chips;
mod ruler;

use weir_shared::{
    api::ClusterStatus,
    facts::Gap,
    ids::{ClusterName, GroupId, TopicName, TopicPartition},
    run::{Outcome, RunState, Verdict},
    text,
};

pub use self::{chips::Chips, ruler::Ruler};
use crate::{
    address::Place,
    console::{cluster, console},
    ui::{self, Cell, Icon, Tone},
};

/// The cluster's name, environment and address, and whether it may be changed.
pub fn whereabouts() -> Cell {
    let Some(status) = console().status() else { return ui::nothing() };
    let address = match status.bootstrap.split_once(',') {
        Some((first, rest)) => format!("{first} +{}", rest.split(',').count()),
        None => status.bootstrap.clone(),
    };
    let mut cells = identity(&status);
    cells.push(ui::styled("bootstrap", address));
    ui::group("whereabouts", cells)
}

/// Any cluster, for a list that spans them.
pub fn any_cluster(name: &ClusterName) -> Cell {
    console()
        .status_of(name)
        .map_or_else(|| ui::name(&**name), |it| ui::group("whereabouts", identity(&it)))
}

fn identity(status: &ClusterStatus) -> Vec<Cell> {
    let environment = |word| ui::styled(&format!("badge environment {}", status.colour), word);
    let mut cells = vec![ui::name(&*status.name)];
    cells.extend(status.environment.as_ref().map(environment));
    cells.extend(status.read_only.then(|| ui::badge(Tone::Warning, "read-only")));
    cells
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
            let word = if *gap == Gap::OutOfScope { "in your scope" } else { "partial" };
            ui::inline(vec![ui::hinted(word, gap.to_string()), ui::text(value)])
        }
        (None, Some(gap)) => missing(gap),
        (None, None) => none(),
    }
}

pub fn missing(gap: &Gap) -> Cell {
    let word = match gap {
        Gap::Forbidden(_) => "forbidden",
        Gap::OutOfScope => "out of scope",
        Gap::NotRead | Gap::Unknown(_) => "unknown",
    };
    ui::hinted(word, gap.to_string())
}

pub fn unknown() -> Cell {
    ui::muted("unknown")
}

/// Says that some of `things` may be missing from what follows, and why.
pub fn incomplete(things: &str, gap: Option<&Gap>) -> Cell {
    let (heading, gap) = match gap {
        None => return ui::nothing(),
        Some(Gap::OutOfScope) => return scoped(things, true),
        Some(gap @ Gap::Forbidden(_)) => ("Forbidden", gap),
        Some(gap @ (Gap::NotRead | Gap::Unknown(_))) => ("Incomplete", gap),
    };
    ui::notice(Tone::Warning, heading, ui::text(format!("Some {things} may be missing: {gap}")))
}

/// Says that the person's roles hide some of `things`, if they do.
pub fn scoped(things: &str, hidden: bool) -> Cell {
    match hidden {
        true => ui::aside(
            Icon::INFO,
            format!("Only the {things} in the scope of your roles are shown and counted."),
        ),
        false => ui::nothing(),
    }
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

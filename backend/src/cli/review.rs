//! Plans as text, for any operation.

use itertools::Itertools;
use weir_shared::{
    api::Equivalent,
    note::{Digest, Level, Note, Risk},
    ops::Request,
    plan::{BrokerLoad, Item, Plan, Subject, Value},
    text::{bytes, count, number},
};

use super::output::{Output, cell};

/// How many different notes are spelt out.
const MOST_NOTES: usize = 40;
/// How many entries of a throttle's list of replicas are spelt out.
const MOST_ENTRIES: usize = 12;

/// A sentence, a table for each kind of item, and the notes.
pub fn print_plan(out: &Output, plan: &Plan, accepted: &[Risk]) {
    out.say(format!("{} (cluster {})", plan.title, plan.cluster_id));
    out.say(plan.wording(accepted).summary);

    let (mut logs, mut commits, mut moves) = (vec![], vec![], vec![]);
    let (mut restores, mut settings, mut others) = (vec![], vec![], vec![]);
    for item in &plan.items {
        let (before, after, note) =
            (value(&item.before), value(&item.after), remark(item, accepted));
        match &item.subject {
            Subject::Log(at) => {
                let (topic, partition) = (at.topic.to_string(), at.partition.to_string());
                let end = cell(item.log.map(|log| log.end));
                let deleted = cell(item.after.as_ref().map(|_| item.advance()));
                logs.push([topic, partition, before, after, end, deleted, note]);
            }
            Subject::Records(at) => {
                let (topic, partition) = (at.topic.to_string(), at.partition.to_string());
                let old = item.span.map(|span| format!("{}-{}", span.start, span.end.0 - 1));
                let (new, written) = (item.log.map(|log| log.end), item.records_to_restore());
                let written = cell(item.after.as_ref().map(|_| written));
                restores.push([topic, partition, cell(old), written, cell(new), note]);
            }
            Subject::Commit { group, partition: at } => {
                let (topic, partition) = (at.topic.to_string(), at.partition.to_string());
                let lag =
                    |offset: Option<_>| cell(item.log.zip(offset).map(|(log, at)| log.lag(at)));
                let (from, to) = item.offsets();
                let group = group.to_string();
                commits.push([group, topic, partition, before, after, lag(from), lag(to), note]);
            }
            Subject::Replicas(_) | Subject::Dir { .. } => {
                let copied = item.bytes_to_copy().filter(|_| item.is_change());
                moves.push([
                    item.subject.to_string(),
                    before,
                    after,
                    cell(copied.map(bytes)),
                    note,
                ]);
            }
            Subject::Setting { resource, key } => {
                settings.push([resource.to_string(), key.clone(), before, after, note]);
            }
            Subject::Leader(_) | Subject::Topic(_) | Subject::Group(_) => {
                others.push([item.subject.to_string(), before, after, note]);
            }
        }
    }
    out.table(["ITEM", "BEFORE", "AFTER", "NOTE"], others.into_iter());
    let headings = ["TOPIC", "PARTITION", "START", "NEW-START", "END", "DELETED", "NOTE"];
    out.table(headings, logs.into_iter());
    let headings = ["TOPIC", "PARTITION", "OLD-OFFSETS", "TO-RESTORE", "END", "NOTE"];
    out.table(headings, restores.into_iter());
    let headings =
        ["GROUP", "TOPIC", "PARTITION", "OFFSET", "NEW-OFFSET", "LAG", "NEW-LAG", "NOTE"];
    out.table(headings, commits.into_iter());
    out.table(["PARTITION", "BEFORE", "AFTER", "TO-COPY", "NOTE"], moves.into_iter());
    out.table(["ON", "SETTING", "BEFORE", "AFTER", "NOTE"], settings.into_iter());
    print_loads(out, plan, accepted);
    print_notes(out, &plan.digest(accepted), accepted);
    print_backup_offer(out, plan, accepted);
    let mut notes = plan.items.iter().flat_map(|item| &item.notes);
    if matches!(plan.request, Request::ResetOffsets(_))
        && notes.any(|it| it.code == "group-has-members")
    {
        out.say("With --when-empty, Weir waits for the members to leave and then resets.");
    }
}

fn print_backup_offer(out: &Output, plan: &Plan, accepted: &[Risk]) {
    let (Some(offer), Some(_)) = (plan.backup_offer(accepted), plan.changes(accepted).next())
    else {
        return;
    };
    let size =
        offer.bytes.map_or("of unknown size".into(), |size| format!("about {}", bytes(size)));
    out.say("");
    out.say(match offer.is_chosen {
        true => format!("The records to back up are {size}."),
        false => {
            format!("No backup is taken. With --backup these records, {size}, are saved first.")
        }
    });
}

fn remark(item: &Item, accepted: &[Risk]) -> String {
    match item.blocker(accepted) {
        Some(Note { level: Level::Refusal, code, .. }) => format!("refused: {code}"),
        Some(Note { code, .. }) => format!("left out: {code}"),
        None if !item.is_change() => "already so".into(),
        None => item.notes.iter().map(|note| &note.code).unique().join(", "),
    }
}

/// A cell. A list of throttled replicas can have thousands of entries, and is cut short.
pub fn value(value: &Option<Value>) -> String {
    match value {
        Some(Value::Setting(list)) if list.split(',').count() > MOST_ENTRIES => {
            let more = list.split(',').count() - MOST_ENTRIES;
            format!("{} and {more} more", list.split(',').take(MOST_ENTRIES).join(","))
        }
        _ => cell(value.as_ref()),
    }
}

/// What each broker holds now, and once the moves have ended.
pub fn print_loads(out: &Output, plan: &Plan, accepted: &[Risk]) {
    let row = |(now, then): (&BrokerLoad, BrokerLoad)| {
        let id = now.id.to_string();
        [id, number(now.replicas), number(then.replicas), bytes(now.bytes), bytes(then.bytes)]
    };
    let loads = plan.brokers.iter().zip(plan.loads_after(accepted));
    out.table(["BROKER", "REPLICAS", "NEW-REPLICAS", "SIZE", "NEW-SIZE"], loads.map(row));
}

/// The plan's own notes and those of its settings, for an action that words the rest itself.
pub fn print_throttle_notes(out: &Output, plan: &Plan) {
    let settings = plan.items.iter().filter(|item| matches!(item.subject, Subject::Setting { .. }));
    let notes = plan.notes.iter().chain(settings.flat_map(|item| &item.notes));
    print_notes(out, &Digest::of(notes), &[]);
}

pub fn print_notes(out: &Output, notes: &[Digest], accepted: &[Risk]) {
    if !notes.is_empty() {
        out.say("");
    }
    // Every level gets its share, so that a flood of refusals hides no risk.
    for level in notes.chunk_by(|one, other| one.level == other.level) {
        for note in level.iter().take(MOST_NOTES) {
            let label = match note.level {
                Level::Refusal => "Refused".into(),
                Level::Risk(risk) if accepted.contains(&risk) => format!("Accepted risk {risk}"),
                Level::Risk(risk) => format!("Left out without --accept-risk {risk}"),
                Level::Warning => "Warning".into(),
            };
            let extent = note.extent().map(|extent| format!(" ({extent})")).unwrap_or_default();
            out.say(format!("{label}: {}{extent}", note.message));
        }
        if level.len() > MOST_NOTES {
            out.say(format!(
                "And {} like these: see --output json.",
                count(level.len() - MOST_NOTES, "note")
            ));
        }
    }
}

pub fn print_commands(out: &Output, Equivalent { weir, kafka, files }: &Equivalent) {
    let section = |heading: &str, lines: &mut dyn Iterator<Item = &str>| {
        out.say("");
        out.say(heading);
        lines.for_each(|line| out.say(line));
    };
    for (heading, lines) in [("With weir:", weir), ("With Kafka's tools:", kafka)] {
        if !lines.is_empty() {
            section(heading, &mut lines.iter().map(String::as_str));
        }
    }
    for file in files {
        section(&format!("The file {}:", file.name), &mut file.text.lines());
    }
}

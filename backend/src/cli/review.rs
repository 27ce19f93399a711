//! Plans and results as text, for any operation.

use itertools::Itertools;
use weir_shared::{
    note::{Digest, Level, Note, Risk},
    plan::{Item, Plan, Subject},
    run::{Outcome, Run},
    text::{count, number},
};

use super::{
    Session,
    output::{Output, cell},
};

/// A result with more items than this lists only those that went wrong.
const LONG_RESULT: usize = 50;
/// How many different notes are spelt out.
const MOST_NOTES: usize = 40;

pub fn print_plan(out: &Output, plan: &Plan, accepted: &[Risk]) {
    out.say(format!("{} (cluster {})", plan.title, plan.cluster_id));
    out.say(plan.wording(accepted).summary);

    let remark = |item: &Item| match item.blocker(accepted) {
        Some(Note { level: Level::Refusal, code, .. }) => format!("refused: {code}"),
        Some(Note { code, .. }) => format!("left out: {code}"),
        None if !item.is_change() => "already so".into(),
        None => item.notes.iter().map(|note| &note.code).unique().join(", "),
    };
    let (before, after) =
        (|item: &Item| cell(item.before.as_ref()), |item: &Item| cell(item.after.as_ref()));
    let items = || plan.items.iter();
    out.table(
        ["TOPIC", "PARTITION", "START", "NEW-START", "END", "DELETED", "NOTE"],
        items().filter_map(|item| {
            let Subject::Log(at) = &item.subject else { return None };
            let (end, deleted) =
                (item.log.map(|log| log.end), item.after.as_ref().map(|_| item.advance()));
            let (topic, partition) = (at.topic.to_string(), at.partition.to_string());
            Some([
                topic,
                partition,
                before(item),
                after(item),
                cell(end),
                cell(deleted),
                remark(item),
            ])
        }),
    );
    out.table(
        ["GROUP", "TOPIC", "PARTITION", "OFFSET", "NEW-OFFSET", "LAG", "NEW-LAG", "NOTE"],
        items().filter_map(|item| {
            let Subject::Commit { group, partition: at } = &item.subject else { return None };
            let lag =
                |offset: Option<_>| cell(item.log.zip(offset).map(|(log, offset)| log.lag(offset)));
            let (topic, partition, (from, to)) =
                (at.topic.to_string(), at.partition.to_string(), item.offsets());
            Some([
                group.to_string(),
                topic,
                partition,
                before(item),
                after(item),
                lag(from),
                lag(to),
                remark(item),
            ])
        }),
    );
    out.table(
        ["ITEM", "BEFORE", "AFTER", "NOTE"],
        items()
            .filter(|item| !matches!(item.subject, Subject::Log(_) | Subject::Commit { .. }))
            .map(|item| [item.subject.to_string(), before(item), after(item), remark(item)]),
    );
    print_notes(out, &plan.digest(accepted), accepted);
}

fn print_notes(out: &Output, notes: &[Digest], accepted: &[Risk]) {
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

/// The result, briefly where it is long: the plan has just been printed whole.
pub fn print_result(session: &Session, run: &Run) {
    print_run(session, run, run.results.len() <= LONG_RESULT);
}

pub fn print_run(Session { client, out }: &Session, run: &Run, every_item: bool) {
    let items = run.plan.items.iter().zip(&run.results);
    out.table(
        ["ITEM", "BEFORE", "PLANNED", "READ-BACK", "OUTCOME"],
        items.filter(|(_, result)| every_item || result.outcome > Outcome::Verified).map(
            |(item, result)| {
                let reason =
                    result.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                let [before, after, found] =
                    [&item.before, &item.after, &result.found].map(|value| cell(value.as_ref()));
                [
                    item.subject.to_string(),
                    before,
                    after,
                    found,
                    format!("{}{reason}", result.outcome),
                ]
            },
        ),
    );
    print_notes(out, &Digest::of(run.notes.iter()), &[]);
    out.say("");
    if let Some(leftover) = &run.leftover {
        out.say(format!("{} Run the command again to include them.", leftover.message));
    }
    let state = run.verdict.map_or(run.state.to_string(), |verdict| verdict.to_string());
    out.say(format!("Run {}: {state} ({}).", run.id, run.tally));
    if let Some(link) = client.link(&format!("/runs/{}", run.id)) {
        out.say(link);
    }
}

/// One line on an unfinished run.
pub fn progress(run: &Run) -> String {
    let still_to_go = run.plan.items.iter().zip(&run.results).filter_map(|(item, result)| {
        let Subject::Log(_) = item.subject else { return None };
        Some(result.found.as_ref()?.offset()?.distance_to(item.offsets().1?))
    });
    let records = match still_to_go.sum::<u64>() {
        0 => String::new(),
        records => format!("; {} records still to go", number(records)),
    };
    format!("Run {} is {}: {}{records}", run.id, run.state, run.tally)
}

//! Runs as text: their progress, and the proof.

use weir_shared::{
    note::Digest,
    plan::Subject,
    run::{Copied, ItemResult, Outcome, Run},
    text::{named, number},
};

use super::{
    Session,
    review::{print_notes, value},
};

/// A result with more items than this lists only those that went wrong.
const LONG_RESULT: usize = 50;

/// The result, briefly where it is long: the plan has just been printed whole.
pub fn print_result(session: &Session, run: &Run) {
    print_run(session, run, run.results.len() <= LONG_RESULT);
}

pub fn print_run(Session { client, out }: &Session, run: &Run, every_item: bool) {
    let items = run.plan.items.iter().zip(&run.results);
    let items = items.filter(|(_, result)| every_item || result.outcome > Outcome::Verified);
    let mut above: Option<&ItemResult> = None;
    let rows = items.map(|(item, result)| {
        let [before, after, found] = [&item.before, &item.after, &result.found].map(value);
        [item.subject.to_string(), before, after, found, outcome(result, above.replace(result))]
    });
    out.table(["ITEM", "BEFORE", "PLANNED", "READ-BACK", "OUTCOME"], rows);
    print_notes(out, &Digest::of(run.notes.iter()), &[]);
    out.say("");
    if let Some(leftover) = &run.leftover {
        out.say(format!("{} Run the command again to include them.", leftover.message));
    }
    let state = run.verdict.map_or(run.state.to_string(), |verdict| verdict.to_string());
    out.say(format!("Run {}: {state} ({}).", run.id, run.tally));
    if !run.backups.is_empty() {
        out.say(format!("Saved in {}.", named("backup", run.backups.iter())));
    }
    if run.can_be_undone() {
        out.say(format!("The way back: weir runs undo {}", run.id));
    }
    if let Some(link) = client.link(&format!("/runs/{}", run.id)) {
        out.say(link);
    }
}

/// A cell. One refusal can hold for every partition, so the row `above` is not repeated.
fn outcome(result: &ItemResult, above: Option<&ItemResult>) -> String {
    let is_alike =
        |above: &ItemResult| above.outcome == result.outcome && above.reason == result.reason;
    match &result.reason {
        None => result.outcome.to_string(),
        Some(_) if above.is_some_and(is_alike) => format!("{}: as above", result.outcome),
        Some(reason) => format!("{}: {reason}", result.outcome),
    }
}

/// One line on an unfinished run.
pub fn progress(run: &Run) -> String {
    if let Some(Copied { done, total }) = run.progress {
        return format!("Run {} is copying records: {} of {}", run.id, number(done), number(total));
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_spelt_out_unless_the_row_above_has_it() {
        let skipped = |reason: Option<&str>| ItemResult {
            subject: Subject::Topic("orders".into()),
            outcome: Outcome::Skipped,
            reason: reason.map(String::from),
            found: None,
        };
        let [one, other, plain] = [Some("one"), Some("other"), None].map(skipped);
        assert_eq!(outcome(&one, None), "skipped: one");
        assert_eq!(outcome(&one, Some(&other)), "skipped: one");
        assert_eq!(outcome(&one, Some(&one)), "skipped: as above");
        assert_eq!(outcome(&plain, Some(&plain)), "skipped");
    }
}

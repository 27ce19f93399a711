//! `weir reassign-partitions --verify`.

use weir_shared::{
    ops::Request,
    plan::{Item, Subject, Value},
};

use crate::{
    cli::{Exit, Session, change::Consent, review},
    error::Result,
};

/// Scripts poll this, so it leaves a run only when it has a throttle to release.
pub async fn run(
    session @ Session { out, .. }: &Session,
    request: Request,
    consent: Consent,
) -> Result<Exit> {
    let plan = session.plan(request).await?;
    out.say("Status of partition reassignment:");
    plan.items.iter().filter_map(status).for_each(|line| out.say(line));
    if plan.changes(&consent.accept_risk).next().is_none() {
        review::print_throttle_notes(out, &plan);
        out.document(&plan);
        return Ok(Exit::done_if(!plan.items.iter().any(Item::is_refused)));
    }
    out.say("");
    session.show(&plan, &consent).await?;
    session.carry_out(&plan, &Consent { yes: true, ..consent }).await
}

/// "is completed" and "is still in progress" are Kafka's words, which scripts look for.
fn status(item: &Item) -> Option<String> {
    let what = match &item.subject {
        Subject::Replicas(at) => format!("partition {at}"),
        Subject::Dir { partition, broker } => format!("replica {partition}-{broker}"),
        _ => return None,
    };
    Some(match (item.blocker(&[]), &item.before) {
        (None, _) => format!("Reassignment of {what} is completed."),
        (_, Some(Value::Moving(_) | Value::MovingDir { .. })) => {
            format!("Reassignment of {what} is still in progress.")
        }
        (Some(note), Some(found)) => format!("The {what} is on {found}. {}", note.message),
        (Some(note), None) => format!("The {what} cannot be verified. {}", note.message),
    })
}

//! The records at a plan's boundaries, for its review. A failure to read them stops no change.

use itertools::Itertools;
use weir_shared::{
    api,
    audit::clip,
    ids::{Offset, TopicName, TopicPartition},
    ops::{
        Request,
        reset_offsets::{ResetOffsets, Target},
    },
    plan::{Plan, Subject},
    records::{Boundary, Record, RecordPage, RecordQuery, Start},
    text::count,
};

use super::{Session, client::segment, records};
use crate::error::Result;

/// How many items have theirs shown.
const FEW: usize = 5;
/// In characters.
const WIDEST_COLUMN: usize = 120;

/// A skip's records are always listed. Any other plan's only while it `is_undecided`.
pub async fn print(session: &Session, plan: &Plan, is_undecided: bool) {
    let printed = match plan.request {
        Request::ResetOffsets(ResetOffsets { to: Target::Past(_), .. }) => {
            skipped(session, plan).await
        }
        _ if is_undecided => first_few(session, plan).await,
        _ => Ok(()),
    };
    if let Err(error) = printed {
        session.out.warn(format!("warning: The records could not be shown. {error}"));
    }
}

async fn first_few(session: &Session, plan: &Plan) -> Result<()> {
    let Some(first) = plan.items.iter().position(|item| item.has_boundary() && item.is_change())
    else {
        return Ok(());
    };
    let items = plan.items.iter().skip(first).take(FEW).filter(|item| item.has_boundary());
    if !may_read(session, plan, items.filter_map(|item| item.subject.topic()).collect()).await? {
        return Ok(());
    }
    let route = format!("/plans/{}/boundaries?offset={first}&limit={FEW}", plan.id);
    let boundaries: Vec<Boundary> = session.client.get(&route).await?;
    let mut lines = Vec::new();
    for Boundary { item, partition, before, after, problem } in boundaries.iter().take(FEW) {
        let next = match plan.items.get(*item).and_then(|item| item.subject.group()) {
            Some(group) => format!("{group} reads first"),
            None => "first that stays".into(),
        };
        lines.extend(problem.iter().map(|problem| format!("{partition}: {problem}")));
        lines.extend(before.iter().map(|it| format!("{partition}, last that goes: {}", brief(it))));
        lines.extend(after.iter().map(|it| format!("{partition}, {next}: {}", brief(it))));
    }
    if !lines.is_empty() {
        let is_all = plan.items.len() <= first + FEW && boundaries.len() <= FEW;
        session.out.say("");
        session.out.say(if is_all { "At the boundary:" } else { "At the first boundaries:" });
        lines.iter().for_each(|line| session.out.say(format!("  {line}")));
    }
    Ok(())
}

async fn skipped(session: &Session, plan: &Plan) -> Result<()> {
    for item in plan.items.iter().filter(|item| item.advance() > 0) {
        let (Subject::Commit { group, partition }, (Some(from), Some(to))) =
            (&item.subject, item.offsets())
        else {
            continue;
        };
        session.out.say("");
        if may_read(session, plan, vec![&partition.topic]).await? {
            session.out.say(format!("{group} passes over:"));
            list(session, plan, partition, from, to).await?;
        } else {
            session
                .out
                .say("Your roles lack the right read-records, so the records are not shown.");
        }
    }
    Ok(())
}

async fn list(
    session: &Session,
    plan: &Plan,
    at: &TopicPartition,
    from: Offset,
    to: Offset,
) -> Result<()> {
    let route =
        format!("/clusters/{}/topics/{}/records", segment(&plan.cluster), segment(&at.topic));
    let query = RecordQuery {
        partitions: vec![at.partition],
        start: Start::Offset(from),
        end: Some(to),
        ..RecordQuery::default()
    };
    let mut listed = 0;
    let print = |page: RecordPage| {
        listed += page.records.len();
        let lines = page.records.iter().map(brief).chain(page.notes);
        lines.for_each(|line| session.out.say(format!("  {line}")));
        true
    };
    records::stream(session, &route, query, print).await?;
    session.out.say(format!("  {} in all.", count(listed, "record")));
    Ok(())
}

/// Asked beforehand, since a refusal would be audited.
async fn may_read(session: &Session, plan: &Plan, topics: Vec<&TopicName>) -> Result<bool> {
    let api::Session { access, .. } = session.client.get("/session").await?;
    Ok(topics.iter().any(|topic| access.require_reading(&plan.cluster, topic).is_ok()))
}

fn brief(record: &Record) -> String {
    let columns = records::columns(record);
    columns.iter().filter(|it| !it.is_empty()).map(|it| clip(it, WIDEST_COLUMN)).join("  ")
}

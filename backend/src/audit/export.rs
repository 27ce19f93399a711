//! The trail as a file, in which each entry has its items' values before and after.

use std::{collections::VecDeque, sync::Arc};

use anyhow::{Context, Result};
use futures::{Stream, StreamExt, stream};
use itertools::Itertools;
use serde::Serialize;
use tokio::task::spawn_blocking;
use weir_shared::{
    audit::{AuditEntry, AuditEvent, AuditQuery, ExportFormat},
    files::as_text,
    note::Risk,
    plan::{Plan, Subject, Value},
    run::ItemResult,
};

use super::utc;
use crate::{engine::Engine, store::AuditFilter};

/// So many entries, and one plan with its run, are all that an export holds at a time.
const BATCH: usize = 200;

/// Without the byte-order mark, Excel misreads every letter outside ASCII.
const CSV_HEADER: &str = "\u{feff}time,actor,event,cluster,title,detail,accepted_risks,item,topic,\
                          group,before,after,found,outcome,reason,id,cluster_id,plan_id,run_id\r\n";

/// The file, piece by piece. A store that is away fails this call, before anything is sent.
pub async fn stream(
    engine: Arc<Engine>,
    filter: AuditFilter,
    query: &AuditQuery,
    format: ExportFormat,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    let left = query.limit.unwrap_or(usize::MAX);
    let batch = engine.store.audit_entries(&filter, None, query.offset, left.min(BATCH)).await?;
    let reader = Reader { engine, filter, left, batch: batch.into(), change: None };
    let entries = stream::try_unfold(reader, move |mut reader| async move {
        let Some((entry, change)) = reader.next().await? else { return Ok(None) };
        let is_large = change.as_ref().is_some_and(|change| change.plan.items.len() > BATCH);
        let write = move || Record::of(&entry, change.as_deref()).write(format);
        Ok(Some((if is_large { spawn_blocking(write).await?? } else { write()? }, reader)))
    });
    let header = (format == ExportFormat::Csv).then(|| Ok(CSV_HEADER.into()));
    Ok(stream::iter(header).chain(entries))
}

struct Reader {
    engine: Arc<Engine>,
    filter: AuditFilter,
    left: usize,
    batch: VecDeque<AuditEntry>,
    /// The last one read, which the next entry is likely to be about too.
    change: Option<Arc<Change>>,
}

/// A plan, and what its run adds if it has one.
struct Change {
    plan: Arc<Plan>,
    accepted_risks: Vec<Risk>,
    results: Vec<ItemResult>,
}

impl Reader {
    async fn next(&mut self) -> Result<Option<(AuditEntry, Option<Arc<Change>>)>> {
        let Some(entry) = self.batch.pop_front() else { return Ok(None) };
        let store = &self.engine.store;
        self.left -= 1;
        if self.batch.is_empty() {
            let limit = self.left.min(BATCH);
            self.batch = store.audit_entries(&self.filter, Some(&entry.id), 0, limit).await?.into();
        }
        let Some(plan) = &entry.plan_id else { return Ok(Some((entry, None))) };
        self.change.take_if(|change| change.plan.id != *plan);
        if self.change.is_none() {
            let change = match &entry.run_id {
                Some(id) => store.run(id).await?.map(|stored| stored.run).map(|run| Change {
                    plan: run.plan,
                    accepted_risks: run.accepted_risks,
                    results: run.results,
                }),
                None => store.plan(plan).await?.map(|plan| Change {
                    plan: plan.into(),
                    accepted_risks: vec![],
                    results: vec![],
                }),
            };
            self.change = Some(change.context("an entry's plan is missing")?.into());
        }
        Ok(Some((entry, self.change.clone())))
    }
}

#[derive(Serialize)]
struct Record<'a> {
    time: String,
    #[serde(flatten)]
    entry: &'a AuditEntry,
    cluster_id: Option<&'a str>,
    accepted_risks: &'a [Risk],
    items: Vec<Item<'a>>,
}

#[derive(Serialize)]
struct Item<'a> {
    subject: &'a Subject,
    before: Option<&'a Value>,
    /// As planned.
    after: Option<&'a Value>,
    /// As read from Kafka afterwards.
    found: Option<&'a Value>,
    outcome: Option<String>,
    reason: Option<&'a str>,
}

impl<'a> Record<'a> {
    /// Only the entry for a run's end has its outcomes: a refusal must not read as verified because
    /// someone applied the same plan later.
    fn of(entry: &'a AuditEntry, change: Option<&'a Change>) -> Self {
        let of_run = |events: &[AuditEvent]| change.filter(|_| events.contains(&entry.event));
        let results = of_run(&[AuditEvent::Finished]).map_or(&[][..], |change| &change.results);
        let applied = of_run(&[AuditEvent::Started, AuditEvent::Finished]);
        let planned = change.iter().flat_map(|change| &change.plan.items);
        let items = planned.enumerate().map(|(index, item)| {
            let refusal = item.blocker(&[]).filter(|_| item.is_refused());
            let (found, outcome, reason) = match (results.get(index), refusal) {
                (Some(ItemResult { found, outcome, reason, .. }), _) => {
                    (found.as_ref(), Some(outcome.to_string()), reason.as_deref())
                }
                (None, Some(note)) => (None, Some("refused".into()), Some(&*note.message)),
                (None, None) => (None, None, None),
            };
            let (before, after) = (item.before.as_ref(), item.after.as_ref());
            Item { subject: &item.subject, before, after, found, outcome, reason }
        });
        Self {
            time: utc(entry.at),
            entry,
            cluster_id: change.map(|change| &*change.plan.cluster_id),
            accepted_risks: applied.map_or(&[], |change| &change.accepted_risks),
            items: items.collect(),
        }
    }

    fn write(&self, format: ExportFormat) -> Result<Vec<u8>> {
        if format == ExportFormat::Jsonl {
            let mut line = serde_json::to_vec(self)?;
            line.push(b'\n');
            return Ok(line);
        }
        // Each row repeats its entry, so that it stands alone once the sheet is filtered or sorted.
        let AuditEntry { id, actor, event, cluster, title, detail, plan_id, run_id, .. } =
            self.entry;
        let (event, risks) = (event.to_string(), self.accepted_risks.iter().join(" "));
        let cluster = cluster.as_deref().unwrap_or_default();
        let first = [&*self.time, actor, &event, cluster, title, detail, &risks].map(as_text);
        let last = [Some(&**id), self.cluster_id, plan_id.as_deref(), run_id.as_deref()].map(cell);
        let mut csv =
            csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(vec![]);
        for item in self.items.iter().map(Item::cells).pad_using(1, |_| Default::default()) {
            csv.write_record(first.iter().chain(&item).chain(&last))?;
        }
        Ok(csv.into_inner()?)
    }
}

impl Item<'_> {
    fn cells(&self) -> [String; 8] {
        [
            cell(Some(self.subject)),
            cell(self.subject.topic()),
            cell(self.subject.group()),
            exact(self.before),
            exact(self.after),
            exact(self.found),
            cell(self.outcome.as_ref()),
            cell(self.reason),
        ]
    }
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| as_text(&value.to_string())).unwrap_or_default()
}

/// A spreadsheet keeps 15 digits of a number, and all of a text.
fn exact(value: Option<&Value>) -> String {
    let cell = cell(value);
    let is_long = cell.len() > 15 && cell.bytes().all(|byte| byte.is_ascii_digit());
    if is_long { format!("'{cell}") } else { cell }
}

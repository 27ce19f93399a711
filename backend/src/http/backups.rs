//! Backups, for those who may read their topics' records.

use aide::{OperationOutput, generate::GenContext, openapi::Operation};
use axum::{
    Json,
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use futures::TryStreamExt;
use weir_shared::{
    access::{Right, lacking},
    api::{ListQuery, Page},
    audit::AuditEvent,
    backup::{Backup, BackupRow},
    facts::Gap,
    ids::{BackupId, ClusterId},
    text,
};

use super::{
    extract::{App, Named, On, Query, Who},
    openapi::{Responses, file_of},
    whole,
};
use crate::{
    caller::Caller,
    cluster::Cluster,
    engine::{Engine, not_found},
    error::Result,
    store::About,
};

pub async fn list(
    engine: App,
    Who(caller): Who,
    On(cluster, _): On,
    Query(mut query): Query<ListQuery>,
) -> Result<Json<Page<BackupRow>>> {
    let (access, name) = (&caller.access, &cluster.name);
    if !access.allows(Right::ReadRecords, name, None, None) {
        return Err(lacking(Right::ReadRecords, "").into());
    }
    // Said whether or not there are any, which would give them away.
    let hidden = !access.allows_throughout(Right::ReadRecords, name);
    let (mut rows, mut gap) = (Vec::new(), None);
    for found in engine.backups.list(&id_of(&cluster).await?).await? {
        match found {
            Ok(backup) if access.require_reading(name, &backup.topic).is_err() => {}
            Ok(backup) => rows.push(backup.row()),
            Err(_) if hidden => gap = Some(Gap::unknown("a backup cannot be read")),
            Err(error) => gap = Some(Gap::unknown(error)),
        }
    }
    if query.sort.is_empty() {
        query.sort = "-created".into();
    }
    let (items, total) = query.select(&rows)?;
    Ok(Json(Page { total, hidden, gap, ..whole(items) }))
}

pub async fn one(
    engine: App,
    Who(caller): Who,
    On(cluster, _): On,
    Named(id): Named<BackupId>,
) -> Result<Json<Backup>> {
    Ok(Json(find(&engine, &caller, &cluster, &id, None).await?))
}

pub async fn download(
    engine: App,
    Who(caller): Who,
    On(cluster, _): On,
    Named(id): Named<BackupId>,
) -> Result<Download> {
    let backup = find(&engine, &caller, &cluster, &id, Some("Download")).await?;
    let file = engine.backups.archive(&backup.cluster_id, &id).await?;
    let file = file.ok_or_else(|| not_found("backup", &id))?;
    let title = format!("Download backup {id} of {}", backup.topic);
    let about = About::Request { cluster: &cluster.name, title: &title };
    let event = AuditEvent::BackupDownloaded;
    engine.store.audit(&caller.actor, event, about, &extent(&backup)).await?;
    // The connection is then cut, so that no client takes half a file for a whole one.
    let file = file.inspect_err(|error| tracing::error!("a backup's download broke off: {error}"));
    Ok(Download(id, Body::from_stream(file)))
}

pub async fn delete(
    engine: App,
    Who(caller): Who,
    on: Result<On>,
    Named(id): Named<BackupId>,
) -> Result<Json<BackupRow>> {
    if let Err(refusal) = &on {
        let detail = format!("Deleting backup {id}: {refusal}");
        engine.record_refusal(&caller, About::Console, &detail).await?;
    }
    let On(cluster, _) = on?;
    let backup = find(&engine, &caller, &cluster, &id, Some("Delete")).await?;
    cluster.allow_changes()?;
    engine.delete_backup(&cluster, &backup, &caller.actor, &extent(&backup)).await?;
    Ok(Json(backup.row()))
}

/// One that the caller may not read is like one that is not there. A refused `act` is audited.
async fn find(
    engine: &Engine,
    caller: &Caller,
    cluster: &Cluster,
    id: &BackupId,
    act: Option<&str>,
) -> Result<Backup> {
    let backup = engine.backups.find(&id_of(cluster).await?, id).await?;
    let backup = backup.ok_or_else(|| not_found("backup", id))?;
    let Err(refusal) = caller.access.require_reading(&cluster.name, &backup.topic) else {
        return Ok(backup);
    };
    if let Some(act) = act {
        let title = format!("{act} backup {id} of {}", backup.topic);
        let about = About::Request { cluster: &cluster.name, title: &title };
        // That the allowance of refusals is used up would tell that this was one.
        let _ = engine.record_refusal(caller, about, &refusal.message).await;
    }
    Err(not_found("backup", id).into())
}

/// A server remembers it while Kafka is away, which is when a backup may be wanted most.
async fn id_of(cluster: &Cluster) -> Result<ClusterId> {
    match cluster.snapshot.state().latest {
        Some(snapshot) => Ok(snapshot.survey.cluster_id.clone()),
        None => Ok(cluster.id().await?),
    }
}

fn extent(backup: &Backup) -> String {
    format!("{}, {}.", text::count(backup.records(), "record"), text::bytes(backup.bytes()))
}

pub struct Download(BackupId, Body);

const TAR: &str = "application/x-tar";

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let Self(id, body) = self;
        let download = format!("attachment; filename=\"weir-backup-{id}.tar\"");
        ([(header::CONTENT_TYPE, TAR), (header::CONTENT_DISPOSITION, &download)], body)
            .into_response()
    }
}

impl OperationOutput for Download {
    type Inner = Vec<u8>;

    fn inferred_responses(_: &mut GenContext, _: &mut Operation) -> Responses {
        file_of(&[TAR], "The manifest, and a file for each partition.")
    }
}

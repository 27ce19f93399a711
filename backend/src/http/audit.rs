//! Searching and exporting the audit trail.

use aide::{OperationInput, OperationOutput, generate::GenContext, openapi::Operation};
use axum::{
    Json,
    body::Body,
    extract::FromRequestParts,
    http::{header, request::Parts},
    response::{IntoResponse, Response},
};
use futures::TryStreamExt;
use schemars::JsonSchema;
use serde::Deserialize;
use weir_shared::{
    access::Right,
    api::Page,
    audit::{AuditEntry, AuditEvent, AuditQuery, ExportFormat},
    input::Invalid,
    text::number,
};

use super::{
    extract::{App, Query, Who},
    openapi::{Responses, file_of},
    whole,
};
use crate::{
    audit::export,
    caller::Caller,
    error::{Error, Result},
    store::{About, AuditFilter},
};

const LARGEST_PAGE: usize = 10_000;

pub async fn list(
    engine: App,
    Who(caller): Who,
    Query(query): Query<AuditQuery>,
) -> Result<Json<Page<AuditEntry>>> {
    admit(&engine, &caller, "Reading").await?;
    let (filter, limit) = (AuditFilter::new(&query)?, query.limit.unwrap_or(100));
    if limit > LARGEST_PAGE {
        let cause = format!("is over {}; an export has no limit", number(LARGEST_PAGE as u64));
        return Err(Invalid::new("limit", cause).into());
    }
    let items = engine.store.audit_entries(&filter, None, query.offset, limit).await?;
    Ok(Json(Page { total: engine.store.audit_total(&filter).await?, ..whole(items) }))
}

pub async fn export(
    engine: App,
    Who(caller): Who,
    Export(format, query): Export,
) -> Result<Download> {
    admit(&engine, &caller, "Exporting").await?;
    let file = export::stream(engine.0, AuditFilter::new(&query)?, &query, format).await?;
    // The connection is then cut, so that no client takes half a file for a whole one.
    let file = file.inspect_err(|error| tracing::error!("an export broke off: {error}"));
    Ok(Download(format, Body::from_stream(file)))
}

async fn admit(engine: &App, caller: &Caller, act: &str) -> Result<()> {
    let verdict = caller.access.require_everywhere(Right::ReadAudit);
    if let Err(refusal) = &verdict {
        let detail = format!("{act} the audit trail: {refusal}");
        engine.store.audit(&caller.actor, AuditEvent::Refused, About::Console, &detail).await?;
    }
    Ok(verdict?)
}

pub struct Download(ExportFormat, Body);

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let Self(format, body) = self;
        let name = format!("weir-audit-{}.{format}", jiff::Timestamp::now().strftime("%F"));
        let download = format!("attachment; filename=\"{name}\"");
        let kind = media_type(format);
        ([(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, &download)], body)
            .into_response()
    }
}

impl OperationOutput for Download {
    type Inner = String;

    fn inferred_responses(_: &mut GenContext, _: &mut Operation) -> Responses {
        let kinds = [ExportFormat::Csv, ExportFormat::Jsonl].map(media_type);
        file_of(&kinds, "A file, newest entry first.")
    }
}

fn media_type(format: ExportFormat) -> &'static str {
    match format {
        ExportFormat::Csv => "text/csv; charset=utf-8",
        ExportFormat::Jsonl => "application/jsonl",
    }
}

/// The list's query, and `format`. Serde's `flatten` would read no numbers, and any unknown key.
pub struct Export(ExportFormat, AuditQuery);

#[derive(Deserialize, JsonSchema)]
struct Format {
    format: ExportFormat,
}

impl<S: Sync> FromRequestParts<S> for Export {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Query(Format { format }) = Query::from_request_parts(parts, state).await?;
        let pairs = parts.uri.query().unwrap_or_default().split('&');
        let rest: Vec<_> = pairs.filter(|pair| !pair.starts_with("format=")).collect();
        let query = serde_urlencoded::from_str(&rest.join("&"));
        Ok(Self(format, query.map_err(|error| Invalid::new("query", error))?))
    }
}

impl OperationInput for Export {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Query::<Format>::operation_input(context, operation);
        Query::<AuditQuery>::operation_input(context, operation);
    }
}

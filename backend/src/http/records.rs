//! Reading records. Each of these is audited, and needs the right `read-records`.

use std::{convert::Infallible, sync::Arc};

use aide::{OperationInput, OperationOutput, UseApi, generate::GenContext, openapi::Operation};
use axum::{
    Extension, Json, body,
    extract::FromRequestParts,
    http::{
        header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE},
        request::Parts,
    },
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use weir_shared::{
    ids::{GroupId, PlanId, TopicName},
    records::{Boundary, ItemSlice, NextRecords, OneRecord, Record, RecordPage, RecordQuery},
};

use super::{
    events::lapse,
    extract::{App, Body, Named, On, Query, Who},
    openapi::{Responses, file_of, stream_of},
};
use crate::{
    auth::Pass,
    engine::Engine,
    error::{Error, Result},
    records::{self, Half, Reader},
};

const LINES: &str = "application/x-ndjson";
const BYTES: &str = "application/octet-stream";

pub async fn page(
    Topic(reader): Topic,
    Body(query): Body<RecordQuery>,
) -> Result<Json<RecordPage>> {
    Ok(Json(reader.page(query).await?))
}

/// It ends when its reader's sign-in does, or their roles change.
pub async fn stream(
    Topic(reader): Topic,
    pass: Option<Extension<Pass>>,
    Body(query): Body<RecordQuery>,
) -> Result<Lines> {
    let lapse = lapse(pass)?;
    let lines = reader.stream(query, lapse).await?.map(Ok::<_, Infallible>);
    // The second header keeps nginx from holding lines back.
    let headers = [("content-type", LINES), ("x-accel-buffering", "no")];
    Ok(Lines((headers, body::Body::from_stream(lines)).into_response()))
}

pub async fn one(
    Topic(reader): Topic,
    Query(one): Query<OneRecord>,
) -> Result<UseApi<Response, Json<Record>>> {
    let json = serde_json::to_vec(&reader.record(one).await?).map_err(anyhow::Error::from)?;
    Ok(paced("application/json", json).await?.into())
}

pub async fn key(Topic(reader): Topic, Query(one): Query<OneRecord>) -> Result<File> {
    file(reader, one, Half::Key).await
}

pub async fn value(Topic(reader): Topic, Query(one): Query<OneRecord>) -> Result<File> {
    file(reader, one, Half::Value).await
}

pub async fn boundaries(
    engine: App,
    Who(caller): Who,
    Named(id): Named<PlanId>,
    Query(slice): Query<ItemSlice>,
) -> Result<Json<Vec<Boundary>>> {
    Ok(Json(records::of_plan(&engine, &caller, &id, slice).await?))
}

pub async fn next(
    engine: App,
    Who(caller): Who,
    On(cluster, _): On,
    Named(group): Named<GroupId>,
    Body(next): Body<NextRecords>,
) -> Result<Json<Vec<Boundary>>> {
    Ok(Json(records::of_group(&engine, &caller, (&cluster.name, &group), next).await?))
}

/// Whatever the bytes are, a browser saves them and shows nothing.
async fn file(reader: Reader, one: OneRecord, half: Half) -> Result<File> {
    // A topic's name has nothing that needs quoting.
    let name = format!("{}-{}-{}.{half}.bin", reader.topic, one.partition, one.offset);
    let disposition = format!("attachment; filename=\"{name}\"");
    let bytes = paced(BYTES, reader.bytes(one, half).await?).await?;
    Ok(File(([(CONTENT_DISPOSITION, disposition)], bytes).into_response()))
}

async fn paced(kind: &str, whole: Vec<u8>) -> Result<Response> {
    let headers = [(CONTENT_TYPE, kind), (CONTENT_LENGTH, &whole.len().to_string())];
    let pieces = records::paced(whole).await?.map(Ok::<_, Infallible>);
    Ok((headers, body::Body::from_stream(pieces)).into_response())
}

/// The path's topic, for a caller who may read its records.
pub struct Topic(Reader);

impl FromRequestParts<Arc<Engine>> for Topic {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, engine: &Arc<Engine>) -> Result<Self> {
        let Who(caller) = Who::from_request_parts(parts, engine).await?;
        let On(cluster, _) = On::from_request_parts(parts, engine).await?;
        let Named(topic) = Named::<TopicName>::from_request_parts(parts, engine).await?;
        Ok(Self(Reader::open(engine, &caller, &cluster.name, topic).await?))
    }
}

impl OperationInput for Topic {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Who::operation_input(context, operation);
    }
}

pub struct Lines(Response);

impl IntoResponse for Lines {
    fn into_response(self) -> Response {
        self.0
    }
}

impl OperationOutput for Lines {
    type Inner = RecordPage;

    fn inferred_responses(context: &mut GenContext, operation: &mut Operation) -> Responses {
        stream_of::<RecordPage>(LINES, context, operation)
    }
}

pub struct File(Response);

impl IntoResponse for File {
    fn into_response(self) -> Response {
        self.0
    }
}

impl OperationOutput for File {
    type Inner = ();

    fn inferred_responses(_: &mut GenContext, _: &mut Operation) -> Responses {
        file_of(&[BYTES], "The bytes, as they are in Kafka.")
    }
}

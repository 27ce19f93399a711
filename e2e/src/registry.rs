//! A Schema Registry, written from Confluent's published API: the two routes that read a schema.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use axum::extract::{Path, RawQuery, Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Router, routing::get};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::port::Port;

/// It serves on loopback, from this process, until it is dropped.
pub struct SchemaRegistry {
    _runtime: Runtime,
    port: Port,
    shared: Shared,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SchemaType {
    Avro,
    Protobuf,
    Json,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    /// In the order of their ids, from 1.
    versions: Vec<Version>,
    authorization: Option<String>,
    is_silent: bool,
    requests: usize,
}

struct Version {
    subject: String,
    number: usize,
    is_deleted: bool,
    schema: Value,
}

impl SchemaRegistry {
    pub fn start() -> Result<Self> {
        let (port, shared) = (Port::free()?, Shared::default());
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let routes = Router::new()
            .route("/schemas/ids/{id}", get(by_id))
            .route("/subjects/{subject}/versions/{version}", get(by_version))
            .layer(from_fn_with_state(shared.clone(), admit))
            .with_state(shared.clone());
        let listener = runtime.block_on(tokio::net::TcpListener::bind(port.to_string()))?;
        runtime.spawn(async { axum::serve(listener, routes).await });
        Ok(Self { _runtime: runtime, port, shared })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        format!("http://{}", self.port)
    }

    /// Adds a version to `subject`, and gives the schema's id. Nothing is validated. A reference is
    /// a name and a subject, whose first version it means.
    pub fn register(
        &self,
        subject: &str,
        kind: SchemaType,
        text: &str,
        references: &[(&str, &str)],
    ) -> u32 {
        let mut schema = json!({ "schema": text });
        match kind {
            SchemaType::Avro => {}
            SchemaType::Protobuf => schema["schemaType"] = json!("PROTOBUF"),
            SchemaType::Json => schema["schemaType"] = json!("JSON"),
        }
        if !references.is_empty() {
            let reference =
                |(name, subject): &_| json!({ "name": name, "subject": subject, "version": 1 });
            schema["references"] = references.iter().map(reference).collect();
        }
        let versions = &mut self.shared.lock().versions;
        let number = 1 + versions.iter().filter(|version| version.subject == subject).count();
        versions.push(Version { subject: subject.to_owned(), number, is_deleted: false, schema });
        versions.len().try_into().unwrap_or(u32::MAX)
    }

    /// Its schemas are then found only by id, or with `deleted=true`.
    pub fn soft_delete(&self, subject: &str) {
        for version in &mut self.shared.lock().versions {
            version.is_deleted |= version.subject == subject;
        }
    }

    /// Refuses every later request without this `Authorization` header.
    pub fn require(&self, authorization: &str) {
        self.shared.lock().authorization = Some(authorization.to_owned());
    }

    /// Takes every later request, and never answers.
    pub fn fall_silent(&self) {
        self.shared.lock().is_silent = true;
    }

    /// How many have arrived.
    pub fn requests(&self) -> usize {
        self.shared.lock().requests
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn admit(State(shared): State<Shared>, request: Request, next: Next) -> Response {
    let (is_silent, required) = {
        let mut contents = shared.lock();
        contents.requests += 1;
        (contents.is_silent, contents.authorization.clone())
    };
    if is_silent {
        return std::future::pending().await;
    }
    let sent: Vec<_> = request.headers().get_all(AUTHORIZATION).iter().collect();
    if required.is_some_and(|required| sent != [&required]) {
        // As a careless gateway might, so that a test can see whether Weir repeats it.
        return error(StatusCode::UNAUTHORIZED, 401, &format!("Unauthorized: {sent:?}"));
    }
    next.run(request).await
}

async fn by_id(State(shared): State<Shared>, Path(id): Path<usize>) -> Response {
    match shared.lock().versions.get(id.wrapping_sub(1)) {
        Some(version) => reply(StatusCode::OK, &version.schema),
        None => error(StatusCode::NOT_FOUND, 40403, &format!("Schema {id} not found")),
    }
}

async fn by_version(
    State(shared): State<Shared>,
    Path((subject, number)): Path<(String, usize)>,
    RawQuery(query): RawQuery,
) -> Response {
    let sees_deleted = query.unwrap_or_default().split('&').any(|pair| pair == "deleted=true");
    let contents = shared.lock();
    let found = (1..).zip(&contents.versions).find(|(_, version)| {
        (&version.subject, version.number) == (&subject, number)
            && (sees_deleted || !version.is_deleted)
    });
    let Some((id, version)) = found else {
        return error(StatusCode::NOT_FOUND, 40401, &format!("Subject '{subject}' not found."));
    };
    let mut body = version.schema.clone();
    (body["subject"], body["version"], body["id"]) = (json!(subject), json!(number), json!(id));
    reply(StatusCode::OK, &body)
}

fn error(status: StatusCode, code: u32, message: &str) -> Response {
    reply(status, &json!({ "error_code": code, "message": message }))
}

fn reply(status: StatusCode, body: &Value) -> Response {
    (status, [(CONTENT_TYPE, "application/vnd.schemaregistry.v1+json")], body.to_string())
        .into_response()
}

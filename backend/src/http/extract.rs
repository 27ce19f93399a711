//! Extractors whose refusals use the error envelope and name the field.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::{
    body::Bytes,
    extract::{self, FromRequest, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
};
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use weir_shared::{
    access::Sight,
    api::{MAX_UPLOAD, Problem, ProblemCode, from_route},
    files,
    input::Invalid,
    text,
};

use super::lists;
use crate::{
    caller::Caller,
    cluster::Cluster,
    engine::Engine,
    error::{Error, Result},
};

pub type App = extract::State<Arc<Engine>>;

const TIME_TO_SEND: Duration = Duration::from_secs(60);

/// A JSON body. An empty one counts as `{}`.
pub struct Body<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let bytes = timeout(TIME_TO_SEND, Bytes::from_request(request, state)).await;
        let bytes = bytes.map_err(|_| Invalid::new("body", "did not arrive within a minute"))?;
        let bytes = bytes.map_err(|refusal| {
            if refusal.status() != StatusCode::PAYLOAD_TOO_LARGE {
                return Invalid::new("body", refusal.body_text()).into();
            }
            let limit = text::bytes(MAX_UPLOAD as u64);
            Problem::new(ProblemCode::TooLarge, format!("A request holds at most {limit}."))
        })?;
        let json = files::decode(&bytes).map_err(|invalid| invalid.at("body"))?;
        let json = if json.trim().is_empty() { "{}" } else { &json };
        lists::check(json)?;
        let mut json = serde_json::Deserializer::from_str(json);
        let value = serde_path_to_error::deserialize(&mut json).map_err(|error| {
            let field = error.path().iter().next().map(|_| error.path().to_string());
            Invalid::new(field.as_deref().unwrap_or("body"), error.inner())
        })?;
        json.end().map_err(|error| Invalid::new("body", error))?;
        Ok(Self(value))
    }
}

pub struct Query<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = extract::Query::try_from_uri(&parts.uri);
        Ok(Self(query.map_err(|refusal| Invalid::new("query", refusal.body_text()))?.0))
    }
}

/// The path's `{name}` or `{id}` or, where it has neither, its `{cluster}`.
pub struct Named<T>(pub T);

impl<S: Send + Sync, T: From<String>> FromRequestParts<S> for Named<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        Ok(Self(segment(parts, &["name", "id", "cluster"]).await?.into()))
    }
}

/// Who is calling. Without one, which no guarded route should be, the request is refused.
#[derive(Clone)]
pub struct Who(pub Arc<Caller>);

impl<S: Sync> FromRequestParts<S> for Who {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let nobody = || Problem::new(ProblemCode::Unauthenticated, "Sign in first.");
        Ok(Self(parts.extensions.get().cloned().ok_or_else(nobody)?))
    }
}

/// The path's `{cluster}`, and what the caller sees of it.
pub struct On(pub Arc<Cluster>, pub Sight);

impl FromRequestParts<Arc<Engine>> for On {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, engine: &Arc<Engine>) -> Result<Self> {
        let Who(caller) = Who::from_request_parts(parts, engine).await?;
        let name = segment(parts, &["cluster"]).await?.into();
        Ok(Self(engine.cluster(&name)?.clone(), caller.sight(&name)?))
    }
}

async fn segment(parts: &mut Parts, names: &[&str]) -> Result<String, Invalid> {
    let path = extract::Path::<HashMap<String, String>>::from_request_parts(parts, &()).await;
    let path = path.map_err(|refusal| Invalid::new("path", refusal.body_text()))?.0;
    names
        .iter()
        .find_map(|name| Some(from_route(path.get(*name)?).to_owned()))
        .ok_or_else(|| Invalid::new("path", "is incomplete"))
}

//! The OpenAPI document, and what Weir's own extractors and errors add to it.

use aide::{
    OperationInput, OperationOutput,
    axum::ApiRouter,
    generate::GenContext,
    openapi::{OpenApi, Operation, PathItem, Response, SecurityScheme, Server},
};
use axum::{Json, Router, body::Bytes, extract, http::header, routing::get};
use heck::ToSnakeCase;
use schemars::JsonSchema;
use serde_json::json;
use weir_shared::api::Problem;

use super::extract::{Body, Named, On, Query, Who};
use crate::error::Error;

/// The routes, and the document that describes them at `/openapi.json`.
pub fn publish(routes: ApiRouter, base_path: &str) -> Router {
    let mut document = OpenApi::default();
    let bearer = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: Some("An API token, or the one that `weir serve` printed.".into()),
        extensions: Default::default(),
    };
    let routes = routes.finish_api_with(&mut document, |api| {
        api.title("Weir")
            .version(env!("CARGO_PKG_VERSION"))
            .server(Server { url: format!("{base_path}/api/v1"), ..Server::default() })
            .security_scheme("token", bearer)
            .default_response::<Json<Problem>>()
    });
    let json = Bytes::from(serde_json::to_vec(&document).unwrap_or_default());
    routes.route("/openapi.json", get(([(header::CONTENT_TYPE, "application/json")], json)))
}

/// Gives a path's operations their id and summary, and the parameters that the path names.
pub fn complete(item: &mut PathItem, path: &str, summary: &str) {
    let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let parameter = |name| json!({ "in": "path", "name": name, "required": true, "schema": { "type": "string" } });
    item.parameters = names.flat_map(|name| serde_json::from_value(parameter(name))).collect();
    for (method, operation) in [("get", &mut item.get), ("post", &mut item.post)] {
        let Some(operation) = operation else { continue };
        operation.operation_id =
            Some(format!("{method}{}", path.replace('{', "by-")).to_snake_case());
        operation.summary = Some(summary.into());
    }
}

/// What an operation answers, by status.
pub type Responses = Vec<(Option<u16>, Response)>;

/// An answer of the media type `kind` that carries one `T` after another.
pub fn stream_of<T: JsonSchema>(
    kind: &str,
    context: &mut GenContext,
    operation: &mut Operation,
) -> Responses {
    let mut response = Json::<T>::operation_response(context, operation).unwrap_or_default();
    response.content = response.content.into_values().map(|each| (kind.to_owned(), each)).collect();
    vec![(Some(200), response)]
}

/// An answer that is a file of one of these media types, and has no schema.
pub fn file_of(kinds: &[&str], description: &str) -> Responses {
    let content = kinds.iter().map(|&kind| (kind.to_owned(), Default::default())).collect();
    vec![(Some(200), Response { description: description.into(), content, ..Default::default() })]
}

impl<T: JsonSchema> OperationInput for Body<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Json::<T>::operation_input(context, operation);
    }
}

impl<T: JsonSchema> OperationInput for Query<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        extract::Query::<T>::operation_input(context, operation);
    }
}

impl OperationInput for Who {
    fn operation_input(_: &mut GenContext, operation: &mut Operation) {
        operation.security = vec![[("token".to_owned(), vec![])].into()];
    }
}

impl OperationInput for On {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Who::operation_input(context, operation);
    }
}

impl<T> OperationInput for Named<T> {}

/// Every operation has it as its default response.
impl OperationOutput for Error {
    type Inner = Problem;
}

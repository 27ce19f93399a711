//! JSON answers. They stay values until they leave the process, so a command that runs the API
//! itself neither writes nor parses a large document.

use std::any::Any;
use std::sync::Arc;

use aide::{
    OperationOutput,
    generate::GenContext,
    openapi::{self, Operation},
};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;

pub struct Json<T>(pub T);

trait Document: Any + Send + Sync {
    fn write(&self) -> Response;
}

impl<T: Serialize + Send + Sync + 'static> Document for T {
    fn write(&self) -> Response {
        axum::Json(self).into_response()
    }
}

/// In an `Arc`, since a response's extensions must be `Clone`.
#[derive(Clone)]
struct Unwritten(Arc<dyn Document>);

impl<T: Serialize + Send + Sync + 'static> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        let mut response = Response::default();
        response.extensions_mut().insert(Unwritten(Arc::new(self.0)));
        response
    }
}

/// Gives a response its body, if that is still a value.
pub fn write(mut response: Response) -> Response {
    match response.extensions_mut().remove() {
        Some(Unwritten(document)) => Document::write(&*document),
        None => response,
    }
}

/// The response's value if that is a `T`, and otherwise the response with its body.
pub fn take<T: Send + Sync + 'static>(mut response: Response) -> Result<T, Box<Response>> {
    let is_wanted = |Unwritten(document): &Unwritten| (&**document as &dyn Any).is::<T>();
    if !response.extensions().get().is_some_and(is_wanted) {
        return Err(write(response).into());
    }
    let value = response.extensions_mut().remove().and_then(|Unwritten(document)| {
        Arc::into_inner((document as Arc<dyn Any + Send + Sync>).downcast().ok()?)
    });
    value.ok_or(response.into())
}

impl<T: JsonSchema> OperationOutput for Json<T> {
    type Inner = T;

    fn operation_response(
        context: &mut GenContext,
        operation: &mut Operation,
    ) -> Option<openapi::Response> {
        axum::Json::<T>::operation_response(context, operation)
    }

    fn inferred_responses(
        context: &mut GenContext,
        operation: &mut Operation,
    ) -> Vec<(Option<u16>, openapi::Response)> {
        axum::Json::<T>::inferred_responses(context, operation)
    }
}

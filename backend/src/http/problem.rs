//! The one error envelope.

use axum::{
    Json,
    extract::OriginalUri,
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
};
use weir_shared::{
    api::{Problem, ProblemCode},
    audit::clip,
};

use crate::{engine::not_found, error::Error, store::new_id};

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        // A parser's report can quote the whole of a request.
        let message = clip(&self.0.message, 2000).into_owned();
        let problem = Problem { request_id: new_id(), message, ..self.0 };
        let status = match problem.code {
            ProblemCode::Invalid => StatusCode::BAD_REQUEST,
            ProblemCode::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ProblemCode::Unauthenticated => StatusCode::UNAUTHORIZED,
            ProblemCode::TooManyAttempts => StatusCode::TOO_MANY_REQUESTS,
            ProblemCode::Forbidden | ProblemCode::ReadOnly | ProblemCode::ApprovalNeeded => {
                StatusCode::FORBIDDEN
            }
            ProblemCode::NotFound => StatusCode::NOT_FOUND,
            ProblemCode::PlanExpired => StatusCode::GONE,
            ProblemCode::Locked | ProblemCode::Settled => StatusCode::CONFLICT,
            ProblemCode::KafkaUnavailable => StatusCode::SERVICE_UNAVAILABLE,
            ProblemCode::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let (request_id, reason) = (&problem.request_id, &problem.message);
        tracing::info!(request_id, status = status.as_u16(), reason, "request failed");
        (status, Json(problem)).into_response()
    }
}

pub async fn no_such_route(method: Method, OriginalUri(uri): OriginalUri) -> Error {
    not_found("route", &format!("{method} {}", uri.path())).into()
}

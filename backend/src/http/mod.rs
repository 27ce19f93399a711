//! The HTTP API and the page. Handlers only translate: the engine and `weir_shared` decide.

mod changes;
mod events;
mod extract;
mod guard;
mod page;
mod problem;
mod reads;
mod token;

use std::sync::Arc;

use axum::{
    Router,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    middleware::from_fn_with_state,
    routing::{get, post},
};
use weir_shared::api::MAX_UPLOAD;

pub use self::token::Token;
use crate::engine::Engine;

/// How the console is reached, and by whom.
pub struct Site {
    /// Empty, or such as `/tools/kafka`.
    pub base_path: String,
    /// Names that the console answers to, besides `localhost` and IP addresses.
    pub allowed_hosts: Vec<String>,
    /// Absent with `--no-auth`.
    pub token: Option<Token>,
}

/// Every API route. The caller's `Actor` must be among the request's extensions.
pub fn api(engine: Arc<Engine>) -> Router {
    Router::new()
        .route("/session", get(reads::session))
        .route("/events", get(events::stream))
        .route("/clusters/{cluster}", get(reads::overview))
        .route("/clusters/{cluster}/topics", get(reads::topics))
        .route("/clusters/{cluster}/topics/{name}", get(reads::topic))
        .route("/clusters/{cluster}/groups", get(reads::groups))
        .route("/clusters/{cluster}/groups/{name}", get(reads::group))
        .route("/clusters/{cluster}/describe-groups", post(reads::describe_groups))
        .route("/clusters/{cluster}/partitions", get(reads::partitions))
        .route("/clusters/{cluster}/offsets", post(reads::offsets))
        .route("/clusters/{cluster}/moves", get(reads::moves))
        .route("/clusters/{cluster}/disk-moves", get(reads::disk_moves))
        .route("/clusters/{cluster}/runs", get(changes::cluster_runs))
        .route("/clusters/{cluster}/orphans", get(changes::orphans))
        .route("/clusters/{cluster}/recover", post(changes::recover))
        .route("/clusters/{cluster}/plans", post(changes::create_plan))
        .route("/plans/{id}", get(changes::plan))
        .route("/plans/{id}/apply", post(changes::apply))
        .route("/plans/{id}/equivalent", post(changes::equivalent))
        .route("/runs", get(changes::all_runs))
        .route("/runs/{id}", get(changes::run))
        .route("/runs/{id}/abort", post(changes::abort))
        .fallback(problem::no_such_route)
        .method_not_allowed_fallback(problem::no_such_route)
        .layer(DefaultBodyLimit::max(MAX_UPLOAD))
        .with_state(engine)
}

/// The whole console: the API behind its guards, the page, and the probes.
pub fn console(engine: Arc<Engine>, site: Site) -> Router {
    let site = Arc::new(site);
    let api = api(engine.clone()).layer(from_fn_with_state(site.clone(), token::authenticate));
    let console = Router::new()
        .nest("/api/v1", api)
        .fallback_service(page::service(&site.base_path))
        .layer(from_fn_with_state(site.clone(), token::redeem_link))
        .layer(from_fn_with_state(site.clone(), guard::check))
        .route("/healthz", get(async || "ok"))
        .route("/readyz", get(ready).with_state(engine));
    match site.base_path.as_str() {
        "" => console,
        // A proxy may or may not strip the prefix.
        base => Router::new().nest_service(base, console.clone()).fallback_service(console),
    }
}

async fn ready(State(engine): State<Arc<Engine>>) -> (StatusCode, &'static str) {
    match engine.clusters.iter().all(|cluster| cluster.snapshot.state().is_ready()) {
        true => (StatusCode::OK, "ready"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "loading"),
    }
}

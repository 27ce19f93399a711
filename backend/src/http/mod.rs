//! The HTTP API and the page. Handlers only translate: the engine and `weir_shared` decide.

mod approvals;
mod audit;
mod backups;
mod changes;
mod events;
pub mod extract;
mod guard;
pub mod json;
pub mod listen;
mod lists;
mod metrics;
pub mod openapi;
mod page;
mod people;
mod problem;
mod reads;
mod records;
pub mod routes;
mod runs;
pub mod tls;
mod trends;

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    middleware::{from_fn_with_state, map_response},
    routing::get,
};
use weir_shared::api::{MAX_UPLOAD, Page};

use self::routes::Audience;
use crate::{
    auth::{self, Admission, Gate, link},
    caller::Caller,
    clock,
    engine::Engine,
};

/// How the console is reached, and by whom.
pub struct Site {
    /// Empty, or such as `/tools/kafka`.
    pub base_path: String,
    /// Names that the console answers to, besides `localhost` and IP addresses.
    pub allowed_hosts: Vec<String>,
    pub admission: Admission,
}

/// The API alone, for a command that runs it in its own process.
pub fn api(engine: Arc<Engine>, caller: Caller) -> Router {
    bounded(routes::guarded(engine, Audience::InProcess).layer(Extension(Arc::new(caller))).into())
}

/// The whole console: the API behind its guards, the page, and the probes.
pub fn console(engine: Arc<Engine>, site: Site) -> Router {
    let gate = Gate::open(engine.clone(), site);
    let site = &gate.site;
    let guard = from_fn_with_state(gate.clone(), auth::authenticate);
    let metrics = get(metrics::scrape).with_state(engine.clone()).route_layer(guard.clone());
    let guarded = routes::guarded(engine.clone(), Audience::Public)
        .layer(map_response(async |response| json::write(response)))
        .merge(people::guarded(gate.clone()));
    let routes = guarded.route_layer(guard).merge(people::public(gate.clone()));
    let api = bounded(openapi::publish(routes, &site.base_path));
    let console = Router::new()
        .nest("/api/v1", api)
        .route("/metrics", metrics)
        .fallback_service(page::service(&site.base_path))
        .layer(from_fn_with_state(gate.clone(), link::redeem_link))
        .layer(from_fn_with_state(gate.clone(), guard::check))
        .route("/healthz", get(async || "ok"))
        .route("/readyz", get(ready).with_state(engine));
    match site.base_path.as_str() {
        "" => console,
        // A proxy may or may not strip the prefix.
        base => Router::new().nest_service(base, console.clone()).fallback_service(console),
    }
}

fn bounded(api: Router) -> Router {
    api.fallback(problem::no_such_route)
        .method_not_allowed_fallback(problem::no_such_route)
        .layer(DefaultBodyLimit::max(MAX_UPLOAD))
}

/// A list that is not paged.
pub fn whole<T>(items: Vec<T>) -> Page<T> {
    Page { total: items.len(), items, read_at: clock::now(), gap: None, hidden: false }
}

async fn ready(State(engine): State<Arc<Engine>>) -> (StatusCode, &'static str) {
    match engine.clusters.iter().all(|cluster| cluster.snapshot.state().is_ready()) {
        true => (StatusCode::OK, "ready"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "loading"),
    }
}

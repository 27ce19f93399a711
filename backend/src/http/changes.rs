//! Plans and runs. These routes serve every operation.

use std::{sync::Arc, time::Duration};

use axum::{Extension, Json, extract::State};
use weir_shared::{
    api::{Apply, Equivalent, ListQuery, Page, PlanStatus, Wait},
    equivalent,
    ids::{Actor, PlanId, RunId},
    ops::Request,
    plan::Plan,
    run::{Run, RunRow},
};

use super::extract::{Body, Named, On, Query};
use crate::{clock, engine::Engine, error::Result, store::RunFilter};

type App = State<Arc<Engine>>;

pub async fn create_plan(
    State(engine): App,
    Extension(actor): Extension<Actor>,
    On(cluster): On,
    Body(request): Body<Request>,
) -> Result<Json<Plan>> {
    Ok(Json(engine.plan(&cluster, request, actor).await?))
}

pub async fn plan(State(engine): App, Named(id): Named<PlanId>) -> Result<Json<PlanStatus>> {
    Ok(Json(engine.plan_status(&id).await?))
}

pub async fn equivalent(
    State(engine): App,
    Named(id): Named<PlanId>,
    Body(Apply { accept_risks }): Body<Apply>,
) -> Result<Json<Equivalent>> {
    let PlanStatus { plan, .. } = engine.plan_status(&id).await?;
    Ok(Json(equivalent::of(&plan, &accept_risks, &engine.cluster(&plan.cluster)?.bootstrap)))
}

pub async fn apply(
    State(engine): App,
    Extension(actor): Extension<Actor>,
    Named(id): Named<PlanId>,
    Query(wait): Query<Wait>,
    Body(Apply { accept_risks }): Body<Apply>,
) -> Result<Json<Arc<Run>>> {
    let run = engine.apply(id, accept_risks, actor).await?;
    Ok(Json(engine.run(&run, duration(wait)).await?))
}

pub async fn run(
    State(engine): App,
    Named(id): Named<RunId>,
    Query(wait): Query<Wait>,
) -> Result<Json<Arc<Run>>> {
    Ok(Json(engine.run(&id, duration(wait)).await?))
}

pub async fn abort(
    State(engine): App,
    Extension(actor): Extension<Actor>,
    Named(id): Named<RunId>,
) -> Result<Json<Arc<Run>>> {
    Ok(Json(engine.abort(&id, &actor).await?))
}

pub async fn all_runs(
    State(engine): App,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<RunRow>>> {
    runs(&engine, RunFilter::All, &query).await
}

/// Works while Kafka is away too, which is when people ask what was last done to it.
pub async fn cluster_runs(
    State(engine): App,
    On(cluster): On,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<RunRow>>> {
    let state = cluster.snapshot.state();
    let id = match state.is_ready() {
        true => state.latest.map(|snapshot| snapshot.survey.cluster_id.clone()),
        false => cluster.id().await.ok(),
    };
    let filter = id.as_ref().map_or(RunFilter::Bootstrap(&cluster.bootstrap), RunFilter::Cluster);
    runs(&engine, filter, &query).await
}

async fn runs(
    engine: &Engine,
    filter: RunFilter<'_>,
    query: &ListQuery,
) -> Result<Json<Page<RunRow>>> {
    let (items, total) = engine.store.runs(filter, query).await??;
    Ok(Json(Page { items, total, read_at: clock::now(), gap: None }))
}

pub async fn orphans(State(engine): App, On(cluster): On) -> Result<Json<Page<RunRow>>> {
    Ok(whole(engine.orphans(&cluster).await?))
}

pub async fn recover(
    State(engine): App,
    Extension(actor): Extension<Actor>,
    On(cluster): On,
) -> Result<Json<Page<Arc<Run>>>> {
    let mut runs = Vec::new();
    for id in engine.recover(&cluster, &actor).await? {
        runs.push(engine.run(&id, Duration::ZERO).await?);
    }
    Ok(whole(runs))
}

pub fn whole<T>(items: Vec<T>) -> Json<Page<T>> {
    Json(Page { total: items.len(), items, read_at: clock::now(), gap: None })
}

fn duration(Wait { wait }: Wait) -> Duration {
    Duration::from_secs(wait.min(60))
}

//! Runs: following one, listing them, stopping and recovering them.

use std::{sync::Arc, time::Duration};

use weir_shared::{
    access::Redact,
    api::{ListQuery, Page, Wait},
    ids::{ClusterName, RunId},
    run::{Run, RunRow},
};

use super::{
    extract::{App, Named, On, Query, Who},
    json::Json,
    whole,
};
use crate::{
    caller::Caller,
    engine::{Engine, in_sight, not_found},
    error::Result,
    store::RunFilter,
};

pub async fn one(
    engine: App,
    Who(caller): Who,
    Named(id): Named<RunId>,
    Query(Wait { wait }): Query<Wait>,
) -> Result<Json<Arc<Run>>> {
    Ok(Json(shown(engine.run(&id, Duration::from_secs(wait.min(60))).await?, &caller)?))
}

pub async fn abort(
    engine: App,
    Who(caller): Who,
    Named(id): Named<RunId>,
) -> Result<Json<Arc<Run>>> {
    Ok(Json(shown(engine.abort(&id, &caller).await?, &caller)?))
}

pub async fn all(
    engine: App,
    Who(caller): Who,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<RunRow>>> {
    list(&engine, RunFilter::All, &query, &caller).await
}

/// Works while Kafka is away too, which is when people ask what was last done to it.
pub async fn of_cluster(
    engine: App,
    Who(caller): Who,
    On(cluster, _): On,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<RunRow>>> {
    let state = cluster.snapshot.state();
    let id = match state.is_ready() {
        true => state.latest.map(|snapshot| snapshot.survey.cluster_id.clone()),
        false => cluster.id().await.ok(),
    };
    let filter = id.as_ref().map_or(RunFilter::Bootstrap(&cluster.bootstrap), RunFilter::Cluster);
    list(&engine, filter, &query, &caller).await
}

pub async fn orphans(
    engine: App,
    Who(caller): Who,
    On(cluster, _): On,
) -> Result<Json<Page<RunRow>>> {
    let mut orphans = engine.orphans(&cluster).await?;
    orphans.retain(|row| caller.access.sees(&row.cluster, &row.reach));
    Ok(Json(whole(orphans)))
}

pub async fn recover(
    engine: App,
    Who(caller): Who,
    Named(cluster): Named<ClusterName>,
) -> Result<Json<Page<Arc<Run>>>> {
    let cluster = engine.cluster(&cluster)?;
    engine.may_recover(cluster, &caller).await?;
    let mut runs = Vec::new();
    for id in engine.recover(cluster, &caller.actor).await? {
        runs.extend(shown(engine.run(&id, Duration::ZERO).await?, &caller));
    }
    Ok(Json(whole(runs)))
}

async fn list(
    engine: &Engine,
    filter: RunFilter<'_>,
    query: &ListQuery,
    caller: &Caller,
) -> Result<Json<Page<RunRow>>> {
    let (items, total) = engine.store.runs(filter, query, &caller.access).await??;
    // Said whether or not a search matches a hidden run, which would give its title away.
    let hidden = !caller.access.sees_everything();
    Ok(Json(Page { total, hidden, ..whole(items) }))
}

fn shown(run: Arc<Run>, caller: &Caller) -> Result<Arc<Run>> {
    in_sight(&run.plan, caller, not_found("run", &run.id))?;
    let sight = caller.sight(&run.plan.cluster)?;
    if sight.is_full() {
        return Ok(run);
    }
    Ok(Arc::new(Arc::unwrap_or_clone(run).within(&sight)))
}

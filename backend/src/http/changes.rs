//! Planning and applying. These routes serve every operation.

use std::sync::Arc;

use weir_shared::{
    access::Redact,
    api::{Apply, Equivalent, PlanStatus, Wait},
    equivalent,
    ids::{ClusterName, PlanId},
    ops::Request,
    plan::Plan,
    run::Run,
};

use super::{
    extract::{App, Body, Named, Query, Who},
    json::Json,
    runs,
};
use crate::error::Result;

pub async fn create_plan(
    engine: App,
    Who(caller): Who,
    Named(cluster): Named<ClusterName>,
    Body(request): Body<Request>,
) -> Result<Json<Plan>> {
    let plan = engine.plan(engine.cluster(&cluster)?, request, &caller).await?;
    Ok(Json(plan.within(&caller.sight(&cluster)?)))
}

pub async fn plan(
    engine: App,
    Who(caller): Who,
    Named(id): Named<PlanId>,
) -> Result<Json<PlanStatus>> {
    let status = engine.plan_status(&id, &caller).await?;
    let sight = caller.sight(&status.plan.cluster)?;
    Ok(Json(PlanStatus { plan: status.plan.within(&sight), ..status }))
}

pub async fn equivalent(
    engine: App,
    Who(caller): Who,
    Named(id): Named<PlanId>,
    Body(Apply { accept_risks, .. }): Body<Apply>,
) -> Result<Json<Equivalent>> {
    let PlanStatus { plan, .. } = engine.plan_status(&id, &caller).await?;
    let bootstrap = &engine.cluster(&plan.cluster)?.bootstrap;
    let home = engine.config.borrow().server.public_url.as_ref().map(|url| url.link(""));
    let console = caller.is_checked().then(|| home.as_deref().unwrap_or("CONSOLE_URL"));
    Ok(Json(equivalent::of(&plan, &accept_risks, bootstrap, console)))
}

pub async fn apply(
    engine: App,
    Who(caller): Who,
    Named(id): Named<PlanId>,
    wait: Query<Wait>,
    Body(apply): Body<Apply>,
) -> Result<Json<Arc<Run>>> {
    let run = engine.apply(id, apply, caller.clone()).await?;
    runs::one(engine, Who(caller), Named(run), wait).await
}

//! Asking for approval, and giving or refusing it. Each answers with the plan as it then stands.

use weir_shared::{
    api::{Page, PlanStatus},
    approval::{AskApproval, Decide, Waiting},
    ids::PlanId,
};

use super::{
    changes::plan,
    extract::{App, Body, Named, Who},
    json::Json,
    whole,
};
use crate::error::Result;

pub async fn ask(
    engine: App,
    who: Who,
    id: Named<PlanId>,
    Body(ask): Body<AskApproval>,
) -> Result<Json<PlanStatus>> {
    engine.ask_approval(&id.0, ask, &who.0).await?;
    plan(engine, who, id).await
}

pub async fn approve(
    engine: App,
    who: Who,
    id: Named<PlanId>,
    Body(decide): Body<Decide>,
) -> Result<Json<PlanStatus>> {
    engine.decide(&id.0, true, decide, &who.0).await?;
    plan(engine, who, id).await
}

pub async fn reject(
    engine: App,
    who: Who,
    id: Named<PlanId>,
    Body(decide): Body<Decide>,
) -> Result<Json<PlanStatus>> {
    engine.decide(&id.0, false, decide, &who.0).await?;
    plan(engine, who, id).await
}

pub async fn waiting(engine: App, Who(caller): Who) -> Result<Json<Page<Waiting>>> {
    Ok(Json(whole(engine.waiting(&caller).await?)))
}

//! Lag and rates over time.

use axum::Json;
use weir_shared::{
    ids::{GroupId, TopicName},
    views::{Trend, TrendQuery},
};

use super::extract::{App, Named, On, Query};
use crate::{
    error::Result,
    history::{Subject, trend},
};

pub async fn of_group(
    engine: App,
    On(cluster, sight): On,
    Named(id): Named<GroupId>,
    Query(query): Query<TrendQuery>,
) -> Result<Json<Trend>> {
    Ok(Json(trend(&engine.store, &cluster, sight, Subject::Group(id), query).await?))
}

pub async fn of_topic(
    engine: App,
    On(cluster, sight): On,
    Named(name): Named<TopicName>,
    Query(query): Query<TrendQuery>,
) -> Result<Json<Trend>> {
    Ok(Json(trend(&engine.store, &cluster, sight, Subject::Topic(name), query).await?))
}

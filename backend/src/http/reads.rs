//! Looking at a cluster. Lists come from the snapshot; one topic or group is read live.

use std::{collections::HashMap, hash::Hash, sync::Arc};

use axum::{Extension, Json, extract::State};
use weir_shared::{
    api::{ListQuery, OffsetFound, OffsetQuery, Page, Problem, Session},
    facts::{Facts, Reading},
    ids::{Actor, GroupId, Timestamp, TopicName},
    input::{Groups, check_group_id, check_topic_name},
    readers::Readers,
    views::{
        DiskMoveRow, GroupDetail, GroupRow, Listed, MoveRow, Overview, Progress, Rows, Survey,
        TopicDetail, TopicOutline, TopicRow,
    },
};

use super::{
    changes::whole,
    extract::{Body, Named, On, Query},
};
use crate::{
    clock,
    cluster::Cluster,
    engine::{Engine, not_found},
    error::Result,
};

pub async fn session(
    State(engine): State<Arc<Engine>>,
    Extension(actor): Extension<Actor>,
) -> Json<Session> {
    Json(Session {
        actor,
        version: env!("CARGO_PKG_VERSION").into(),
        now: clock::now(),
        clusters: engine.clusters.iter().map(|cluster| cluster.status()).collect(),
    })
}

pub async fn overview(On(cluster): On) -> Result<Json<Overview>> {
    let snapshot = cluster.snapshot.latest().await?;
    Ok(Json(Overview::of(&snapshot.survey, snapshot.read_at)))
}

pub async fn topics(
    On(cluster): On,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<TopicRow>>> {
    list(&cluster, &query, |survey| &survey.topics, |facts| Ok(Survey::of(facts)?.topics)).await
}

pub async fn groups(
    On(cluster): On,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<GroupRow>>> {
    list(&cluster, &query, |survey| &survey.groups, Rows::groups).await
}

pub async fn moves(On(cluster): On, Query(query): Query<ListQuery>) -> Result<Json<Page<MoveRow>>> {
    let mut page = list(&cluster, &query, |survey| &survey.moves, Rows::moves).await?;
    if let Some(snapshot) = cluster.snapshot.state().latest.filter(|_| query.live) {
        let key = |row: &MoveRow| (row.topic.partition(row.partition), row.adding.clone());
        let earlier = snapshot.survey.moves.rows.iter().map(|row| (key(row), &row.progress));
        keep_pace(page.items.iter_mut().map(|row| (key(row), &mut row.progress)), earlier);
    }
    Ok(page)
}

pub async fn disk_moves(
    On(cluster): On,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<DiskMoveRow>>> {
    let mut page = list(&cluster, &query, |survey| &survey.disk_moves, Rows::disk_moves).await?;
    if let Some(snapshot) = cluster.snapshot.state().latest.filter(|_| query.live) {
        let key = |row: &DiskMoveRow| (row.topic.partition(row.partition), row.broker);
        let earlier = snapshot.survey.disk_moves.rows.iter().map(|row| (key(row), &row.progress));
        keep_pace(page.items.iter_mut().map(|row| (key(row), &mut row.progress)), earlier);
    }
    Ok(page)
}

/// One read shows no rate, nor a move that has stopped advancing. A server's snapshot knows both.
fn keep_pace<'a, K: Eq + Hash>(
    live: impl Iterator<Item = (K, &'a mut Progress)>,
    earlier: impl Iterator<Item = (K, &'a Progress)>,
) {
    let earlier: HashMap<_, _> = earlier.collect();
    for (key, now) in live.filter(|(_, now)| now.stalled.is_none()) {
        let Some(then) = earlier.get(&key) else { continue };
        (now.rate, now.seconds_left) = (then.rate, then.seconds_left);
        now.stalled = then.stalled.clone().filter(|_| then.bytes_copied == now.bytes_copied);
    }
}

async fn list<T: Listed>(
    cluster: &Cluster,
    query: &ListQuery,
    kept: fn(&Survey) -> &Rows<T>,
    live: fn(&Facts) -> Reading<Rows<T>>,
) -> Result<Json<Page<T>>> {
    let page = |rows: &Rows<T>, read_at: Timestamp| {
        let (items, total) = query.select(&rows.rows)?;
        Ok(Json(Page { items, total, read_at, gap: rows.gap.clone() }))
    };
    if query.live {
        return page(&cluster.observe(live).await?, clock::now());
    }
    let snapshot = cluster.snapshot.latest().await?;
    page(kept(&snapshot.survey), snapshot.read_at)
}

pub async fn topic(On(cluster): On, Named(name): Named<TopicName>) -> Result<Json<TopicDetail>> {
    check_topic_name(&name)?;
    // The snapshot says which groups to ask, so that the cost does not grow with all the others.
    let snapshot = cluster.snapshot.latest().await?;
    let Survey { groups, groups_by_topic, .. } = &snapshot.survey;
    let candidates = groups_by_topic.get(&name).map_or(&[][..], Vec::as_slice);
    let view = |facts: &Facts| {
        let mut readers = Readers::among(facts, candidates.iter().map(|group| (group, true)));
        readers.gap = readers.gap.or(groups.gap.clone());
        TopicDetail::of(facts, &name, &readers)
    };
    let detail = cluster.observe_with(&mut snapshot.sizes(), view).await?;
    Ok(Json(detail.ok_or_else(|| not_found("topic", &name))?))
}

/// Every topic with its partitions, read live at the cost of one request to Kafka.
pub async fn partitions(On(cluster): On) -> Result<Json<Page<TopicOutline>>> {
    let Rows { rows, gap } = cluster.observe(TopicOutline::all).await?;
    Ok(Json(Page { gap, ..whole(rows).0 }))
}

pub async fn offsets(
    On(cluster): On,
    Body(query): Body<OffsetQuery>,
) -> Result<Json<Page<OffsetFound>>> {
    Ok(whole(cluster.observe(|facts| query.answer(facts)).await?))
}

pub async fn group(On(cluster): On, Named(id): Named<GroupId>) -> Result<Json<GroupDetail>> {
    check_group_id(&id)?;
    let detail = cluster.observe(|facts| GroupDetail::of(facts, &id)).await?;
    Ok(Json(detail.ok_or_else(|| not_found("group", &id))?))
}

/// Leaves out a group that does not exist, and one that cannot be read: the page's gap says why.
pub async fn describe_groups(
    On(cluster): On,
    Body(groups): Body<Groups>,
) -> Result<Json<Page<GroupDetail>>> {
    let view = |facts: &Facts| -> Result<_, Problem> {
        let (ids, mut gap) = groups.resolve(facts)?;
        let details = ids.into_iter().map(|id| GroupDetail::of(facts, id));
        let items: Vec<_> =
            details.filter_map(|one| one.map_err(|why| gap = Some(why)).ok()?).collect();
        Ok(Page { total: items.len(), items, read_at: clock::now(), gap })
    };
    Ok(Json(cluster.observe(view).await?))
}

//! Looking at a cluster. Lists come from the snapshot; one topic or group is read live.

use std::{collections::HashMap, hash::Hash, sync::Arc};

use weir_shared::{
    access::Redact,
    api::{ListQuery, OffsetFound, OffsetQuery, Page, Problem, Session},
    facts::{Facts, Reading},
    ids::{GroupId, Timestamp, TopicName},
    input::{Groups, check_group_id, check_topic_name},
    readers::Readers,
    views::{
        DiskMoveRow, GroupDetail, GroupRow, Listed, MoveRow, Overview, Progress, Rows, Survey,
        TopicDetail, TopicOutline, TopicRow,
    },
};

use super::{
    extract::{App, Body, Named, On, Query, Who},
    json::Json,
    whole,
};
use crate::{caller::Caller, clock, cluster::Cluster, engine::not_found, error::Result};

pub async fn session(engine: App, Who(caller): Who) -> Json<Session> {
    let Caller { actor, via, access } = Caller::clone(&caller);
    let status = |cluster: &Arc<Cluster>| Some(cluster.status(&access.sight(&cluster.name)?));
    let clusters = engine.clusters.iter().filter_map(status).collect();
    let (version, now) = (env!("CARGO_PKG_VERSION").into(), clock::now());
    Json(Session { actor, via, access, version, now, clusters })
}

pub async fn overview(on: On) -> Result<Json<Overview>> {
    let snapshot = on.0.snapshot.latest().await?;
    let mut overview = Overview::of(&snapshot.within(&on.1), snapshot.read_at);
    add_statuses(&on, &mut overview.furthest_behind);
    Ok(Json(overview))
}

pub async fn topics(on: On, Query(query): Query<ListQuery>) -> Result<Json<Page<TopicRow>>> {
    list(&on, &query, |survey| &survey.topics, |facts| Ok(Survey::of(facts)?.topics)).await
}

pub async fn groups(on: On, Query(query): Query<ListQuery>) -> Result<Json<Page<GroupRow>>> {
    // Only this order needs the status of the groups on other pages.
    if !query.live && query.sort.trim_start_matches('-') == "status" {
        let snapshot = on.0.snapshot.latest().await?;
        let Rows { mut rows, gap, hidden } = snapshot.within(&on.1).groups.clone();
        add_statuses(&on, &mut rows);
        let (items, total) = query.select(&rows)?;
        return Ok(Json(Page { items, total, read_at: snapshot.read_at, gap, hidden }));
    }
    let live = if query.brief { Rows::listed_groups } else { Rows::groups };
    let mut page = list(&on, &query, |survey| &survey.groups, live).await?;
    if !query.live {
        add_statuses(&on, &mut page.0.items);
    }
    Ok(page)
}

fn add_statuses(On(cluster, sight): &On, rows: &mut [GroupRow]) {
    let (statuses, now) = (cluster.snapshot.statuses.borrow(), clock::now());
    rows.iter_mut().for_each(|row| row.status = statuses.of(&row.name, sight, now));
}

pub async fn moves(on: On, Query(query): Query<ListQuery>) -> Result<Json<Page<MoveRow>>> {
    let mut page = list(&on, &query, |survey| &survey.moves, Rows::moves).await?;
    if let Some(snapshot) = on.0.snapshot.state().latest.filter(|_| query.live) {
        let key = |row: &MoveRow| (row.topic.partition(row.partition), row.adding.clone());
        let earlier = snapshot.survey.moves.rows.iter().map(|row| (key(row), &row.progress));
        keep_pace(page.0.items.iter_mut().map(|row| (key(row), &mut row.progress)), earlier);
    }
    Ok(page)
}

pub async fn disk_moves(on: On, Query(query): Query<ListQuery>) -> Result<Json<Page<DiskMoveRow>>> {
    let mut page = list(&on, &query, |survey| &survey.disk_moves, Rows::disk_moves).await?;
    if let Some(snapshot) = on.0.snapshot.state().latest.filter(|_| query.live) {
        let key = |row: &DiskMoveRow| (row.topic.partition(row.partition), row.broker);
        let earlier = snapshot.survey.disk_moves.rows.iter().map(|row| (key(row), &row.progress));
        keep_pace(page.0.items.iter_mut().map(|row| (key(row), &mut row.progress)), earlier);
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

async fn list<T: Listed + Redact>(
    On(cluster, sight): &On,
    query: &ListQuery,
    kept: fn(&Survey) -> &Rows<T>,
    live: fn(&Facts) -> Reading<Rows<T>>,
) -> Result<Json<Page<T>>> {
    let page = |rows: &Rows<T>, read_at: Timestamp| {
        let (items, total) = query.select(&rows.rows)?;
        Ok(Json(Page { items, total, read_at, gap: rows.gap.clone(), hidden: rows.hidden }))
    };
    if query.live {
        return page(&cluster.observe(live).await?.within(sight), clock::now());
    }
    let snapshot = cluster.snapshot.latest().await?;
    page(kept(&snapshot.within(sight)), snapshot.read_at)
}

pub async fn topic(
    On(cluster, sight): On,
    Named(name): Named<TopicName>,
) -> Result<Json<TopicDetail>> {
    check_topic_name(&name)?;
    sight.require_topic(&name)?;
    // The snapshot says which groups to ask, so that the cost does not grow with all the others.
    let snapshot = cluster.snapshot.latest().await?;
    let Survey { groups, groups_by_topic, .. } = &*snapshot.survey;
    let candidates = groups_by_topic.get(&name).map_or(&[][..], Vec::as_slice);
    let view = |facts: &Facts| {
        let mut readers = Readers::among(facts, candidates.iter().map(|group| (group, true)));
        readers.gap = readers.gap.or(groups.gap.clone());
        TopicDetail::of(facts, &name, &readers)
    };
    let detail = cluster.kafka.observe(&mut snapshot.sizes(), view).await?;
    Ok(Json(detail.ok_or_else(|| not_found("topic", &name))?.within(&sight)))
}

/// Every topic with its partitions, read live at the cost of one request to Kafka.
pub async fn partitions(On(cluster, sight): On) -> Result<Json<Page<TopicOutline>>> {
    let Rows { rows, gap, hidden } = cluster.observe(TopicOutline::all).await?.within(&sight);
    Ok(Json(Page { gap, hidden, ..whole(rows) }))
}

pub async fn offsets(
    On(cluster, sight): On,
    Body(query): Body<OffsetQuery>,
) -> Result<Json<Page<OffsetFound>>> {
    query.topics.iter().try_for_each(|selection| sight.require_topic(&selection.topic))?;
    Ok(Json(whole(cluster.observe(|facts| query.answer(facts)).await?)))
}

pub async fn group(On(cluster, sight): On, Named(id): Named<GroupId>) -> Result<Json<GroupDetail>> {
    check_group_id(&id)?;
    sight.require_group(&id)?;
    let detail = cluster.observe(|facts| GroupDetail::of(facts, &id)).await?;
    Ok(Json(detail.ok_or_else(|| not_found("group", &id))?.within(&sight)))
}

/// Leaves out a group that does not exist, and one that cannot be read: the page's gap says why.
pub async fn describe_groups(
    On(cluster, sight): On,
    Body(groups): Body<Groups>,
) -> Result<Json<Page<GroupDetail>>> {
    if let Groups::Named(ids) = &groups {
        ids.iter().try_for_each(|id| sight.require_group(id))?;
    }
    let view = |facts: &Facts| -> Result<_, Problem> {
        let (ids, mut gap) = groups.resolve(facts)?;
        if groups == Groups::All && !ids.is_empty() {
            // The leaders of what they read are then found while their commits are fetched.
            let _ = facts.topic_names.get(&());
        }
        let (ids, unseen): (Vec<_>, Vec<_>) =
            ids.into_iter().partition(|id| sight.groups.matches(id));
        let details = ids.into_iter().map(|id| GroupDetail::of(facts, id));
        let details = details.filter_map(|one| one.map_err(|why| gap = Some(why)).ok()?);
        let items = details.map(|detail| detail.within(&sight)).collect();
        Ok(Page { gap, hidden: !unseen.is_empty(), ..whole(items) })
    };
    Ok(Json(cluster.observe(view).await?))
}

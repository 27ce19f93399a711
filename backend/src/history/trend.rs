//! A group's or a topic's trend, as one caller may see it.

use std::time::Duration;

use tokio::time::timeout;
use weir_shared::{
    access::Sight,
    facts::{Facts, Gap},
    history::{About, Backlog, Chart, Trace, Traced, retention_warnings},
    ids::{GroupId, Timestamp, TopicName},
    input::{Invalid, check_group_id, check_time, check_topic_name},
    run::RunRow,
    views::{RunMark, Trend, TrendQuery},
};

use super::{
    Pace,
    play::{ALWAYS, Archive},
};
use crate::{clock, cluster::Cluster, config, error::Result, store::Store};

const LONGEST_WINDOW: u64 = 366 * 86_400;
const MOST_RUNS: usize = 200;
/// The history is shown without the warnings when Kafka takes longer over them.
const WARNINGS_LIMIT: Duration = Duration::from_secs(2);

pub enum Subject {
    Group(GroupId),
    Topic(TopicName),
}

pub async fn trend(
    store: &Store,
    cluster: &Cluster,
    sight: Sight,
    subject: Subject,
    query: TrendQuery,
) -> Result<Trend> {
    let only = query.only.as_deref();
    let (about, group, topic): (_, Option<GroupId>, Option<TopicName>) = match subject {
        Subject::Group(id) => (About::Group, Some(id), only.map(Into::into)),
        Subject::Topic(name) => (About::Topic, only.map(Into::into), Some(name)),
    };
    if let Some(id) = &group {
        check_group_id(id)?;
        sight.require_group(id)?;
    }
    if let Some(name) = &topic {
        check_topic_name(name)?;
        sight.require_topic(name)?;
    }
    let now = clock::now();
    let (from, until) = window(&query, now)?;
    // The history is there while Kafka is away too.
    let id = match cluster.snapshot.state().latest {
        Some(snapshot) => snapshot.survey.cluster_id.clone(),
        None => cluster.id().await?,
    };
    let archive = Archive { store, cluster: &id };
    let mut topics = match (topic, &group) {
        (None, Some(group)) => archive.topics_of(group).await?,
        (topic, _) => topic.into_iter().collect(),
    };
    let hidden = topics.extract_if(.., |name| !sight.topics.matches(name)).count();

    let usual = Pace::from(config::History::default()).interval;
    let interval = store.history_head(&id).await?.map_or(usual, |head| head.interval);
    let moments = archive.moments().await?;
    let present = moments.last().map(|last| last.at);
    let present = present.filter(|last| now.0 - last.0 <= interval.longest_silence());
    let touches = |run: &RunRow| match &group {
        Some(group) if !run.reach.groups.is_empty() => run.reach.groups.contains(group),
        _ => topics.iter().any(|topic| run.reach.topics.contains(topic)),
    };
    let runs = store.runs_since(&id, Trace::reach(from), touches).await?;
    let shown = runs.iter().rev().filter(|run| (from..=until).contains(&run.started_at));
    let shown = shown.filter(|run| sight.covers(&run.reach)).take(MOST_RUNS);
    let mark =
        |run: &RunRow| RunMark { id: run.id.clone(), at: run.started_at, title: run.title.clone() };
    let mut marks: Vec<_> = shown.map(mark).collect();
    marks.reverse();

    let mut trace =
        Trace::new(about, Chart::new(&moments, from, until), interval, sight, runs, present);
    for topic in &topics {
        trace = archive.play(topic, group.as_ref(), ALWAYS, Trace::reach(from), trace).await?;
    }
    let Traced { points, health, parts, backlogs, last_seen, gap } = trace.finish();
    let warnings = warnings(cluster, now, &backlogs).await;
    let gap = (hidden > 0).then_some(Gap::OutOfScope).or(gap);
    let since = moments.first().map(|first| first.at);
    Ok(Trend { from, until, since, last_seen, points, runs: marks, health, parts, warnings, gap })
}

fn window(query: &TrendQuery, now: Timestamp) -> Result<(Timestamp, Timestamp), Invalid> {
    let (seconds, until) = (query.seconds.unwrap_or(3600), query.until.unwrap_or(now).min(now));
    check_time(until)?;
    if !(1..=LONGEST_WINDOW).contains(&seconds) {
        return Err(Invalid::new("seconds", format!("must be from 1 to {LONGEST_WINDOW}")));
    }
    Ok((until.minus_millis(seconds * 1000), until))
}

async fn warnings(cluster: &Cluster, now: Timestamp, backlogs: &[Backlog]) -> Vec<String> {
    let state = cluster.snapshot.state();
    if backlogs.is_empty() || state.failure.is_some() {
        return Vec::new();
    }
    let mut facts = state.latest.map(|snapshot| snapshot.sizes()).unwrap_or_default();
    let view = |facts: &Facts| retention_warnings(facts, now, backlogs);
    let warnings = timeout(WARNINGS_LIMIT, cluster.kafka.observe(&mut facts, view)).await;
    warnings.unwrap_or_else(|_| vec!["Kafka was too slow for retention to be checked.".into()])
}

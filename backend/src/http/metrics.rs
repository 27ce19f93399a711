//! Prometheus metrics, within the caller's scope. They come from the snapshots as they stand, so a
//! scrape asks Kafka nothing and waits for no cluster. What is unknown has no series.

use std::{fmt, sync::Arc, time::Duration};

use axum::{http::header, response::IntoResponse};
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, prometheus_text},
    metrics::MetricType,
    registry::Registry,
};
use tokio::{task::spawn_blocking, time::timeout};
use weir_shared::{
    access::{Access, Right},
    api::{Problem, ProblemCode},
    approval::Approval,
    facts::Gap,
    ids::{ClusterName, Timestamp},
    run::{RunRow, RunState, Verdict},
    views::{Progress, Survey},
};

use super::extract::{App, Who};
use crate::{
    clock,
    cluster::Cluster,
    error::Result,
    store::{Outlet, Store},
};

/// Lag is still worth having while the store is away.
const STORE_LIMIT: Duration = Duration::from_secs(2);
const DAY: i64 = 24 * 3600;

pub async fn scrape(engine: App, Who(caller): Who) -> Result<impl IntoResponse> {
    let work = timeout(STORE_LIMIT, Work::read(&engine.store, &caller.access)).await;
    let work = work.ok().and_then(Result::ok);
    let encode = move || {
        let seen = engine.clusters.iter().filter_map(|cluster| Seen::of(cluster, &caller.access));
        let mut registry = Registry::with_prefix("weir");
        registry.register_collector(Box::new(Scrape { clusters: seen.collect(), work }));
        let mut text = String::new();
        prometheus_text::encode(&mut text, &registry).map(|()| text)
    };
    let text = spawn_blocking(encode).await.ok().and_then(Result::ok);
    let failed = || Problem::new(ProblemCode::Internal, "The metrics cannot be written.");
    Ok(([(header::CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text.ok_or_else(failed)?))
}

#[derive(Debug)]
struct Scrape {
    clusters: Vec<Seen>,
    work: Option<Work>,
}

/// A cluster as the caller sees it.
#[derive(Debug)]
struct Seen {
    name: ClusterName,
    read_at: Option<Timestamp>,
    /// Absent until the first refresh has ended.
    failed: Option<bool>,
    /// Absent while refreshes fail, since Prometheus would take an old lag for the present one.
    survey: Option<Arc<Survey>>,
}

/// What the store holds that the caller may see.
#[derive(Debug)]
struct Work {
    runs: Vec<RunRow>,
    approvals: Vec<Approval>,
    unposted: Option<u64>,
}

impl Seen {
    fn of(cluster: &Cluster, access: &Access) -> Option<Self> {
        let (sight, state) = (access.sight(&cluster.name)?, cluster.snapshot.state());
        let fresh = state.latest.as_ref().filter(|_| state.failure.is_none());
        Some(Self {
            name: cluster.name.clone(),
            read_at: state.latest.as_ref().map(|snapshot| snapshot.read_at),
            failed: state.is_ready().then_some(state.failure.is_some()),
            survey: fresh.map(|snapshot| snapshot.within(&sight)),
        })
    }
}

impl Work {
    async fn read(store: &Store, access: &Access) -> anyhow::Result<Self> {
        let mut runs = store.recent_runs(clock::now().plus_seconds(-DAY)).await?;
        runs.retain(|run| access.sees(&run.cluster, &run.reach));
        let mut approvals = store.open_approvals(clock::now()).await?;
        approvals
            .retain(|one| one.decision.is_none() && access.sees(&one.cluster, &one.claim.reach));
        let unposted = match access.allows_everywhere(Right::ReadAudit) {
            true => Some(store.queue_length(Outlet::Webhook).await?),
            false => None,
        };
        Ok(Self { runs, approvals, unposted })
    }
}

impl Collector for Scrape {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let out = &mut Gauges(encoder);
        self.snapshots(out)?;
        self.lag(out)?;
        self.moves(out)?;
        let help = "Whether the store answered.";
        out.add("store_up", help, [], [([], flag(self.work.is_some()))])?;
        self.work.iter().try_for_each(|work| self.work(work, out))
    }
}

impl Scrape {
    fn snapshots(&self, out: &mut Gauges) -> fmt::Result {
        let age = |at: Timestamp| (clock::now().0 - at.0).max(0) as f64 / 1000.0;
        let help = "Time since the cluster was last read.";
        self.each(out, "snapshot_age_seconds", help, |seen| seen.read_at.map(age))?;
        let help = "Whether the last attempt to read the cluster failed.";
        self.each(out, "snapshot_failed", help, |seen| seen.failed.map(flag))
    }

    fn lag(&self, out: &mut Gauges) -> fmt::Result {
        let groups = self.clusters.iter().flat_map(|seen| {
            let rows = seen.survey.iter().flat_map(|survey| &survey.groups.rows);
            rows.map(|group| (&*seen.name, group))
        });
        let lags = groups.clone().flat_map(|(cluster, group)| {
            let lags = group.topics.iter().zip(&group.topic_lags);
            lags.filter_map(move |(topic, lag)| {
                Some(([cluster, &group.name, topic], (*lag)? as f64))
            })
        });
        let help = "Offsets between a group's commits and the ends of a topic's logs.";
        out.add("group_lag", help, ["cluster", "group", "topic"], lags)?;
        let partial = groups.filter_map(|(cluster, group)| {
            let reason = match group.gap.as_ref()? {
                Gap::Forbidden(_) => "forbidden",
                Gap::OutOfScope => "out-of-scope",
                Gap::NotRead | Gap::Unknown(_) => "unknown",
            };
            Some(([cluster, &group.name, reason], 1.0))
        });
        let help = "Present for a group of whose lag some is missing.";
        out.add("group_lag_partial", help, ["cluster", "group", "reason"], partial)?;
        self.each(out, "groups_partial", "Whether some groups could not be listed.", |seen| {
            Some(flag(seen.survey.as_ref()?.groups.gap.is_some()))
        })
    }

    fn moves(&self, out: &mut Gauges) -> fmt::Result {
        let mut kinds: Vec<([&str; 2], Vec<&Progress>)> = Vec::new();
        for Seen { name, survey, .. } in &self.clusters {
            let Some(Survey { moves, disk_moves, .. }) = survey.as_deref() else { continue };
            let brokers = moves.rows.iter().map(|row| &row.progress).collect();
            kinds.extend(moves.gap.is_none().then_some(([&**name, "brokers"], brokers)));
            let disks = disk_moves.rows.iter().map(|row| &row.progress).collect();
            kinds.extend(disk_moves.gap.is_none().then_some(([&**name, "disks"], disks)));
        }
        let mut add = |name, help, value: fn(&[&Progress]) -> Option<u64>| {
            let series =
                kinds.iter().filter_map(|(labels, all)| Some((*labels, value(all)? as f64)));
            out.add(name, help, ["cluster", "between"], series)
        };
        add("moves", "Moves in flight.", |all| Some(all.len() as u64))?;
        add("moves_stalled", "Moves that are not advancing.", |all| {
            Some(all.iter().filter(|one| one.stalled.is_some()).count() as u64)
        })?;
        add("moves_remaining_bytes", "What the moves have yet to copy.", |all| {
            all.iter().map(|one| Some(one.bytes_to_copy?.saturating_sub(one.bytes_copied?))).sum()
        })
    }

    fn work(&self, work: &Work, out: &mut Gauges) -> fmt::Result {
        let count = |cluster: &Seen, is_one: &dyn Fn(&RunRow) -> bool| {
            work.runs.iter().filter(|run| run.cluster == cluster.name && is_one(run)).count() as f64
        };
        let states = [
            (RunState::Running, "running"),
            (RunState::Waiting, "waiting"),
            (RunState::Compensating, "compensating"),
        ];
        let series = self.clusters.iter().flat_map(|seen| {
            states
                .map(|(state, name)| ([&*seen.name, name], count(seen, &|run| run.state == state)))
        });
        out.add("runs", "Runs that have not finished.", ["cluster", "state"], series)?;
        let verdicts = [
            (Verdict::Succeeded, "succeeded"),
            (Verdict::Partial, "partial"),
            (Verdict::Failed, "failed"),
            (Verdict::NothingDone, "nothing-done"),
            (Verdict::Unknown, "unknown"),
        ];
        let series = self.clusters.iter().flat_map(|seen| {
            verdicts.map(|(verdict, name)| {
                ([&*seen.name, name], count(seen, &|run| run.verdict == Some(verdict)))
            })
        });
        let help = "Runs that finished in the last 24 hours.";
        out.add("runs_finished_recently", help, ["cluster", "verdict"], series)?;
        self.each(out, "approvals_waiting", "Plans that wait for a second person.", |seen| {
            Some(work.approvals.iter().filter(|one| one.cluster == seen.name).count() as f64)
        })?;
        let help = "Audit entries that are queued for the webhook.";
        out.add("webhook_queued", help, [], work.unposted.map(|count| ([], count as f64)))
    }

    /// A gauge with one series a cluster.
    fn each(
        &self,
        out: &mut Gauges,
        name: &str,
        help: &str,
        value: impl Fn(&Seen) -> Option<f64>,
    ) -> fmt::Result {
        let series = self.clusters.iter().filter_map(|seen| Some(([&*seen.name], value(seen)?)));
        out.add(name, help, ["cluster"], series)
    }
}

struct Gauges<'a>(DescriptorEncoder<'a>);

impl Gauges<'_> {
    /// The library escapes the labels' values.
    fn add<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        keys: [&str; N],
        series: impl IntoIterator<Item = ([&'a str; N], f64)>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Gauge)?;
        series.into_iter().try_for_each(|(values, value)| {
            let labels: [_; N] = std::array::from_fn(|index| (keys[index], values[index]));
            family.encode_family(&labels)?.encode_gauge(&value)
        })
    }
}

fn flag(is_so: bool) -> f64 {
    u8::from(is_so).into()
}

//! Trying one cluster.

use std::{collections::BTreeSet, time::Duration};

use futures::join;
use itertools::Itertools;
use tokio::time::Instant;
use weir_shared::{
    facts::{Facts, Gap, Reading},
    ids::{BrokerId, ClusterId},
    kafka,
    text::{count, list, named},
};

use super::{Report, Status};
use crate::cluster::Cluster;

/// A failure that took this long was silence, which a second client would only wait out again.
const SILENCE: Duration = Duration::from_secs(3);

/// Kafka's id for the cluster, if it answered, and what was found.
pub async fn check(cluster: &Cluster) -> (Option<ClusterId>, Report) {
    let registry = async { Some(cluster.registry.as_ref()?.check().await) };
    let ((id, mut report), registry) = join!(check_kafka(cluster), registry);
    if let Some(found) = registry {
        report.add_result("schema registry", found);
    }
    (id, report)
}

async fn check_kafka(cluster: &Cluster) -> (Option<ClusterId>, Report) {
    let mut report = Report { cluster: Some(cluster.name.to_string()), ..Report::default() };
    let began = Instant::now();
    let found = cluster.observe(|facts| facts.cluster().cloned()).await;
    let said =
        found.as_ref().map(|found| format!("cluster id {} at {}", found.id, cluster.bootstrap));
    report.add_result("admin connection", said);
    if found.is_err() && began.elapsed() > SILENCE {
        return (None, report);
    }
    let inside = async {
        let Ok(found) = &found else { return vec![] };
        cluster
            .observe(|facts| [brokers(facts, found), vec![groups(facts), moves(facts)]].concat())
            .await
    };
    let (inside, records, expiry) =
        join!(inside, cluster.kafka.check_records(), cluster.kafka.soonest_expiry());
    report.add_result("records connection", records.map(|()| "connects"));
    for (check, status, message) in inside {
        report.add(check, status, message);
    }
    if let Some(expiry) = expiry {
        report.add_expiry(&expiry);
    }
    (found.ok().map(|found| found.id), report)
}

/// Roles, approval and read-only go by a cluster's name, so a second name is a way around them.
pub fn with_twins_noted(tried: Vec<(Option<ClusterId>, Report)>) -> Vec<Report> {
    let names = tried.iter().filter_map(|(id, report)| id.clone().zip(report.cluster.clone()));
    let names = names.into_group_map();
    let note = |(id, mut report): (Option<ClusterId>, Report)| {
        if let Some(twins) = id.and_then(|id| names.get(&id)).filter(|twins| twins.len() > 1) {
            let message = format!(
                "{} are the same cluster; roles, approval and read_only hold for each name alone",
                list(twins)
            );
            report.add("identity", Status::Warning, message);
        }
        report
    };
    tried.into_iter().map(note).collect()
}

type Line = (&'static str, Status, String);

/// Each broker is asked for something, since it may advertise an address that does not work here.
fn brokers(facts: &Facts, found: &kafka::Cluster) -> Vec<Line> {
    let unreachable =
        found.brokers.iter().filter_map(|broker| match facts.log_dirs.get(&broker.id) {
            Ok(_) | Err(Gap::Forbidden(_)) => None,
            Err(gap) => Some(format!(
                "broker {} advertises {}, which does not work from here: {gap}",
                broker.id, broker.address
            )),
        });
    let mut lines = unreachable.map(|message| ("brokers", Status::Failed, message)).collect_vec();
    let names = facts.topic_names.get(&()).into_iter().flatten();
    let topics = names.filter_map(|name| facts.topic(name).ok().flatten());
    let replicas = topics.flat_map(|topic| &topic.partitions).flat_map(|one| &one.replicas);
    let down: BTreeSet<&BrokerId> = replicas.filter(|id| !found.is_up(**id)).collect();
    let up = format!("{} up", count(found.brokers.len(), "broker"));
    if !down.is_empty() {
        let message = format!("{up}; down, with replicas: {}", named("broker", down.iter()));
        lines.push(("brokers", Status::Warning, message));
    } else if lines.is_empty() {
        lines.push(("brokers", Status::Ok, up));
    }
    lines
}

fn groups(facts: &Facts) -> Line {
    let list = facts.group_list();
    match list.as_ref().ok().and_then(|list| Some((list.groups.len(), list.gap.as_ref()?))) {
        Some((seen, gap)) => {
            let message =
                format!("{} listed, but some may be missing: {gap}", count(seen, "group"));
            ("groups", Status::Warning, message)
        }
        None => listed("groups", list.map(|list| count(list.groups.len(), "group"))),
    }
}

fn moves(facts: &Facts) -> Line {
    listed("moves", facts.moves().map(|moves| count(moves.len(), "move") + " in flight"))
}

/// A principal may well be meant to have few rights.
fn listed(check: &'static str, reading: Reading<String>) -> Line {
    match reading {
        Ok(what) => (check, Status::Ok, format!("may be listed: {what}")),
        Err(gap @ Gap::Forbidden(_)) => {
            (check, Status::Warning, format!("cannot be listed: {gap}"))
        }
        Err(gap) => (check, Status::Failed, format!("cannot be listed: {gap}")),
    }
}

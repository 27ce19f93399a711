//! `weir consumer-groups --describe --status`.

use std::collections::BTreeMap;

use weir_shared::{
    ids::GroupId,
    input::{Groups, Invalid},
    text::duration,
    views::{Health, Trend},
};

use crate::{
    cli::{Exit, Session, client::segment, output::cell},
    error::Result,
};

pub async fn show(Session { client, out }: &Session, groups: &Groups) -> Result<Exit> {
    let Groups::Named(ids) = groups else {
        return Err(Invalid::new("--status", "needs --group").into());
    };
    let (mut trends, mut complete) = (BTreeMap::<&GroupId, Trend>::new(), true);
    for id in ids {
        let route = client.on_cluster(&format!("groups/{}/trend", segment(id)))?;
        trends.insert(id, client.get(&route).await?);
    }
    let rows = trends.iter().flat_map(|(id, trend)| {
        [&trend.health].into_iter().chain(&trend.parts).map(|health| row(id, health))
    });
    out.table(["GROUP", "TOPIC", "PARTITION", "STATUS", "LAG", "BEHIND", "CATCHES-UP-IN"], rows);
    for (id, trend) in &trends {
        trend.warnings.iter().for_each(|warning| out.warn(format!("warning: {warning}")));
        complete &= out.report_gap("offsets", trend.gap.as_ref());
        if trend.parts.is_empty() {
            out.warn(format!("error: No server on this store is observing commits of {id}. Ask one with --console."));
            complete = false;
        }
    }
    out.document(&trends);
    Ok(Exit::done_if(complete))
}

fn row(id: &GroupId, health: &Health) -> [String; 7] {
    let bound = if health.at_least { "at least " } else { "" };
    [
        id.to_string(),
        cell(health.topic.as_ref()),
        cell(health.partition),
        health.status.to_string(),
        cell(health.lag),
        cell(health.lag_seconds.map(|seconds| format!("{bound}{}", duration(seconds)))),
        cell(health.catch_up_seconds.map(duration)),
    ]
}

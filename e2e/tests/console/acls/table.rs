//! The manual's table of the least ACLs.

use anyhow::{Context, bail};
use weir_e2e::witness::Acl;

use crate::support::*;

pub struct Row {
    pub purpose: &'static str,
    cluster: &'static str,
    topic: &'static str,
    group: &'static str,
}

pub fn rows() -> Result<Vec<Row>> {
    let page = include_str!("../../../../docs/acls.md");
    let (_, table) = page.split_once("| To | Cluster | Topic | Group |\n").context("no table")?;
    let row = |line: &'static str| match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
        ["", purpose, cluster, topic, group, ""] => Ok(Row { purpose, cluster, topic, group }),
        _ => bail!("not a row of the table: {line}"),
    };
    table.lines().skip(1).take_while(|line| !line.is_empty()).map(row).collect()
}

impl Row {
    pub fn has_throttles(&self) -> bool {
        self.purpose.contains("throttle")
    }

    /// Its ACLs, for this topic and group.
    pub fn acls(&self, topic: &str, group: &str) -> Vec<Acl> {
        let cluster = entries(self.cluster, "").map(|(operation, _)| Acl::cluster(operation));
        let topic = entries(self.topic, topic).map(|(operation, name)| Acl::topic(operation, name));
        let group = entries(self.group, group).map(|(operation, name)| Acl::group(operation, name));
        cluster.chain(topic).chain(group).collect()
    }
}

/// Each operation of a cell, and the name that it is on.
fn entries<'a>(cell: &'a str, own: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    cell.split_terminator(", ").map(move |entry| match entry.strip_suffix(" on all") {
        Some(operation) => (operation.trim_matches('`'), "*"),
        None => (entry.trim_matches('`'), own),
    })
}

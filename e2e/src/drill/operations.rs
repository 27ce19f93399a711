//! Every operation that changes Kafka, one row each.
//!
//! A row names no steps and no result: a clean run shows the steps, and the reviewed plan says what
//! the witness may find afterwards.

use anyhow::{Context, Result};
use serde_json::json;

use super::drift::Drift::{self, *};
use super::ground::{COORDINATOR, LEADER, STOPPED};
use super::site::Site;

pub struct Operation {
    pub name: &'static str,
    /// The command, as [`Site::args`] takes it.
    pub line: &'static str,
    /// What it needs beyond a fresh [`Site`].
    pub arrange: fn(&mut Site) -> Result<()>,
    /// Changes after the review that make its work on topic `a` stale.
    pub drifts: &'static [Drift],
    /// It reads every move or sets the brokers' throttles, so two such cases never run at once.
    pub is_cluster_wide: bool,
    pub records: Records,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Records {
    AsPlanned,
    /// Whatever the fault, an undo brings back all that is gone.
    Saved,
    /// Whatever the fault, running the command again leaves each record there once.
    Restored,
}

pub const OPERATIONS: &[Operation] = &[
    row("delete-records", "delete-records --topic @a --topic @b --before-offset 6")
        .stale_once(&[Replaced, Deleted, Joined]),
    row("purge", "delete-records --topic @a --topic @b --all --method retention")
        .stale_once(&[Replaced, Written, Configured, Joined]),
    row("recreate", "delete-records --topic @a --topic @b --all --method recreate")
        .stale_once(&[Replaced, Deleted, Written, Configured, Joined]),
    row("delete-topics", "topics --delete --topic @a --topic @b")
        .stale_once(&[Replaced, Written, Configured, Joined]),
    row("create-topic", CREATE).after(|site| Deleted.happen(site)).stale_once(&[Replaced]),
    row("backup-delete-records", SAVE_AND_EMPTY).stale_once(&[Replaced]).with(Records::Saved),
    row("backup-purge", "delete-records --topic @a --all --method retention --backup")
        .stale_once(&[Written])
        .with(Records::Saved),
    row("backup-recreate", "delete-records --topic @a --all --method recreate --backup")
        .stale_once(&[Written])
        .with(Records::Saved),
    row("backup-delete-topics", SAVE_AND_DELETE).stale_once(&[Written]).with(Records::Saved),
    row("restore", "backups restore BACKUP")
        .after(|site| site.change(SAVE_AND_EMPTY))
        .stale_once(&[Replaced, Deleted])
        .with(Records::Restored),
    row("undo-delete-topics", UNDO)
        .after(|site| site.change(SAVE_AND_DELETE))
        .stale_once(&[Replaced])
        .with(Records::Restored),
    row("reset-offsets", SHIFT).stale_once(&[Replaced, Committed, Joined]),
    row("reset-when-empty", SHIFT_WHEN_EMPTY).after(|site| site.join()).stale_once(&[Replaced]),
    row("reset-share-group", "consumer-groups --reset-offsets --group @s --topic @a --to-offset 6")
        .after(share_group)
        .stale_once(&[Deleted]),
    row("delete-offsets", "consumer-groups --delete-offsets --group @g --topic @a")
        .stale_once(&[Committed, Joined]),
    row("delete-share-offsets", "consumer-groups --delete-offsets --group @s --topic @a")
        .after(share_group),
    row("delete-groups", DELETE_GROUPS).stale_once(&[Committed, Joined]),
    row("undo-reset", UNDO)
        .after(|site| site.change(&format!("{SHIFT} --execute")))
        .stale_once(&[Committed, Joined]),
    row("undo-delete-groups", UNDO)
        .after(|site| site.change(DELETE_GROUPS))
        .stale_once(&[Committed]),
    row("elect-leaders", "leader-election --topic @a").after(unelected).stale_once(&[Moved]),
    moves("start-moves", START).after(moves_that_stall).stale_once(&[Replaced, Moved, Throttled]),
    moves("start-short-move", START).after(move_that_ends),
    moves("move-log-dir", MOVE_DIR).after(move_between_disks).stale_once(&[Replaced]),
    moves("generate-moves", "reassign-partitions --set-replication-factor 1 --topic @a")
        .stale_once(&[Replaced, Moved]),
    moves("set-throttle", "reassign-partitions --set-throttle --throttle 200000")
        .after(weirs_moves)
        .stale_once(&[Throttled]),
    moves("cancel-moves", "reassign-partitions --cancel --topic @a --topic @b")
        .after(|site| weirs_moves(site).and_then(|()| site.reassign("bystander", &[STOPPED])))
        .stale_once(&[Moved]),
    moves("cancel-all", "reassign-partitions --cancel-all")
        .after(foreign_moves)
        .stale_once(&[Moved]),
    moves("undo-moves", UNDO).after(weirs_moves).stale_once(&[Moved]),
    moves("undo-cancel", UNDO).after(cancelled_moves).stale_once(&[Moved]),
    moves("verify-moves", "reassign-partitions --verify --reassignment-json-file moves.json")
        .after(foreign_move_that_ended)
        .stale_once(&[Moved]),
    moves("clear-throttles", "reassign-partitions --clear-throttles")
        .after(|site| site.throttle("000"))
        .stale_once(&[Moved]),
    moves("put-throttles-back", "reassign-partitions --clear-throttles --set-by-weir")
        .after(|site| weirs_moves(site).and_then(|()| site.cancel_moves()))
        .stale_once(&[Throttled]),
];

const CREATE: &str = "topics --create --topic @a --partitions 3 --replication-factor 2 --config retention.ms=60000000";
const SAVE_AND_EMPTY: &str = "delete-records --topic @a --all --backup";
const SAVE_AND_DELETE: &str = "topics --delete --topic @a --backup";
const SHIFT: &str =
    "consumer-groups --reset-offsets --group @g --group @h --all-topics --shift-by 2";
const SHIFT_WHEN_EMPTY: &str =
    "consumer-groups --reset-offsets --group @g --all-topics --shift-by 2 --when-empty";
const DELETE_GROUPS: &str = "consumer-groups --delete --group @g --group @h";
const START: &str =
    "reassign-partitions --execute --reassignment-json-file moves.json --throttle 100000";
const MOVE_DIR: &str = "reassign-partitions --execute --reassignment-json-file moves.json \
                        --replica-alter-log-dirs-throttle 100000";
const UNDO: &str = "runs undo RUN";

fn share_group(site: &mut Site) -> Result<()> {
    site.kafka.set_share_starts(&site.name("s"), &site.name("a"), &[4, 4])
}

/// New orders, whose first replicas do not lead.
fn unelected(site: &mut Site) -> Result<()> {
    ["a", "bystander"].iter().try_for_each(|topic| site.reassign(topic, &[COORDINATOR, LEADER]))
}

/// Kafka would give both another order on a cancel.
fn moves_that_stall(site: &mut Site) -> Result<()> {
    site.write_moves(&[("a", &[STOPPED, COORDINATOR]), ("b", &[COORDINATOR, STOPPED])])
}

/// The leader has a rate of its own, which is to come back.
fn move_that_ends(site: &mut Site) -> Result<()> {
    site.throttle("000")?;
    site.reassign("b", &[LEADER])?;
    site.write_moves(&[("b", &[LEADER, COORDINATOR])])
}

fn move_between_disks(site: &mut Site) -> Result<()> {
    let (a, replicas) = (site.name("a"), [LEADER, COORDINATOR]);
    let mut held = site.kafka.replicas(&a)?.into_iter();
    let here = held.find(|one| (one.partition, one.broker) == (0, LEADER)).context("no replica")?;
    let other = if here.dir.ends_with('a') { "b" } else { "a" };
    let dirs = [&format!("{}{other}", here.dir.trim_end_matches(['a', 'b'])), "any"];
    site.write_assignments(
        json!([{ "topic": a, "partition": 0, "replicas": replicas, "log_dirs": dirs }]),
    )
}

fn weirs_moves(site: &mut Site) -> Result<()> {
    moves_that_stall(site)?;
    site.change(START)
}

fn cancelled_moves(site: &mut Site) -> Result<()> {
    foreign_moves(site)?;
    site.change("reassign-partitions --cancel-all")
}

fn foreign_moves(site: &mut Site) -> Result<()> {
    site.throttle("000")?;
    ["a", "b"].iter().try_for_each(|topic| site.reassign(topic, &[STOPPED, COORDINATOR]))
}

fn foreign_move_that_ended(site: &mut Site) -> Result<()> {
    site.throttle("000")?;
    site.write_moves(&[("a", &[LEADER, COORDINATOR])])
}

const fn row(name: &'static str, line: &'static str) -> Operation {
    let records = Records::AsPlanned;
    Operation { name, line, arrange: |_| Ok(()), drifts: &[], is_cluster_wide: false, records }
}

const fn moves(name: &'static str, line: &'static str) -> Operation {
    Operation { is_cluster_wide: true, ..row(name, line) }
}

impl Operation {
    const fn after(self, arrange: fn(&mut Site) -> Result<()>) -> Self {
        Self { arrange, ..self }
    }

    const fn stale_once(self, drifts: &'static [Drift]) -> Self {
        Self { drifts, ..self }
    }

    const fn with(self, records: Records) -> Self {
        Self { records, ..self }
    }
}

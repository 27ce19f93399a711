//! The commands of Kafka's own tools that make a plan's changes. They follow from its items, so
//! they carry the reviewed values, and a new operation needs nothing here.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{
    assignments_after, assignments_before,
    line::{Line, Script},
    offset_rows,
};
use crate::{
    files,
    input::Selection,
    kafka::{GroupKind, Layout, Resource, TopicSpec, same_brokers},
    note::Risk,
    ops::{Operation, start_moves::Assignment},
    plan::{Item, Plan, Subject, Value},
};

const FILE: &str = "--reassignment-json-file";

pub fn write(script: &mut Script, plan: &Plan, accepted: &[Risk]) {
    let changes = plan.changes(accepted).collect_vec();
    if plan.request.longest_wait().is_some() && !changes.is_empty() {
        script.remark("Stop the consumers first. These are the offsets as of the review.");
    }
    if plan.request.backup() == Some(true) && !changes.is_empty() {
        script.remark("Kafka's tools take no backup.");
    }
    if changes.iter().any(|item| matches!(item.subject, Subject::Records(_))) {
        script.remark("Kafka has no tool that restores records.");
    }
    topics(script, &changes);
    groups(script, &changes);
    if changes.iter().any(|item| matches!(item.after, Some(Value::Temporarily(_)))) {
        purge(script, &changes);
    } else {
        records(script, &changes);
        // Throttles go after the cancels that free them, and before the moves that need them.
        let (cancels, others): (Vec<&Item>, Vec<_>) =
            changes.iter().partition(|item| is_cancel(item));
        cancel(script, &cancels);
        let throttled = settings(script, &changes, |item| item.after.as_ref());
        let reorders = cancels.into_iter().filter(|item| needs_reorder(item));
        start(script, plan, &others.into_iter().chain(reorders).collect_vec(), throttled);
    }
    elections(script, &changes);
}

fn topics(script: &mut Script, changes: &[&Item]) {
    for item in changes {
        if let Some(Value::Topic(TopicSpec { name, .. })) = &item.before {
            // The tool takes a regular expression, in which a bare dot would match other topics.
            script
                .run(Line::new("kafka-topics --delete").value("--topic", name.replace('.', "\\.")));
        }
        if let Some(Value::NewTopic(TopicSpec { name, layout, overrides })) = &item.after {
            let line = Line::new("kafka-topics --create").value("--topic", name);
            let line = match layout {
                Layout::Assigned(partitions) => {
                    let mut lists = partitions.iter().map(|replicas| replicas.iter().join(":"));
                    line.value("--replica-assignment", lists.join(","))
                }
                Layout::Counted { partitions, replication_factor } => line
                    .value("--partitions", partitions)
                    .value("--replication-factor", replication_factor),
            };
            script.run(
                line.values(
                    "--config",
                    overrides.iter().map(|(key, value)| format!("{key}={value}")),
                ),
            );
        }
    }
}

fn groups(script: &mut Script, changes: &[&Item]) {
    let (mut deleted, mut reset, mut removed) =
        (BTreeSet::new(), BTreeSet::new(), BTreeMap::<_, Vec<_>>::new());
    let mut has_metadata = false;
    let is_shared = |item: &&Item| {
        item.group_kind == Some(GroupKind::Share)
            || item.before == Some(Value::Group(GroupKind::Share))
    };
    let (shares, changes): (Vec<&Item>, Vec<_>) = changes.iter().copied().partition(is_shared);
    if !shares.is_empty() {
        script.remark("Share groups are left out: they need kafka-share-groups, with the offsets of the review.");
    }
    for item in &changes {
        match (&item.subject, &item.after) {
            (Subject::Group(id), Some(Value::Absent)) => _ = deleted.insert(id),
            (Subject::Commit { group, .. }, Some(Value::Commit(commit))) => {
                reset.insert(group);
                has_metadata |= !commit.metadata.is_empty();
            }
            (Subject::Commit { group, partition: at }, Some(Value::Absent)) => {
                let partitions = Some([at.partition].into());
                removed
                    .entry(group)
                    .or_default()
                    .push(Selection { topic: at.topic.clone(), partitions });
            }
            _ => {}
        }
    }
    if has_metadata {
        script.remark("This tool writes each commit with empty metadata, unlike Weir.");
    }
    if !reset.is_empty() {
        let rows = offset_rows(changes.iter().copied(), reset.len() > 1);
        let file = script.file("offsets.csv", files::offsets::write(&rows));
        let line = Line::new("kafka-consumer-groups --reset-offsets").values("--group", reset);
        script.run(line.value("--from-file", file).word("--execute"));
    }
    for (group, topics) in removed.into_iter().filter(|(group, _)| !deleted.contains(group)) {
        script.run(
            Line::new("kafka-consumer-groups --delete-offsets")
                .value("--group", group)
                .topics(topics),
        );
    }
    if !deleted.is_empty() {
        script.run(Line::new("kafka-consumer-groups --delete").values("--group", deleted));
    }
}

fn new_starts(changes: &[&Item]) -> Option<String> {
    let cut = |item: &&Item| match &item.subject {
        Subject::Log(at) => Some((at.clone(), Some(item.offsets().1?))),
        _ => None,
    };
    let cuts = changes.iter().filter_map(cut).collect_vec();
    (!cuts.is_empty()).then(|| files::deletion::write(&cuts))
}

fn records(script: &mut Script, changes: &[&Item]) {
    if let Some(text) = new_starts(changes) {
        let file = script.file("delete-records.json", text);
        script.run(Line::new("kafka-delete-records").value("--offset-json-file", file));
    }
}

fn purge(script: &mut Script, changes: &[&Item]) {
    settings(script, changes, |item| item.after.as_ref());
    script.remark("Repeat the next command until it shows the new starts of the review.");
    let topics = changes.iter().filter_map(|item| match &item.subject {
        Subject::Log(at) => Some(at.topic.replace('.', "\\.")),
        _ => None,
    });
    script.run(
        Line::new("kafka-get-offsets --time earliest").value("--topic", topics.dedup().join(",")),
    );
    script.remark("Then put the retention back, whatever has happened.");
    settings(script, changes, |item| item.before.as_ref());
}

/// Gives each setting the value on one `side` of its item. Returns whether any gets one.
fn settings(script: &mut Script, changes: &[&Item], side: fn(&Item) -> Option<&Value>) -> bool {
    let mut edits = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for item in changes {
        let Subject::Setting { resource, key } = &item.subject else { continue };
        let (added, deleted) = edits.entry(resource).or_default();
        match side(item) {
            Some(Value::Setting(list)) if list.contains(',') => {
                added.push(format!("{key}=[{list}]"))
            }
            Some(Value::Setting(value) | Value::Temporarily(value)) => {
                added.push(format!("{key}={value}"))
            }
            _ => deleted.push(key.clone()),
        }
    }
    for (resource, (added, deleted)) in &edits {
        let line = Line::new("kafka-configs --alter --entity-type");
        let line = match resource {
            Resource::Topic(name) => line.word("topics").value("--entity-name", name),
            Resource::Broker(id) => line.word("brokers").value("--entity-name", id),
            Resource::ClusterDefault => line.word("brokers").word("--entity-default"),
        };
        let joined = |list: &[String]| (!list.is_empty()).then(|| list.join(","));
        script.run(
            line.values("--add-config", joined(added)).values("--delete-config", joined(deleted)),
        );
    }
    edits.values().any(|(added, _)| !added.is_empty())
}

fn is_cancel(item: &Item) -> bool {
    match (&item.before, &item.after) {
        (Some(Value::Moving(moving)), Some(Value::Replicas(after))) => {
            same_brokers(&moving.origin(), after)
        }
        (Some(Value::MovingDir { from, .. }), Some(Value::Dir(after))) => from == after,
        _ => false,
    }
}

/// Kafka's cancel restores the replicas but not their order.
fn needs_reorder(item: &Item) -> bool {
    matches!((&item.before, &item.after),
        (Some(Value::Moving(moving)), Some(Value::Replicas(after))) if moving.origin() != *after)
}

fn cancel(script: &mut Script, cancels: &[&Item]) {
    let mut moves: BTreeMap<_, _> =
        assignments_before(cancels).into_iter().map(|one| (one.at(), one)).collect();
    // To cancel a move between disks, the tool needs only its broker and where it is going.
    for item in cancels {
        if let (Subject::Dir { partition: at, broker }, Some(Value::MovingDir { to, .. })) =
            (&item.subject, &item.before)
        {
            let (topic, partition) = (at.topic.clone(), at.partition);
            let one = moves.entry(at.clone()).or_insert(Assignment {
                topic,
                partition,
                replicas: vec![],
                log_dirs: vec![],
            });
            if !one.replicas.contains(broker) {
                one.replicas.push(*broker);
                one.log_dirs.push(Some(to.clone()));
            }
        }
    }
    if !moves.is_empty() {
        let file = script
            .file("cancel.json", files::reassignment::write(&moves.into_values().collect_vec()));
        script.run(
            Line::new("kafka-reassign-partitions --cancel --preserve-throttles").value(FILE, file),
        );
    }
}

fn start(script: &mut Script, plan: &Plan, changes: &[&Item], throttled: bool) {
    let (mut partitions, mut items) = (BTreeSet::new(), vec![]);
    for item in changes {
        match &item.subject {
            Subject::Replicas(at) => _ = partitions.insert(at),
            Subject::Dir { partition, .. } => {
                partitions.insert(partition);
                items.push(*item);
            }
            _ => {}
        }
    }
    // A move between disks is written with its partition's replicas, although those stay.
    items.extend(
        plan.items.iter().filter(
            |item| matches!(&item.subject, Subject::Replicas(at) if partitions.contains(at)),
        ),
    );
    let assignments = assignments_after(&items);
    if assignments.len() < partitions.len() {
        script.remark(
            "Some log-dir moves are left out: the tool needs replica lists that this plan lacks.",
        );
    }
    if assignments.is_empty() {
        return;
    }
    let file = script.file("reassignment.json", files::reassignment::write(&assignments));
    script.run(Line::new("kafka-reassign-partitions --execute --additional").value(FILE, file));
    if throttled && !plan.brokers.is_empty() {
        script.remark("Repeat this until the moves have ended. It then clears the throttles, earlier ones too.");
        script.run(Line::new("kafka-reassign-partitions --verify").value(FILE, file));
    }
}

fn elections(script: &mut Script, changes: &[&Item]) {
    let partitions = changes.iter().filter_map(|item| match &item.subject {
        Subject::Leader(at) => Some(at),
        _ => None,
    });
    if partitions.clone().next().is_some() {
        let file = script.file("election.json", files::election::write(partitions));
        let line = Line::new("kafka-leader-election --election-type preferred");
        script.run(line.value("--path-to-json-file", file));
    }
}

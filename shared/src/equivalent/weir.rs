//! The `weir` command that makes a request.

use itertools::Itertools;
use jiff::SignedDuration;

use super::line::{Line, Script};
use crate::{
    files,
    ids::Timestamp,
    input::Groups,
    note::Risk,
    ops::{
        Operation, Request,
        delete_records::{Boundary, Cut},
        generate_moves::Purpose,
        reset_offsets::{ResetOffsets, Scope, Target},
        start_moves::Assignment,
    },
};

const DISK_THROTTLE: &str = "--replica-alter-log-dirs-throttle";

pub fn write(script: &mut Script, request: &Request, accepted: &[Risk]) {
    let saving = |line: Line| line.flag_if("--backup", request.backup() == Some(true));
    let (records, topics) = (saving(Line::new("weir delete-records")), Line::new("weir topics"));
    let (groups, moves) =
        (Line::new("weir consumer-groups"), Line::new("weir reassign-partitions"));
    let line = match request {
        Request::DeleteRecords(request) => {
            for line in deletions(script, &records, &request.cuts) {
                script.run(line.values("--accept-risk", accepted));
            }
            return;
        }
        Request::PurgeTopics(request) => records
            .values("--topic", &request.topics)
            .word("--all")
            .value("--method", "retention")
            .value("--deadline", seconds(request.deadline_seconds)),
        Request::RecreateTopics(request) => records
            .values("--topic", &request.topics)
            .word("--all")
            .value("--method", "recreate")
            .values("--new-partitions", request.partitions)
            .values("--replication-factor", request.replication_factor),
        Request::DeleteTopics(request) => {
            saving(topics.word("--delete")).values("--topic", &request.topics)
        }
        Request::CreateTopic(request) => topics
            .word("--create")
            .value("--topic", &request.topic)
            .value("--partitions", request.partitions)
            .value("--replication-factor", request.replication_factor)
            .values(
                "--config",
                request.settings.iter().map(|(key, value)| format!("{key}={value}")),
            ),
        Request::RestoreRecords(request) => Line::new("weir backups restore")
            .word(&request.backup)
            .values("--to-topic", &request.into),
        Request::ResetOffsets(request) => reset(script, groups.word("--reset-offsets"), request),
        Request::DeleteOffsets(request) => {
            of_groups(groups.word("--delete-offsets"), &request.groups)
                .topics(request.topics.clone())
        }
        Request::DeleteGroups(request) => of_groups(groups.word("--delete"), &request.groups),
        Request::StartMoves(request) => {
            assigning(script, moves.word("--execute"), &request.assignments)
                .values("--throttle", request.throttle)
                .values(DISK_THROTTLE, request.log_dir_throttle)
                .flag_if("--additional", request.additional)
                .flag_if("--disallow-replication-factor-change", request.keep_replication_factor)
        }
        Request::GenerateMoves(request) => generating(moves, &request.purpose)
            .values("--throttle", request.throttle)
            .flag_if("--disable-rack-aware", request.ignore_racks),
        Request::ThrottleMoves(request) => moves
            .word("--set-throttle")
            .values("--throttle", request.throttle)
            .values(DISK_THROTTLE, request.log_dir_throttle),
        Request::VerifyMoves(request) => {
            assigning(script, moves.word("--verify"), &request.assignments)
                .flag_if("--preserve-throttles", request.preserve_throttles)
        }
        Request::ClearThrottles(request) => {
            moves.word("--clear-throttles").flag_if("--set-by-weir", request.only_weirs)
        }
        Request::CancelMoves(request) => moves
            .word("--cancel")
            .topics(request.topics.clone())
            .flag_if("--preserve-throttles", request.preserve_throttles),
        Request::CancelAll(request) => {
            moves.word("--cancel-all").flag_if("--preserve-throttles", request.preserve_throttles)
        }
        Request::ElectLeaders(request) => Line::new("weir leader-election")
            .flag_if("--all-topic-partitions", request.topics.is_none())
            .topics(request.topics.clone().unwrap_or_default()),
        Request::Undo(request) => {
            Line::new("weir runs undo").word(&request.run).values("--to-topic", &request.into)
        }
    };
    script.run(line.values("--accept-risk", accepted));
}

/// One command has one boundary, so several take Kafka's file or, failing that, a command each.
fn deletions(script: &mut Script, line: &Line, cuts: &[Cut]) -> Vec<Line> {
    let rows = |cut: &Cut| {
        let before = match cut.before {
            Boundary::End => None,
            Boundary::Offset(offset) => Some(offset),
            Boundary::Time(_) | Boundary::OlderThan(_) => return None,
        };
        Some(
            cut.partitions
                .as_ref()?
                .iter()
                .map(|id| (cut.topic.partition(*id), before))
                .collect_vec(),
        )
    };
    if !cuts.iter().map(|cut| cut.before).all_equal()
        && let Some(rows) = cuts.iter().map(rows).collect::<Option<Vec<_>>>()
    {
        let file = script.file("weir-delete-records.json", files::deletion::write(&rows.concat()));
        return vec![line.clone().value("--offset-json-file", file)];
    }
    let command = |(before, cuts): (Boundary, _)| {
        let line = line.clone().topics(Iterator::map(cuts, Cut::selection));
        match before {
            Boundary::End => line.word("--all"),
            Boundary::Offset(offset) => line.value("--before-offset", offset),
            Boundary::Time(at) => line.value("--before-datetime", time(at)),
            Boundary::OlderThan(age) => line.value("--older-than", millis(age)),
        }
    };
    cuts.iter().chunk_by(|cut| cut.before).into_iter().map(command).collect()
}

fn reset(script: &mut Script, line: Line, request: &ResetOffsets) -> Line {
    let line = match &request.scope {
        Scope::AllTopics => of_groups(line, &request.groups).word("--all-topics"),
        Scope::Topics(topics) => of_groups(line, &request.groups).topics(topics.clone()),
    };
    let line = match &request.to {
        Target::Earliest => line.word("--to-earliest"),
        Target::Latest => line.word("--to-latest"),
        Target::Current => line.word("--to-current"),
        Target::ShiftBy(shift) => line.word("--shift-by").word(shift),
        Target::Offset(offset) => line.value("--to-offset", offset),
        Target::Past(offset) => line.value("--skip-record", offset),
        Target::Time(at) => line.value("--to-datetime", time(*at)),
        Target::Ago(age) => line.value("--by-duration", millis(*age)),
        Target::Group(source) => line.value("--to-group", source),
        Target::PositionAt(at) => line.value("--to-position-at", time(*at)),
        Target::Offsets(rows) => {
            // A file's rows all name a group, or none does.
            let mut rows = rows.clone();
            if let Groups::Named(ids) = &request.groups
                && rows.iter().any(|row| row.group.is_some())
            {
                rows.iter_mut()
                    .for_each(|row| row.group = row.group.take().or(ids.first().cloned()));
            }
            line.value("--from-file", script.file("weir-offsets.csv", files::offsets::write(&rows)))
        }
    };
    line.flag_if("--when-empty", request.when_empty.is_some())
        .values("--deadline", request.when_empty.map(seconds))
        .word("--execute")
}

fn of_groups(line: Line, groups: &Groups) -> Line {
    match groups {
        Groups::All => line.word("--all-groups"),
        Groups::Named(ids) => line.values("--group", ids),
    }
}

fn assigning(script: &mut Script, line: Line, assignments: &[Assignment]) -> Line {
    let file = script.file("weir-reassignment.json", files::reassignment::write(assignments));
    line.value("--reassignment-json-file", file)
}

fn generating(line: Line, purpose: &Purpose) -> Line {
    match purpose {
        Purpose::Drain(brokers) => line.value("--drain", brokers.iter().join(",")),
        Purpose::Spread { topics, brokers } => line
            .word("--spread")
            .values("--topic", topics)
            .value("--broker-list", brokers.iter().join(",")),
        Purpose::ReplicationFactor { topics, replicas } => {
            line.value("--set-replication-factor", replicas).values("--topic", topics)
        }
    }
}

/// A time past the year 9999 means the same as that year: after every record.
fn time(at: Timestamp) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(at.0).unwrap_or(jiff::Timestamp::MAX)
}

fn millis(length: u64) -> SignedDuration {
    SignedDuration::from_millis(length.try_into().unwrap_or(i64::MAX))
}

fn seconds(length: u64) -> SignedDuration {
    millis(length.saturating_mul(1000))
}

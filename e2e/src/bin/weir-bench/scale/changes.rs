//! Changes from the command line, each with its plan, journal and verification.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use weir_e2e::{Move, Weir};

use super::lag::{cli, command, tool};
use super::layout::{DELETED, RESET};
use super::race::{Pace, timed};
use super::report::{Line, Target};
use super::site::{STOPPED_BROKER, Site};

const MOVES: usize = 10_500;

pub fn reset(site: &Site) -> Result<()> {
    let (weir, kafka) = (Weir::new()?, &site.kafka);
    let line = format!(
        "consumer-groups --reset-offsets --group {RESET} --topic {RESET} --to-earliest --execute"
    );
    let checked = |job: &dyn Fn() -> Result<Duration>| {
        kafka.commit_all(RESET, &site.layout.groups[0].commits)?;
        let time = job()?;
        let commits = kafka.commits(RESET)?;
        let is_done = commits.iter().filter(|it| it.offset == 0).count()
            == site.layout.groups[0].commits.len();
        ensure!(is_done, "the group was not reset");
        Ok(time)
    };
    let times = site.pace.race([
        &|| checked(&|| time_of(site, cli(&weir, &line))),
        &|| checked(&|| time_of(site, tool(&line)?)),
        &|| checked(&|| Ok(timed(|| kafka.bare("reset-offsets", RESET))?.0)),
    ])?;
    print("Reset offsets on 1,000 partitions, from the CLI", "`kafka-consumer-groups`", times);
    Ok(())
}

pub fn delete(site: &Site) -> Result<()> {
    let (weir, kafka) = (Weir::new()?, &site.kafka);
    let entry = |partition| json!({ "topic": DELETED, "partition": partition, "offset": -1 });
    let partitions = Vec::from_iter((0..site.layout.topics[1].partitions).map(entry));
    let file =
        weir.file("cuts.json", json!({ "version": 1, "partitions": partitions }).to_string())?;
    let line = "delete-records --offset-json-file";
    let with = |mut command: Command, more: &[&str]| {
        command.arg(&file).args(more);
        time_of(site, command)
    };
    let checked = |job: &dyn Fn() -> Result<Duration>| {
        let ends = kafka.end_offsets(DELETED)?;
        let starts = kafka.start_offsets(DELETED)?;
        ensure!(starts.iter().zip(&ends).all(|(start, end)| start < end), "a log is empty");
        let time = job()?;
        ensure!(kafka.start_offsets(DELETED)? == ends, "the records were not deleted");
        kafka.produce_each(DELETED, 10)?;
        Ok(time)
    };
    kafka.produce_each(DELETED, 1)?;
    let times = site.pace.race([
        &|| checked(&|| with(cli(&weir, line), &["--yes"])),
        &|| checked(&|| with(tool(line)?, &[])),
        &|| checked(&|| Ok(timed(|| kafka.bare("delete-records", DELETED))?.0)),
    ])?;
    print("Delete records on 1,000 partitions, from the CLI", "`kafka-delete-records`", times);
    Ok(())
}

pub fn cancel(site: &Site) -> Result<()> {
    let (weir, kafka) = (Weir::new()?, &site.kafka);
    let all = site.layout.topics.iter().flat_map(|topic| {
        (0..topic.partitions).map(|partition| Move::new(&topic.name, partition, &[STOPPED_BROKER]))
    });
    let moves = Vec::from_iter(all.take(MOVES));
    let before = kafka.assignment(RESET)?;
    let checked = |job: &dyn Fn() -> Result<Duration>| {
        kafka.start_moves(&moves)?;
        ensure!(kafka.moves()?.len() == MOVES, "the moves did not all start");
        let time = job()?;
        kafka.settle()?;
        ensure!(kafka.moves()?.is_empty(), "some moves go on");
        ensure!(kafka.assignment(RESET)? == before, "the replicas are not as they were");
        Ok(time)
    };
    // A round takes many seconds.
    let [own, bare] = Pace { runs: site.pace.runs.min(3), ..site.pace }.race([
        &|| checked(&|| time_of(site, cli(&weir, "reassign-partitions --cancel-all --yes"))),
        &|| checked(&|| Ok(timed(|| kafka.bare_cancel_all())?.0)),
    ])?;
    let line = Line::new("Cancel 10,500 moves, from the CLI", own);
    line.beside("The bare requests", bare).print(Target::Within(2.0));
    Ok(())
}

fn time_of(site: &Site, process: Command) -> Result<Duration> {
    Ok(command(process, &site.bootstrap)?.0)
}

fn print(work: &str, tool: &str, [own, by_tool, bare]: [Duration; 3]) {
    Line::new(work, own).beside(tool, by_tool).print(Target::TimesFaster(16.0));
    Line::new(work, own).beside("The bare requests", bare).print(Target::None);
}

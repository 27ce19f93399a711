//! Reading, saving and restoring records, beside Kafka's console consumer and producer.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use wait4::Wait4;
use weir_e2e::NewTopic;

use crate::jobs::{TOPIC, is_empty};
use crate::millis;
use crate::timing::{Bench, CLUSTER, id, median};

const JOBS: [&str; 4] = ["Read a page", "Search", "Delete with a backup", "Restore"];
const PARTITIONS: i32 = 6;
const PAGE: u64 = 50;
const NEEDLE: &str = "Chargeback-7741";
const COPY: &str = "bench-copy";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Api,
    Cli,
}

/// One job, done by Kafka's tool and by Weir.
#[derive(Clone, Copy)]
struct Sample {
    tool: Duration,
    own: Cost,
}

/// A time, and the peak memory in bytes where that is known.
type Cost = (Duration, Option<u64>);

pub fn print_table(bench: &Bench, megabytes: &[u64], runs: usize) -> Result<()> {
    println!(
        "| Job | Kafka's tools | Weir's API | Times faster | Peak memory | Weir's CLI | Times faster | Peak memory |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let mut shrinks_to = 0;
    round(bench, 1, Way::Api).context("warming up")?;
    for &size in megabytes {
        let (mut api, mut cli) = (Vec::new(), Vec::new());
        for _ in 0..runs {
            for (way, rounds) in [(Way::Api, &mut api), (Way::Cli, &mut cli)] {
                let (samples, saved) = round(bench, size, way)
                    .with_context(|| format!("{size} MB by way of {way:?}"))?;
                shrinks_to = saved / (size * 10_000);
                rounds.push(samples);
            }
        }
        let size =
            if size % 1000 == 0 { format!("{} GB", size / 1000) } else { format!("{size} MB") };
        for (job, name) in JOBS.iter().enumerate() {
            let tool = median(api.iter().chain(&cli).map(|round| round[job].tool).collect());
            let cells = |rounds: &[[Sample; 4]]| {
                let time = median(rounds.iter().map(|round| round[job].own.0).collect());
                let peak = rounds.iter().filter_map(|round| round[job].own.1).max();
                let peak = peak.map(|bytes| format!("{} MiB", bytes.div_ceil(1 << 20)));
                format!(
                    "{} | {:.1} | {}",
                    millis(time),
                    tool.div_duration_f64(time),
                    peak.unwrap_or_default()
                )
            };
            println!("| {name}, {size} | {} | {} | {} |", millis(tool), cells(&api), cells(&cli));
        }
    }
    println!(
        "\nJSON records of about 1 kB, uncompressed in {PARTITIONS} partitions; their backup takes \
         {shrinks_to}% of that. Kafka's tool is the console consumer, which reads a page of {PAGE} or \
         the whole topic to a file; for the restore it is the console producer, which sends that \
         file. Memory is the largest resident size in any run, of the console or of the command."
    );
    Ok(())
}

/// Does each of [`JOBS`] once on a new topic, and checks it. Also gives the backup's size.
fn round(bench: &Bench, megabytes: u64, way: Way) -> Result<([Sample; 4], u64)> {
    let (kafka, file) = (bench.cluster.witness(), bench.weir.file("values", "")?);
    kafka.create_topics(&[TOPIC, COPY].map(|name| NewTopic::new(name, PARTITIONS)))?;
    let written = kafka.fill_with_orders(TOPIC, megabytes * 1_000_000, NEEDLE)?;
    let tools_page = consume(bench, PAGE, &file)?;
    let tools_read = consume(bench, written.records, &file)?;
    let mut producer = bench.cluster.tool("kafka-console-producer", ["--topic", COPY])?;
    let (tools_write, _) =
        timed(producer.stdin(File::open(&file)?), &bench.weir.file("said", "")?)?;
    let copied = kafka.end_offsets(COPY)?.iter().sum::<i64>();
    ensure!(copied.cast_unsigned() == written.records, "the console producer wrote {copied}");
    fs::remove_file(file)?;
    kafka.delete_topic(COPY)?;

    let weir = Subject { bench, way };
    let query = json!({ "start": "oldest", "limit": PAGE });
    let (page, lines) =
        weir.read("records", &query, &format!("--from-beginning --max-messages {PAGE}"))?;
    ensure!(records(&lines).count() as u64 == PAGE, "the page is not full");

    let query = json!({ "start": "oldest", "search": NEEDLE });
    let (search, lines) = weir.read("records/stream", &query, &format!("--search {NEEDLE}"))?;
    let found: Vec<_> = records(&lines).map(|record| &record["key"]["text"]).collect();
    ensure!(found == [&format!("ord-{}", written.records - 1)], "the search found {found:?}");
    let scanned = &lines.last().context("the search gave nothing")?["scanned"];
    ensure!(scanned == written.records, "the search read {scanned} of {}", written.records);

    let request = json!({ "delete-records": { "cuts": [{ "topic": TOPIC, "before": "end" }], "backup": true } });
    let (backup, run) =
        weir.change(&request, &format!("delete-records --topic {TOPIC} --all --backup"))?;
    ensure!(is_empty(kafka)?, "the records were not deleted");

    let undone = id(&run)?;
    let (restore, _) =
        weir.change(&json!({ "undo": { "run": undone } }), &format!("runs undo {undone}"))?;
    let restored = kafka.digest(TOPIC)?;
    ensure!(restored == written, "{written:?} was restored as {restored:?}");

    let saved = weir.discard(run["backups"][0].as_str().context("the run names no backup")?)?;
    bench.tidy()?;
    let pairs =
        [(tools_page, page), (tools_read, search), (tools_read, backup), (tools_write, restore)];
    Ok((pairs.map(|(tool, own)| Sample { tool, own }), saved))
}

fn consume(bench: &Bench, count: u64, file: &str) -> Result<Duration> {
    let args = ["--topic", TOPIC, "--from-beginning", "--max-messages", &count.to_string()];
    let (time, _) = timed(&mut bench.cluster.tool("kafka-console-consumer", args)?, file)?;
    let lines = BufReader::new(File::open(file)?).split(b'\n').count() as u64;
    ensure!(lines == count, "the console consumer read {lines} of {count}");
    Ok(time)
}

/// Runs a command with its output in `file`, and gives its time and its peak memory.
fn timed(command: &mut Command, file: &str) -> Result<(Duration, u64)> {
    let errors = tempfile::NamedTempFile::new()?;
    command.stdout(File::create(file)?).stderr(errors.reopen()?);
    let started = Instant::now();
    let ended = command.spawn()?.wait4()?;
    let time = started.elapsed();
    ensure!(ended.status.success(), "{command:?} failed: {}", fs::read_to_string(errors)?);
    Ok((time, ended.rusage.maxrss))
}

fn records(lines: &[Value]) -> impl Iterator<Item = &Value> {
    lines.iter().filter_map(|line| line["records"].as_array()).flatten()
}

/// Weir, by one of its ways.
struct Subject<'a> {
    bench: &'a Bench,
    way: Way,
}

impl Subject<'_> {
    fn read(&self, route: &str, query: &Value, flags: &str) -> Result<(Cost, Vec<Value>)> {
        let path = format!("{CLUSTER}/topics/{TOPIC}/{route}");
        let api = || Ok(self.bench.console.post(&path, query)?.text);
        self.measure(api, &format!("records --topic {TOPIC} {flags}"))
    }

    /// Also gives the run.
    fn change(&self, request: &Value, command: &str) -> Result<(Cost, Value)> {
        let api = || {
            let console = &self.bench.console;
            let plan = console.post(&format!("{CLUSTER}/plans"), request)?.success()?;
            let path = format!("/api/v1/plans/{}/apply?wait=60", id(&plan)?);
            // Applying again only waits again.
            loop {
                let run = console.post(&path, json!({}))?.success()?;
                if !run["verdict"].is_null() {
                    return Ok(run.to_string());
                }
            }
        };
        let (cost, mut lines) = self.measure(api, &format!("{command} --yes"))?;
        let run = lines.pop().context("no run was given")?;
        ensure!(run["verdict"] == "succeeded", "the run did not succeed: {:.800}", run.to_string());
        Ok((cost, run))
    }

    /// Deletes a backup, and gives the size that it had.
    fn discard(&self, backup: &str) -> Result<u64> {
        let (console, path) = (&self.bench.console, format!("{CLUSTER}/backups"));
        let list = || Ok(console.get(&format!("{path}?search={backup}"))?.text);
        let (_, listed) = self.measure(list, &format!("backups list --search {backup}"))?;
        let delete = || {
            Ok(console.post(&format!("{path}/{backup}/delete"), json!({}))?.success()?.to_string())
        };
        self.measure(delete, &format!("backups delete {backup} --yes"))?;
        let bytes = listed.first().and_then(|page| page["items"][0]["bytes"].as_u64());
        bytes.context("the backup was not listed")
    }

    /// Gives the documents that came in answer.
    fn measure(
        &self,
        api: impl Fn() -> Result<String>,
        command: &str,
    ) -> Result<(Cost, Vec<Value>)> {
        let (cost, answer) = match self.way {
            Way::Api => {
                // Linux forgets a process's peak on request. Elsewhere the cell stays empty.
                let pid = self.bench.console.pid();
                let is_reset = fs::write(format!("/proc/{pid}/clear_refs"), "5").is_ok();
                let started = Instant::now();
                let answer = api()?;
                ((started.elapsed(), weir_e2e::peak_memory(pid).ok().filter(|_| is_reset)), answer)
            }
            Way::Cli => {
                let (mut weir, file) = (self.bench.command(), self.bench.weir.file("answer", "")?);
                let (time, peak) =
                    timed(weir.args(command.split(' ')).args(["--output", "json"]), &file)?;
                ((time, Some(peak)), fs::read_to_string(file)?)
            }
        };
        let documents = serde_json::Deserializer::from_str(&answer).into_iter();
        Ok((cost, documents.collect::<Result<_, _>>()?))
    }
}

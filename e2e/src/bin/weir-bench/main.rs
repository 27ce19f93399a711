//! Times Weir's API, command line and page beside Kafka's own tools, and prints a Markdown table.

mod browser;
mod hardware;
mod jobs;
mod records;
mod scale;
mod team;
mod timing;

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Parser;
use weir_e2e::{Cluster, Console, KAFKA_VERSION, Weir};

use self::browser::Browser;
use self::jobs::{Row, STOPPED_BROKER, rows};
use self::timing::Bench;

/// Times each job through Weir's API, command line and page, and through Kafka's own tool
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Args {
    #[command(subcommand)]
    other: Option<Other>,
    /// Only the rows whose name holds one of these, such as "reset" or "1000 partitions"
    #[arg(default_value = "", hide_default_value = true)]
    filters: Vec<String>,
    /// Only the table of reading, saving and restoring records, which filters leave out
    #[arg(long, conflicts_with = "filters")]
    records: bool,
    /// The sizes of that table's topic
    #[arg(long, default_value = "1,1000", value_delimiter = ',', value_parser = clap::value_parser!(u64).range(1..=100_000))]
    megabytes: Vec<u64>,
    /// How many timed runs each median is taken from
    #[arg(long, default_value = "3")]
    runs: NonZeroUsize,
    /// Sign in with a token and a scoped role, and send the command line through the console too
    #[arg(long)]
    team: bool,
}

#[derive(clap::Subcommand)]
enum Other {
    Scale(scale::Args),
}

fn main() -> Result<()> {
    let Args { other, filters, records, megabytes, runs, team } = Args::parse();
    let is_chosen = |name: String| {
        filters.iter().any(|part| name.to_lowercase().contains(&part.to_lowercase()))
    };
    let names: String = rows().map(|row| format!("\n  {row}")).collect();
    let rows: Vec<_> = rows().filter(|row| is_chosen(row.to_string())).collect();
    ensure!(!rows.is_empty(), "no row's name holds any of {filters:?}. The rows are:{names}");

    // The usual temporary directory may be in memory, where syncing the store would cost nothing.
    let on_disk = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/tmp");
    fs::create_dir_all(&on_disk)?;
    tempfile::env::override_temp_dir(&on_disk.canonicalize()?)
        .map_err(|dir| anyhow!("the temporary directory is already {}", dir.display()))?;
    if let Some(Other::Scale(args)) = other {
        return scale::main(&args);
    }

    eprintln!("Starting Kafka…");
    let cluster = Cluster::builder().brokers(STOPPED_BROKER).start()?;
    cluster.stop_broker(STOPPED_BROKER)?;
    let start = if team { team::console } else { Console::start };
    let console = start(&cluster.bootstrap())?;
    let bench = Bench { console, weir: Weir::new()?, cluster, team };

    if !records {
        print_table(&bench, &rows, runs.get())?;
    }
    if filters == [""] {
        records::print_table(&bench, &megabytes, runs.get())?;
    }
    println!(
        "\nMedians of {runs} interleaved runs after a warm-up. The API is timed from the request for \
         a plan to the verified result; both command lines as whole processes; the page from the \
         click on Review to the painted review, plus from the confirming click to the painted \
         result. Kafka \
         {KAFKA_VERSION}, with three live brokers on the same machine: {}.",
        hardware::describe()
    );
    Ok(())
}

fn print_table(bench: &Bench, rows: &[&Row], runs: usize) -> Result<()> {
    let browser = Browser::start(&bench.console)?;
    println!(
        "| Job | Kafka's tools | Weir's API | Times faster | Weir's CLI | Times faster | Weir's page | Bare requests |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for row in rows {
        let times = bench.medians(row, runs, &browser).with_context(|| row.to_string())?;
        let [Some(tool), Some(api), Some(cli), page, bare] = times else {
            bail!("{row} was not timed");
        };
        let [api, cli] =
            [api, cli].map(|own| format!("{} | {:.1}", millis(own), tool.div_duration_f64(own)));
        let [page, bare] = [page, bare].map(|time| time.map(millis).unwrap_or_default());
        println!("| {row} | {} | {api} | {cli} | {page} | {bare} |", millis(tool));
    }
    println!();
    Ok(())
}

fn millis(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}

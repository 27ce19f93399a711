//! A real three-broker cluster with a shop's data, and the console on it.

mod data;
mod records;
mod shop;
mod team;

use std::time::{Duration, SystemTime};
use std::{fs, io, process, thread};

use anyhow::{Result, anyhow};
use clap::Parser;
use serde_json::json;
use weir_e2e::{Cluster, Console, KAFKA_VERSION, SchemaRegistry, weir_binary};

use crate::team::{Account, Team};

/// Often, so that the charts have something to show at once.
const HISTORY: &str = "[history]\ninterval_seconds = 2\n";

/// Runs a real Kafka cluster with a shop's data, and Weir on it, until Ctrl-C.
#[derive(Parser)]
struct Args {
    /// Print the addresses as one line of JSON, and also stop when standard input closes
    #[arg(long)]
    json: bool,
    /// Run the cluster alone
    #[arg(long)]
    no_console: bool,
    /// Host it as a team would: sign-in, roles, approval, and a second cluster
    #[arg(long, conflicts_with = "no_console")]
    team: bool,
    /// Restart the console whenever its binary changes
    #[arg(long, conflicts_with = "no_console")]
    watch: bool,
}

/// There is no signal handler: the launcher cleans up after this process however it ends.
fn main() -> Result<()> {
    let args = Args::parse();
    if args.json {
        thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            process::exit(0);
        });
    }

    eprintln!("Starting Apache Kafka {KAFKA_VERSION}: a controller and three brokers…");
    let cluster = Cluster::builder()
        .racks(&["zone-a", "zone-b", "zone-c"])
        .property("log.retention.ms", "604800000")
        .start()?;
    eprintln!("Stocking the shop…");
    let registry = SchemaRegistry::start()?;
    thread::scope(|scope| {
        let records = scope.spawn(|| records::open(cluster.witness(), &registry));
        shop::open(cluster.witness())?;
        records.join().map_err(|_| anyhow!("a panic"))?
    })?;

    if args.team {
        eprintln!("Starting a second cluster, of one broker…");
    }
    let team = args.team.then(Team::gather).transpose()?;

    let (bootstrap, registry_url) = (cluster.bootstrap(), registry.url());
    let builder = match &team {
        Some(team) => team.console(&bootstrap, &registry_url)?,
        None => Console::configured(HISTORY)
            .arg("--bootstrap-server")
            .arg(&bootstrap)
            .arg("--no-auth")
            .arg("--schema-registry")
            .arg(&registry_url),
    };
    let builder = builder.without_token().prefer_port(8080);
    let mut console = (!args.no_console).then(|| builder.start()).transpose()?;
    let url = console.as_ref().map(Console::url);
    if args.json {
        let witness = cluster.witness().url();
        let mut line = json!({ "console": url, "bootstrap": bootstrap, "witness": witness, "registry": registry_url });
        if let Some(Team { accounts, staging }) = &team {
            line["accounts"] = json!(accounts);
            line["staging"] =
                json!({ "bootstrap": staging.bootstrap(), "witness": staging.witness().url() });
        }
        println!("{line}");
    } else {
        announce(url, &bootstrap, &registry_url, team.as_ref());
    }

    match &mut console {
        Some(console) if args.watch => restart_on_rebuild(console),
        _ => loop {
            thread::park();
        },
    }
}

fn announce(url: Option<String>, bootstrap: &str, registry: &str, team: Option<&Team>) {
    println!();
    if let Some(url) = url {
        println!("  Weir   {url}");
    }
    println!("  Kafka  {bootstrap}, with --schema-registry {registry}");
    if let Some(Team { accounts, staging }) = team {
        println!("         {} (staging)\n\n  Name      Password", staging.bootstrap());
        for Account { name, password } in accounts {
            println!("  {name:<9} {password}");
        }
    }
    let things_to_try = if team.is_some() { team::THINGS_TO_TRY } else { shop::THINGS_TO_TRY };
    println!("\n{things_to_try}\nCtrl-C stops everything.");
}

fn restart_on_rebuild(console: &mut Console) -> ! {
    let built = || fs::metadata(weir_binary()).and_then(|file| file.modified()).ok();
    let mut running: Option<SystemTime> = built();
    loop {
        thread::sleep(Duration::from_millis(500));
        let latest = built();
        if latest.is_some() && latest != running {
            running = latest;
            match console.restart() {
                Ok(()) => eprintln!("Restarted Weir on the new build."),
                Err(error) => eprintln!("{error:#}"),
            }
        }
    }
}

//! A real three-broker cluster with a shop's data, and the console on it.

mod data;
mod shop;

use std::time::{Duration, SystemTime};
use std::{fs, io, process, thread};

use anyhow::Result;
use clap::Parser;
use serde_json::json;
use weir_e2e::{Cluster, Console, KAFKA_VERSION, weir_binary};

/// Runs a real Kafka cluster with a shop's data, and Weir on it, until Ctrl-C.
#[derive(Parser)]
struct Args {
    /// Print the addresses as one line of JSON, and also stop when standard input closes
    #[arg(long)]
    json: bool,
    /// Run the cluster alone
    #[arg(long)]
    no_console: bool,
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
    shop::open(cluster.witness())?;

    let bootstrap = cluster.bootstrap();
    let builder = Console::builder(&bootstrap).arg("--no-auth").without_token().prefer_port(8080);
    let mut console = (!args.no_console).then(|| builder.start()).transpose()?;
    let url = console.as_ref().map(Console::url);
    if args.json {
        let witness = cluster.witness().url();
        println!("{}", json!({ "console": url, "bootstrap": bootstrap, "witness": witness }));
    } else {
        println!();
        if let Some(url) = url {
            println!("  Weir   {url}");
        }
        println!("  Kafka  {bootstrap}\n\n{}\nCtrl-C stops everything.", shop::THINGS_TO_TRY);
    }

    match &mut console {
        Some(console) if args.watch => restart_on_rebuild(console),
        _ => loop {
            thread::park();
        },
    }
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

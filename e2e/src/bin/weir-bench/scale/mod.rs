//! Weir on very large clusters and with many viewers, beside the floor and Kafka's own tools.

mod changes;
mod crowd;
mod floor;
mod lag;
mod layout;
mod page;
mod race;
mod report;
mod serving;
mod shapes;
mod site;
mod viewer;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use tokio::signal::unix::{SignalKind, signal};
use weir_e2e::KAFKA_VERSION;

use self::layout::Shape;
use self::race::Pace;
use self::shapes::Costs;
use self::site::Site;
use crate::hardware;

const KEPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/scale");

/// Times Weir on very large clusters, which are built once and kept
#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = "main")]
    rows: Vec<Row>,
    /// Where the clusters are kept [default: target/scale]
    #[arg(long, env = "WEIR_BENCH_DIR", default_value = KEPT, hide_default_value = true)]
    dir: PathBuf,
    /// How many timed runs each median is taken from. The viewers stay 4 seconds for each
    #[arg(long, default_value = "5")]
    runs: NonZeroUsize,
    /// For how long untimed rounds go before each row
    #[arg(long, value_name = "SECONDS", default_value = "4")]
    warm_up: u64,
    /// Also time `kafka-consumer-groups --describe --all-groups`, which takes minutes
    #[arg(long)]
    slow_tool: bool,
    /// Only start this cluster, print its address, and wait for Ctrl-C. Other runs use it meanwhile
    #[arg(long, value_name = "CLUSTER", num_args = 0..=1, default_missing_value = "large")]
    #[arg(conflicts_with = "rows")]
    hold: Option<Shape>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Row {
    /// The rows from lag to page
    Main,
    /// The rows from delay to members
    Shapes,
    /// Fresh lag of every group
    Lag,
    /// A list page sorted by lag
    List,
    /// 100 viewers, and the memory that they take
    Viewers,
    /// From the start to the first list
    Start,
    /// A reset on 1,000 partitions
    Reset,
    /// A deletion on 1,000 partitions
    Delete,
    /// Cancelling 10,500 moves
    Cancel,
    /// The page in Chromium
    Page,
    /// 20 ms of delay to each broker
    Delay,
    /// A tenth of the large cluster against the whole
    Growth,
    /// 10,000 groups on one topic
    Groups,
    /// One topic of 5,000 partitions
    Partitions,
    /// 300 live members
    Members,
}

/// The rows of each cluster, in the order that they run.
const PROGRAMME: &[(Shape, &[Row])] = {
    use Row::*;
    &[
        (Shape::Large, &[Lag, List, Viewers, Start, Reset, Delete, Page, Delay, Growth, Cancel]),
        (Shape::Tenth, &[Growth]),
        (Shape::Groups, &[Groups]),
        (Shape::Partitions, &[Partitions]),
        (Shape::Members, &[Members]),
    ]
};

pub fn main(args: &Args) -> Result<()> {
    let pace = Pace { runs: args.runs.get(), warm_up: Duration::from_secs(args.warm_up) };
    if let Some(shape) = args.hold {
        return hold(Site::open(&args.dir, shape, pace)?);
    }
    let is_chosen = |row: &&Row| args.rows.contains(row) || args.rows.contains(&row.table());
    let (mut failures, mut whole, mut headings) = (0, None, Some(report::HEADINGS));
    for (shape, rows) in PROGRAMME {
        let rows = Vec::from_iter(rows.iter().filter(is_chosen));
        if rows.is_empty() {
            continue;
        }
        let site = Site::open(&args.dir, *shape, pace)?;
        headings.take().into_iter().for_each(|headings| println!("{headings}"));
        for row in rows {
            let started = Instant::now();
            if let Err(error) = row.measure(&site, args, &mut whole) {
                report::print_failure(&format!("{row:?}"), &error);
                failures += 1;
            }
            site.restore()?;
            eprintln!("({row:?} took {:.0?})", started.elapsed());
        }
        site.close();
    }
    println!(
        "\nMedians of up to {} interleaved runs after a warm-up, each checked. Command lines are \
         timed as whole processes. Kafka {KAFKA_VERSION}, with three live brokers on the same \
         machine: {}.",
        args.runs,
        hardware::describe()
    );
    ensure!(failures == 0, "{failures} of the rows failed");
    Ok(())
}

impl Row {
    fn table(self) -> Self {
        use Row::*;
        match self {
            Main | Lag | List | Viewers | Start | Reset | Delete | Cancel | Page => Main,
            Shapes | Delay | Growth | Groups | Partitions | Members => Shapes,
        }
    }

    /// `whole` carries the large cluster's costs over to its tenth.
    fn measure(self, site: &Site, args: &Args, whole: &mut Option<Costs>) -> Result<()> {
        match self {
            Self::Main | Self::Shapes => Ok(()),
            Self::Lag => lag::rows(site, args.slow_tool),
            Self::List => serving::list(site),
            Self::Viewers => crowd::rows(site),
            Self::Start => serving::start(site),
            Self::Reset => changes::reset(site),
            Self::Delete => changes::delete(site),
            Self::Cancel => changes::cancel(site),
            Self::Page => page::rows(site),
            Self::Delay => shapes::delayed(site, "20 ms to each broker"),
            Self::Groups => shapes::direct(site, "10,000 groups on one topic"),
            Self::Partitions => shapes::direct(site, "One topic of 5,000 partitions"),
            Self::Members => shapes::direct(site, "300 live members"),
            Self::Growth => {
                let costs = Costs::on(site)?;
                match whole {
                    Some(whole) => whole.print_beside(&costs),
                    None => *whole = Some(costs),
                }
                Ok(())
            }
        }
    }
}

fn hold(site: Site) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        site.share()?;
        println!("{}", site.bootstrap);
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        anyhow::Ok(())
    })?;
    site.close();
    Ok(())
}

//! A cluster that is built once and kept on disk, and shared while one process holds it.

use std::cell::OnceCell;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::ValueEnum;
use weir_e2e::{Cluster, Witness};

use super::floor;
use super::layout::{Layout, Shape};
use super::race::Pace;

/// Registered and never running, so that a move to it stays in flight.
pub const STOPPED_BROKER: i32 = 4;

/// As `kafka-server-start.sh` runs a broker, with a heap for this many partitions.
const FULL_JVM: &[&str] = &[
    "-Xmx2g",
    "-XX:+UseG1GC",
    "-XX:MaxGCPauseMillis=20",
    "-XX:InitiatingHeapOccupancyPercent=35",
    "-XX:MaxInlineLevel=15",
];

const PROPERTIES: &[(&str, &str)] = &[
    // Kafka's defaults, in place of the launcher's short waits, which would keep brokers busy.
    ("broker.heartbeat.interval.ms", "2000"),
    ("log.retention.check.interval.ms", "300000"),
    ("log.cleaner.backoff.ms", "15000"),
    ("offsets.topic.num.partitions", "50"),
    ("group.consumer.heartbeat.interval.ms", "5000"),
    ("group.initial.rebalance.delay.ms", "3000"),
    // A broker that loads or closes 13,000 logs is slow to answer.
    ("broker.session.timeout.ms", "18000"),
    ("num.recovery.threads.per.data.dir", "8"),
    ("log.index.size.max.bytes", "65536"),
    // Ten years, however long the cluster is kept.
    ("offsets.retention.minutes", "5256000"),
];

/// How long brokers that have just started answer the floor before anything is timed.
const WARM_UP: Duration = Duration::from_secs(8);

pub struct Site {
    pub layout: Layout,
    /// The three live brokers.
    pub bootstrap: String,
    pub kafka: Witness,
    pub pace: Pace,
    /// The floor's median, taken while no console runs.
    pub floor: OnceCell<Duration>,
    /// `None` where another process holds the cluster.
    cluster: Option<Cluster>,
    dir: PathBuf,
    _lock: File,
}

impl Site {
    pub fn open(kept: &Path, shape: Shape, pace: Pace) -> Result<Self> {
        let name = shape.to_possible_value().context("the shape has no name")?;
        let dir = std::path::absolute(kept)?.join(name.get_name());
        fs::create_dir_all(&dir)?;
        let (layout, lock) = (Layout::of(shape), File::create(dir.join("lock"))?);
        let started = Instant::now();
        eprintln!("Opening {}: {}", dir.display(), layout.summary());
        let (bootstrap, cluster) = match lock.try_lock() {
            Ok(()) => {
                gone(fs::remove_file(dir.join("held")))?;
                let cluster = start(&dir, &layout)?;
                let live = (1..STOPPED_BROKER).map(|id| cluster.broker_address(id));
                (live.collect::<Result<Vec<_>>>()?.join(","), Some(cluster))
            }
            Err(TryLockError::WouldBlock) => {
                let held = fs::read_to_string(dir.join("held"));
                (held.context("another run is using this cluster, or is still starting it")?, None)
            }
            Err(TryLockError::Error(error)) => return Err(error.into()),
        };
        let (kafka, floor) = (Witness::start(&bootstrap, FULL_JVM)?, OnceCell::new());
        let site = Self { layout, bootstrap, kafka, pace, floor, cluster, dir, _lock: lock };
        site.restore()?;
        eprintln!("Ready after {:.0?}", started.elapsed());
        let started = Instant::now();
        while site.cluster.is_some() && started.elapsed() < WARM_UP {
            floor::read(&site.bootstrap)?;
        }
        Ok(site)
    }

    /// Undoes what a row, or a run that was cut short, has left.
    pub fn restore(&self) -> Result<()> {
        if self.kafka.bare_cancel_all()? > 0 {
            self.kafka.settle()?;
        }
        let reset = &self.layout.groups[0];
        if self.kafka.commits(&reset.name)? != reset.commits {
            self.kafka.commit_all(&reset.name, &reset.commits)?;
        }
        // Leaders and coordinators take a while to load after a start.
        let mut outcome = Ok(());
        let is_whole = || {
            outcome =
                floor::read(&self.bootstrap).and_then(|(_, it)| self.layout.check(&it.groups));
            Ok(outcome.is_ok())
        };
        let waited = weir_e2e::eventually("the cluster to be whole", is_whole);
        let remedy = || format!("remove {} to have the cluster built again", self.dir.display());
        outcome.and(waited).with_context(remedy)
    }

    /// Lets other runs use the cluster until it is closed.
    pub fn share(&self) -> Result<()> {
        Ok(fs::write(self.dir.join("held"), &self.bootstrap)?)
    }

    pub fn close(self) {
        let Some(cluster) = self.cluster else { return };
        eprintln!("Stopping Kafka…");
        drop(self.kafka);
        if let Err(error) = gone(fs::remove_file(self.dir.join("held"))).and(cluster.shut_down()) {
            eprintln!("The next start will be slower: {error}");
        }
    }
}

/// Starts the kept cluster, building it first unless a build of this layout has ended there.
fn start(dir: &Path, layout: &Layout) -> Result<Cluster> {
    let (data, built) = (dir.join("data"), dir.join("built"));
    let launch = |brokers| {
        let builder = Cluster::builder().brokers(brokers).kept_in(&data).jvm_flags(FULL_JVM);
        PROPERTIES.iter().fold(builder, |it, (key, value)| it.property(key, value)).start()
    };
    if fs::read_to_string(&built).is_ok_and(|kept| kept == layout.summary()) {
        return launch(STOPPED_BROKER - 1);
    }
    eprintln!("Building it, once…");
    gone(fs::remove_file(&built))?;
    gone(fs::remove_dir_all(&data))?;
    // The first start places Kafka's offsets topic, none of which may lie on the stopped broker.
    launch(STOPPED_BROKER - 1)?.shut_down()?;
    let cluster = launch(STOPPED_BROKER)?;
    cluster.stop_broker(STOPPED_BROKER)?;
    layout.build(cluster.witness())?;
    fs::write(built, layout.summary())?;
    Ok(cluster)
}

fn gone(removal: std::io::Result<()>) -> Result<()> {
    match removal {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

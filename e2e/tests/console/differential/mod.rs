//! The same seeded command lines go to `weir` and to Kafka's own tools, each on a twin of the same
//! topics and groups, and must leave the same state. The tests named `unlike_kafka_…` hold the
//! deliberate differences.
//!
//! `TWIN_SEED=7 cargo test differential` tries other data.

mod moves;
mod offsets;
mod records;

use anyhow::Context;
use fastrand::Rng;
use weir_e2e::Record;

use crate::support::*;

const TOPICS: [&str; 2] = ["@-orders", "@-refunds"];
const PARTITIONS: i32 = 10;

/// In names, command lines and files, `@` stands for a twin's prefix.
struct Twins {
    scene: Scene,
    weir: Twin,
    kafka: Twin,
    random: Rng,
}

struct Twin {
    prefix: String,
    is_weir: bool,
}

/// What came of one thing on either side.
#[derive(Debug)]
struct Pair<T> {
    weir: T,
    kafka: T,
}

impl Twins {
    fn on(mut scene: Scene) -> Result<Self> {
        // Kafka's tools have no server behind them either.
        scene.console.stop()?;
        let seed = std::env::var("TWIN_SEED").map_or(Ok(1), |seed| seed.parse())?;
        let twin = |is_weir| Twin { prefix: unique("twin"), is_weir };
        Ok(Self { scene, weir: twin(true), kafka: twin(false), random: Rng::with_seed(seed) })
    }

    /// With [`TOPICS`]. Some logs are empty, some start late, and timestamps are out of order: each
    /// lies on a half hour within two days of [`NOON`], so that the clock decides no test.
    fn with_logs() -> Result<Self> {
        let mut twins = Self::on(Scene::shared()?)?;
        for topic in TOPICS {
            let (mut records, mut starts) = (Vec::new(), Vec::new());
            for partition in 0..PARTITIONS {
                let count = if partition == 1 { 0 } else { twins.random.i64(5..40) };
                for offset in 0..count {
                    let stamp = NOON + (offset + twins.random.i64(-4..4)) * HOUR + HOUR / 2;
                    records.push(Record::new(offset, offset).partition(partition).at(stamp));
                }
                starts
                    .extend((partition % 3 == 2).then(|| (partition, twins.random.i64(1..=count))));
            }
            twins.each(|twin| {
                let (kafka, topic) = (twins.scene.kafka, twin.name(topic));
                kafka.create_topic(NewTopic::new(&topic, PARTITIONS))?;
                kafka.send(&topic, &records)?;
                starts.iter().try_for_each(|&(at, start)| kafka.delete_records(&topic, at, start))
            })?;
        }
        Ok(twins)
    }

    fn each<T>(&self, act: impl Fn(&Twin) -> Result<T>) -> Result<Pair<T>> {
        let weir = act(&self.weir).context("on Weir's side")?;
        Ok(Pair { weir, kafka: act(&self.kafka).context("on Kafka's side")? })
    }

    /// Runs `weir LINE` and `kafka-LINE`, in which `FILE` names a file that holds `file`.
    fn run(&self, line: &str, file: &str) -> Result<Pair<Output>> {
        self.each(|twin| self.run_on(twin, line, file))
    }

    /// Kafka's tools never ask, so they are not given `--yes`.
    fn run_on(&self, twin: &Twin, line: &str, file: &str) -> Result<Output> {
        let path = self.scene.console.weir().file("input", twin.name(file))?;
        let line = twin.name(line).replace("FILE", &path);
        let Output { status, stdout, stderr } = if twin.is_weir {
            self.scene.cli(&line)?
        } else {
            let mut words = line.split(' ').filter(|word| *word != "--yes");
            let tool = format!("kafka-{}", words.next().context("no command")?);
            weir_e2e::run(&mut self.scene.cluster.tool(&tool, words)?)?
        };
        Ok(Output { status, stdout: twin.unname(&stdout), stderr: twin.unname(&stderr) })
    }
}

impl Twin {
    fn name(&self, text: &str) -> String {
        text.replace('@', &self.prefix)
    }

    fn unname(&self, text: &str) -> String {
        text.replace(&self.prefix, "@")
    }
}

impl<T: PartialEq + std::fmt::Debug> Pair<T> {
    /// The value, which must be the same on both sides.
    #[track_caller]
    fn agreed(self, after: &str) -> T {
        assert_eq!(self.weir, self.kafka, "Weir (left) and Kafka (right) differ after: {after}");
        self.weir
    }
}

impl Pair<Output> {
    #[track_caller]
    fn assert_exits(&self, weir: i32, kafka: i32) {
        assert_eq!((self.weir.status, self.kafka.status), (weir, kafka), "{self:#?}");
    }

    /// The lines of standard output, sorted, without blank ones.
    fn lines(&self) -> Pair<Vec<String>> {
        let of = |output: &Output| {
            let lines = output.stdout.lines().filter(|line| !line.is_empty());
            let mut lines: Vec<_> = lines.map(String::from).collect();
            lines.sort();
            lines
        };
        Pair { weir: of(&self.weir), kafka: of(&self.kafka) }
    }
}

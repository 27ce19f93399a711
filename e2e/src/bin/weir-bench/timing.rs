//! How a row is timed.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use weir_e2e::{Cluster, Console, NewTopic, Weir, run};

use crate::jobs::{Row, TOPIC};

pub struct Bench {
    pub console: Console,
    /// The command line, with a store of its own.
    pub weir: Weir,
    pub cluster: Cluster,
}

#[derive(Clone, Copy, Debug)]
enum Way {
    Tool,
    Api,
    Cli,
}

impl Bench {
    /// The median times of Kafka's tool, the API and the command line.
    pub fn medians(&self, row: &Row, runs: usize) -> Result<[Duration; 3]> {
        let kafka = self.cluster.witness();
        kafka.create_topic(NewTopic::new(TOPIC, row.partitions).replicated(row.replicas))?;
        let mut ways = [Way::Tool, Way::Api, Way::Cli].map(|way| (way, Vec::new()));
        // Round 0 is the warm-up. Each round starts with another way, so none always follows one.
        for round in 0..=runs {
            for turn in 0..ways.len() {
                let (way, times) = &mut ways[(round + turn) % 3];
                let time = self.time(row, *way).with_context(|| format!("by way of {way:?}"))?;
                times.extend((round > 0).then_some(time));
            }
        }
        kafka.delete_topic(TOPIC)?;
        Ok(ways.map(|(_, mut times)| {
            times.sort();
            (times[(runs - 1) / 2] + times[runs / 2]) / 2
        }))
    }

    fn time(&self, row: &Row, way: Way) -> Result<Duration> {
        let (job, kafka) = (row.job, self.cluster.witness());
        (job.arrange)(kafka, row)?;
        ensure!(!(job.is_done)(kafka, row)?, "there is no work to do");
        let file = self.weir.file("input", job.file.map(|file| file(row)).unwrap_or_default())?;
        let words = |line: &'static str| {
            line.split(' ').map(|word| if word == "FILE" { file.as_str() } else { word })
        };

        let started = Instant::now();
        match way {
            Way::Tool => {
                let mut words = words(job.tool);
                let name = words.next().context("no tool is named")?;
                run(&mut self.cluster.tool(name, words)?)?.success()?;
            }
            Way::Api => self.plan_and_apply(row)?,
            Way::Cli => {
                let bootstrap = self.cluster.bootstrap();
                self.weir
                    .run(words(job.weir).chain(["--bootstrap-server", &bootstrap]))?
                    .success()?;
            }
        }
        let time = started.elapsed();
        ensure!((job.is_done)(kafka, row)?, "the witness does not see the work done");
        Ok(time)
    }

    fn plan_and_apply(&self, row: &Row) -> Result<()> {
        let plan = self.console.post("/api/v1/clusters/default/plans", (row.job.request)())?;
        let plan = plan.success()?;
        let id = plan["id"].as_str().context("the plan has no id")?;
        let path = format!("/api/v1/plans/{id}/apply?wait=60");
        let run = self.console.post(&path, serde_json::json!({}))?.success()?;
        ensure!(run["verdict"] == "succeeded", "the run is {}: {}", run["verdict"], run["tally"]);
        Ok(())
    }
}

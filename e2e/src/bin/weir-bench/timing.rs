//! How a row is timed.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use weir_e2e::{Cluster, Console, Weir, eventually, run};

use crate::browser::Browser;
use crate::jobs::{Call, Job, Proof, Row, TOPIC, is_empty, topic_exists};

pub const CLUSTER: &str = "/api/v1/clusters/default";

pub struct Bench {
    pub console: Console,
    /// The command line, with a store of its own.
    pub weir: Weir,
    pub cluster: Cluster,
    /// The command line goes through the console.
    pub team: bool,
}

#[derive(Clone, Copy, Debug)]
enum Way<'a> {
    Tool,
    Api,
    Cli,
    Page(&'a Browser),
    Bare(&'static str),
}

impl Bench {
    /// The median times of Kafka's tools, the API, the command line and, where the job has them,
    /// the page and the bare requests.
    pub fn medians(
        &self,
        row: &Row,
        runs: usize,
        browser: &Browser,
    ) -> Result<[Option<Duration>; 5]> {
        row.create_topic(self.cluster.witness())?;
        // Warms the brokers and the console up. A command line starts cold every time.
        let bare = row.job.bare.map(Way::Bare);
        let page = (!row.job.page.is_empty()).then_some(Way::Page(browser));
        // The page lists from the console's snapshot, which must first have caught up.
        let list = page.filter(|_| matches!(row.job.api, Call::Read(_)));
        for way in [Way::Api].into_iter().chain(bare).chain(list) {
            self.time(row, way).context("warming up")?;
        }
        let ways = [Some(Way::Tool), Some(Way::Api), Some(Way::Cli), page, bare];
        let mut ways = ways.map(|way| way.map(|way| (way, Vec::new())));
        let count = ways.len();
        // Each round starts with another way, so none always follows one.
        for round in 0..runs {
            for turn in 0..count {
                let Some((way, times)) = &mut ways[(round + turn) % count] else { continue };
                times.push(self.time(row, *way).with_context(|| format!("by way of {way:?}"))?);
            }
        }
        self.tidy()?;
        Ok(ways.map(|way| way.map(|(_, times)| median(times))))
    }

    fn time(&self, row: &Row, way: Way) -> Result<Duration> {
        let (job, kafka) = (row.job, self.cluster.witness());
        (job.arrange)(kafka, row)?;
        let earlier_run = match job.first {
            Some(first) => self.do_first(first, row, way)?,
            None => String::new(),
        };
        self.cluster.settle()?;
        if let Proof::State(is_done) = job.proof {
            ensure!(!is_done(kafka, row)?, "there is no work to do");
        }

        let (time, answer) = self.perform(job, row, way, &earlier_run)?;
        // Kafka's tools end before every broker shows their work.
        self.cluster.settle()?;
        let is_done = match job.proof {
            Proof::State(is_done) => is_done(kafka, row)?,
            Proof::Answer => answer.matches(TOPIC).count() >= row.partitions.try_into()?,
        };
        ensure!(is_done, "the work was not done:\n{answer}");
        Ok(time)
    }

    /// Does the job that is to be undone, and gives its run. Kafka's tools leave that to the API.
    fn do_first(&self, job: &Job, row: &Row, way: Way) -> Result<String> {
        let runs = match way {
            Way::Cli => {
                self.perform(job, row, way, "")?;
                self.cli("runs list --output json".split(' '))?
            }
            Way::Api | Way::Tool | Way::Page(_) | Way::Bare(_) => {
                self.perform(job, row, Way::Api, "")?;
                self.console.get(&format!("{CLUSTER}/runs"))?.text
            }
        };
        id(&serde_json::from_str::<Value>(&runs)?["items"][0])
    }

    /// How long the job takes, and its last answer.
    fn perform(&self, job: &Job, row: &Row, way: Way, run: &str) -> Result<(Duration, String)> {
        let file = self.weir.file("input", (job.file)(row))?;
        let partitions = row.partitions.to_string();
        let fill_in = |line: &'static str| {
            line.split(' ').map(|word| match word {
                "FILE" => file.as_str(),
                "PARTITIONS" => &partitions,
                "RUN" => run,
                word => word,
            })
        };
        let request = match job.api {
            Call::Change(request) | Call::Plan(request) | Call::Ask(_, request) => request(row),
            Call::Undo => json!({ "undo": { "run": run } }),
            Call::Read(_) => Value::Null,
        };

        let (started, mut answer) = (Instant::now(), String::new());
        match way {
            Way::Api => answer = self.call(&job.api, &request)?,
            Way::Tool => {
                for line in job.tools {
                    answer = self.tool(fill_in(line))?;
                }
            }
            Way::Cli => answer = self.cli(fill_in(job.weir))?,
            Way::Page(browser) => return browser.perform(row, run),
            Way::Bare(name) => self.cluster.witness().bare(name, TOPIC)?,
        }
        Ok((started.elapsed(), answer))
    }

    fn tool<'a>(&self, mut words: impl Iterator<Item = &'a str>) -> Result<String> {
        match words.next().context("no tool is named")? {
            "WAIT" => eventually("empty logs", || is_empty(self.cluster.witness()))?,
            name => return Ok(run(&mut self.cluster.tool(name, words)?)?.success()?.stdout),
        }
        Ok(String::new())
    }

    fn cli<'a>(&self, words: impl Iterator<Item = &'a str>) -> Result<String> {
        Ok(run(self.command().args(words))?.success()?.stdout)
    }

    /// `weir`, aimed at the cluster or the console.
    pub fn command(&self) -> Command {
        let mut command = self.weir.command();
        match self.console.token().filter(|_| self.team) {
            Some(token) => {
                command.env("WEIR_TOKEN", token).args(["--console", &self.console.url()])
            }
            None => command.args(["--bootstrap-server", &self.cluster.bootstrap()]),
        };
        command
    }

    fn call(&self, call: &Call, request: &Value) -> Result<String> {
        let reply = match call {
            Call::Read(path) => self.console.get(&format!("{CLUSTER}{path}"))?,
            Call::Ask(path, _) => self.console.post(&format!("{CLUSTER}{path}"), request)?,
            _ => self.console.post(&format!("{CLUSTER}/plans"), request)?,
        };
        let document = reply.success()?;
        if !matches!(call, Call::Change(_) | Call::Undo) {
            return Ok(reply.text);
        }
        let path = format!("/api/v1/plans/{}/apply?wait=60", id(&document)?);
        let consent = json!({ "accept_risks": ["live-writes"] });
        let reply = self.console.post(&path, consent)?;
        let run = reply.success()?;
        ensure!(
            run["verdict"] == "succeeded",
            "the run is {}: {:.500}",
            run["verdict"],
            run["results"].to_string()
        );
        Ok(reply.text)
    }

    pub fn tidy(&self) -> Result<()> {
        let kafka = self.cluster.witness();
        kafka.groups()?.iter().try_for_each(|group| kafka.delete_group(&group.name))?;
        if topic_exists(kafka)? {
            kafka.delete_topic(TOPIC)?;
        }
        kafka.clear_moves()
    }
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2
}

pub fn id(document: &Value) -> Result<String> {
    Ok(document["id"].as_str().context("the document has no id")?.to_owned())
}

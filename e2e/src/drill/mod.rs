//! The fault drill: every operation, at every step, under every fault, judged by the witness.
//!
//! An operation is a row in `operations`. A clean run shows its steps, and each step with each
//! fault is a case. A `trial` carries one case out on a `site` of its own, and `judge` holds what
//! Kafka shows afterwards against the reviewed plan and against what Weir reported.

mod applying;
mod case;
mod drift;
mod ground;
mod judge;
mod operations;
mod promise;
mod recovery;
mod report;
mod site;
mod step;
mod trial;

use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;

use self::case::Case;
pub use self::case::Fault;
use self::ground::{Ground, Node};
use self::operations::{OPERATIONS, Operation};
pub use self::report::Report;
use self::trial::Trial;
use crate::eventually_within;

/// Cases mostly wait, so this many run side by side.
const LANES: usize = 10;
/// The most cases that one death of a node hits.
const WAVE: usize = 18;
/// How long a node stays dead while a command still runs. Kafka takes six seconds to notice.
const OUTAGE: Duration = Duration::from_secs(8);

/// Puts Weir's operations through faults on real brokers, and checks each with Kafka's own client
#[derive(clap::Parser)]
pub struct Drill {
    /// How many faults to strike with, unless there are fewer cases
    #[arg(long, default_value_t = 500)]
    faults: usize,
    /// Decides which cases are drawn, and how Weir recovers in each
    #[arg(long, default_value_t = fastrand::u64(..1_000_000), hide_default_value = true)]
    seed: u64,
    /// Only these operations
    #[arg(long, value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(OPERATIONS.iter().map(|row| row.name)))]
    operation: Vec<String>,
    /// Only these faults
    #[arg(long, value_delimiter = ',')]
    fault: Vec<Fault>,
    /// Only this step, as the drill prints it
    #[arg(long)]
    step: Option<String>,
}

impl Drill {
    pub fn run(&self) -> Result<Report> {
        let ground = Ground::start()?;
        let mut cases = self.cases(&ground)?;
        ensure!(!cases.is_empty(), "no case has that operation, fault and step");
        let report = Report::new(self.seed, self.faults, cases.len());
        let mut spare = cases.split_off(self.faults.min(cases.len()));
        for node in [Node::Leader, Node::Coordinator, Node::Controller] {
            let hit = cases.extract_if(.., |case| case.fault.kills() == Some(node)).collect();
            for wave in waves(hit) {
                run_wave(&ground, node, wave, &report)?;
            }
        }
        // A case whose fault never fired does not count, so others make up for it.
        spare.retain(|case| case.fault.kills().is_none());
        loop {
            let one = |case: Case| report.add(&case, Trial::alone(&ground, &case));
            in_lanes(cases, |case| case.operation.is_cluster_wide, one);
            cases = spare.drain(..report.shortfall().min(spare.len())).collect();
            if cases.is_empty() {
                return Ok(report);
            }
        }
    }

    /// All the cases that are asked for, in the order in which they are drawn.
    fn cases(&self, ground: &Ground) -> Result<Vec<Case>> {
        let is_wanted = |row: &&Operation| {
            self.operation.is_empty() || self.operation.iter().any(|name| name == row.name)
        };
        let rehearse = |operation: &'static Operation| {
            let failed = || format!("{} fails with no fault", operation.name);
            let steps = Trial::rehearse(ground, operation).with_context(failed)?;
            let names = Vec::from_iter(steps.iter().map(ToString::to_string));
            println!("{}: {}", operation.name, names.join(" "));
            Ok(Case::all(operation, &steps, self.seed))
        };
        let rows = OPERATIONS.iter().filter(is_wanted).collect();
        let cases = in_lanes(rows, |row| row.is_cluster_wide, rehearse);
        let mut cases = cases.into_iter().collect::<Result<Vec<_>>>()?.concat();
        cases.retain(|case| self.fault.is_empty() || self.fault.contains(&case.fault));
        cases.retain(|case| self.step.as_ref().is_none_or(|step| *step == case.moment.to_string()));
        Ok(case::draw(cases))
    }
}

/// Deals the cases out evenly, with at most one that is cluster-wide in each wave.
fn waves(mut cases: Vec<Case>) -> Vec<Vec<Case>> {
    cases.sort_by_key(|case| !case.operation.is_cluster_wide);
    let wide = cases.iter().filter(|case| case.operation.is_cluster_wide).count();
    let count = wide.max(cases.len().div_ceil(WAVE));
    (0..count).map(|wave| cases.iter().skip(wave).step_by(count).copied().collect()).collect()
}

/// Pauses every case at its step, and then kills the node under all of them.
fn run_wave(ground: &Ground, node: Node, cases: Vec<Case>, report: &Report) -> Result<()> {
    let reviewed = at_once(cases.clone(), |case| Trial::review(ground, case.operation));
    let reviewed = cases.iter().zip(reviewed).collect();
    let mut trials = at_once(reviewed, |(case, trial)| trial?.pause(case));
    ground.kill(node)?;
    trials.iter_mut().flatten().for_each(Trial::resume);
    let have_ended = || Ok(trials.iter_mut().flatten().all(|trial| !trial.is_running()));
    let _ = eventually_within(OUTAGE, "the commands to end", have_ended);
    ground.revive(node)?;
    let conclude = |(case, trial): (&Case, Result<Trial>)| {
        report.add(case, trial.and_then(|trial| trial.conclude(case)));
    };
    at_once(cases.iter().zip(trials).collect(), conclude);
    ground.restore_leaders()
}

/// Does `work` on each job: one by one on those that are `wide`, and beside them on the others.
fn in_lanes<T: Send, R: Send>(
    jobs: Vec<T>,
    wide: impl Fn(&T) -> bool,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let (wide, others): (Vec<_>, Vec<_>) = jobs.into_iter().partition(wide);
    let (wide, others) = (Mutex::new(wide), Mutex::new(others));
    let lanes = [&others; LANES].into_iter().chain([&wide]).collect();
    let drain = |queue: &Mutex<Vec<T>>| {
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).pop();
        std::iter::from_fn(next).map(&work).collect::<Vec<_>>()
    };
    at_once(lanes, drain).into_iter().flatten().collect()
}

fn at_once<T: Send, R: Send>(jobs: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let threads = Vec::from_iter(jobs.into_iter().map(|job| scope.spawn(|| work(job))));
        let ends = threads.into_iter().map(|thread| thread.join());
        ends.map(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

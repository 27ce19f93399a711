//! One case, from its review to its judgement.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::applying::Applying;
use super::case::{Case, Fault, Moment};
use super::ground::{Ground, Node};
use super::judge::Evidence;
use super::operations::Operation;
use super::promise::changes;
use super::site::{Site, TRIES, elements, text};
use super::step::Step;
use crate::proxy::Proxy;
use crate::witness::Picture;
use crate::{eventually, eventually_within};

/// By this many requests, a reset that waits for an empty group has found it not to be.
const REQUESTS_OF_A_WAIT: usize = 15;
/// A command that waits for room on the disk gets it after this long.
const DISK_OUTAGE: Duration = Duration::from_secs(6);
/// Weir gives a request up after 15 seconds. One held for nearly as long is lost, not delivered.
const LONGEST_HOLD: Duration = Duration::from_secs(12);
const LONGEST_RUN: Duration = Duration::from_secs(180);

pub struct Trial<'a> {
    commands: Vec<Applying>,
    proxy: Proxy,
    site: Site<'a>,
    operation: &'static Operation,
    plan: Value,
    at_review: Picture,
    at_apply: Picture,
    paused_at: Option<Instant>,
    has_fired: bool,
}

/// How a case ended in which every guarantee held.
pub struct Ending {
    pub has_fired: bool,
    /// After recovery. Absent if no run was begun.
    pub verdict: Option<String>,
}

impl<'a> Trial<'a> {
    /// Runs the operation with no fault, and gives its steps.
    pub fn rehearse(ground: &'a Ground, operation: &'static Operation) -> Result<Vec<Step>> {
        let mut results = Value::Null;
        for _ in 0..TRIES {
            let mut trial = Self::review(ground, operation)?;
            trial.apply(1)?;
            let (run, now) = trial.judge(None)?;
            let mut run = run.context("it began no run")?;
            if run["verdict"] == "succeeded" {
                ensure!(changes(&trial.at_apply, &now).next().is_some(), "it changed nothing");
                return Ok(Step::all_in(&trial.proxy.requests()));
            }
            results = run["results"].take();
        }
        bail!("it gives {results}")
    }

    /// Carries out a case whose fault hits no other.
    pub fn alone(ground: &'a Ground, case: &Case) -> Result<Ending> {
        let mut trial = Self::review(ground, case.operation)?.pause(case)?;
        if trial.paused_at.is_some() {
            trial.strike(case.fault)?;
        }
        trial.conclude(case)
    }

    pub fn review(ground: &'a Ground, operation: &'static Operation) -> Result<Self> {
        let mut site = Site::new(ground, operation.is_cluster_wide)?;
        (operation.arrange)(&mut site)?;
        let at_review = site.picture()?;
        let review = site.run(&format!("{} --dry-run", operation.line))?;
        let plan = review.json()?;
        ensure!(!elements(&plan["items"]).is_empty(), "nothing was planned: {}", review.stderr);
        let (proxy, at_apply) = (Proxy::before(&ground.bootstrap)?, at_review.clone());
        let (commands, paused_at, has_fired) = (vec![], None, false);
        Ok(Self {
            commands,
            proxy,
            site,
            operation,
            plan,
            at_review,
            at_apply,
            paused_at,
            has_fired,
        })
    }

    /// Applies the plan, and returns once it is held at the case's step or has ended.
    pub fn pause(mut self, case: &Case) -> Result<Self> {
        match case.moment {
            Moment::At(step) => self.proxy.snare(case.fault.leg(), move |all| step.has_come(all)),
            Moment::BeforeApply(drift) => {
                drift.happen(&mut self.site)?;
                (self.at_apply, self.has_fired) = (self.site.picture()?, true);
            }
        }
        self.apply(if case.fault == Fault::ApplyTwice { 2 } else { 1 })?;
        Ok(self)
    }

    /// Lets the step go on, after a fault that struck while it was held.
    pub fn resume(&mut self) {
        let Some(paused_at) = self.paused_at else { return };
        self.has_fired = self.is_running();
        if paused_at.elapsed() < LONGEST_HOLD { self.proxy.release() } else { self.proxy.discard() }
    }

    pub fn is_running(&mut self) -> bool {
        self.commands.iter_mut().any(Applying::is_running)
    }

    pub fn conclude(mut self, case: &Case) -> Result<Ending> {
        let (run, _) = self.judge(Some(case))?;
        let verdict = run.map(|run| text(&run["verdict"]).to_owned());
        Ok(Ending { has_fired: self.has_fired, verdict })
    }

    fn apply(&mut self, times: usize) -> Result<()> {
        for _ in 0..times {
            self.commands.push(Applying::start(&self.site, &self.plan, &self.proxy.bootstrap())?);
        }
        let waits = self.plan["request"]["reset-offsets"]["when_empty"].is_number();
        eventually_within(LONGEST_RUN, "the step, or the command's end", || {
            let is_holding = self.proxy.is_holding();
            if waits && (is_holding || self.proxy.requests().len() > REQUESTS_OF_A_WAIT) {
                self.site.member = None;
            }
            self.paused_at = is_holding.then(Instant::now);
            Ok(is_holding || !self.is_running())
        })
    }

    fn strike(&mut self, fault: Fault) -> Result<()> {
        self.has_fired = self.is_running();
        match fault {
            Fault::KillBefore | Fault::KillAfter => {
                self.commands[0].kill()?;
                self.proxy.discard();
            }
            Fault::LoseRequest | Fault::LoseReply => self.proxy.discard(),
            Fault::FullDisk => {
                self.commands[0].set_disk_full(true)?;
                self.resume();
                if eventually_within(DISK_OUTAGE, "its end", || Ok(!self.is_running())).is_err() {
                    self.commands[0].set_disk_full(false)?;
                }
            }
            Fault::ApplyTwice => {
                self.commands.iter_mut().try_for_each(Applying::await_progress)?;
                self.resume();
            }
            Fault::KillLeader | Fault::KillCoordinator | Fault::KillController | Fault::Drift => {
                unreachable!("it does not strike one paused command")
            }
        }
        Ok(())
    }

    /// Lets Weir recover and checks every guarantee. Gives the run, and what the witness found.
    fn judge(&mut self, case: Option<&Case>) -> Result<(Option<Value>, Picture)> {
        eventually_within(LONGEST_RUN, "the command to end", || Ok(!self.is_running()))?;
        let mut reports = Vec::new();
        for command in &mut self.commands {
            reports.extend(command.report()?.map(|run| ("the command", run)));
        }
        let fault = case.map(|case| case.fault);
        if fault == Some(Fault::ApplyTwice) {
            let ids = Vec::from_iter(reports.iter().map(|(_, run)| text(&run["id"])));
            ensure!(matches!(ids[..], [one, other] if one == other), "two applies showed {ids:?}");
        }
        let site = &self.site;
        let run = site.recover(&self.plan, case.is_some_and(Case::is_recovered_by_server))?;
        reports.extend(run.clone().map(|run| ("the stored run", run)));
        eventually("the moves to end", || site.is_at_rest())?;
        let now = site.picture()?;
        let killed = fault.and_then(Fault::kills);
        let evidence = Evidence {
            plan: &self.plan,
            at_review: self.at_review.clone(),
            at_apply: self.at_apply.clone(),
            now: now.clone(),
            reports,
            drifted: (fault == Some(Fault::Drift)).then(|| site.name("a")),
            has_lost_a_broker: killed.is_some_and(|node| node != Node::Controller),
        };
        evidence.judge()?;
        site.check_throttles(&self.at_apply, &now)?;
        if fault != Some(Fault::Drift) {
            site.check_records(self.operation, run.as_ref())?;
        }
        Ok((run, now))
    }
}

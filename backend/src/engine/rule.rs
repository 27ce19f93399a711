//! A confirmed rule: a run that holds no lock, waits for its moment, and then applies a child plan.

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::time::sleep;
use weir_shared::{
    api::{Apply, ProblemCode},
    ids::PlanId,
    note::Risk,
    ops::{Operation, Request, Successor},
    people::Via,
    run::{ItemResult, Outcome, Run, RunState},
};

use super::execution::Execution;
use crate::{auth::current_access, caller::Caller, clock, error::Error};

const POLL: Duration = Duration::from_millis(200);
/// Each try stores a plan, so those that come to nothing are spaced out.
const RETRY_PAUSE: Duration = Duration::from_secs(3);
/// Refusals that only mean that the moment has passed again.
const PASSING: [&str; 2] = ["group-has-members", "unreadable"];

impl Execution {
    /// Returns with every item settled, or, if the process is stopping, with the wait left open.
    pub async fn await_rule(&mut self, seconds: u64) {
        let deadline =
            self.stored.run.started_at.plus_seconds(seconds.try_into().unwrap_or(i64::MAX));
        while self.is_pending() && !self.engine.stopping.is_cancelled() {
            // A child that was begun is seen through first, so that a shift is never made twice.
            if let Some(child) = self.stored.run.child.clone() {
                self.follow(child).await;
                continue;
            }
            let abort = self.stored.hold.in_time(self.asked_to_stop()).await;
            if let Ok(Some(reason)) = abort {
                self.give_up(&format!("withdrawn: {reason}"));
            } else if clock::now() > deadline {
                self.give_up("the deadline passed before the group was empty");
            } else if abort.is_err() {
                // Waiting harms nothing, so a store that is away is waited for too.
                self.pause(POLL).await;
            } else {
                match self.successor().await {
                    Successor::NotYet => self.pause(POLL).await,
                    Successor::Never(reason) => self.give_up(&reason),
                    Successor::Now(request) => self.beget(*request).await,
                }
            }
        }
    }

    async fn pause(&mut self, length: Duration) {
        self.report(RunState::Waiting).await;
        sleep(length).await;
    }

    async fn successor(&self) -> Successor {
        let run = &self.stored.run;
        let view = |facts: &_| {
            let successor = run.plan.request.successor(run, facts);
            self.is_same_cluster(facts).map_or(Successor::NotYet, |()| successor)
        };
        self.cluster.observe(view).await
    }

    /// Only the risks that the rule's own review showed can have been accepted.
    fn confirmed_risks(&self) -> Vec<Risk> {
        let run = &self.stored.run;
        run.plan.risks().into_iter().filter(|risk| run.accepted_risks.contains(risk)).collect()
    }

    /// A rule can wait for days, in which its confirmer may lose the right.
    async fn is_still_allowed(&self) -> Result<bool, Error> {
        let Run { actor, via, plan, .. } = &self.stored.run;
        if *via == Via::Local {
            return Ok(true);
        }
        let config = self.engine.config.borrow().clone();
        let access = current_access(&self.engine.store, &config, actor).await?;
        Ok(access.require_on(plan.claim.right, plan).is_ok())
    }

    /// The rule has its rights and its approval, and its child stays within it.
    fn confirmer(&self) -> Caller {
        Caller::unchecked(self.stored.run.actor.clone())
    }

    async fn beget(&mut self, request: Request) {
        match self.is_still_allowed().await {
            Ok(true) => {}
            Ok(false) => return self.give_up("whoever confirmed it no longer has the right"),
            Err(_) => return self.pause(RETRY_PAUSE).await,
        }
        let Ok(child) = self.engine.plan(&self.cluster, request, &self.confirmer()).await else {
            return self.pause(RETRY_PAUSE).await;
        };
        let risks = self.confirmed_risks();
        match child.items.iter().find_map(|item| item.blocker(&risks)) {
            Some(note) if PASSING.contains(&&*note.code) => self.pause(RETRY_PAUSE).await,
            Some(note) => self.give_up(&format!("stopped by something new: {}", note.message)),
            None => {
                self.stored.run.child = Some(child.id);
                if self.save(&[]).await.is_err() {
                    self.stored.run.child = None;
                    self.pause(RETRY_PAUSE).await;
                }
            }
        }
    }

    async fn follow(&mut self, plan: PlanId) {
        let apply = Apply { accept_risks: self.confirmed_risks(), break_glass: None };
        let applied = self.engine.apply(plan, apply, self.confirmer().into());
        let child = match applied.await {
            Ok(id) => self.engine.run(&id, POLL * 10).await,
            Err(error) => Err(error),
        };
        match child {
            Ok(child) if child.state == RunState::Finished => self.inherit(child).await,
            Err(Error(problem))
                if matches!(problem.code, ProblemCode::Locked | ProblemCode::PlanExpired) =>
            {
                self.stored.run.child = None;
                self.pause(RETRY_PAUSE).await;
            }
            Ok(_) | Err(_) => self.pause(POLL).await,
        }
    }

    async fn inherit(&mut self, child: Arc<Run>) {
        // A consumer that rejoined at the last instant, as in a rolling restart, is waited out too.
        let changed_nothing = child.plan.items.iter().zip(&child.results).all(|(item, result)| {
            match result.outcome {
                Outcome::Skipped | Outcome::Unchanged => true,
                Outcome::Failed => result.found == item.before,
                Outcome::Verified | Outcome::Unknown | Outcome::Pending => false,
            }
        });
        let went_wrong = child.tally.skipped + child.tally.failed > 0;
        if changed_nothing && went_wrong && self.successor().await == Successor::NotYet {
            self.stored.run.child = None;
            return;
        }
        let results: HashMap<_, _> =
            child.results.iter().map(|result| (&result.subject, result)).collect();
        for result in self.pending() {
            if let Some(final_result) = results.get(&result.subject) {
                result.clone_from(final_result);
            }
        }
        self.give_up("the plan that the rule yielded does not cover it");
    }

    fn give_up(&mut self, reason: &str) {
        for result in self.pending() {
            (result.outcome, result.reason) = (Outcome::Skipped, Some(reason.into()));
        }
    }

    fn pending(&mut self) -> impl Iterator<Item = &mut ItemResult> {
        self.stored.run.results.iter_mut().filter(|result| result.outcome == Outcome::Pending)
    }
}

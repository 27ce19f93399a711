//! Reading Kafka until it shows how each step of a stage has ended.

use std::time::Duration;

use itertools::{Itertools, izip};
use tokio::time::{Instant, sleep};
use weir_shared::{
    kafka::Reply,
    run::{Outcome, RunState},
    steps::{Action, Goal, Halt, When},
};

use super::{
    execution::Execution,
    judge::{Attempt, Judgement, judge, shows_goal},
};

/// A run that takes longer than this to verify shows as waiting.
pub(super) const QUICK: Duration = Duration::from_secs(1);
/// More steps than this are dear to look at.
const MANY: usize = 200;
/// How often a compensation that Kafka refuses outright is tried. Otherwise there is no limit.
const MOST_REFUSALS: u32 = 10;

impl Execution {
    /// Reads until Kafka has settled every attempt, or patience has run out.
    pub(super) async fn verify(&mut self, mut attempts: Vec<(usize, Attempt)>) {
        let started = Instant::now();
        let mut pause = Duration::from_millis(1);
        let mut cut_short = self.adopted.then(|| "the run was interrupted".to_owned());
        while !attempts.is_empty() {
            let steps = attempts.iter().map(|(step, _)| *step).collect_vec();
            let waited = started.elapsed();
            let seen = self.observe(&steps, |step, facts| step.action.look(facts)).await;
            let mut undecided = Vec::new();
            for ((step, mut attempt), seen) in izip!(attempts, seen) {
                // Kafka refuses a second try when the first has arrived after all.
                if matches!(attempt, Attempt::Sent(Reply::Refused(_)))
                    && self.resent.contains(&step)
                    && seen.as_ref().is_ok_and(shows_goal)
                {
                    attempt = Attempt::Sent(Reply::Unsure("the first try went unanswered".into()));
                }
                // It has fallen due since the recheck, so it stays open and is sent next time.
                if attempt == Attempt::None
                    && self.is_compensation(step)
                    && seen.as_ref().is_ok_and(|sight| sight.goal == Goal::NotYet)
                    && self.may_try_again(step)
                {
                    continue;
                }
                let timed_out = waited.as_secs() >= self.steps[step].action.patience();
                let judgement = judge(&seen, &attempt, waited, timed_out);
                if let Ok(sight) = seen {
                    self.note_found(step, sight.found);
                }
                match (judgement, &cut_short) {
                    (Some(judgement), _) => self.conclude(step, judgement),
                    (None, Some(reason)) if attempt == Attempt::Awaited => {
                        self.settle(step, Outcome::Failed, Some(reason.clone()));
                    }
                    (None, _) => undecided.push((step, attempt)),
                }
            }
            attempts = undecided;
            if attempts.is_empty() {
                return;
            }
            if attempts.iter().any(|(_, attempt)| *attempt == Attempt::Awaited) {
                self.end_harmful_waits(&mut attempts).await;
                // One topic's purge does not go on because another's does.
                Box::pin(self.attempt(&self.due_compensations())).await;
            }
            if waited > QUICK {
                let compensating = attempts.iter().any(|(step, _)| self.is_compensation(*step));
                self.report(if compensating { RunState::Compensating } else { RunState::Waiting })
                    .await;
            }
            let stopping = self.engine.stopping.is_cancelled().then(|| "Weir was stopped".into());
            cut_short = cut_short.or(stopping);
            if cut_short.is_none() {
                cut_short = self.interruption().await;
            }
            sleep(pause).await;
            pause = (pause * 3 / 2).min(QUICK / 2);
            if let Some(last @ (_, Attempt::Sent(_))) = attempts.get(MANY..).and_then(<[_]>::last) {
                self.await_sign(last, pause).await;
            }
        }
    }

    /// Gives up the purge of a topic that is being written after all, so that its retention goes
    /// back before it takes the new records.
    async fn end_harmful_waits(&mut self, attempts: &mut Vec<(usize, Attempt)>) {
        let is_in_force = |index: &usize| {
            let step = &self.steps[*index];
            step.action.exposes().is_some()
                && self.stored.progress[*index].outcome == Outcome::Verified
                && self.stored.run.results[step.item].outcome == Outcome::Pending
        };
        let in_force = (0..self.steps.len()).filter(is_in_force).collect_vec();
        let checks = self.observe(&in_force, |step, facts| {
            step.action.exposes().map(|topic| topic.unchanged(facts)).transpose().map(drop)
        });
        let checks = checks.await;
        for (cause, check) in izip!(in_force, checks) {
            let Err(Halt::Stale(reason)) = check else { continue };
            let follows = When::AfterAny(vec![self.steps[cause].item]);
            let is_cut = |(step, _): &mut (usize, Attempt)| self.steps[*step].when == follows;
            for (step, _) in attempts.extract_if(.., is_cut).collect_vec() {
                self.settle(step, Outcome::Failed, Some(reason.clone()));
            }
        }
    }

    /// Looking at many steps again and again takes from brokers the time that they need to catch
    /// up. So one is watched for them all, until it is settled or a moment has passed.
    async fn await_sign(&self, (step, attempt): &(usize, Attempt), pause: Duration) {
        let began = Instant::now();
        while began.elapsed() < QUICK / 2 {
            let seen = self.observe(&[*step], |step, facts| step.action.look(facts)).await;
            if seen.iter().any(|seen| judge(seen, attempt, Duration::ZERO, false).is_some()) {
                return;
            }
            sleep(pause.max(began.elapsed() / 4)).await;
        }
    }

    /// Ends a step as judged, unless it is a compensation that deserves another try.
    fn conclude(&mut self, step: usize, Judgement { outcome, mut reason }: Judgement) {
        if self.is_compensation(step) && outcome == Outcome::Unknown {
            return;
        }
        if self.is_compensation(step) && outcome == Outcome::Failed {
            if self.may_try_again(step) {
                return;
            }
            reason =
                reason.map(|why| format!("it could not be put back, so do that by hand: {why}"));
        }
        self.settle(step, outcome, reason);
    }

    /// Counts a try of a compensation that came to nothing.
    fn may_try_again(&mut self, step: usize) -> bool {
        let refusals = self.refusals.entry(step).or_default();
        *refusals += 1;
        *refusals < MOST_REFUSALS
    }
}

//! One stage of a run: recheck, journal, send, verify.

use std::{collections::HashMap, future::pending, time::Duration};

use itertools::{Itertools, izip};
use tokio::time::sleep;
use weir_shared::{
    kafka::{Reply, Write},
    run::{Outcome, RunState},
    steps::{Action, Goal, Halt, Sight},
};

use super::{
    execution::Execution,
    judge::{Attempt, Judgement, judge},
    verify::QUICK,
};
use crate::clock;

/// What the recheck makes of a step.
enum Decision {
    Send(Write),
    /// Send nothing, and let further reads decide.
    Watch(Attempt),
    End(Outcome, Option<String>),
    /// A compensation that cannot be judged now.
    Postpone,
}

impl Execution {
    pub async fn run_stage(&mut self, stage: u8) {
        let steps =
            (0..self.steps.len()).filter(|step| self.steps[*step].stage == stage).collect_vec();
        self.attempt(&steps).await;
        // Only compensations stay open.
        while steps.iter().any(|step| self.is_open(*step)) && !self.engine.stopping.is_cancelled() {
            self.report(RunState::Compensating).await;
            sleep(QUICK).await;
            self.attempt(&steps).await;
        }
    }

    pub(super) async fn attempt(&mut self, steps: &[usize]) {
        for &step in steps {
            if let Some((outcome, reason)) = self.is_open(step).then(|| self.excuse(step)).flatten()
            {
                self.settle(step, outcome, reason);
            }
        }
        let open = steps.iter().copied().filter(|step| self.is_open(*step)).collect_vec();
        if open.is_empty() {
            return;
        }
        let (writes, mut attempts) = self.recheck(&open).await;
        let mut sent = self.send(writes).await;
        // A compensation is sent until Kafka has answered it. A read cannot vouch for it: a broker
        // that has not seen what it undoes shows the goal too.
        sent.retain(|(step, attempt)| {
            let is_unanswered =
                matches!(attempt, Attempt::Sent(Reply::Unsure(_) | Reply::NotNow(_)));
            !(is_unanswered && self.is_compensation(*step))
        });
        attempts.extend(sent);
        self.verify(attempts).await;
    }

    /// Reads again, settles what is done or stale, and gives what to send and what to watch.
    async fn recheck(&mut self, open: &[usize]) -> (Vec<(usize, Write)>, Vec<(usize, Attempt)>) {
        let seen = self.observe(open, |step, facts| {
            let write = step.action.prepare(facts);
            Ok((step.action.look(facts)?, write))
        });
        // Nothing stops a compensation, so it does not wait for the store's word.
        let begins = open.iter().any(|step| !self.is_compensation(*step));
        let objection = async { if begins { self.objection().await } else { None } };
        let (seen, interruption) = tokio::join!(seen, objection);
        let mut decisions = Vec::new();
        for (&step, seen) in izip!(open, seen) {
            if let Ok((sight, _)) = &seen {
                self.note_found(step, sight.found.clone());
            }
            decisions.push((step, self.decide(step, seen, interruption.as_deref())));
        }

        let subject = |step: usize| &self.stored.run.plan.items[self.steps[step].item].subject;
        let mut broken_units = HashMap::new();
        for (step, decision) in &decisions {
            if let (Decision::End(Outcome::Skipped | Outcome::Unknown, _), Some(unit)) =
                (decision, subject(*step).unit())
            {
                broken_units.entry(unit).or_insert(subject(*step));
            }
        }
        for (step, decision) in &mut decisions {
            let broken = subject(*step).unit().and_then(|unit| broken_units.get(unit));
            if let (Decision::Send(_), Some(culprit)) = (&*decision, broken) {
                let reason =
                    format!("a group is changed whole or not at all, and {culprit} is stale");
                *decision = Decision::End(Outcome::Skipped, Some(reason));
            }
        }

        let (mut writes, mut attempts) = (Vec::new(), Vec::new());
        for (step, decision) in decisions {
            match decision {
                Decision::Send(write) => writes.push((step, write)),
                Decision::Watch(attempt) => attempts.push((step, attempt)),
                Decision::End(outcome, reason) => self.settle(step, outcome, reason),
                Decision::Postpone => {}
            }
        }
        (writes, attempts)
    }

    fn decide(
        &self,
        step: usize,
        seen: Result<(Sight, Result<Option<Write>, Halt>), Halt>,
        interruption: Option<&str>,
    ) -> Decision {
        // True here only after a crash, or on a compensation's second try.
        let sent = self.stored.progress[step].sent;
        let give_up = |reason: String| match sent {
            true => {
                Decision::End(Outcome::Unknown, Some(format!("interrupted, and then {reason}")))
            }
            false => Decision::End(Outcome::Skipped, Some(reason)),
        };
        let interrupted = || Attempt::Sent(Reply::Unsure("the run was interrupted".into()));
        let earlier_attempt = || if sent { interrupted() } else { Attempt::None };
        if self.is_compensation(step) {
            // Sent even if it looks needless: what it undoes may not have reached this broker yet.
            return match seen {
                Ok((_, Ok(Some(write)))) => Decision::Send(write),
                Err(Halt::Unread(_)) | Ok((_, Err(Halt::Unread(_)))) => Decision::Postpone,
                Err(Halt::Stale(reason)) => Decision::End(Outcome::Skipped, Some(reason)),
                // The last owner may have sent it when the journal could not be written.
                Ok((Sight { goal: Goal::ReachedIfOurs(_), .. }, _)) if self.adopted => {
                    Decision::Watch(interrupted())
                }
                Ok(_) => Decision::Watch(earlier_attempt()),
            };
        }
        let grace = self.saving_took.as_secs().try_into().unwrap_or(i64::MAX);
        let expired = clock::now() > self.stored.run.plan.expires_at.plus_seconds(grace);
        match seen {
            Ok((_, Ok(None))) => Decision::Watch(Attempt::Awaited),
            // What it waits for happens whether or not it can be seen.
            Err(Halt::Unread(_)) if self.only_waits(step) => Decision::Watch(Attempt::Awaited),
            Ok((sight, _)) if sight.goal != Goal::NotYet => {
                match judge(&Ok(sight), &earlier_attempt(), Duration::ZERO, false) {
                    Some(Judgement { outcome, reason }) => Decision::End(outcome, reason),
                    None => Decision::Watch(earlier_attempt()),
                }
            }
            Err(halt) | Ok((_, Err(halt))) => give_up(halt.to_string()),
            Ok((_, Ok(Some(write)))) => match interruption {
                Some(reason) => give_up(reason.into()),
                None if expired && self.steps[step].action.is_destructive() => {
                    let reason = "the plan expired before this was done".into();
                    Decision::End(Outcome::Skipped, Some(reason))
                }
                None => Decision::Send(write),
            },
        }
    }

    /// Journals, then writes. Without a journal only compensations go, which are in it already.
    /// Without a hold on the run nothing goes, since a successor may have sent those long ago.
    async fn send(&mut self, writes: Vec<(usize, Write)>) -> Vec<(usize, Attempt)> {
        if writes.is_empty() {
            return vec![];
        }
        let (mut steps, mut writes): (Vec<usize>, Vec<Write>) = writes.into_iter().unzip();
        let before = self.stored.progress.clone();
        self.resent.extend(steps.iter().filter(|step| before[**step].sent));
        steps.iter().for_each(|step| self.stored.progress[*step].sent = true);
        let compensating = steps.iter().all(|step| self.is_compensation(*step));
        self.stored.run.state =
            if compensating { RunState::Compensating } else { RunState::Running };
        let memos =
            steps.iter().filter_map(|step| self.steps[*step].action.memo(false)).collect_vec();
        let journal = self.engine.store.journal(&self.stored, &writes, &memos);
        if let Err(error) = self.stored.hold.in_time(journal).await {
            let (owed, new): (Vec<_>, Vec<_>) =
                izip!(steps, writes).partition(|(step, _)| self.is_compensation(*step));
            for (step, _) in new {
                self.stored.progress[step] = before[step];
                let reason = format!("not begun, since the journal cannot be written ({error})");
                self.settle(step, Outcome::Skipped, Some(reason));
            }
            (steps, writes) = owed.into_iter().unzip();
        }
        if !self.stored.hold.is_held() {
            // The run's task is about to be dropped.
            pending::<()>().await;
        }
        let replies = self.deliver(steps, writes).await;
        replies.into_iter().map(|(step, reply)| (step, Attempt::Sent(reply))).collect()
    }
}

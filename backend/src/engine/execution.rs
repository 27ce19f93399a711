//! A run in this process's hands: its stages in order, and its books.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use itertools::Itertools;
use tokio::{sync::watch, time::sleep};
use weir_shared::{
    facts::{Facts, Gap, Reading},
    ids::RunId,
    memory::Memo,
    note::Note,
    ops::Operation,
    plan::Value,
    run::{Outcome, Run, RunState},
    steps::{Action, AnyAction, Halt, Step, When},
};

use super::Engine;
use crate::{clock, cluster::Cluster, store::StoredRun};

pub struct Execution {
    pub engine: Arc<Engine>,
    pub cluster: Arc<Cluster>,
    pub stored: StoredRun,
    pub steps: Vec<Step>,
    /// Taken over from a dead process: it finishes or reverts, and waits for nothing.
    pub adopted: bool,
    /// How often Kafka has refused each compensation.
    pub refusals: HashMap<usize, u32>,
    /// The steps that were sent more than once.
    pub resent: HashSet<usize>,
    /// How long its backup took, for which the plan does not expire.
    pub saving_took: Duration,
    /// The indexes of each item's steps.
    steps_of_item: Vec<Vec<usize>>,
    published: watch::Sender<Arc<Run>>,
}

enum Ended {
    Finished,
    LeftOpen,
}

impl Execution {
    pub fn new(
        engine: Arc<Engine>,
        cluster: Arc<Cluster>,
        stored: StoredRun,
        steps: Vec<Step>,
    ) -> Self {
        let mut steps_of_item = vec![Vec::new(); stored.run.results.len()];
        for (index, step) in steps.iter().enumerate() {
            steps_of_item[step.item].push(index);
        }
        let published = watch::Sender::new(Arc::new(stored.run.clone()));
        Self {
            engine,
            cluster,
            stored,
            steps,
            adopted: false,
            refusals: HashMap::new(),
            resent: HashSet::new(),
            saving_took: Duration::ZERO,
            steps_of_item,
            published,
        }
    }

    /// Carries the run out in a task of its own.
    pub fn spawn(self) -> RunId {
        let (engine, id) = (self.engine.clone(), self.stored.run.id.clone());
        engine.active().insert(id.clone(), self.published.subscribe());
        engine.announce(&id);
        let (tasks, run) = (engine.tasks.clone(), id.clone());
        let (hold, published) = (self.stored.hold.clone(), self.published.subscribe());
        tasks.spawn(async move {
            match hold.while_held(Box::pin(self.carry_out())).await {
                Some(Ended::Finished) => {}
                Some(Ended::LeftOpen) => return,
                None => {
                    tracing::error!(%run, "this process has lost the run, which awaits adoption")
                }
            }
            // After a lapse this process may have adopted the run anew.
            engine.active().retain(|_, active| !active.same_channel(&published));
        });
        id
    }

    async fn carry_out(mut self) -> Ended {
        for stage in self.steps.iter().map(|step| step.stage).sorted().dedup() {
            self.run_stage(stage).await;
        }
        self.settle_broken_waits().await;
        if let Some(seconds) = self.stored.run.plan.request.longest_wait() {
            self.await_rule(seconds).await;
        }
        if self.is_pending() {
            // The process is stopping, and the next owner takes it from here.
            return Ended::LeftOpen;
        }
        let plan = &self.stored.run.plan;
        let leftover = self.cluster.observe(|facts| plan.request.leftover(plan, facts)).await;
        self.stored.run.leftover = leftover;
        self.stored.run.finished_at = Some(clock::now());
        let steps = self.steps.iter().zip(&self.stored.progress);
        let verified = steps.filter(|(_, progress)| progress.outcome == Outcome::Verified);
        let memos = verified.filter_map(|(step, _)| step.action.memo(true)).collect_vec();
        self.finish(&memos).await;
        Ended::Finished
    }

    /// Saves the verdict, which frees the run's locks.
    async fn finish(mut self, memos: &[Memo]) {
        const RETRY: Duration = Duration::from_secs(2);
        self.stored.run.state = RunState::Finished;
        self.stored.run.take_stock();
        let mut saved = self.save(memos).await;
        let may_be_marked = saved.is_err() || self.adopted;
        if let Err(error) = &saved {
            let mut message = format!("The result could not be stored at first ({error}).");
            if self.engine.store.mark_given_up(&self.stored.run.id).is_err() {
                message += " Until it is, a recovery may still carry out what is skipped here.";
            }
            tracing::error!(run = %self.stored.run.id, "{message}");
            self.stored.run.notes.push(Note::warning("store-failed", message));
        }
        self.engine.outdate(&self.cluster.name);
        self.publish(saved.is_ok());
        while saved.is_err() && !self.engine.stopping.is_cancelled() {
            sleep(RETRY).await;
            saved = self.save(memos).await;
            if saved.is_ok() {
                self.publish(true);
            }
        }
        if may_be_marked && saved.is_ok() {
            self.engine.store.unmark_given_up(&self.stored.run.id);
        }
    }

    /// Shows how far an unfinished run has come.
    pub async fn report(&mut self, state: RunState) {
        self.stored.run.state = state;
        self.stored.run.take_stock();
        if **self.published.borrow() != self.stored.run {
            // Only a report: what recovery needs is in the journal already.
            let save = self.engine.store.save_run(&self.stored, &[]);
            self.publish(self.stored.hold.briefly(save).await.is_ok());
        }
    }

    /// While the store fails, the truth is served from memory. But not under a lease: a successor
    /// might then do what this process had reported as skipped.
    fn publish(&self, is_saved: bool) {
        if !is_saved && self.stored.hold.can_lapse() {
            return;
        }
        self.published.send_replace(Arc::new(self.stored.run.clone()));
        self.engine.announce(&self.stored.run.id);
    }

    /// Evaluates `view` for each of `steps` on one live read of the plan's own cluster.
    pub async fn observe<T>(
        &self,
        steps: &[usize],
        view: impl Fn(&Step, &Facts) -> Result<T, Halt>,
    ) -> Vec<Result<T, Halt>> {
        let view_all = |facts: &Facts| {
            let same_cluster = self.is_same_cluster(facts);
            let view_one = |step: &usize| {
                let seen = view(&self.steps[*step], facts);
                same_cluster.clone().map_err(Halt::from).and(seen)
            };
            steps.iter().map(view_one).collect()
        };
        if steps.is_empty() { vec![] } else { self.engine.observe(&self.cluster, view_all).await }
    }

    pub fn is_same_cluster(&self, facts: &Facts) -> Reading<()> {
        match &facts.cluster()?.id {
            id if *id == self.stored.run.plan.cluster_id => Ok(()),
            id => Err(Gap::unknown(format!("another cluster ({id}) now answers at this address"))),
        }
    }

    /// Why the run should begin nothing more, if so.
    pub async fn objection(&self) -> Option<String> {
        self.stored.hold.in_time(self.asked_to_stop()).await.unwrap_or_else(unreadable)
    }

    /// Why the run should stop waiting, if so. A short restart of PostgreSQL is no reason.
    pub async fn interruption(&self) -> Option<String> {
        match self.stored.hold.briefly(self.asked_to_stop()).await {
            Err(_) if self.stored.hold.has_time() => None,
            answer => answer.unwrap_or_else(unreadable),
        }
    }

    /// Who has aborted the run, or that its last owner gave it up, as a reason.
    pub async fn asked_to_stop(&self) -> anyhow::Result<Option<String>> {
        if self.adopted && self.engine.store.is_given_up(&self.stored.run.id) {
            return Ok(Some("given up while the store could not be written".into()));
        }
        let actor = self.engine.store.aborted_by(&self.stored.run.id).await?;
        Ok(actor.map(|actor| format!("aborted by {actor}")))
    }

    pub async fn save(&self, memos: &[Memo]) -> anyhow::Result<()> {
        self.stored.hold.in_time(self.engine.store.save_run(&self.stored, memos)).await
    }

    pub fn is_open(&self, step: usize) -> bool {
        self.stored.progress[step].outcome == Outcome::Pending
    }

    pub fn is_pending(&self) -> bool {
        self.stored.run.results.iter().any(|result| result.outcome == Outcome::Pending)
    }

    /// The outcome of a step that is not called for, given how the run has gone so far.
    pub fn excuse(&self, index: usize) -> Option<(Outcome, Option<String>)> {
        let step = &self.steps[index];
        let progress = |step: &usize| self.stored.progress[*step];
        let is_earlier = |other: &&usize| self.steps[**other].stage < step.stage;
        let mut earlier = self.steps_of_item[step.item].iter().filter(is_earlier);
        let has_written =
            |step: &usize| progress(step).sent && self.steps[*step].action.backup().is_none();
        let any_is = |outcome, items: &[usize]| {
            let mut steps = items.iter().flat_map(|item| &self.steps_of_item[*item]);
            steps.any(|step| progress(step).outcome == outcome)
        };
        let has_gone_wrong = |item: &usize| {
            let mut steps = self.steps_of_item[*item].iter().filter(is_earlier);
            steps.any(|step| progress(step).outcome > Outcome::Verified)
                || self.stored.run.results[*item].outcome == Outcome::Skipped
        };
        match &step.when {
            When::Finally => (!earlier.any(has_written)).then_some((Outcome::Unchanged, None)),
            _ if earlier.any(|step| progress(step).outcome > Outcome::Verified) => {
                Some((Outcome::Skipped, None))
            }
            When::AfterAny(items) if !any_is(Outcome::Verified, items) => {
                if self.only_waits(index) && any_is(Outcome::Unknown, items) {
                    let reason = "it follows a change that may have happened";
                    return Some((Outcome::Unknown, Some(reason.into())));
                }
                let reason = "left as it is, since the change that it follows did not happen";
                Some((Outcome::Skipped, Some(reason.into())))
            }
            When::AfterAll(items) if items.iter().any(has_gone_wrong) => {
                let reason = "not begun, since what had to come first did not happen";
                Some((Outcome::Skipped, Some(reason.into())))
            }
            When::InTurn | When::AfterAny(_) | When::AfterAll(_) => None,
        }
    }

    /// The open compensations of items that no earlier open step belongs to or depends on.
    pub fn due_compensations(&self) -> Vec<usize> {
        let open = (0..self.steps.len()).filter(|step| self.is_open(*step));
        let (mut due, others): (Vec<_>, Vec<_>) =
            open.partition(|step| self.is_compensation(*step));
        let last = due.iter().map(|step| self.steps[*step].stage).max().unwrap_or(0);
        let mut busy = HashSet::new();
        for step in
            others.into_iter().map(|step| &self.steps[step]).filter(|step| step.stage < last)
        {
            busy.insert(step.item);
            if let When::AfterAny(items) | When::AfterAll(items) = &step.when {
                busy.extend(items);
            }
        }
        due.retain(|step| !busy.contains(&self.steps[*step].item));
        due
    }

    pub fn note_found(&mut self, step: usize, found: Value) {
        let Step { item, action, .. } = &self.steps[step];
        if action.backup().is_none() {
            self.stored.run.results[*item].found = Some(found);
        }
    }

    /// Ends a step. An item ends with its last step, as badly as its worst.
    pub fn settle(&mut self, step: usize, mut outcome: Outcome, reason: Option<String>) {
        let item = self.steps[step].item;
        let StoredRun { run, progress, .. } = &mut self.stored;
        if let Some(backup) = self.steps[step].action.backup()
            && outcome <= Outcome::Verified
        {
            outcome = Outcome::Unchanged;
            if !run.backups.contains(backup) {
                run.backups.push(backup.clone());
            }
        }
        let is_half_done = progress[step].sent && self.steps[step].action.can_be_half_done();
        if is_half_done && outcome == Outcome::Skipped {
            outcome = Outcome::Failed;
        }
        progress[step].outcome = outcome;
        let result = &mut run.results[item];
        result.reason =
            [result.reason.take(), reason].into_iter().flatten().reduce(|a, b| a + "; " + &b);
        let outcomes = self.steps_of_item[item].iter().map(|step| progress[*step].outcome);
        result.outcome = match outcomes.clone().max().unwrap_or(outcome) {
            // "Skipped" says that nothing was changed, so half done is a failure.
            Outcome::Skipped if outcomes.clone().contains(&Outcome::Verified) => Outcome::Failed,
            worst => worst,
        };
    }

    /// Kafka gets to its item's goal by itself, whether or not the run is still watching.
    pub fn only_waits(&self, step: usize) -> bool {
        matches!(&self.steps[step].action, AnyAction::Await(wait) if wait.ends_its_item())
    }

    pub fn is_compensation(&self, step: usize) -> bool {
        self.steps[step].when == When::Finally
    }
}

fn unreadable(error: anyhow::Error) -> Option<String> {
    Some(format!("the store cannot be read ({error})"))
}

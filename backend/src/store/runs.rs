//! Runs and their journal.

use std::borrow::Cow;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use sqlx::AnyConnection;
use weir_shared::{
    ids::{Actor, BackupId, PlanId, RunId},
    kafka::Write,
    memory::Memo,
    note::{Note, Risk},
    ops::Operation,
    people::Via,
    plan::{Item, Value},
    run::{Copied, ItemResult, Leftover, Outcome, Run, RunRow},
    steps::Lock,
};

use super::{AuditEvent, Conflict, Store, audit, hold::Hold, locks, memos, text};
use crate::clock;

/// A run with all that it takes to resume it.
pub struct StoredRun {
    pub run: Run,
    /// One for each of the plan's steps.
    pub progress: Vec<StepProgress>,
    pub hold: Hold,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StepProgress {
    pub outcome: Outcome,
    /// Its write is in the journal, so Kafka may have received it.
    pub sent: bool,
}

/// What a run holds beyond its plan and its row in the list.
#[derive(Serialize, Deserialize)]
struct Document<'a> {
    via: Via,
    accepted_risks: Cow<'a, [Risk]>,
    notes: Cow<'a, [Note]>,
    leftover: Cow<'a, Option<Leftover>>,
    child: Option<PlanId>,
    #[serde(default)]
    backups: Cow<'a, [BackupId]>,
    copied: Option<Copied>,
    results: Vec<Ending<'a>>,
    progress: Vec<(Outcome, bool)>,
}

/// An item's outcome, its reason and what was found. The subject is in the plan.
type Ending<'a> = (Outcome, Cow<'a, Option<String>>, Cow<'a, Option<Value>>);

pub enum Begun {
    Now,
    /// The plan has its run already.
    Earlier(RunId),
    Blocked(Conflict),
}

impl StoredRun {
    pub fn new(run: Run, progress: Vec<StepProgress>) -> Self {
        Self { run, progress, hold: Hold::default() }
    }

    fn listing(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.run.row())?)
    }

    fn document(&self) -> Result<String> {
        let Self { run, progress, .. } = self;
        Ok(serde_json::to_string(&Document {
            via: run.via,
            accepted_risks: Cow::Borrowed(&run.accepted_risks),
            notes: Cow::Borrowed(&run.notes),
            leftover: Cow::Borrowed(&run.leftover),
            child: run.child.clone(),
            backups: Cow::Borrowed(&run.backups),
            copied: run.progress,
            results: run.results.iter().map(ending).collect(),
            progress: progress.iter().map(|step| (step.outcome, step.sent)).collect(),
        })?)
    }
}

fn ending(result: &ItemResult) -> Ending<'_> {
    (result.outcome, Cow::Borrowed(&result.reason), Cow::Borrowed(&result.found))
}

impl Store {
    /// Records the run as this process's and takes its locks, in one transaction.
    pub async fn begin_run(
        &self,
        stored: &mut StoredRun,
        bootstrap: &str,
        wanted: &[Lock],
    ) -> Result<Begun> {
        let (owner, lease) = self.owner.identity().await?;
        stored.hold = Hold::new(0, lease);
        let run = &stored.run;
        let mut tx = self.preparatory().await?;
        sqlx::query(
            "INSERT INTO clusters (id, last_run_at) VALUES ($1, $2)
             ON CONFLICT (id) DO UPDATE SET last_run_at = $2",
        )
        .bind(&*run.plan.cluster_id)
        .bind(run.started_at.0)
        .execute(&mut *tx)
        .await?;
        if let Some(earlier) = run_of_plan(&mut tx, &run.plan.id).await? {
            return Ok(Begun::Earlier(earlier));
        }
        if let Some(conflict) = locks::holder(&mut tx, &run.plan.cluster_id, wanted).await? {
            let orphaned =
                !self.owner.dead(&mut tx, [conflict.owner.clone()].into()).await?.is_empty();
            return Ok(Begun::Blocked(Conflict { orphaned, ..conflict }));
        }
        stored.hold.confirm(&mut tx).await?;
        sqlx::query(
            "INSERT INTO runs
             (id, plan_id, cluster_id, bootstrap, owner, actor, title, started_at, listing, document,
              locks, epoch)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 0)",
        )
        .bind(&*run.id)
        .bind(&*run.plan.id)
        .bind(&*run.plan.cluster_id)
        .bind(bootstrap)
        .bind(&owner)
        .bind(text(&run.actor))
        .bind(text(&run.plan.title))
        .bind(run.started_at.0)
        .bind(stored.listing()?)
        .bind(stored.document()?)
        .bind(serde_json::to_string(wanted)?)
        .execute(&mut *tx)
        .await?;
        locks::end_watches(&mut tx, run, wanted).await?;
        audit::record(&mut tx, &run.actor, AuditEvent::Started, &run.plan, &run.row().summary)
            .await?;
        self.commit_taking(tx, &run.id, owner).await?;
        Ok(Begun::Now)
    }

    /// Durably records that `writes` are about to be sent, with the run as it stands.
    pub async fn journal(
        &self,
        stored: &StoredRun,
        writes: &[Write],
        memos: &[Memo],
    ) -> Result<()> {
        let mut tx = self.durable().await?;
        self.update(&mut tx, stored, memos).await?;
        sqlx::query(
            "INSERT INTO journal (run_id, entry, written_at, writes)
             VALUES ($1, (SELECT COUNT(*) FROM journal WHERE run_id = $1), $2, $3)",
        )
        .bind(&*stored.run.id)
        .bind(clock::now().0)
        .bind(serde_json::to_string(writes)?)
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    /// Saves the run as it stands. Once it has a verdict, this audits it and frees its locks.
    pub async fn save_run(&self, stored: &StoredRun, memos: &[Memo]) -> Result<()> {
        let run = &stored.run;
        let mut tx = self.durable().await?;
        self.update(&mut tx, stored, memos).await?;
        if let Some(verdict) = run.verdict {
            let detail = format!("{verdict}: {}", run.tally);
            audit::record(&mut tx, &run.actor, AuditEvent::Finished, &run.plan, &detail).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Adds a note to a finished run, which ends the watch on it. False if it had ended already.
    pub async fn add_afterword(
        &self,
        stored: &mut StoredRun,
        note: Note,
        actor: &Actor,
    ) -> Result<bool> {
        let mut tx = self.durable().await?;
        stored.run.notes.push(note.clone());
        let update = "UPDATE runs SET document = $1, watched_until = NULL, epoch = epoch + 1
                      WHERE id = $2 AND epoch = $3 AND watched_until IS NOT NULL";
        let update = sqlx::query(update).bind(stored.document()?).bind(&*stored.run.id);
        if update.bind(stored.hold.epoch).execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        audit::record(&mut tx, actor, AuditEvent::Noticed, &stored.run.plan, &note.message).await?;
        tx.commit().await?;
        Ok(true)
    }

    async fn update(
        &self,
        connection: &mut AnyConnection,
        stored: &StoredRun,
        memos: &[Memo],
    ) -> Result<()> {
        let StoredRun { run, hold, .. } = stored;
        let watch = run.plan.request.watch_seconds().filter(|_| run.tally.verified > 0);
        let watched_until =
            run.finished_at.zip(watch).map(|(at, seconds)| at.plus_seconds(seconds).0);
        let updated = sqlx::query(
            "UPDATE runs SET finished_at = $1, verdict = $2, listing = $3, document = $4,
             watched_until = $7, epoch = $8 WHERE id = $5 AND epoch = $6",
        )
        .bind(run.finished_at.map(|at| at.0))
        .bind(run.verdict.map(|verdict| verdict.to_string()))
        .bind(stored.listing()?)
        .bind(stored.document()?)
        .bind(&*run.id)
        .bind(hold.epoch)
        .bind(watched_until)
        .bind(hold.epoch + i64::from(run.finished_at.is_some()))
        .execute(&mut *connection)
        .await?;
        if updated.rows_affected() == 0 {
            hold.revoke();
            bail!("another process has taken over run {}", run.id);
        }
        hold.confirm(connection).await?;
        memos::write(connection, &run.plan.cluster_id, memos).await
    }

    pub async fn run(&self, id: &RunId) -> Result<Option<StoredRun>> {
        let query = "SELECT listing, document, finished_at, epoch FROM runs WHERE id = $1";
        let found: Option<(String, String, Option<i64>, i64)> =
            sqlx::query_as(query).bind(text(id)).fetch_optional(&self.pool).await?;
        let Some((listing, document, finished_at, epoch)) = found else { return Ok(None) };
        let row: RunRow = serde_json::from_str(&listing)?;
        let document: Document = serde_json::from_str(&document)?;
        let plan = self.plan(&row.plan_id).await?.context("a run's plan is missing")?;
        let result = |(item, (outcome, reason, found)): (&Item, Ending)| ItemResult {
            subject: item.subject.clone(),
            outcome,
            reason: reason.into_owned(),
            found: found.into_owned(),
        };
        let results = plan.items.iter().zip(document.results).map(result).collect();
        let progress = document.progress.into_iter();
        let run = Run {
            plan: plan.into(),
            id: row.id,
            actor: row.actor,
            via: document.via,
            state: row.state,
            verdict: row.verdict,
            tally: row.tally,
            started_at: row.started_at,
            finished_at: finished_at.map(weir_shared::ids::Timestamp),
            accepted_risks: document.accepted_risks.into_owned(),
            notes: document.notes.into_owned(),
            leftover: document.leftover.into_owned(),
            child: document.child,
            backups: document.backups.into_owned(),
            progress: document.copied,
            results,
        };
        Ok(Some(StoredRun {
            run,
            progress: progress.map(|(outcome, sent)| StepProgress { outcome, sent }).collect(),
            hold: Hold::new(epoch, None),
        }))
    }

    pub async fn run_of_plan(&self, plan: &PlanId) -> Result<Option<RunId>> {
        run_of_plan(&mut *self.pool.acquire().await?, plan).await
    }

    /// Asks the run's owner, whichever process that is, to stop.
    pub async fn request_abort(&self, run: &Run, actor: &Actor) -> Result<()> {
        let mut tx = self.durable().await?;
        let abort = "UPDATE runs SET aborted_by = $1
                     WHERE id = $2 AND aborted_by IS NULL AND finished_at IS NULL";
        let updated = sqlx::query(abort).bind(text(actor)).bind(&*run.id).execute(&mut *tx).await?;
        if updated.rows_affected() == 1 {
            audit::record(&mut tx, actor, AuditEvent::Aborted, &run.plan, "").await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn aborted_by(&self, id: &RunId) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT aborted_by FROM runs WHERE id = $1").bind(text(id));
        Ok(query.fetch_one(&self.pool).await?)
    }
}

async fn run_of_plan(connection: &mut AnyConnection, plan: &PlanId) -> Result<Option<RunId>> {
    let query = sqlx::query_scalar("SELECT id FROM runs WHERE plan_id = $1").bind(text(plan));
    let id: Option<String> = query.fetch_optional(connection).await?;
    Ok(id.map(RunId::from))
}

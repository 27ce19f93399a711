//! A run: one application of a plan, and the proof of what it did.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{
    access::Reach,
    ids::{Actor, BackupId, ClusterName, PlanId, RunId, Timestamp},
    note::{Note, Risk},
    ops::Request,
    people::Via,
    plan::{Item, Plan, Subject, Value},
    text::number,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Run {
    pub id: RunId,
    pub actor: Actor,
    pub via: Via,
    pub state: RunState,
    /// Absent until the run has finished.
    pub verdict: Option<Verdict>,
    pub tally: Tally,
    pub started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    pub accepted_risks: Vec<Risk>,
    /// What was noticed during or after the run.
    pub notes: Vec<Note>,
    /// What the request asked for but the plan could not cover.
    pub leftover: Option<Leftover>,
    /// For a rule, such as a reset that waits for an empty group: the plan that it yielded.
    pub child: Option<PlanId>,
    /// The backups that it has taken and read back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub backups: Vec<BackupId>,
    /// While records are copied to or from a backup.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<Copied>,
    /// One for each of the plan's items, in the same order.
    pub results: Vec<ItemResult>,
    pub plan: Arc<Plan>,
}

/// In offsets, of which there may be more than records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Copied {
    pub done: u64,
    pub total: u64,
}

/// A run as the activity list shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunRow {
    pub id: RunId,
    pub plan_id: PlanId,
    pub cluster: ClusterName,
    pub actor: Actor,
    pub title: String,
    /// The sentence that the review began with.
    pub summary: String,
    pub reach: Reach,
    pub state: RunState,
    pub verdict: Option<Verdict>,
    pub tally: Tally,
    pub started_at: Timestamp,
}

impl Run {
    /// The items that the run really changed.
    pub fn changed(&self) -> impl Iterator<Item = &Item> {
        let items = self.plan.items.iter().zip(&self.results);
        items.filter(|(_, result)| result.outcome == Outcome::Verified).map(|(item, _)| item)
    }

    /// Whether an undo has anything to put back. What was deleted with no backup is gone for good.
    pub fn can_be_undone(&self) -> bool {
        let can_return = |item: &Item| {
            matches!(
                item.subject,
                Subject::Commit { .. } | Subject::Replicas(_) | Subject::Dir { .. }
            )
        };
        // A deletion that failed or is in doubt may have taken some records all the same.
        let may_have_deleted =
            |result: &ItemResult| !matches!(result.outcome, Outcome::Unchanged | Outcome::Skipped);
        let can_restore = !self.backups.is_empty() && self.results.iter().any(may_have_deleted);
        self.state == RunState::Finished && (can_restore || self.changed().any(can_return))
    }

    pub fn row(&self) -> RunRow {
        RunRow {
            id: self.id.clone(),
            plan_id: self.plan.id.clone(),
            cluster: self.plan.cluster.clone(),
            actor: self.actor.clone(),
            title: self.plan.title.clone(),
            summary: self.plan.wording(&self.accepted_risks).summary,
            reach: self.plan.claim.reach.clone(),
            state: self.state,
            verdict: self.verdict,
            tally: self.tally,
            started_at: self.started_at,
        }
    }

    /// Works the tally and, once finished, the verdict out from the results.
    pub fn take_stock(&mut self) {
        self.tally = Tally::of(&self.results);
        let Tally { verified, skipped, failed, unknown, .. } = self.tally;
        self.verdict = (self.state == RunState::Finished).then_some(match () {
            () if unknown > 0 => Verdict::Unknown,
            () if skipped + failed == 0 && self.leftover.is_none() => Verdict::Succeeded,
            () if verified > 0 => Verdict::Partial,
            () if failed > 0 => Verdict::Failed,
            () => Verdict::NothingDone,
        });
    }
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RunState {
    Running,
    /// For Kafka to do its part, or for a group to empty.
    Waiting,
    /// Putting back what the run changed along the way.
    Compensating,
    Finished,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// Every item is verified or unchanged, and nothing is left over.
    Succeeded,
    Partial,
    Failed,
    #[strum(serialize = "nothing done")]
    NothingDone,
    /// Kafka has not shown whether some write happened.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ItemResult {
    pub subject: Subject,
    pub outcome: Outcome,
    /// Why, for anything but a plain success.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What the latest read of Kafka showed.
    pub found: Option<Value>,
}

/// Ordered so that the outcome of several steps is the greatest of theirs.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    /// It was already so.
    Unchanged,
    /// A new read shows the planned value.
    Verified,
    Skipped,
    Failed,
    Unknown,
    Pending,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Tally {
    pub pending: u64,
    pub verified: u64,
    pub unchanged: u64,
    pub skipped: u64,
    pub failed: u64,
    pub unknown: u64,
}

impl Tally {
    fn of(results: &[ItemResult]) -> Self {
        let count = |outcome| results.iter().filter(|one| one.outcome == outcome).count() as u64;
        Self {
            pending: count(Outcome::Pending),
            verified: count(Outcome::Verified),
            unchanged: count(Outcome::Unchanged),
            skipped: count(Outcome::Skipped),
            failed: count(Outcome::Failed),
            unknown: count(Outcome::Unknown),
        }
    }

    /// The outcomes that occur, with their counts.
    pub fn counts(self) -> impl Iterator<Item = (Outcome, u64)> {
        let all = [
            (Outcome::Verified, self.verified),
            (Outcome::Unchanged, self.unchanged),
            (Outcome::Skipped, self.skipped),
            (Outcome::Failed, self.failed),
            (Outcome::Unknown, self.unknown),
            (Outcome::Pending, self.pending),
        ];
        all.into_iter().filter(|(_, count)| *count > 0)
    }
}

/// `5 verified, 1 skipped`.
impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts: Vec<_> =
            self.counts().map(|(outcome, count)| format!("{} {outcome}", number(count))).collect();
        f.write_str(&if parts.is_empty() { "nothing to do".into() } else { parts.join(", ") })
    }
}

/// Work that appeared after the review, and was therefore left alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Leftover {
    pub message: String,
    /// The button that plans `request`, such as `Cancel these too`.
    pub act: String,
    pub request: Request,
}

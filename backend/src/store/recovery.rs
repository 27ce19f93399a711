//! Finding the runs that need a server's attention.

use std::collections::HashSet;

use anyhow::Result;
use parking_lot::MutexGuard;
use sqlx::{Any, Transaction};
use weir_shared::{
    ids::{ClusterId, RunId, Timestamp},
    run::{RunRow, Verdict},
};

use super::{Store, StoredRun, hold::Hold};
use crate::clock;

/// An unfinished run that no process is carrying out.
pub struct Orphan {
    pub row: RunRow,
    epoch: i64,
}

impl Store {
    /// With their clusters' ids.
    pub async fn orphans(&self) -> Result<Vec<(ClusterId, Orphan)>> {
        let mut connection = self.pool.acquire().await?;
        let query = "SELECT cluster_id, owner, epoch, listing FROM runs WHERE finished_at IS NULL";
        let unfinished: Vec<(String, String, i64, String)> =
            sqlx::query_as(query).fetch_all(&mut *connection).await?;
        let owners = unfinished.iter().map(|(_, owner, ..)| owner.clone()).collect();
        let dead = self.owner.dead(&mut connection, owners).await?;
        let mut orphans = Vec::new();
        for (cluster, owner, epoch, listing) in unfinished {
            let row: RunRow = serde_json::from_str(&listing)?;
            if dead.contains(&owner) || self.strays().contains(&(row.id.clone(), owner)) {
                orphans.push((cluster.into(), Orphan { row, epoch }));
            }
        }
        Ok(orphans)
    }

    /// Makes the run this process's, and fences its last owner. False if another was quicker.
    pub async fn adopt(&self, orphan: &Orphan, stored: &mut StoredRun) -> Result<bool> {
        let (owner, lease) = self.owner.identity().await?;
        let (id, hold) = (&orphan.row.id, Hold::new(orphan.epoch + 1, lease));
        let mut tx = self.durable().await?;
        let adopt = "UPDATE runs SET owner = $1, epoch = epoch + 1
                     WHERE id = $2 AND epoch = $3 AND finished_at IS NULL";
        let adopt = sqlx::query(adopt).bind(&owner).bind(&**id).bind(orphan.epoch);
        if adopt.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        hold.confirm(&mut tx).await?;
        self.commit_taking(tx, id, owner).await?;
        stored.hold = hold;
        Ok(true)
    }

    /// Commits what gives `run` to this process. A commit can fail and yet take effect, and no
    /// other process adopts from a living one, so this one looks for the run again.
    pub(super) async fn commit_taking(
        &self,
        tx: Transaction<'static, Any>,
        run: &RunId,
        owner: String,
    ) -> Result<()> {
        let stray = (run.clone(), owner);
        self.strays().remove(&stray);
        let committed = tx.commit().await;
        if committed.is_err() {
            self.strays().insert(stray);
        }
        Ok(committed?)
    }

    fn strays(&self) -> MutexGuard<'_, HashSet<(RunId, String)>> {
        self.strays.lock()
    }

    /// The runs that finished since then with an item whose outcome is unknown.
    pub async fn unsettled_runs(
        &self,
        cluster: &ClusterId,
        since: Timestamp,
    ) -> Result<Vec<RunId>> {
        let query =
            "SELECT id FROM runs WHERE cluster_id = $1 AND finished_at >= $2 AND verdict = $3";
        let query = sqlx::query_scalar(query).bind(&**cluster).bind(since.0);
        let ids: Vec<String> =
            query.bind(Verdict::Unknown.to_string()).fetch_all(&self.pool).await?;
        Ok(ids.into_iter().map(RunId::from).collect())
    }

    /// The finished runs that are still watched for their aftermath.
    pub async fn watched_runs(&self, cluster: &ClusterId) -> Result<Vec<RunId>> {
        let query = "SELECT id FROM runs WHERE cluster_id = $1 AND watched_until >= $2";
        let query = sqlx::query_scalar(query).bind(&**cluster).bind(clock::now().0);
        let ids: Vec<String> = query.fetch_all(&self.pool).await?;
        Ok(ids.into_iter().map(RunId::from).collect())
    }
}

//! Finding the runs that need a server's attention.

use anyhow::Result;
use weir_shared::{
    ids::{ClusterId, RunId, Timestamp},
    run::{RunRow, Verdict},
};

use super::Store;
use crate::clock;

/// An unfinished run whose process has ended.
pub struct Orphan {
    pub row: RunRow,
    owner: String,
}

impl Store {
    /// With their clusters' ids.
    pub async fn orphans(&self) -> Result<Vec<(ClusterId, Orphan)>> {
        let query = "SELECT cluster_id, owner, listing FROM runs WHERE finished_at IS NULL";
        let unfinished: Vec<(String, String, String)> =
            sqlx::query_as(query).fetch_all(&self.pool).await?;
        let dead = self.owner.dead(unfinished.iter().map(|(_, owner, _)| &**owner))?;
        let orphan = |(cluster, owner, listing): &(String, String, String)| {
            let row = serde_json::from_str(listing)?;
            Ok((cluster.as_str().into(), Orphan { row, owner: owner.clone() }))
        };
        unfinished.iter().filter(|(_, owner, _)| dead.contains(&**owner)).map(orphan).collect()
    }

    /// Makes the run this process's. False if another was quicker.
    pub async fn adopt(&self, orphan: &Orphan) -> Result<bool> {
        let adopt =
            "UPDATE runs SET owner = $1 WHERE id = $2 AND owner = $3 AND finished_at IS NULL";
        let query =
            sqlx::query(adopt).bind(&self.owner.id).bind(&*orphan.row.id).bind(&orphan.owner);
        Ok(query.execute(&self.pool).await?.rows_affected() == 1)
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

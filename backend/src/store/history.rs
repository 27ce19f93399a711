//! Finding runs: for the activity list, and for recovery.

use anyhow::Result;
use sqlx::AssertSqlSafe;
use weir_shared::{
    api::ListQuery,
    ids::{ClusterId, RunId, Timestamp},
    input::Invalid,
    run::{RunRow, Verdict},
};

use super::Store;
use crate::clock;

pub enum RunFilter<'a> {
    All,
    Cluster(&'a ClusterId),
    /// For a cluster that cannot be asked for its id.
    Bootstrap(&'a str),
}

/// An unfinished run whose process has ended.
pub struct Orphan {
    pub row: RunRow,
    owner: String,
}

impl Store {
    /// One page of runs, newest first unless sorted otherwise, and how many match in all.
    pub async fn runs(
        &self,
        filter: RunFilter<'_>,
        query: &ListQuery,
    ) -> Result<Result<(Vec<RunRow>, usize), Invalid>> {
        let order = query.order(&["started_at", "title", "actor", "verdict"]);
        let ((column, descending), pattern) = match (order, query.pattern()) {
            (Ok(order), Ok(pattern)) => (order, like(&pattern)),
            (Err(invalid), _) | (_, Err(invalid)) => return Ok(Err(invalid)),
        };
        let direction = if descending || query.sort.is_empty() { "DESC" } else { "ASC" };
        let (scope, value) = match filter {
            RunFilter::All => ("$1 = ''", ""),
            RunFilter::Cluster(id) => ("cluster_id = $1", &**id),
            RunFilter::Bootstrap(address) => ("bootstrap = $1", address),
        };
        let matching = format!(
            r"FROM runs WHERE {scope} AND (lower(title) LIKE lower($2) ESCAPE '\'
              OR lower(actor) LIKE lower($2) ESCAPE '\' OR id LIKE $2 ESCAPE '\')"
        );
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) {matching}")));
        let total: i64 = count.bind(value).bind(&pattern).fetch_one(&self.pool).await?;
        let page = format!(
            "SELECT listing {matching} ORDER BY {column} {direction}, started_at DESC LIMIT $3 OFFSET $4"
        );
        let listings: Vec<String> = sqlx::query_scalar(AssertSqlSafe(page))
            .bind(value)
            .bind(&pattern)
            .bind(i64::try_from(query.limit()).unwrap_or(i64::MAX))
            .bind(i64::try_from(query.offset).unwrap_or(i64::MAX))
            .fetch_all(&self.pool)
            .await?;
        let rows = listings.iter().map(|listing| serde_json::from_str(listing));
        Ok(Ok((rows.collect::<Result<_, _>>()?, usize::try_from(total)?)))
    }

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

/// A pattern with `*` and `?` as one for `LIKE`.
fn like(pattern: &str) -> String {
    let literal = pattern.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
    literal.replace('*', "%").replace('?', "_")
}

//! The activity list.

use anyhow::Result;
use futures::TryStreamExt;
use sqlx::AssertSqlSafe;
use weir_shared::{
    access::Access,
    api::ListQuery,
    ids::{ClusterId, Timestamp},
    input::Invalid,
    run::RunRow,
};

use super::{Store, text};

pub enum RunFilter<'a> {
    All,
    Cluster(&'a ClusterId),
    /// For a cluster that cannot be asked for its id.
    Bootstrap(&'a str),
}

impl Store {
    /// One page of the runs in sight, newest first unless sorted otherwise, and how many match in all.
    pub async fn runs(
        &self,
        filter: RunFilter<'_>,
        query: &ListQuery,
        access: &Access,
    ) -> Result<Result<(Vec<RunRow>, usize), Invalid>> {
        let order = query.order(&["started_at", "title", "actor", "verdict"]);
        let ((column, descending), pattern) = match (order, query.pattern()) {
            (Ok(order), Ok(pattern)) => (order, like(&text(&pattern))),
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
        let sorted = format!(
            "SELECT listing {matching} ORDER BY {column} {direction} NULLS LAST, started_at DESC"
        );
        if !access.sees_everything() {
            // Patterns are matched here, so the rows stream past and only the page is kept.
            let listings = sqlx::query_scalar(AssertSqlSafe(sorted)).bind(value).bind(&pattern);
            let (mut listings, mut page, mut total) = (listings.fetch(&self.pool), vec![], 0);
            while let Some::<String>(listing) = listings.try_next().await? {
                let row: RunRow = serde_json::from_str(&listing)?;
                if access.sees(&row.cluster, &row.reach) {
                    page.extend(
                        (total >= query.offset && page.len() < query.limit()).then_some(row),
                    );
                    total += 1;
                }
            }
            return Ok(Ok((page, total)));
        }
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) {matching}")));
        let total: i64 = count.bind(value).bind(&pattern).fetch_one(&self.pool).await?;
        let listings: Vec<String> =
            sqlx::query_scalar(AssertSqlSafe(sorted + " LIMIT $3 OFFSET $4"))
                .bind(value)
                .bind(&pattern)
                .bind(i64::try_from(query.limit()).unwrap_or(i64::MAX))
                .bind(i64::try_from(query.offset).unwrap_or(i64::MAX))
                .fetch_all(&self.pool)
                .await?;
        let rows = listings.iter().map(|listing| serde_json::from_str(listing));
        Ok(Ok((rows.collect::<Result<_, _>>()?, usize::try_from(total)?)))
    }

    /// Those of a cluster's runs since a time that pass `keep`, oldest first, in sight or not.
    pub async fn runs_since(
        &self,
        cluster: &ClusterId,
        since: Timestamp,
        keep: impl Fn(&RunRow) -> bool,
    ) -> Result<Vec<RunRow>> {
        let listings = sqlx::query_scalar(
            "SELECT listing FROM runs WHERE cluster_id = $1 AND started_at >= $2 ORDER BY started_at",
        );
        let mut listings = listings.bind(&**cluster).bind(since.0).fetch(&self.pool);
        let mut rows = Vec::new();
        while let Some::<String>(listing) = listings.try_next().await? {
            rows.extend(Some(serde_json::from_str(&listing)?).filter(&keep));
        }
        Ok(rows)
    }
}

/// A pattern with `*` and `?` as one for `LIKE`.
pub(super) fn like(pattern: &str) -> String {
    let literal = pattern.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
    literal.replace('*', "%").replace('?', "_")
}

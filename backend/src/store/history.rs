//! The activity list.

use anyhow::Result;
use sqlx::AssertSqlSafe;
use weir_shared::{api::ListQuery, ids::ClusterId, input::Invalid, run::RunRow};

use super::{Store, text};

pub enum RunFilter<'a> {
    All,
    Cluster(&'a ClusterId),
    /// For a cluster that cannot be asked for its id.
    Bootstrap(&'a str),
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
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) {matching}")));
        let total: i64 = count.bind(value).bind(&pattern).fetch_one(&self.pool).await?;
        let page = format!(
            "SELECT listing {matching} ORDER BY {column} {direction} NULLS LAST, started_at DESC LIMIT $3 OFFSET $4"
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
}

/// A pattern with `*` and `?` as one for `LIKE`.
fn like(pattern: &str) -> String {
    let literal = pattern.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
    literal.replace('*', "%").replace('?', "_")
}

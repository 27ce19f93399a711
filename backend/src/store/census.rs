//! The runs that the metrics count.

use anyhow::Result;
use weir_shared::{ids::Timestamp, run::RunRow};

use super::Store;

impl Store {
    /// Those that are unfinished, or finished since then.
    pub async fn recent_runs(&self, since: Timestamp) -> Result<Vec<RunRow>> {
        let query = "SELECT listing FROM runs WHERE finished_at IS NULL OR finished_at >= $1";
        let listings: Vec<String> =
            sqlx::query_scalar(query).bind(since.0).fetch_all(&self.pool).await?;
        Ok(listings.iter().map(|one| serde_json::from_str(one)).collect::<Result<_, _>>()?)
    }
}

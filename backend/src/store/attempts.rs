//! Counts of failed sign-ins and of refusals, which all replicas share.

use anyhow::Result;
use weir_shared::ids::Timestamp;

use super::{Store, text};
use crate::clock;

/// Allows `limit` failures in the `seconds` that follow the first.
pub struct Counter {
    pub name: String,
    pub limit: i64,
    pub seconds: i64,
}

impl Store {
    /// When the counter begins anew, if it is at its limit.
    pub async fn full_until(&self, counter: &Counter) -> Result<Option<Timestamp>> {
        let query = sqlx::query_scalar(
            "SELECT expires_at FROM attempts
             WHERE counter = $1 AND failures >= $2 AND expires_at > $3",
        );
        let query = query.bind(text(&counter.name)).bind(counter.limit).bind(clock::now().0);
        Ok(query.fetch_optional(&self.pool).await?.map(Timestamp))
    }

    /// Adds a failure, and gives the count. No other row is locked meanwhile, so replicas that
    /// count at once cannot deadlock.
    pub async fn count_failure(&self, counter: &Counter) -> Result<i64> {
        let (mut tx, now) = (self.preparatory().await?, clock::now());
        let upsert = sqlx::query_scalar(
            "INSERT INTO attempts (counter, failures, expires_at) VALUES ($1, 1, $2)
             ON CONFLICT (counter) DO UPDATE SET
             failures = CASE WHEN attempts.expires_at > $3 THEN attempts.failures + 1 ELSE 1 END,
             expires_at = CASE WHEN attempts.expires_at > $3 THEN attempts.expires_at ELSE $2 END
             RETURNING failures",
        );
        let upsert = upsert.bind(text(&counter.name)).bind(now.plus_seconds(counter.seconds).0);
        let failures = upsert.bind(now.0).fetch_one(&mut *tx).await?;
        tx.commit().await?;
        Ok(failures)
    }

    pub async fn forget_old_failures(&self) -> Result<()> {
        let mut tx = self.preparatory().await?;
        let delete = sqlx::query("DELETE FROM attempts WHERE expires_at <= $1");
        delete.bind(clock::now().0).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }
}

//! Weir's memory of a cluster.

use anyhow::Result;
use itertools::Itertools;
use sqlx::{AnyConnection, AssertSqlSafe};
use weir_shared::{
    ids::{ClusterId, Timestamp, TopicPartition},
    memory::{Memo, Memory, Origin},
};

use super::Store;
use crate::clock;

/// Well within the limit on a statement's parameters.
const ROWS_A_STATEMENT: usize = 1000;

impl Store {
    pub async fn memory(&self, cluster: &ClusterId) -> Result<Memory> {
        self.recall(cluster, "%").await
    }

    /// Only the throttles that Weir owes putting back.
    pub async fn held_throttles(&self, cluster: &ClusterId) -> Result<Memory> {
        self.recall(cluster, "throttle/%").await
    }

    async fn recall(&self, cluster: &ClusterId, names: &str) -> Result<Memory> {
        let query = "SELECT document FROM memos WHERE cluster_id = $1 AND name LIKE $2";
        let query = sqlx::query_scalar(query).bind(&**cluster).bind(names);
        let documents: Vec<String> = query.fetch_all(&self.pool).await?;
        Ok(documents.iter().map(|document| serde_json::from_str::<Memo>(document)).try_collect()?)
    }

    /// Keeps where moves were seen to begin, but for those that Weir started and knows better.
    pub async fn note_origins(
        &self,
        cluster: &ClusterId,
        mut seen: Vec<(TopicPartition, Origin)>,
    ) -> Result<()> {
        if seen.is_empty() {
            return Ok(());
        }
        let known = self.memory(cluster).await?.origins;
        let is_same = |one: &Origin, other: &Origin| {
            (&one.replicas, &one.target) == (&other.replicas, &other.target)
        };
        seen.retain(|(at, origin)| !known.get(at).is_some_and(|known| is_same(known, origin)));
        let memos = seen.into_iter().map(|(at, origin)| Memo::Origin(at, origin)).collect_vec();
        let mut tx = self.durable().await?;
        write(&mut tx, cluster, &memos).await?;
        Ok(tx.commit().await?)
    }

    /// Drops `memo`, unless it has been written again since `before`.
    pub async fn forget(&self, cluster: &ClusterId, memo: &Memo, before: Timestamp) -> Result<()> {
        let query = sqlx::query(
            "DELETE FROM memos WHERE cluster_id = $1 AND name = $2 AND written_at < $3",
        );
        query.bind(&**cluster).bind(memo.key()).bind(before.0).execute(&self.pool).await?;
        Ok(())
    }
}

/// Of several memos with one key, the last counts.
pub(super) async fn write(
    connection: &mut AnyConnection,
    cluster: &ClusterId,
    memos: &[Memo],
) -> Result<()> {
    let latest = memos.iter().rev().unique_by(|memo| memo.key());
    let mut rows: Vec<_> = latest
        .map(|memo| serde_json::to_string(memo).map(|json| (memo.key(), json)))
        .try_collect()?;
    // Two replicas that wrote the same rows in different orders would deadlock.
    rows.sort_unstable();
    for rows in rows.chunks(ROWS_A_STATEMENT) {
        let values =
            (0..rows.len()).map(|row| format!("($1, $2, ${}, ${})", 2 * row + 3, 2 * row + 4));
        let insert = format!(
            "INSERT INTO memos (cluster_id, written_at, name, document) VALUES {}
             ON CONFLICT (cluster_id, name)
             DO UPDATE SET written_at = excluded.written_at, document = excluded.document",
            values.format(", ")
        );
        let insert = sqlx::query(AssertSqlSafe(insert)).bind(&**cluster).bind(clock::now().0);
        let insert = rows.iter().fold(insert, |insert, (name, json)| insert.bind(name).bind(json));
        insert.execute(&mut *connection).await?;
    }
    Ok(())
}

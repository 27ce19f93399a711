//! The history's newest samples, and who records them.

use anyhow::Result;
use itertools::Itertools;
use sqlx::AssertSqlSafe;
use weir_shared::{
    history::Interval,
    ids::{ClusterId, Timestamp, TopicName},
};

use super::{Store, TapeRow, tapes};

/// Rows to a statement.
pub(super) const BATCH: usize = 128;

#[derive(Clone, Copy)]
pub struct Head {
    pub latest: Timestamp,
    pub period: Timestamp,
    pub interval: Interval,
}

/// One shard's frames of one period.
pub struct Strip {
    pub cluster: ClusterId,
    pub shard: i64,
    pub period: Timestamp,
}

impl Store {
    pub async fn history_head(&self, cluster: &ClusterId) -> Result<Option<Head>> {
        let head =
            "SELECT latest, period, interval_millis FROM history_heads WHERE cluster_id = $1";
        let head = sqlx::query_as(head).bind(&**cluster).fetch_optional(&self.pool).await?;
        Ok(head.map(|(latest, period, interval)| Head {
            latest: Timestamp(latest),
            period: Timestamp(period),
            interval: Interval(interval),
        }))
    }

    /// Adds a sample's frames, by shard. False if the latest sample is no longer `after`.
    pub async fn add_frames(
        &self,
        cluster: &ClusterId,
        after: Option<Timestamp>,
        head: Head,
        frames: &[(i64, Vec<u8>)],
    ) -> Result<bool> {
        let mut tx = self.preparatory().await?;
        let advance = sqlx::query(
            "INSERT INTO history_heads (cluster_id, latest, period, interval_millis)
             VALUES ($1, $2, $3, $4) ON CONFLICT (cluster_id) DO UPDATE
             SET latest = $2, period = $3, interval_millis = $4 WHERE history_heads.latest = $5",
        );
        let advance = advance.bind(&**cluster).bind(head.latest.0).bind(head.period.0);
        let advance = advance.bind(head.interval.0).bind(after.map(|after| after.0));
        if advance.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        let into = "history_frames (cluster_id, shard, period, taken_at, data)";
        let mut add = sqlx::query(insert(into, frames.len(), 5, ""));
        for (shard, data) in frames {
            add =
                add.bind(&**cluster).bind(shard).bind(head.period.0).bind(head.latest.0).bind(data);
        }
        add.execute(&mut *tx).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// Oldest first, and of every period unless one is given.
    pub async fn frames(
        &self,
        cluster: &ClusterId,
        shard: i64,
        period: Option<Timestamp>,
    ) -> Result<Vec<Vec<u8>>> {
        let (first, last) = period.map_or((0, i64::MAX), |period| (period.0, period.0));
        let frames = sqlx::query_scalar(
            "SELECT data FROM history_frames WHERE cluster_id = $1 AND shard = $2
             AND period BETWEEN $3 AND $4 ORDER BY period, taken_at",
        );
        let frames = frames.bind(&**cluster).bind(shard).bind(first).bind(last);
        Ok(frames.fetch_all(&self.pool).await?)
    }

    /// Those whose period is over, or whose cluster was last observed before `abandoned`.
    pub async fn finished_strips(&self, abandoned: Timestamp) -> Result<Vec<Strip>> {
        let strips = sqlx::query_as(
            "SELECT DISTINCT frame.cluster_id, frame.shard, frame.period FROM history_frames frame
             JOIN history_heads head ON head.cluster_id = frame.cluster_id
             WHERE frame.period < head.period OR head.latest < $1 ORDER BY frame.period",
        );
        let strips = strips.bind(abandoned.0).fetch_all(&self.pool).await?;
        let strip = |(cluster, shard, period): (String, _, _)| Strip {
            cluster: cluster.into(),
            shard,
            period: Timestamp(period),
        };
        Ok(strips.into_iter().map(strip).collect())
    }

    /// Puts tapes in the place of a strip, unless another server has done so.
    pub async fn seal(&self, strip: &Strip, rows: &[TapeRow]) -> Result<()> {
        let mut tx = self.preparatory().await?;
        let delete = sqlx::query(
            "DELETE FROM history_frames WHERE cluster_id = $1 AND shard = $2 AND period = $3",
        );
        let delete = delete.bind(&*strip.cluster).bind(strip.shard).bind(strip.period.0);
        if delete.execute(&mut *tx).await?.rows_affected() > 0 {
            tapes::add(&mut tx, rows, false).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Notes that the groups with these keys have commits on these topics. Give each pair once.
    pub async fn note_topics(&self, pairs: &[(i64, TopicName)], at: Timestamp) -> Result<()> {
        for pairs in pairs.chunks(BATCH) {
            let into = "history_topics (group_key, topic, seen_at)";
            let renew = "ON CONFLICT (group_key, topic) DO UPDATE SET seen_at = excluded.seen_at";
            let mut note = sqlx::query(insert(into, pairs.len(), 3, renew));
            for (group, topic) in pairs {
                note = note.bind(group).bind(&**topic).bind(at.0);
            }
            let mut tx = self.preparatory().await?;
            note.execute(&mut *tx).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Sorted.
    pub async fn topics_of(&self, group_key: i64) -> Result<Vec<TopicName>> {
        let topics = sqlx::query_scalar("SELECT topic FROM history_topics WHERE group_key = $1");
        let topics: Vec<String> = topics.bind(group_key).fetch_all(&self.pool).await?;
        Ok(topics.into_iter().map(TopicName::from).sorted().collect())
    }

    pub async fn forget_topics(&self, before: Timestamp) -> Result<()> {
        let forget = sqlx::query("DELETE FROM history_topics WHERE seen_at < $1").bind(before.0);
        Ok(forget.execute(&self.pool).await.map(drop)?)
    }
}

/// One statement for many rows.
pub(super) fn insert(into: &str, rows: usize, width: usize, rest: &str) -> AssertSqlSafe<String> {
    let row = |row| (1..=width).map(|column| format!("${}", row * width + column)).join(", ");
    AssertSqlSafe(format!("INSERT INTO {into} VALUES ({}) {rest}", (0..rows).map(row).join("), (")))
}

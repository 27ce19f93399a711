//! The history by topic and group.

use anyhow::Result;
use futures::{Stream, TryStreamExt};
use sqlx::AnyConnection;
use weir_shared::ids::Timestamp;

use super::{
    Store,
    frames::{BATCH, insert},
};

/// A topic's key and a first moment, which name a tape and its tracks.
pub type ReelKey = (i64, Timestamp);

pub struct TapeRow {
    pub reel: ReelKey,
    /// 0 for the tape itself.
    pub group_key: i64,
    pub last_at: Timestamp,
    pub data: Vec<u8>,
}

/// Which of a topic's rows to read.
#[derive(Clone, Copy)]
pub struct Cue {
    pub topic_key: i64,
    /// Only this group's tracks.
    pub group_key: Option<i64>,
    /// When the first and the last tape may begin.
    pub between: (Timestamp, Timestamp),
    /// Tapes that end earlier come without their tracks.
    pub tracks_since: Timestamp,
}

impl Store {
    /// Oldest first, and each tape before its tracks. With each row, its group's key.
    pub fn tapes(&self, cue: Cue) -> impl Stream<Item = Result<(i64, Vec<u8>)>> {
        let rows = sqlx::query_as(
            "SELECT group_key, data FROM history_tapes
             WHERE topic_key = $1 AND first_at BETWEEN $2 AND $3
             AND (group_key = 0 OR (group_key BETWEEN $4 AND $5 AND last_at >= $6))
             ORDER BY first_at, group_key",
        );
        let (lowest, highest) = cue.group_key.map_or((1, i64::MAX), |key| (key, key));
        let rows = rows.bind(cue.topic_key).bind(cue.between.0.0).bind(cue.between.1.0);
        let rows = rows.bind(lowest).bind(highest).bind(cue.tracks_since.0).fetch(&self.pool);
        rows.err_into()
    }

    /// When the last two of a group's tracks up to `until` begin, the later first.
    pub async fn last_tracks(
        &self,
        topic_key: i64,
        group_key: i64,
        until: Timestamp,
    ) -> Result<Vec<Timestamp>> {
        let times = sqlx::query_scalar(
            "SELECT first_at FROM history_tapes WHERE topic_key = $1 AND first_at <= $2
             AND group_key = $3 ORDER BY first_at DESC LIMIT 2",
        );
        let times = times.bind(topic_key).bind(until.0).bind(group_key).fetch_all(&self.pool);
        Ok(times.await?.into_iter().map(Timestamp).collect())
    }

    /// A few of the oldest tapes that end before `before`, among those that are thinned or are not.
    pub async fn old_reels(&self, thinned: bool, before: Timestamp) -> Result<Vec<ReelKey>> {
        let keys = sqlx::query_as(
            "SELECT topic_key, first_at FROM history_tapes
             WHERE group_key = 0 AND thinned = $1 AND last_at < $2 ORDER BY last_at LIMIT 32",
        );
        let keys = keys.bind(i64::from(thinned)).bind(before.0).fetch_all(&self.pool).await?;
        Ok(keys.into_iter().map(|(topic, first)| (topic, Timestamp(first))).collect())
    }

    /// When the tape before `reel` begins, if it is thinned and begins at or after `since`.
    pub async fn thinned_before(
        &self,
        reel: ReelKey,
        since: Timestamp,
    ) -> Result<Option<Timestamp>> {
        let before = sqlx::query_as(
            "SELECT first_at, thinned FROM history_tapes WHERE topic_key = $1
             AND first_at >= $2 AND first_at < $3 ORDER BY first_at DESC LIMIT 1",
        );
        let before = before.bind(reel.0).bind(since.0).bind(reel.1.0).fetch_optional(&self.pool);
        Ok(before.await?.filter(|(_, thinned): &(_, i64)| *thinned == 1).map(|it| Timestamp(it.0)))
    }

    /// Puts thinned rows in the place of reels, each given with the number of its rows. False, with
    /// nothing done, if another server has changed them.
    pub async fn thin(&self, old: &[(ReelKey, u64)], new: &[TapeRow]) -> Result<bool> {
        let mut tx = self.preparatory().await?;
        for (reel, rows) in old {
            if delete(&mut tx, *reel).await? != *rows {
                return Ok(false);
            }
        }
        add(&mut tx, new, true).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// The tapes' bytes, and a hundred a row for keys and indexes.
    #[cfg(test)]
    pub async fn history_bytes(&self) -> Result<u64> {
        let sum = sqlx::query_scalar("SELECT SUM(length(data) + 100) FROM history_tapes");
        Ok(i64::try_into(sum.fetch_one(&self.pool).await?)?)
    }

    pub async fn drop_reels(&self, reels: &[ReelKey]) -> Result<()> {
        let mut tx = self.preparatory().await?;
        for reel in reels {
            delete(&mut tx, *reel).await?;
        }
        Ok(tx.commit().await?)
    }
}

async fn delete(connection: &mut AnyConnection, (topic, first): ReelKey) -> Result<u64> {
    let delete = sqlx::query("DELETE FROM history_tapes WHERE topic_key = $1 AND first_at = $2");
    Ok(delete.bind(topic).bind(first.0).execute(connection).await?.rows_affected())
}

pub(super) async fn add(
    connection: &mut AnyConnection,
    rows: &[TapeRow],
    thin: bool,
) -> Result<()> {
    for rows in rows.chunks(BATCH) {
        let into = "history_tapes (topic_key, first_at, group_key, last_at, thinned, data)";
        // Not kept: a statement for each number of rows would crowd the others out of the cache.
        let mut add = sqlx::query(insert(into, rows.len(), 6, "")).persistent(false);
        for TapeRow { reel, group_key, last_at, data } in rows {
            add = add.bind(reel.0).bind(reel.1.0).bind(group_key).bind(last_at.0);
            add = add.bind(i64::from(thin)).bind(data);
        }
        add.execute(&mut *connection).await?;
    }
    Ok(())
}

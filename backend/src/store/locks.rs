//! Locks: a run takes all of its own at once, or none.

use std::collections::HashSet;

use anyhow::Result;
use sqlx::AnyConnection;
use weir_shared::{
    ids::{ClusterId, RunId},
    run::Run,
    steps::Lock,
};

use super::Store;

/// A lock that another run holds.
#[derive(Debug)]
pub struct Conflict {
    pub lock: Lock,
    pub holder: RunId,
    pub title: String,
    pub actor: String,
    pub(super) owner: String,
    /// The holder's process has ended, and the run awaits recovery.
    pub orphaned: bool,
}

impl Store {
    pub async fn end_watch(&self, run: &RunId) -> Result<()> {
        end_watch(&mut *self.pool.acquire().await?, run).await
    }

    pub async fn is_locked(&self, cluster: &ClusterId, lock: Lock) -> Result<bool> {
        Ok(holder(&mut *self.pool.acquire().await?, cluster, &[lock]).await?.is_some())
    }
}

/// To take locks, call it inside the transaction that has written the cluster's row.
pub(super) async fn holder(
    connection: &mut AnyConnection,
    cluster: &ClusterId,
    wanted: &[Lock],
) -> Result<Option<Conflict>> {
    let query = "SELECT id, title, actor, owner, locks FROM runs WHERE finished_at IS NULL AND cluster_id = $1";
    let others: Vec<(String, String, String, String, String)> =
        sqlx::query_as(query).bind(&**cluster).fetch_all(connection).await?;
    for (holder, title, actor, owner, held) in others {
        if let Some(lock) = clash(&serde_json::from_str::<Vec<Lock>>(&held)?, wanted) {
            return Ok(Some(Conflict {
                lock,
                holder: holder.into(),
                title,
                actor,
                owner,
                orphaned: false,
            }));
        }
    }
    Ok(None)
}

/// Ends the watch on earlier runs whose groups `run` changes, lest it be taken for an intruder.
pub(super) async fn end_watches(
    connection: &mut AnyConnection,
    run: &Run,
    wanted: &[Lock],
) -> Result<()> {
    let groups: Vec<_> =
        wanted.iter().filter(|lock| matches!(lock, Lock::Group(_))).cloned().collect();
    if groups.is_empty() {
        return Ok(());
    }
    let query = "SELECT id, locks FROM runs WHERE watched_until >= $1 AND cluster_id = $2";
    let query = sqlx::query_as(query).bind(run.started_at.0).bind(&*run.plan.cluster_id);
    let watched: Vec<(String, String)> = query.fetch_all(&mut *connection).await?;
    for (id, held) in watched {
        if clash(&serde_json::from_str::<Vec<Lock>>(&held)?, &groups).is_some() {
            end_watch(connection, &id).await?;
        }
    }
    Ok(())
}

async fn end_watch(connection: &mut AnyConnection, run: &str) -> Result<()> {
    sqlx::query("UPDATE runs SET watched_until = NULL WHERE id = $1")
        .bind(run)
        .execute(connection)
        .await?;
    Ok(())
}

/// A lock of one side that the other side holds too, itself or through a wider one.
fn clash(held: &[Lock], wanted: &[Lock]) -> Option<Lock> {
    let first_within = |locks: &[Lock], others: &[Lock]| {
        let others: HashSet<_> = others.iter().collect();
        let is_taken = |lock: &&Lock| {
            others.contains(lock) || lock.cover().is_some_and(|cover| others.contains(&cover))
        };
        locks.iter().find(is_taken).cloned()
    };
    first_within(wanted, held).or_else(|| first_within(held, wanted))
}

#[cfg(test)]
mod tests {
    use weir_shared::ids::{PartitionId, TopicName};

    use super::*;

    #[test]
    fn a_topics_lock_covers_its_partitions_and_nothing_else() {
        let at = |topic: &str, id| TopicName::from(topic).partition(PartitionId(id));
        let cases = [
            (Lock::Log(at("a", 0)), Lock::Log(at("a", 0)), true),
            (Lock::Topic("a".into()), Lock::Log(at("a", 0)), true),
            (Lock::Topic("a".into()), Lock::Replicas(at("a", 3)), true),
            (Lock::Log(at("a", 0)), Lock::Log(at("a", 1)), false),
            (Lock::Log(at("a", 0)), Lock::Replicas(at("a", 0)), false),
            (Lock::Topic("a".into()), Lock::Log(at("b", 0)), false),
            (Lock::Topic("a".into()), Lock::Group("a".into()), false),
        ];
        for (one, other, expected) in cases {
            let (one, other) = ([one], [other]);
            assert_eq!(clash(&one, &other).is_some(), expected, "{one:?} {other:?}");
            assert_eq!(clash(&other, &one).is_some(), expected, "{other:?} {one:?}");
        }
    }
}

//! Locks: a run takes all of its own at once, or none.

use std::collections::HashSet;

use anyhow::Result;
use sqlx::SqliteConnection;
use weir_shared::{ids::RunId, run::Run, steps::Lock};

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

/// Call it inside the transaction that has written the cluster's row.
pub(super) async fn take(
    connection: &mut SqliteConnection,
    run: &Run,
    wanted: &[Lock],
) -> Result<Result<(), Conflict>> {
    let others: Vec<(String, String, String, String, String)> = sqlx::query_as(
        "SELECT runs.id, title, actor, owner, locks.locks
         FROM locks JOIN runs ON runs.id = locks.run_id WHERE locks.cluster_id = $1",
    )
    .bind(&*run.plan.cluster_id)
    .fetch_all(&mut *connection)
    .await?;
    for (holder, title, actor, owner, held) in others {
        if let Some(lock) = clash(&serde_json::from_str::<Vec<Lock>>(&held)?, wanted) {
            let holder = holder.into();
            return Ok(Err(Conflict { lock, holder, title, actor, owner, orphaned: false }));
        }
    }
    sqlx::query("INSERT INTO locks (run_id, cluster_id, locks) VALUES ($1, $2, $3)")
        .bind(&*run.id)
        .bind(&*run.plan.cluster_id)
        .bind(serde_json::to_string(wanted)?)
        .execute(connection)
        .await?;
    Ok(Ok(()))
}

pub(super) async fn release(connection: &mut SqliteConnection, run: &RunId) -> Result<()> {
    sqlx::query("DELETE FROM locks WHERE run_id = $1").bind(&**run).execute(connection).await?;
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

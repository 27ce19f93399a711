//! A replica's sign of life in PostgreSQL, renewed in the background.
//!
//! The database's clock says when a lease ends. Its holder counts the same length from before it
//! asked, so the holder stops first. A lease that has lapsed is never revived: the process takes a
//! new one, and its earlier runs await adoption like those of any dead process.

use std::{collections::HashSet, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe, ConnectOptions, any::AnyConnectOptions};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::new_id;
use crate::kafka::TIME_LIMIT;

/// Kafka cannot fence a request that left just before a lease lapsed, so successors wait it out.
const GRACE: Duration = TIME_LIMIT;
const RETRY_PAUSE: Duration = Duration::from_millis(250);
const BRIEFLY: Duration = Duration::from_secs(2);

/// Keeps this process under a lease for as long as the database answers.
pub struct Keeper {
    current: watch::Receiver<Arc<Lease>>,
    task: AbortOnDropHandle<()>,
}

pub struct Lease {
    pub owner: String,
    length: Duration,
    until: watch::Sender<Instant>,
}

impl Keeper {
    /// It has a connection of its own, so that a busy pool cannot cost the lease.
    pub async fn start(
        mut connection: AnyConnection,
        options: AnyConnectOptions,
        length: Duration,
    ) -> Result<Self> {
        let (sender, current) = watch::channel(Lease::take(&mut connection, length).await?);
        let task = tokio::spawn(keep(connection, options, sender));
        Ok(Self { current, task: AbortOnDropHandle::new(task) })
    }

    /// The lease in force. When the database has just come back, the next one is about to begin.
    pub async fn lease(&self) -> Result<Arc<Lease>> {
        let mut current = self.current.clone();
        let valid = timeout(BRIEFLY, current.wait_for(|lease| lease.is_valid())).await;
        let valid = valid.ok().and_then(Result::ok).map(|lease| lease.clone());
        valid.context("this replica has no lease, since it cannot reach PostgreSQL")
    }

    /// Lets others adopt at once. Call it only when nothing more is on its way to Kafka.
    pub async fn release(&self, pool: &AnyPool) -> Result<()> {
        self.task.abort();
        let lease = self.current.borrow().clone();
        // A lapse may have cut a request short, which is still to be waited out.
        if lease.is_valid() {
            lease.end();
            let delete = sqlx::query("DELETE FROM leases WHERE owner = $1").bind(&lease.owner);
            timeout(BRIEFLY, delete.execute(pool)).await??;
        }
        Ok(())
    }
}

async fn keep(
    first: AnyConnection,
    options: AnyConnectOptions,
    current: watch::Sender<Arc<Lease>>,
) {
    let length = current.borrow().length;
    let mut kept = Some(first);
    loop {
        let was_well = kept.is_some();
        sleep(if was_well { length / 6 } else { RETRY_PAUSE }).await;
        let turn = async {
            let mut connection = match kept.take() {
                Some(connection) => connection,
                None => options.connect().await?,
            };
            let lease = current.borrow().clone();
            if !lease.renew(&mut connection).await? {
                current.send_replace(Lease::take(&mut connection, length).await?);
                tracing::warn!("this replica's lease lapsed, and it has taken a new one");
            }
            anyhow::Ok(connection)
        };
        // A dead connection is given up early enough for a new one to renew before any doubt.
        let limit = if was_well { length / 6 } else { length / 3 };
        match timeout(limit, turn).await.context("PostgreSQL does not answer").flatten() {
            Ok(connection) => kept = Some(connection),
            Err(error) if was_well => tracing::error!("the lease cannot be renewed: {error}"),
            Err(_) => {}
        }
        if !was_well && kept.is_some() {
            tracing::info!("PostgreSQL answers again");
        }
    }
}

impl Lease {
    async fn take(connection: &mut AnyConnection, length: Duration) -> Result<Arc<Self>> {
        let tidy = sqlx::query(with_now("DELETE FROM leases WHERE expires_at + $1 < NOW"));
        tidy.bind(millis(GRACE)).execute(&mut *connection).await?;
        let (owner, until) = (new_id(), Instant::now() + length);
        let insert = with_now("INSERT INTO leases (owner, expires_at) VALUES ($1, $2 + NOW)");
        sqlx::query(insert).bind(&owner).bind(millis(length)).execute(connection).await?;
        Ok(Arc::new(Self { owner, length, until: watch::Sender::new(until) }))
    }

    /// False if it has lapsed.
    async fn renew(&self, connection: &mut AnyConnection) -> Result<bool> {
        if !self.is_valid() {
            return Ok(false);
        }
        let asked = Instant::now();
        let renew = with_now(
            "UPDATE leases SET expires_at = $2 + NOW WHERE owner = $1 AND expires_at > NOW",
        );
        let renew = sqlx::query(renew).bind(&self.owner).bind(millis(self.length));
        let renewed = renew.execute(connection).await?.rows_affected() == 1;
        self.until.send_modify(|until| {
            *until = if renewed && Instant::now() < *until { asked + self.length } else { asked };
        });
        Ok(self.is_valid())
    }

    /// Asks the database, whose clock runs on while this machine is suspended.
    pub async fn confirm(&self, connection: &mut AnyConnection) -> Result<bool> {
        let query = with_now("SELECT COUNT(*) FROM leases WHERE owner = $1 AND expires_at > NOW");
        let found: i64 = sqlx::query_scalar(query).bind(&self.owner).fetch_one(connection).await?;
        if found == 0 {
            self.end();
        }
        Ok(self.is_valid())
    }

    pub fn is_valid(&self) -> bool {
        Instant::now() < *self.until.borrow()
    }

    pub async fn lapsed(&self) {
        self.down_to(Duration::ZERO).await;
    }

    /// Ends once renewals have failed for half of the lease.
    pub async fn in_doubt(&self) {
        self.down_to(self.length / 2).await;
    }

    async fn down_to(&self, left: Duration) {
        let mut until = self.until.subscribe();
        loop {
            let remaining = until.borrow_and_update().saturating_duration_since(Instant::now());
            if remaining <= left {
                return;
            }
            let _ = timeout(remaining - left, until.changed()).await;
        }
    }

    fn end(&self) {
        self.until.send_replace(Instant::now());
    }
}

/// The owners that hold a lease, or whose last request to Kafka may still be on its way.
pub async fn living(connection: &mut AnyConnection) -> Result<HashSet<String>> {
    let query =
        sqlx::query_scalar(with_now("SELECT owner FROM leases WHERE expires_at + $1 > NOW"));
    Ok(query.bind(millis(GRACE)).fetch_all(connection).await?.into_iter().collect())
}

/// A query in which `NOW` is the database's time, in milliseconds since 1970.
fn with_now(query: &'static str) -> AssertSqlSafe<String> {
    AssertSqlSafe(query.replace("NOW", "(extract(epoch FROM clock_timestamp()) * 1000)::BIGINT"))
}

fn millis(length: Duration) -> i64 {
    length.as_millis().try_into().unwrap_or(i64::MAX)
}

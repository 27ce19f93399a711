//! This process's right to act for one run.

use std::{
    future::{pending, poll_fn},
    pin::pin,
    sync::Arc,
    task::Poll,
    time::Duration,
};

use anyhow::{Result, bail};
use futures::FutureExt;
use sqlx::AnyConnection;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::lease::Lease;

#[derive(Clone, Default)]
pub struct Hold {
    /// The run's epoch as this process knows it. The store refuses a write under any other.
    pub(super) epoch: i64,
    /// Without one, the hold lasts as long as the process.
    pub(super) lease: Option<Arc<Lease>>,
    revoked: CancellationToken,
}

impl Hold {
    pub(super) fn new(epoch: i64, lease: Option<Arc<Lease>>) -> Self {
        Self { epoch, lease, revoked: CancellationToken::new() }
    }

    /// Does `work` while the hold lasts, and drops it where it stands once the hold is lost.
    ///
    /// The hold is checked each time before `work` goes on. That covers every request, retry and
    /// change of route in it, and a process that wakes from a pause before its timers have fired.
    pub async fn while_held<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        let checked = poll_fn(|context| match self.is_held() {
            true => work.as_mut().poll(context).map(Some),
            false => Poll::Ready(None),
        });
        tokio::select! {
            done = checked => done,
            () = self.revoked.cancelled() => None,
            () = self.lapsed() => None,
        }
    }

    /// Waits for PostgreSQL no longer than a sound connection takes, since one can die without a
    /// word, and only until half of the lease is gone. The rest is for compensations.
    pub async fn in_time<T>(&self, query: impl Future<Output = Result<T>>) -> Result<T> {
        self.within(Duration::from_secs(8), query).await
    }

    /// Like [`Self::in_time`], for what is soon tried again anyway.
    pub async fn briefly<T>(&self, query: impl Future<Output = Result<T>>) -> Result<T> {
        self.within(Duration::from_secs(2), query).await
    }

    async fn within<T>(
        &self,
        limit: Duration,
        query: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let Some(lease) = &self.lease else { return query.await };
        tokio::select! {
            biased;
            _ = timeout(limit, lease.in_doubt()) => bail!("PostgreSQL does not answer"),
            answer = query => answer,
        }
    }

    /// Whether there is a lease, with enough of it left to sit out a failure of the store.
    pub fn has_time(&self) -> bool {
        self.lease.as_ref().is_some_and(|lease| lease.in_doubt().now_or_never().is_none())
    }

    /// Whether the run can pass to another process while this one lives.
    pub fn can_lapse(&self) -> bool {
        self.lease.is_some()
    }

    pub fn is_held(&self) -> bool {
        !self.revoked.is_cancelled() && self.lease.as_ref().is_none_or(|lease| lease.is_valid())
    }

    /// Fails unless the database, too, says that the lease holds.
    pub(super) async fn confirm(&self, connection: &mut AnyConnection) -> Result<()> {
        match &self.lease {
            Some(lease) if !lease.confirm(connection).await? => {
                bail!("this replica's lease has lapsed")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn revoke(&self) {
        self.revoked.cancel();
    }

    async fn lapsed(&self) {
        match &self.lease {
            Some(lease) => lease.lapsed().await,
            None => pending().await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_that_is_ready_to_go_on_does_not_once_the_hold_is_lost() {
        let hold = Hold::default();
        assert_eq!(hold.while_held(async { 1 }).await, Some(1));
        // Repeated, because `select!` tries its branches in a random order.
        for _ in 0..50 {
            let hold = Hold::default();
            let mut held = pin!(hold.while_held(tokio::task::yield_now()));
            assert_eq!(held.as_mut().now_or_never(), None);
            hold.revoke();
            assert_eq!(held.await, None);
        }
    }
}

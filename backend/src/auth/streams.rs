//! Keeps an event stream open only while its reader may read it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep},
};
use weir_shared::api::{Problem, ProblemCode};

use super::{Pass, Proof};

const MOST_EACH: usize = 32;
const PAUSE: Duration = Duration::from_secs(2);
/// Only a new request shows whether the proxy still vouches for someone.
const LONGEST_BY_PROXY: Duration = Duration::from_secs(60);

/// Each person's room for streams on this replica.
#[derive(Default)]
pub(super) struct Streams(Mutex<HashMap<String, Arc<Semaphore>>>);

impl Pass {
    /// Holds one of the person's places, and returns soon after the proof has stopped counting or
    /// their roles have changed.
    pub fn watch(self) -> Result<impl Future<Output = ()>, Problem> {
        let mut all = self.gate.streams.0.lock();
        all.retain(|_, room| room.available_permits() < MOST_EACH);
        let room = all.entry(self.caller.actor.to_ascii_lowercase());
        let room = room.or_insert_with(|| Arc::new(Semaphore::new(MOST_EACH)));
        let place = room.clone().try_acquire_owned().map_err(|_| {
            let message = format!("You have {MOST_EACH} event streams open. Close one first.");
            Problem::new(ProblemCode::TooManyAttempts, message)
        })?;
        drop(all);
        Ok(async move {
            let (_place, start) = (place, Instant::now());
            while self.still_holds(start).await {
                sleep(PAUSE).await;
            }
        })
    }

    async fn still_holds(&self, since: Instant) -> bool {
        let is_stale = matches!(self.proof, Proof::Proxy(_)) && since.elapsed() >= LONGEST_BY_PROXY;
        let is_same = |now: Pass| now.caller.access == self.caller.access;
        !is_stale && self.gate.admit(self.proof.clone()).await.is_ok_and(is_same)
    }
}

//! One `read` or `write`, and what it has learnt of who answers. It waits for a silent broker
//! once; the next round tries afresh.

use std::{
    future::pending,
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, Shared, join_all},
    stream::FuturesUnordered,
};
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use tokio::{
    select,
    sync::OnceCell,
    time::{sleep, timeout},
};
use weir_shared::kafka::{Cluster, Topic};

use super::{
    Kafka,
    failure::{Failure, Outcome, Stage},
    pool::Lease,
    settings::Address,
};

/// The longest wait for a broker that is known to be alive.
pub const TIME_LIMIT: Duration = Duration::from_secs(15);
/// A wait this long raises the question of whether the broker is busy or gone.
const SUSPICION: Duration = Duration::from_secs(1);
pub const ROLL_CALL_LIMIT: Duration = Duration::from_secs(4);
/// How long the favourite address has to itself when any broker will do.
const HEAD_START: Duration = Duration::from_millis(250);

pub struct Round<'a> {
    pub kafka: &'a Kafka,
    pub purpose: Purpose,
    /// From the round's first Metadata reply.
    pub cluster: OnceLock<Cluster>,
    /// The topic that holds the groups, read at most once a round.
    pub offsets_topic: OnceCell<Outcome<Option<Topic>>>,
    /// Set once no broker at all could be reached.
    pub unreachable: OnceLock<Failure>,
    silent: Mutex<FxHashSet<Address>>,
    roll_call: OnceLock<Shared<BoxFuture<'static, Arc<[Address]>>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Write,
}

impl<'a> Round<'a> {
    pub fn new(kafka: &'a Kafka, purpose: Purpose) -> Self {
        Self {
            kafka,
            purpose,
            cluster: OnceLock::new(),
            offsets_topic: OnceCell::new(),
            unreachable: OnceLock::new(),
            silent: Mutex::default(),
            roll_call: OnceLock::new(),
        }
    }

    pub async fn connect(&self, address: &Address) -> Outcome<Lease> {
        if let Some(failure) = self.unreachable.get() {
            return Err(failure.clone().unsent());
        }
        if !self.silent.lock().contains(address) {
            select! {
                biased;
                lease = self.kafka.pool.lease(address) => return lease,
                () = self.silence_of(address) => {}
                () = sleep(TIME_LIMIT) => self.give_up_on(address),
            }
        }
        Err(Failure::new(Stage::Unreached, format!("{address} does not answer")))
    }

    /// Connects to whichever broker or bootstrap address answers first.
    pub async fn connect_to_any(&self) -> Outcome<Lease> {
        let addresses = self.kafka.routes.lock().addresses();
        let mut waiting = addresses.iter().map(|address| self.connect(address));
        let mut attempts: FuturesUnordered<_> = waiting.next().into_iter().collect();
        let mut causes = Vec::new();
        loop {
            select! {
                biased;
                attempt = attempts.next() => match attempt {
                    Some(Ok(lease)) => {
                        self.kafka.routes.lock().favour(&lease.address);
                        return Ok(lease);
                    }
                    Some(Err(failure)) if failure.stage == Stage::Unsent => return Err(failure),
                    Some(Err(failure)) => causes.push(failure),
                    None => break,
                },
                () = sleep(HEAD_START), if waiting.len() > 0 => {}
            }
            attempts.extend(&mut waiting);
        }
        // Brokers share their settings, so one denial says what there is to mend.
        let denials = causes.iter().filter(|cause| cause.stage == Stage::Denied);
        let (stage, causes) = match denials.map(|denial| &denial.text).min() {
            Some(denial) => (Stage::Denied, denial.to_string()),
            None => (Stage::Unreached, causes.iter().map(|c| &c.text).sorted().take(3).join("; ")),
        };
        Err(Failure::new(stage, format!("Kafka cannot be reached: {causes}")))
    }

    /// Waits for `reply` as long as the broker shows signs of life, up to `limit`.
    pub async fn await_reply<T>(
        &self,
        address: &Address,
        limit: Duration,
        reply: impl Future<Output = Outcome<T>>,
    ) -> Outcome<T> {
        let (stage, what) = select! {
            biased;
            reply = reply => return reply,
            () = self.silence_of(address) => (Stage::Lost, "stopped answering".into()),
            () = sleep(limit) => {
                (Stage::Unanswered, format!("gave no reply within {} s", limit.as_secs()))
            }
        };
        Err(Failure::new(stage, format!("{address} {what}")))
    }

    /// Sends nothing more to `address` in this round.
    pub fn give_up_on(&self, address: &Address) {
        self.silent.lock().insert(address.clone());
        self.kafka.pool.close_idle(address);
    }

    /// Ends only if `address` turns out to be silent.
    async fn silence_of(&self, address: &Address) {
        sleep(SUSPICION).await;
        let silent = self.roll_call.get_or_init(|| self.call_the_roll().shared()).clone().await;
        silent.iter().for_each(|address| self.give_up_on(address));
        if !silent.contains(address) {
            pending().await
        }
    }

    /// Finds all the silent addresses at once, so that they are not waited for one after another.
    fn call_the_roll(&self) -> BoxFuture<'static, Arc<[Address]>> {
        let greetings = self.kafka.routes.lock().addresses().into_iter().map(|address| {
            let pool = self.kafka.pool.clone();
            async move {
                let is_silent = timeout(ROLL_CALL_LIMIT, pool.open(&address)).await.is_err();
                is_silent.then_some(address)
            }
        });
        // A task of its own, since the request that began it may end first.
        let task = tokio::spawn(join_all(greetings));
        task.map(|silent| silent.unwrap_or_default().into_iter().flatten().collect()).boxed()
    }
}

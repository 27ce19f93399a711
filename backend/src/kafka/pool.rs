//! A few connections to each broker. A broker answers one connection's requests in order, so each
//! request has a connection to itself, and a slow one holds up no other.

use std::{
    ops::RangeInclusive,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use kafka_protocol::{messages::MetadataRequest, protocol::Request};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use super::{
    ConnectionSettings,
    connection::Connection,
    failure::{Failure, Outcome, Stage},
    security::{Security, mechanisms_of},
    settings::Address,
};

pub const CONNECTIONS_PER_BROKER: usize = 16;
/// Firewalls and load balancers forget idle connections without a word.
const MAX_IDLE: Duration = Duration::from_secs(55);
/// A denial is repeated from memory for this long, since wrong passwords can lock an account.
const DENIAL_LASTS: Duration = Duration::from_secs(2);
const DIAGNOSIS_LIMIT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Pool(Arc<Inner>);

struct Inner {
    settings: ConnectionSettings,
    brokers: Mutex<FxHashMap<Address, Connections>>,
    /// As the broker last greeted tells.
    has_zookeeper: AtomicBool,
}

struct Connections {
    permits: Arc<Semaphore>,
    /// With the time of their last use, oldest first.
    idle: Vec<(Connection, Instant)>,
    denial: Option<(Failure, Instant)>,
}

/// A connection on loan. Dropped, it is closed; so a request that is given up spoils no other.
pub struct Lease {
    pub address: Address,
    connection: Connection,
    pool: Pool,
    _permit: OwnedSemaphorePermit,
}

impl Pool {
    pub fn new(settings: ConnectionSettings) -> Self {
        Self(Arc::new(Inner { settings, brokers: Mutex::default(), has_zookeeper: false.into() }))
    }

    pub async fn lease(&self, address: &Address) -> Outcome<Lease> {
        let permits = self.with(address, |connections| connections.permits.clone());
        let permit = permits.acquire_owned().await;
        let permit = permit.map_err(|closed| Failure::new(Stage::Unsent, closed.to_string()))?;
        let connection = self.ready(address).await?;
        Ok(Lease { address: address.clone(), connection, pool: self.clone(), _permit: permit })
    }

    /// A new connection, outside the pool's bounds and not signed in.
    pub async fn open(&self, address: &Address) -> Outcome<Connection> {
        let connection = Connection::open(address.clone(), self.security()).await?;
        self.0.has_zookeeper.store(connection.has_zookeeper(), Relaxed);
        Ok(connection)
    }

    pub fn has_zookeeper(&self) -> bool {
        self.0.has_zookeeper.load(Relaxed)
    }

    pub fn close_idle(&self, address: &Address) {
        self.with(address, |connections| connections.idle.clear());
    }

    pub fn settings(&self) -> &ConnectionSettings {
        &self.0.settings
    }

    fn security(&self) -> &Security {
        &self.0.settings.security
    }

    async fn ready(&self, address: &Address) -> Outcome<Connection> {
        if let Some(mut connection) = self.with(address, Connections::take_idle) {
            if connection.refresh(self.security()).await {
                return Ok(connection);
            }
            // The others are older still.
            self.close_idle(address);
        }
        let denial = self.with(address, |connections| connections.denial.clone());
        if let Some((denial, _)) = denial.filter(|(_, at)| at.elapsed() < DENIAL_LASTS) {
            return Err(denial);
        }
        let signed_in = async {
            let mut connection = self.open(address).await?;
            connection.sign_in(self.security()).await.map(|()| connection)
        };
        signed_in.await.inspect_err(|failure: &Failure| {
            if failure.stage == Stage::Denied {
                let denial = (failure.clone(), Instant::now());
                self.with(address, |connections| connections.denial = Some(denial));
            }
        })
    }

    /// A broker that wants SASL answers the greeting, and hangs up on the first real request.
    async fn wants_sasl(&self, address: &Address) -> Option<Failure> {
        let offer = async { mechanisms_of(&mut self.open(address).await.ok()?).await };
        let mechanisms = timeout(DIAGNOSIS_LIMIT, offer).await.ok()??;
        let protocol = self.security().protocol.with_sasl(true).name();
        let text = format!(
            "{address} expects SASL; set security.protocol={protocol}, and sasl.mechanism to \
             {mechanisms}"
        );
        Some(Failure::new(Stage::Denied, text))
    }

    fn with<T>(&self, address: &Address, act: impl FnOnce(&mut Connections) -> T) -> T {
        act(self.0.brokers.lock().entry(address.clone()).or_insert_with(|| Connections {
            permits: Arc::new(Semaphore::new(CONNECTIONS_PER_BROKER)),
            idle: Vec::new(),
            denial: None,
        }))
    }
}

impl Connections {
    fn take_idle(&mut self) -> Option<Connection> {
        self.idle.retain(|(_, last_used)| last_used.elapsed() < MAX_IDLE);
        std::iter::from_fn(|| self.idle.pop())
            .find_map(|(mut connection, _)| connection.is_open().then_some(connection))
    }
}

impl Lease {
    pub fn version<R: Request>(&self, ours: RangeInclusive<i16>) -> Outcome<i16> {
        self.connection.version::<R>(ours)
    }

    pub async fn send<R: Request>(mut self, request: R, version: i16) -> Outcome<R::Response> {
        match self.connection.send(request, version).await {
            Ok(response) => {
                self.give_back();
                Ok(response)
            }
            // Metadata is the first thing that is asked of a cluster.
            Err(failure)
                if R::KEY == MetadataRequest::KEY && self.pool.security().sasl.is_none() =>
            {
                Err(self.pool.wants_sasl(&self.address).await.unwrap_or(failure))
            }
            Err(failure) => Err(failure),
        }
    }

    pub fn give_back(self) {
        let idle = (self.connection, Instant::now());
        self.pool.with(&self.address, |connections| connections.idle.push(idle));
    }
}

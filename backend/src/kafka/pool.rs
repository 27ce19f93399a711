//! A few connections to each broker. A broker answers one connection's requests in order, so each
//! request has a connection to itself, and a slow one holds up no other.

use std::{
    ops::RangeInclusive,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use kafka_protocol::protocol::Request;
use rustc_hash::FxHashMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    ConnectionSettings,
    connection::Connection,
    failure::{Failure, Outcome, Stage},
    lock,
    settings::Address,
};

pub const CONNECTIONS_PER_BROKER: usize = 16;
/// Firewalls and load balancers forget idle connections without a word.
const MAX_IDLE: Duration = Duration::from_secs(55);

#[derive(Clone)]
pub struct Pool(Arc<Inner>);

struct Inner {
    settings: ConnectionSettings,
    brokers: Mutex<FxHashMap<Address, Connections>>,
}

struct Connections {
    permits: Arc<Semaphore>,
    /// With the time of their last use, oldest first.
    idle: Vec<(Connection, Instant)>,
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
        Self(Arc::new(Inner { settings, brokers: Mutex::default() }))
    }

    pub async fn lease(&self, address: &Address) -> Outcome<Lease> {
        let permits = self.with(address, |connections| connections.permits.clone());
        let permit = permits.acquire_owned().await;
        let permit = permit.map_err(|closed| Failure::new(Stage::Unsent, closed.to_string()))?;
        let connection = match self.with(address, Connections::take_idle) {
            Some(connection) => connection,
            None => self.open(address).await?,
        };
        Ok(Lease { address: address.clone(), connection, pool: self.clone(), _permit: permit })
    }

    /// A new connection, outside the pool's bounds.
    pub async fn open(&self, address: &Address) -> Outcome<Connection> {
        Connection::open(address.clone(), &self.0.settings).await
    }

    pub fn close_idle(&self, address: &Address) {
        self.with(address, |connections| connections.idle.clear());
    }

    pub fn settings(&self) -> &ConnectionSettings {
        &self.0.settings
    }

    fn with<T>(&self, address: &Address, act: impl FnOnce(&mut Connections) -> T) -> T {
        act(lock(&self.0.brokers).entry(address.clone()).or_insert_with(|| Connections {
            permits: Arc::new(Semaphore::new(CONNECTIONS_PER_BROKER)),
            idle: Vec::new(),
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

    pub async fn send<R: Request>(mut self, request: &R, version: i16) -> Outcome<R::Response> {
        let response = self.connection.send(request, version).await?;
        self.give_back();
        Ok(response)
    }

    pub fn give_back(self) {
        let idle = (self.connection, Instant::now());
        self.pool.with(&self.address, |connections| connections.idle.push(idle));
    }
}

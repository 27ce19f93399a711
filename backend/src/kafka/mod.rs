//! The only code that talks to brokers.
//!
//! `read` and `write` hold one [`call::Call`] for each Kafka API. A [`round::Round`] carries them:
//! `call` splits and retries, `routes` knows who leads what, and `pool` lends connections.
//! `security` holds TLS and SASL, for these connections and for librdkafka's in `records`.

mod call;
mod connection;
mod failure;
mod frame;
mod pool;
mod properties;
mod read;
mod records;
mod round;
mod routes;
mod security;
mod settings;
mod wire;
mod write;

use std::sync::Arc;

use futures::future::join_all;
use kafka_protocol::messages::ApiKey;
use parking_lot::Mutex;
use tokio::time::timeout;
use weir_shared::{
    facts::Facts,
    kafka::{Reply, Write},
};

use self::{
    pool::Pool,
    records::Consumers,
    round::{Purpose, Round},
    routes::Routes,
};
pub use self::{
    read::Questions,
    records::{
        BadHeader, Flow, Isolation, Outgoing, Pace, Packing, Producer, Raw, Scan, ScanError,
        Scanner, Seen, Span, Stalled,
    },
    round::TIME_LIMIT,
    security::Expiry,
    settings::ConnectionSettings,
};

pub(crate) use self::{
    properties::Properties,
    security::{Https, Jaas},
};

/// An admin client for one cluster, of Kafka 2.8 or later.
pub struct Kafka {
    pool: Pool,
    routes: Mutex<Routes>,
    consumers: Arc<Consumers>,
}

impl Kafka {
    /// Connects on first use, and again whenever it has to.
    pub fn new(settings: ConnectionSettings) -> Self {
        let routes = Mutex::new(Routes::new(&settings));
        Self { routes, pool: Pool::new(settings), consumers: Arc::default() }
    }

    /// What reads records.
    pub fn scanner(self: &Arc<Self>) -> Scanner {
        Scanner(self.clone())
    }

    /// Evaluates `view` on `facts`, to which it adds a live read of whatever else `view` looks up.
    pub async fn observe<T>(&self, facts: &mut Facts, view: impl Fn(&Facts) -> T) -> T {
        loop {
            facts.begin_round();
            let result = view(facts);
            let asked = Questions::take_from(facts);
            if asked.is_empty() {
                return result;
            }
            drop(result);
            self.read(asked, facts).await;
        }
    }

    /// Answers every question from a live read, with a value or a gap.
    pub async fn read(&self, asked: Questions, facts: &mut Facts) {
        if !asked.is_empty() {
            read::answer(&Round::new(self, Purpose::Read), &asked, facts).await;
        }
    }

    /// Sends all `writes` at once, and gives one reply for each, in order. A write that may have
    /// arrived is never sent again.
    pub async fn write(&self, writes: &[Write]) -> Vec<Reply> {
        write::send(&Round::new(self, Purpose::Write), writes).await
    }

    /// Whether the client for records, too, can connect and sign in. Creates and joins nothing.
    pub async fn check_records(&self) -> Result<(), String> {
        let settings = self.pool.settings().clone();
        let check = tokio::task::spawn_blocking(move || records::check(&settings));
        check.await.map_err(|error| error.to_string())?
    }

    /// The certificate that expires first: Weir's own, a known broker's, or a CA's behind them.
    pub async fn soonest_expiry(&self) -> Option<Expiry> {
        let security = &self.pool.settings().security;
        let tls = security.tls.as_ref()?;
        let addresses = self.routes.lock().addresses();
        let visits = addresses.iter().map(|address| {
            timeout(round::ROLL_CALL_LIMIT, async move {
                let stream = connection::dial(address).await.ok()?;
                let (stream, _) = tls.wrap(stream, address, security.protocol).await.ok()?;
                Some(tls.expiries(stream.ssl()))
            })
        });
        let found = join_all(visits).await.into_iter().flat_map(|visit| visit.ok().flatten());
        found.flatten().min_by_key(|expiry| expiry.at)
    }
}

fn api_name(key: i16) -> String {
    ApiKey::try_from(key).map_or_else(|()| format!("API {key}"), |api| format!("{api:?}"))
}

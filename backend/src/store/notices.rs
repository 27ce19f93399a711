//! What replicas tell each other, through PostgreSQL's `NOTIFY`. On SQLite nobody listens.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sqlx::{
    ConnectOptions,
    postgres::{PgConnectOptions, PgListener, PgPoolOptions},
};
use tokio::time::{sleep, timeout};

use super::{Owner, Store};

const CHANNEL: &str = "weir";
const TIME_LIMIT: Duration = Duration::from_secs(5);
/// After this long without a notice, the connection is tested: it may have died without a word.
const SILENCE: Duration = Duration::from_secs(20);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    from: String,
    notice: T,
}

impl Store {
    /// The work of telling the other replicas, if there can be any. A notice is under 8 kB.
    pub fn tell<T: Serialize>(&self, notice: &T) -> Option<impl Future<Output = ()> + use<T>> {
        let Owner::Leases(_) = self.owner else { return None };
        let json = serde_json::to_string(&Envelope { from: self.name.clone(), notice }).ok()?;
        let pool = self.pool.clone();
        Some(async move {
            let notify = sqlx::query("SELECT pg_notify($1, $2)").bind(CHANNEL).bind(json);
            if let Ok(Err(error)) = timeout(TIME_LIMIT, notify.execute(&pool)).await {
                tracing::warn!("the other replicas were not told of a change: {error}");
            }
        })
    }

    /// Hands `hear` each notice from another replica, and `None` when some may have been missed.
    pub async fn listen<T: DeserializeOwned>(&self, hear: impl Fn(Option<T>)) {
        let Owner::Leases(_) = self.owner else { return };
        loop {
            // That the database is away is for the lease to say.
            let _ = self.listen_once(&hear).await;
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn listen_once<T: DeserializeOwned>(&self, hear: &impl Fn(Option<T>)) -> Result<()> {
        let options = PgConnectOptions::from_url(&self.pool.connect_options().database_url)?;
        let pool = PgPoolOptions::new().acquire_timeout(TIME_LIMIT).connect_lazy_with(options);
        let mut listener = PgListener::connect_with(&pool).await?;
        listener.eager_reconnect(false);
        timeout(TIME_LIMIT, listener.listen(CHANNEL)).await??;
        hear(None);
        loop {
            let Ok(received) = timeout(SILENCE, listener.try_recv()).await else {
                timeout(TIME_LIMIT, sqlx::query("SELECT 1").execute(&mut listener)).await??;
                continue;
            };
            let Some(received) = received? else { return Ok(()) };
            match serde_json::from_str::<Envelope<T>>(received.payload()) {
                Ok(envelope) if envelope.from == self.name => {}
                // One that cannot be read is from a newer Weir.
                envelope => hear(envelope.ok().map(|envelope| envelope.notice)),
            }
        }
    }
}

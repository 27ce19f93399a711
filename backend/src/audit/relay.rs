//! Passes entries on from the store's queue, so only once they have committed, and in the
//! background, so that no change waits for it.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use tokio::time::timeout;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use weir_shared::audit::AuditEntry;

use super::{utc, webhook::Webhook};
use crate::{
    config::Config,
    engine::Engine,
    store::{Outlet, Store},
};

const PAUSE: Duration = Duration::from_millis(250);
/// What is left after this long waits in the store for the next start.
const LAST_ENTRIES: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Relay {
    tasks: TaskTracker,
    ending: CancellationToken,
}

impl Relay {
    pub async fn start(engine: &Arc<Engine>, config: &Config) -> Result<Self> {
        let relay = Self::default();
        relay.spawn(engine, Log);
        if let Some(webhook) = Webhook::new(config)? {
            engine.store.open_outlet(Outlet::Webhook).await?;
            relay.spawn(engine, webhook);
        } else {
            engine.store.close_outlet(Outlet::Webhook).await?;
        }
        Ok(relay)
    }

    /// Passes on what the last runs wrote, and ends.
    pub async fn finish(self) {
        self.ending.cancel();
        self.tasks.close();
        let _ = timeout(LAST_ENTRIES, self.tasks.wait()).await;
    }

    fn spawn<S: Sink>(&self, engine: &Arc<Engine>, mut sink: S) {
        let (engine, ending) = (engine.clone(), self.ending.clone());
        self.tasks.spawn(async move {
            let mut was_well = true;
            loop {
                let is_last = ending.is_cancelled();
                let advanced = sink.advance(&engine.store).await;
                if let (Err(error), true) = (&advanced, was_well) {
                    tracing::error!("audit entries for the {} cannot be read: {error}", S::OUTLET);
                }
                was_well = advanced.is_ok();
                match advanced {
                    Ok(true) => {}
                    _ if is_last => return,
                    _ => drop(timeout(PAUSE, ending.cancelled()).await),
                }
            }
        });
    }
}

pub(super) trait Sink: Send + 'static {
    const OUTLET: Outlet;

    /// Takes some entries off its queue. False if it can take none now.
    fn advance(&mut self, store: &Store) -> impl Future<Output = Result<bool>> + Send;
}

struct Log;

impl Sink for Log {
    const OUTLET: Outlet = Outlet::Log;

    async fn advance(&mut self, store: &Store) -> Result<bool> {
        let entries = store.queued(Self::OUTLET).await?;
        store.dequeue(Self::OUTLET, &entries, log).await?;
        Ok(!entries.is_empty())
    }
}

/// Every text is a field of its own, which both formats quote. A message would not be.
fn log(entry: &AuditEntry) {
    tracing::info!(
        target: "audit",
        id = entry.id,
        at = utc(entry.at),
        actor = &*entry.actor,
        event = %entry.event,
        cluster = entry.cluster.as_deref(),
        title = entry.title,
        detail = entry.detail,
        plan_id = entry.plan_id.as_deref(),
        run_id = entry.run_id.as_deref(),
    );
}

//! Reading records for people: pages, streams, single records and boundaries.
//!
//! `logs` turns a request into offsets, `nearest` and `stream` read from there, and `content` makes
//! text of the bytes. A [`Reader`] is had only with the right, and reads only after the audit entry.

mod aborted;
mod boundaries;
mod content;
mod cursor;
mod download;
#[cfg(test)]
mod fuzz;
mod json;
mod logs;
mod nearest;
mod one;
mod page;
mod search;
mod stream;
mod streamer;

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{Semaphore, SemaphorePermit},
    task::spawn_blocking,
    time::timeout,
};
use tokio_util::sync::CancellationToken;
use weir_shared::{
    api::{Problem, ProblemCode},
    audit::AuditEvent,
    ids::{ClusterName, TopicName},
    input,
};

pub use self::{
    boundaries::{of_group, of_plan},
    download::paced,
    one::Half,
};
use crate::{
    caller::Caller,
    cluster::Cluster,
    engine::Engine,
    error::{Error, Result},
    kafka::ScanError,
    store::About,
};

/// Each read holds a consumer, with its threads, its connections and a round of fetches.
static READS: Room = Room::new(8, "reads of records", Duration::from_secs(3));
static STREAMS: Room = Room::new(16, "searches and followers", Duration::from_millis(300));
static DOWNLOADS: Room = Room::new(8, "downloads of records", Duration::from_secs(3));

/// A client that takes nothing for this long is cut off.
const LONGEST_STALL: Duration = Duration::from_secs(60);

/// One person's way to the records of one topic.
pub struct Reader {
    engine: Arc<Engine>,
    caller: Arc<Caller>,
    cluster: Arc<Cluster>,
    pub topic: TopicName,
}

impl Reader {
    pub async fn open(
        engine: &Arc<Engine>,
        caller: &Arc<Caller>,
        cluster: &ClusterName,
        topic: TopicName,
    ) -> Result<Self> {
        caller.sight(cluster)?;
        input::check_topic_name(&topic)?;
        let cluster = engine.cluster(cluster)?.clone();
        let reader = Self { engine: engine.clone(), caller: caller.clone(), cluster, topic };
        reader.permit(caller.access.require_reading(&reader.cluster.name, &reader.topic)).await?;
        Ok(reader)
    }

    /// Audits a refusal, and passes it on.
    async fn permit(&self, verdict: Result<(), Problem>) -> Result<()> {
        if let Err(refusal) = &verdict {
            let about = About::Request { cluster: &self.cluster.name, title: &self.title() };
            self.engine.record_refusal(&self.caller, about, &refusal.message).await?;
        }
        Ok(verdict?)
    }

    /// `asked` holds no contents, and so no text that is searched for.
    async fn audit(&self, asked: &str) -> Result<()> {
        let about = About::Request { cluster: &self.cluster.name, title: &self.title() };
        let entry =
            self.engine.store.audit(&self.caller.actor, AuditEvent::RecordsRead, about, asked);
        Ok(entry.await?)
    }

    fn title(&self) -> String {
        format!("Read records of {}", self.topic)
    }

    /// Audits, then runs `read` on a blocking thread. It is cancelled if the request goes.
    async fn read<T: Send + 'static>(
        &self,
        asked: &str,
        read: impl FnOnce(&Cluster, &CancellationToken) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let place = READS.enter().await?;
        self.audit(asked).await?;
        let (cluster, cancel) = (self.cluster.clone(), self.engine.stopping.child_token());
        let _cancel_if_dropped = cancel.clone().drop_guard();
        let reading = spawn_blocking(move || {
            let _place = place;
            read(&cluster, &cancel)
        });
        reading.await.map_err(|error| Problem::new(ProblemCode::Internal, error))?
    }
}

impl From<ScanError> for Error {
    fn from(error: ScanError) -> Self {
        Self(error.into())
    }
}

/// How many of one kind this process runs at once.
struct Room {
    places: Semaphore,
    size: usize,
    kind: &'static str,
    patience: Duration,
}

impl Room {
    const fn new(size: usize, kind: &'static str, patience: Duration) -> Self {
        Self { places: Semaphore::const_new(size), size, kind, patience }
    }

    async fn enter(&'static self) -> Result<SemaphorePermit<'static>, Problem> {
        let place = timeout(self.patience, self.places.acquire()).await;
        place.ok().and_then(Result::ok).ok_or_else(|| {
            let Self { size, kind, .. } = self;
            let message = format!("This console runs {size} {kind} at once. Try again shortly.");
            Problem::new(ProblemCode::TooManyAttempts, message)
        })
    }
}

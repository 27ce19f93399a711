//! Starts a search or a follower, and ties it to its client.

use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use tokio::{sync::mpsc, task::spawn_blocking};
use weir_shared::{
    input::Invalid,
    records::{RecordQuery, Start},
};

use super::{Reader, STREAMS, search::Search, streamer::Streamer};
use crate::error::Result;

impl Reader {
    /// The lines. Reading stops when they are dropped, when `lapse` returns, or when Weir stops.
    pub async fn stream<F: Future<Output = ()> + Send + 'static>(
        &self,
        mut query: RecordQuery,
        lapse: F,
    ) -> Result<impl Stream<Item = Bytes> + Send + use<F>> {
        let search = Search::new(&query.search)?;
        if query.limit == Some(0) {
            return Err(Invalid::new("limit", "must be at least 1").into());
        } else if query.follow && query.end.is_some() {
            return Err(Invalid::new("end", "does not go with follow").into());
        } else if query.start == Start::Newest && !query.follow {
            query.start = Start::Oldest;
        }
        let place = STREAMS.enter().await?;
        let (logs, _) = self.locate(&query).await?;
        let act = match (query.follow, search.is_some()) {
            (true, true) => "Follow and search",
            (true, false) => "Follow",
            (false, true) => "Search",
            (false, false) => "Read",
        };
        self.audit(&format!("{act} from {}", logs.places())).await?;

        let (cluster, cancel) = (self.cluster.clone(), self.engine.stopping.child_token());
        let (lines, mut queue) = mpsc::channel(1);
        let (watched, reading) = (cancel.clone(), cancel.clone());
        // A task of its own, since nothing polls the body of a client that has stalled.
        tokio::spawn(async move {
            watched.run_until_cancelled(lapse).await;
            watched.cancel();
        });
        spawn_blocking(move || {
            let _place = place;
            Streamer::new(&cluster, &query, search, logs, lines, &reading).run();
        });
        let guard = cancel.clone().drop_guard();
        let lines = stream::poll_fn(move |context| {
            let _cancel_if_dropped = &guard;
            queue.poll_recv(context)
        });
        Ok(lines.take_until(cancel.cancelled_owned()))
    }
}

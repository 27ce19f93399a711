//! The stream that tells pages when to fetch again.

use std::sync::Arc;

use axum::{
    extract::State,
    response::{
        IntoResponse,
        sse::{self, KeepAlive, Sse},
    },
};
use futures::{StreamExt, stream};
use tokio::sync::broadcast::error::RecvError;
use weir_shared::api::Event;

use crate::engine::Engine;

pub async fn stream(State(engine): State<Arc<Engine>>) -> impl IntoResponse {
    let later = stream::unfold(engine.events.subscribe(), async |mut events| {
        loop {
            match events.recv().await {
                Ok(event) => return Some((event, events)),
                // A slow page misses some events, and the next refresh brings it up to date.
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return None,
            }
        }
    });
    engine.clusters.iter().for_each(|cluster| cluster.snapshot.note_viewer());
    let now: Vec<_> =
        engine.clusters.iter().map(|cluster| Event::Cluster(cluster.status())).collect();
    let events =
        stream::iter(now).chain(later).take_until(engine.stopping.clone().cancelled_owned());
    let events = Sse::new(events.map(|event| sse::Event::default().json_data(event)));
    // The header keeps nginx from holding events back.
    ([("x-accel-buffering", "no")], events.keep_alive(KeepAlive::default()))
}

//! The stream that tells pages when to fetch again.

use aide::{OperationOutput, generate::GenContext, openapi::Operation};
use axum::{
    Extension,
    response::{
        IntoResponse, Response,
        sse::{self, KeepAlive, Sse},
    },
};
use futures::{
    StreamExt,
    future::{pending, ready},
    stream,
};
use tokio::sync::broadcast::error::RecvError;
use weir_shared::{access::Access, api::Event, ids::ClusterName};

use super::{
    extract::{App, Who},
    openapi::{Responses, stream_of},
};
use crate::{auth::Pass, engine::Engine, error::Result};

/// It ends when its reader's sign-in does, or their roles change. A page then connects again.
pub async fn stream(
    engine: App,
    Who(caller): Who,
    pass: Option<Extension<Pass>>,
) -> Result<Events> {
    let lapse = lapse(pass)?;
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
    let seen = engine.clusters.iter().filter(|cluster| caller.sight(&cluster.name).is_ok());
    let seen = seen.inspect(|cluster| cluster.snapshot.note_viewer());
    let now: Vec<_> =
        seen.filter_map(|cluster| status(&engine, &cluster.name, &caller.access)).collect();
    let stopping = engine.stopping.clone().cancelled_owned();
    let later = later.filter_map(move |event| {
        ready(match event {
            Event::Cluster(whole) => status(&engine, &whole.name, &caller.access),
            // These hold an id and no name.
            Event::Run(_) | Event::Approval(_) => {
                (!caller.access.grants.is_empty()).then_some(event)
            }
        })
    });
    let events = stream::iter(now).chain(later).take_until(lapse).take_until(stopping);
    let events = Sse::new(events.map(|event| sse::Event::default().json_data(event)));
    // The header keeps nginx from holding events back.
    let headers = [("x-accel-buffering", "no")];
    Ok(Events((headers, events.keep_alive(KeepAlive::default())).into_response()))
}

/// Ends when the reader's sign-in does, or their roles change. Without a sign-in it never does.
pub fn lapse(pass: Option<Extension<Pass>>) -> Result<impl Future<Output = ()>> {
    let watch = pass.map(|Extension(pass)| pass.watch()).transpose()?;
    Ok(async move {
        match watch {
            Some(watch) => watch.await,
            None => pending().await,
        }
    })
}

fn status(engine: &Engine, name: &ClusterName, access: &Access) -> Option<Event> {
    Some(Event::Cluster(engine.cluster(name).ok()?.status(&access.sight(name)?)))
}

pub struct Events(Response);

impl IntoResponse for Events {
    fn into_response(self) -> Response {
        self.0
    }
}

impl OperationOutput for Events {
    type Inner = Event;

    fn inferred_responses(context: &mut GenContext, operation: &mut Operation) -> Responses {
        stream_of::<Event>("text/event-stream", context, operation)
    }
}

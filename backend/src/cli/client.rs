//! Calls the API, the same way whether it runs in this process or on a hosted console.

use std::{
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use axum::{
    Router,
    body::{Body, to_bytes},
    http::{Method, Request},
    response::Response,
};
use futures::{Stream, TryStreamExt, stream};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, de::DeserializeOwned};
use tokio::io::AsyncBufReadExt;
use tokio_util::io::StreamReader;
use tower::ServiceExt;
use weir_shared::{
    api::{Problem, ProblemCode, Session},
    ids::{Actor, ClusterName},
    input::Invalid,
    text,
};

use super::connect::no_cluster;
use crate::{caller::Caller, engine::Engine, error::Result, http};

#[derive(Clone)]
pub struct Client {
    transport: Transport,
    /// Or why there is none, for the commands that need one.
    cluster: Result<ClusterName, Invalid>,
}

pub trait Answer: DeserializeOwned + Send + Sync + 'static {}
impl<T: DeserializeOwned + Send + Sync + 'static> Answer for T {}

#[derive(Clone)]
enum Transport {
    InProcess(Router, Arc<Engine>),
    Http { http: reqwest::Client, console: String, token: Option<String> },
}

impl Client {
    pub fn in_process(engine: Arc<Engine>, actor: Actor) -> Self {
        let cluster =
            engine.clusters.first().map(|cluster| cluster.name.clone()).ok_or_else(no_cluster);
        Self {
            transport: Transport::InProcess(
                http::api(engine.clone(), Caller::unchecked(actor)),
                engine,
            ),
            cluster,
        }
    }

    pub async fn over_http(
        url: &reqwest::Url,
        token: Option<String>,
        cluster: Option<&str>,
    ) -> Result<Self> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Invalid::new("--console", "must begin with http:// or https://").into());
        }
        let console = home(url);
        let http = reqwest::Client::builder()
            .connect_timeout(Duration::from_secs(5))
            .read_timeout(Duration::from_secs(120))
            .build()
            .map_err(|error| unreached(error.into()))?;
        let transport = Transport::Http { http, console, token };
        let mut client =
            Self { transport, cluster: cluster.map(ClusterName::from).ok_or_else(no_cluster) };
        if client.cluster.is_err() {
            let Session { clusters, .. } = client.get("/session").await?;
            client.cluster = match &clusters[..] {
                [only] => Ok(only.name.clone()),
                [] => Err(Invalid::new("--console", "has no cluster that your roles cover")),
                _ => {
                    let names = text::list(clusters.iter().map(|cluster| &cluster.name));
                    Err(Invalid::new("--cluster", format!("is needed: there are {names}")))
                }
            };
        }
        Ok(client)
    }

    /// The route `rest` of the chosen cluster.
    pub fn on_cluster(&self, rest: &str) -> Result<String, Invalid> {
        let cluster = self.cluster.as_ref().map_err(Invalid::clone)?;
        Ok(format!("/clusters/{}/{rest}", segment(cluster)))
    }

    /// The address of one of the console's pages, if there is a console.
    pub fn link(&self, page: &str) -> Option<String> {
        match &self.transport {
            Transport::InProcess(..) => None,
            Transport::Http { console, .. } => Some(format!("{console}{page}")),
        }
    }

    /// If it runs in this process.
    pub fn engine(&self) -> Option<&Engine> {
        match &self.transport {
            Transport::InProcess(_, engine) => Some(engine),
            Transport::Http { .. } => None,
        }
    }

    /// Cuts short the runs of this process, and waits until they have put back what they must.
    pub async fn wind_down(&self) {
        if let Transport::InProcess(_, engine) = &self.transport {
            engine.stop().await;
        }
    }

    pub async fn get<T: Answer>(&self, route: &str) -> Result<T> {
        self.call(Method::GET, route, Vec::new()).await
    }

    pub async fn post<T: Answer>(&self, route: &str, body: &impl Serialize) -> Result<T> {
        let body = serde_json::to_vec(body).map_err(|error| unreached(error.into()))?;
        self.call(Method::POST, route, body).await
    }

    /// Writes the answer to `file` as it arrives.
    pub async fn download(&self, route: &str, mut file: impl Write) -> Result<()> {
        let broken = |error| {
            Problem::new(ProblemCode::Internal, format!("The download is incomplete: {error}"))
        };
        let mut pieces =
            self.answer(Method::GET, route, Vec::new()).await?.into_body().into_data_stream();
        while let Some(piece) = pieces.try_next().await.map_err(broken)? {
            file.write_all(&piece).map_err(unwritable)?;
        }
        Ok(file.flush().map_err(unwritable)?)
    }

    /// The documents of an answer that has one a line, as they arrive. A connection that breaks
    /// only ends them: the last document of a whole answer says that it is the last.
    pub async fn lines<T: DeserializeOwned>(
        &self,
        route: &str,
        body: &impl Serialize,
    ) -> Result<impl Stream<Item = T>> {
        let body = serde_json::to_vec(body).map_err(|error| unreached(error.into()))?;
        let pieces = self.answer(Method::POST, route, body).await?.into_body().into_data_stream();
        let lines = StreamReader::new(pieces.map_err(io::Error::other)).lines();
        Ok(stream::unfold(lines, async |mut lines| {
            let line = lines.next_line().await.ok()??;
            Some((serde_json::from_str(&line).ok()?, lines))
        }))
    }

    async fn call<T: Answer>(&self, method: Method, route: &str, body: Vec<u8>) -> Result<T> {
        document(self.answer(method, route, body).await?).await
    }

    async fn answer(&self, method: Method, route: &str, body: Vec<u8>) -> Result<Response> {
        let response = self.transport.send(method, route, body).await.map_err(unreached)?;
        match response.status().is_success() {
            true => Ok(response),
            false => Err(document::<Problem>(response).await?.into()),
        }
    }
}

async fn document<T: Answer>(response: Response) -> Result<T> {
    let response = match http::json::take(response) {
        Ok(value) => return Ok(value),
        Err(response) => *response,
    };
    let status = response.status();
    let bytes = to_bytes(response.into_body(), usize::MAX).await;
    let foreign = |error| {
        let message = format!("The answer ({status}) is not from this version of Weir: {error}");
        Problem::new(ProblemCode::Internal, message)
    };
    Ok(serde_json::from_slice(&bytes.map_err(|error| unreached(error.into()))?).map_err(foreign)?)
}

impl Transport {
    async fn send(&self, method: Method, route: &str, body: Vec<u8>) -> anyhow::Result<Response> {
        match self {
            Self::InProcess(api, _) => {
                let request =
                    Request::builder().method(method).uri(route).body(Body::from(body))?;
                Ok(api.clone().oneshot(request).await?)
            }
            Self::Http { http, console, token } => {
                let mut request =
                    http.request(method, format!("{console}/api/v1{route}")).body(body);
                if let Some(token) = token {
                    request = request.bearer_auth(token);
                }
                let response = request.header("content-type", "application/json").send().await?;
                Ok(Response::<reqwest::Body>::from(response).map(Body::new))
            }
        }
    }
}

/// Any text as one segment of a path.
pub fn segment(text: &str) -> String {
    utf8_percent_encode(&weir_shared::api::into_route(text), NON_ALPHANUMERIC).to_string()
}

/// A list's filters as the query of a route.
pub fn query_string(filters: &impl Serialize) -> Result<String, Invalid> {
    serde_urlencoded::to_string(filters).map_err(|error| Invalid::new("--search", error))
}

/// A console's address with no slash at its end, for a path to follow.
pub fn home(console: &reqwest::Url) -> String {
    console.origin().ascii_serialization() + console.path().trim_end_matches('/')
}

pub fn unwritable(error: io::Error) -> Problem {
    Problem::new(ProblemCode::Internal, format!("Cannot write: {error}"))
}

pub fn unreached(error: anyhow::Error) -> Problem {
    Problem::new(ProblemCode::Internal, format!("Cannot reach the console: {error:#}"))
}

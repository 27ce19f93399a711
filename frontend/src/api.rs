//! Calls to the server. Whatever goes wrong becomes a [`Problem`].

use gloo_net::http::Request;
use leptos::prelude::Track;
use serde::{Serialize, de::DeserializeOwned};
use web_sys::AbortSignal;
use weir_shared::api::{Problem, ProblemCode};

use crate::{
    address,
    console::{cluster, console},
};

#[derive(Clone, PartialEq)]
pub struct Call {
    url: String,
    /// JSON, for a POST.
    body: Option<String>,
}

impl Call {
    pub fn get(url: String) -> Self {
        Self { url, body: None }
    }

    pub fn post(url: String, body: &impl Serialize) -> Self {
        Self { url, body: Some(serde_json::to_string(body).unwrap_or_default()) }
    }

    /// A POST whose address says it all.
    pub fn act(parts: &[&str]) -> Self {
        Self { url: address::api(parts), body: Some("{}".into()) }
    }

    /// Reads something of the cluster that the page is about.
    pub fn cluster(parts: &[&str], query: &[(&str, &str)]) -> Self {
        Self::get(address::with_query(address::cluster_api(&cluster(), parts), query))
    }

    /// The first rows of one of the cluster's lists that match `search`.
    pub fn search(list: &str, search: &str, limit: usize) -> Self {
        Self::cluster(&[list], &[("search", search), ("limit", &limit.to_string())])
    }

    /// The same call, made again by a [`Remote`](crate::remote::Remote) after each read of Kafka.
    pub fn live(self) -> Option<Self> {
        console().cluster_read.track();
        Some(self)
    }

    pub async fn send<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        parse(&self.text(None).await?)
    }

    pub async fn text(&self, abort: Option<&AbortSignal>) -> Result<String, Problem> {
        let unreachable = |_| {
            let message = "Weir's server did not answer. Check that it is running and reachable.";
            Problem::new(ProblemCode::Internal, message)
        };
        let request = match &self.body {
            None => Request::get(&self.url).abort_signal(abort).build(),
            Some(body) => Request::post(&self.url)
                .abort_signal(abort)
                .header("Content-Type", "application/json")
                .body(body),
        };
        let response = request.map_err(unreachable)?.send().await.map_err(unreachable)?;
        let text = response.text().await.map_err(unreachable)?;
        if response.ok() {
            return Ok(text);
        }
        Err(weir_shared::json::from_str(&text).unwrap_or_else(|_| {
            let status = response.status();
            let message = format!("Weir's server, or a proxy before it, answered HTTP {status}.");
            Problem::new(ProblemCode::Internal, message)
        }))
    }
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Problem> {
    weir_shared::json::from_str(text).map_err(unreadable)
}

fn unreadable(error: serde_json::Error) -> Problem {
    let message = format!(
        "The server's answer could not be read ({error}). If Weir was upgraded, reload the page."
    );
    Problem::new(ProblemCode::Internal, message)
}

//! Calls to the server. Whatever goes wrong becomes a [`Problem`].

use std::mem;

use gloo_net::http::{Request, Response};
use js_sys::{Reflect, Uint8Array};
use leptos::prelude::Track;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortSignal, ReadableStreamDefaultReader};
use weir_shared::api::{Problem, ProblemCode};

use crate::{
    address,
    console::{cluster, console},
    key,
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
        // A JavaScript string would be copied in letter by letter, as slowly as it is parsed.
        let bytes = self.response(abort).await?.binary().await.ok();
        bytes.and_then(|bytes| String::from_utf8(bytes).ok()).ok_or_else(unreachable)
    }

    /// Hands each line of the answer to `each` as it comes. The next is read only afterwards, so a
    /// page that cannot keep up slows the server down.
    pub async fn lines(
        &self,
        abort: &AbortSignal,
        each: &dyn Fn(&str) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let body = self.response(Some(abort)).await?.body().ok_or_else(unreachable)?;
        let reader: ReadableStreamDefaultReader = body.get_reader().unchecked_into();
        let mut line = Vec::new();
        loop {
            let read = JsFuture::from(reader.read()).await.ok().filter(|_| !abort.aborted());
            let chunk = read.and_then(|read| Reflect::get(&read, &"value".into()).ok());
            let Ok(chunk) = chunk.ok_or_else(unreachable)?.dyn_into::<Uint8Array>() else {
                return Ok(());
            };
            for byte in chunk.to_vec() {
                match byte {
                    b'\n' if line.is_empty() => {}
                    b'\n' => each(&String::from_utf8_lossy(&mem::take(&mut line)))?,
                    _ => line.push(byte),
                }
            }
        }
    }

    async fn response(&self, abort: Option<&AbortSignal>) -> Result<Response, Problem> {
        let url = key::signed(self.url.clone());
        let request = match &self.body {
            None => Request::get(&url).abort_signal(abort).build(),
            Some(body) => Request::post(&url)
                .abort_signal(abort)
                .header("Content-Type", "application/json")
                .body(body),
        };
        let failed = |_| unreachable();
        let response = request.map_err(failed)?.send().await.map_err(failed)?;
        if response.ok() {
            return Ok(response);
        }
        let text = response.text().await.map_err(failed)?;
        Err(weir_shared::json::from_str(&text).unwrap_or_else(|_| {
            let status = response.status();
            let message = format!("Weir's server, or a proxy before it, answered HTTP {status}.");
            Problem::new(ProblemCode::Internal, message)
        }))
    }
}

fn unreachable() -> Problem {
    let message = "Weir's server did not answer. Check that it is running and reachable.";
    Problem::new(ProblemCode::Internal, message)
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

//! An OAuth token endpoint for client credentials, whose signed tokens the brokers verify.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use axum::extract::{Form, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use openssl::hash::MessageDigest;
use openssl::pkey::{PKey, Private};
use openssl::rsa::Rsa;
use openssl::sign::Signer;
use serde_json::{Value, json};

use super::PASSWORD;
use crate::port::Port;

pub const AUDIENCE: &str = "kafka";
pub const ISSUER: &str = "weir-tests";

/// Gives a token to any client id whose secret is [`PASSWORD`]. An id such as `admin.rotation`
/// gets the principal before the dot, so that each test can have a client of its own.
pub struct TokenEndpoint {
    issuer: Arc<Issuer>,
    port: Port,
}

impl TokenEndpoint {
    pub fn url(&self) -> String {
        format!("http://{}/token", self.port)
    }

    /// How many requests have named this client, refused ones included.
    pub fn requests(&self, client: &str) -> usize {
        self.issuer.clients().get(client).map_or(0, |client| client.scopes.len())
    }

    /// The scope that each of those requests asked for.
    pub fn scopes(&self, client: &str) -> Vec<Option<String>> {
        self.issuer.clients().get(client).map(|client| client.scopes.clone()).unwrap_or_default()
    }

    /// Makes this client's tokens last so long, in whole seconds, and not an hour.
    pub fn set_lifetime(&self, client: &str, lifetime: Duration) {
        self.issuer.clients().entry(client.to_owned()).or_default().lifetime = Some(lifetime);
    }

    pub(super) fn keys_url(&self) -> String {
        format!("http://{}/keys", self.port)
    }

    /// Serves until the process ends.
    pub(super) fn start() -> Result<Self> {
        let rsa = Rsa::generate(2048)?;
        let [n, e] = [rsa.n(), rsa.e()].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_vec()));
        let keys = json!({ "keys": [{ "kty": "RSA", "kid": ISSUER, "n": n, "e": e }] });
        let issuer = Arc::new(Issuer { key: PKey::from_rsa(rsa)?, clients: Mutex::default() });
        let routes = Router::new()
            .route("/keys", get(Json(keys)))
            .route("/token", post(token))
            .with_state(Arc::clone(&issuer));

        let port = Port::free()?;
        let listener = TcpListener::bind(port.to_string())?;
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let serve =
            async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await };
        thread::spawn(move || runtime.block_on(serve));
        Ok(Self { issuer, port })
    }
}

struct Issuer {
    key: PKey<Private>,
    clients: Mutex<HashMap<String, Client>>,
}

#[derive(Default)]
struct Client {
    scopes: Vec<Option<String>>,
    lifetime: Option<Duration>,
}

impl Issuer {
    fn clients(&self) -> MutexGuard<'_, HashMap<String, Client>> {
        self.clients.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sign(&self, subject: &str, seconds: u64) -> Result<String> {
        let now = UNIX_EPOCH.elapsed()?.as_secs();
        let head = json!({ "alg": "RS256", "typ": "JWT", "kid": ISSUER });
        let claims = json!({
            "sub": subject, "iss": ISSUER, "aud": AUDIENCE, "iat": now, "exp": now + seconds,
        });
        let text = [head, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        let text = text.join(".");
        let mut signer = Signer::new(MessageDigest::sha256(), &self.key)?;
        let signature = signer.sign_oneshot_to_vec(text.as_bytes())?;
        Ok(format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

async fn token(
    State(issuer): State<Arc<Issuer>>,
    headers: HeaderMap,
    Form(form): Form<HashMap<String, String>>,
) -> Result<Json<Value>, (StatusCode, Json<Value>)> {
    let refusal = |status, error: &str| (status, Json(json!({ "error": error })));
    let (id, secret) = basic_credentials(&headers).unwrap_or_default();
    let mut clients = issuer.clients();
    let client = clients.entry(id.clone()).or_default();
    client.scopes.push(form.get("scope").cloned());
    if secret != PASSWORD {
        return Err(refusal(StatusCode::UNAUTHORIZED, "invalid_client"));
    }
    if form.get("grant_type").is_none_or(|grant| grant != "client_credentials") {
        return Err(refusal(StatusCode::BAD_REQUEST, "unsupported_grant_type"));
    }
    let seconds = client.lifetime.map_or(3600, |lifetime| lifetime.as_secs());
    let token = issuer.sign(id.split('.').next().unwrap_or_default(), seconds);
    let token = token.map_err(|_| refusal(StatusCode::INTERNAL_SERVER_ERROR, "server_error"))?;
    Ok(Json(json!({ "access_token": token, "token_type": "Bearer", "expires_in": seconds })))
}

fn basic_credentials(headers: &HeaderMap) -> Option<(String, String)> {
    let encoded = headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Basic ")?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    pair.split_once(':').map(|(id, secret)| (id.to_owned(), secret.to_owned()))
}

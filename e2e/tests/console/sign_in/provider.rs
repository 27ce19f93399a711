//! An OIDC provider that says whatever a test wants, right or wrong. The browser tests use a real
//! one.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{Form, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use openssl::hash::MessageDigest;
use openssl::pkey::{PKey, Private};
use openssl::rsa::Rsa;
use openssl::sha::sha256;
use openssl::sign::Signer;
use tokio::runtime::{Builder, Runtime};
use weir_e2e::Port;

use crate::support::*;

pub const CLIENT_SECRET: &str = "client-secret-5d1e";

pub struct Provider {
    pub port: Port,
    books: Shared,
    _runtime: Runtime,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Books>>);

pub struct Books {
    pub issuer: String,
    pub published: Key,
    pub signing: Key,
    pub userinfo: Value,
    /// The PKCE challenge and the ID token's claims of each code that is still good.
    codes: HashMap<String, (String, Value)>,
}

#[derive(Clone)]
pub struct Key(PKey<Private>);

impl Provider {
    pub fn start(port: Port) -> Result<Self> {
        let (issuer, key) = (format!("http://{port}"), Key::new()?);
        let (userinfo, codes) = (json!({}), HashMap::new());
        let books = Books { issuer, published: key.clone(), signing: key, userinfo, codes };
        let books = Shared(Arc::new(Mutex::new(books)));
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(discovery))
            .route("/keys", get(async |books: State<Shared>| Json(books.open().published.set())))
            .route(
                "/userinfo",
                get(async |books: State<Shared>| Json(books.open().userinfo.clone())),
            )
            .route("/token", post(token))
            .with_state(books.clone());
        let listener = TcpListener::bind(port.to_string())?;
        listener.set_nonblocking(true)?;
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        runtime.spawn(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
        });
        Ok(Self { port, books, _runtime: runtime })
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.open()
    }

    /// Grants the request at `address`, with `claims` added to or in place of the right ones, and
    /// gives the callback's query.
    pub fn grant(&self, address: &str, claims: &Value) -> Result<String> {
        let asked =
            axum::extract::Query::<HashMap<String, String>>::try_from_uri(&address.parse()?)?;
        assert_eq!([&asked["response_type"], &asked["code_challenge_method"]], ["code", "S256"]);
        let (mut books, now, code) = (self.books(), now() / 1000, unique("code"));
        let mut all = json!({
            "iss": books.issuer, "aud": "weir", "sub": "1", "nonce": asked["nonce"], "iat": now,
            "exp": now + 60, "email": "operator@example.com", "email_verified": true,
            "groups": ["platform"],
        });
        for (name, value) in claims.as_object().into_iter().flatten() {
            all[name] = value.clone();
        }
        books.codes.insert(code.clone(), (asked["code_challenge"].clone(), all));
        Ok(format!("code={code}&state={}&session_state=x", asked["state"]))
    }
}

impl Shared {
    fn open(&self) -> MutexGuard<'_, Books> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn discovery(books: State<Shared>) -> Json<Value> {
    let issuer = books.open().issuer.clone();
    let at = |path| format!("{issuer}/{path}");
    Json(json!({
        "issuer": issuer, "authorization_endpoint": at("authorize"), "token_endpoint": at("token"),
        "userinfo_endpoint": at("userinfo"), "jwks_uri": at("keys"),
        "response_types_supported": ["code"], "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["RS256", "none"],
    }))
}

async fn token(
    books: State<Shared>,
    headers: HeaderMap,
    Form(form): Form<HashMap<String, String>>,
) -> (StatusCode, Json<Value>) {
    let mut books = books.open();
    let client = format!("Basic {}", BASE64_STANDARD.encode(format!("weir:{CLIENT_SECRET}")));
    let proof = BASE64_URL_SAFE_NO_PAD.encode(sha256(form["code_verifier"].as_bytes()));
    match books.codes.remove(&form["code"]) {
        Some((challenge, claims)) if challenge == proof && headers["authorization"] == client => {
            let id_token = books.signing.sign(&claims).expect("the token is signed");
            let tokens =
                json!({ "access_token": "a", "token_type": "Bearer", "id_token": id_token });
            (StatusCode::OK, Json(tokens))
        }
        _ => (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_grant" }))),
    }
}

impl Key {
    pub fn new() -> Result<Self> {
        Ok(Self(PKey::from_rsa(Rsa::generate(2048)?)?))
    }

    fn set(&self) -> Value {
        let rsa = self.0.rsa().expect("it is an RSA key");
        let [n, e] = [rsa.n(), rsa.e()].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_vec()));
        json!({ "keys": [{ "kty": "RSA", "n": n, "e": e }] })
    }

    /// A claim `alg` sets the header's.
    fn sign(&self, claims: &Value) -> Result<String> {
        let head = json!({ "alg": claims["alg"].as_str().unwrap_or("RS256") });
        let text = [&head, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        let (text, mut signer) = (text.join("."), Signer::new(MessageDigest::sha256(), &self.0)?);
        let signature = signer.sign_oneshot_to_vec(text.as_bytes())?;
        Ok(format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

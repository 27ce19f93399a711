//! One supply of bearer tokens for all of a cluster's connections, librdkafka's included.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use tokio::{
    sync::{Mutex as AsyncMutex, OwnedMutexGuard},
    task::spawn_blocking,
    time::timeout,
};

use super::oauth::Endpoint;
use crate::kafka::properties::read_text;

/// Below the wait for a broker, so that a slow issuer is named as the cause.
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// An issuer that has failed is left alone for this long.
const PAUSE: Duration = Duration::from_secs(2);
/// For a token that does not say when it expires.
const ASSUMED_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
/// A token is not sent this near its end, or the session would end under its first request.
const LAST_MOMENTS: SignedDuration = SignedDuration::from_secs(5);

pub struct Tokens {
    issuer: Issuer,
    token: Mutex<Option<Token>>,
    /// Held while a token is fetched, so that many new connections cost one request.
    fetching: Arc<AsyncMutex<LastFailure>>,
}

type LastFailure = Option<(String, Instant)>;

pub enum Issuer {
    Endpoint(Box<Endpoint>),
    /// Locked while it is read, so that a stalled disk holds one thread and no more.
    File(Arc<AsyncMutex<PathBuf>>),
    #[cfg(feature = "msk-iam")]
    Msk(Box<super::msk::Msk>),
}

#[derive(Clone)]
pub struct Token {
    pub value: SecretString,
    pub expires_at: Timestamp,
    renew_at: Timestamp,
    usable_until: Timestamp,
}

impl Tokens {
    pub fn new(issuer: Issuer) -> Self {
        Self { issuer, token: Mutex::default(), fetching: Arc::default() }
    }

    /// Waits for the issuer only if there is no token to use. A renewal is a task of its own, so
    /// that its result is kept even if the caller gives up.
    pub async fn get(self: &Arc<Self>) -> Result<Token, String> {
        let usable = self.token.lock().clone().filter(|one| Timestamp::now() < one.usable_until);
        let Some(token) = usable else {
            let renewal = self.clone().renew(self.fetching.clone().lock_owned().await);
            return tokio::spawn(renewal).await.map_err(|error| error.to_string())?;
        };
        if token.is_due()
            && let Ok(turn) = self.fetching.clone().try_lock_owned()
        {
            tokio::spawn(self.clone().renew(turn));
        }
        Ok(token)
    }

    /// After a broker has rejected a token: its issuer may have changed keys. A newer one stays.
    pub fn discard(&self, rejected: &SecretString) {
        self.token.lock().take_if(|token| token.value.expose_secret() == rejected.expose_secret());
    }

    pub fn remedy(&self) -> &'static str {
        match self.issuer {
            Issuer::Endpoint(_) | Issuer::File(_) => {
                "check that the broker expects its issuer, audience and scope"
            }
            #[cfg(feature = "msk-iam")]
            Issuer::Msk(_) => "check that the IAM policy allows kafka-cluster:Connect",
        }
    }

    async fn renew(
        self: Arc<Self>,
        mut failure: OwnedMutexGuard<LastFailure>,
    ) -> Result<Token, String> {
        // Whoever had the turn before may have settled it.
        if let Some(token) = self.token.lock().clone().filter(|token| !token.is_due()) {
            return Ok(token);
        }
        if let Some((cause, _)) = failure.clone().filter(|(_, at)| at.elapsed() < PAUSE) {
            return Err(cause);
        }
        let issued = self.issue().await;
        match &issued {
            Ok(token) => *self.token.lock() = Some(token.clone()),
            Err(cause) => *failure = Some((cause.clone(), Instant::now())),
        }
        issued
    }

    async fn issue(&self) -> Result<Token, String> {
        let issued = async {
            match &self.issuer {
                Issuer::Endpoint(endpoint) => endpoint.token().await,
                Issuer::File(path) => {
                    let path = path.clone().lock_owned().await;
                    let text = spawn_blocking(move || read_text(&path)).await;
                    Token::new(text.map_err(|error| error.to_string())??.trim(), None)
                }
                #[cfg(feature = "msk-iam")]
                Issuer::Msk(msk) => msk.token().await,
            }
        };
        let late = |_| format!("the issuer of tokens gave none within {} s", TIME_LIMIT.as_secs());
        timeout(TIME_LIMIT, issued).await.map_err(late)?
    }
}

impl Issuer {
    pub fn file(path: PathBuf) -> Self {
        Self::File(Arc::new(path.into()))
    }
}

impl Token {
    /// Expires after `lifetime` or, if it is a JWT, when it says: whichever is sooner.
    pub fn new(value: &str, lifetime: Option<SignedDuration>) -> Result<Self, String> {
        if value.is_empty() || !value.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("the token is empty, or has characters that no token has".into());
        }
        let now = Timestamp::now();
        let ends = lifetime.and_then(|lifetime| now.checked_add(lifetime).ok());
        let ends = ends.into_iter().chain(claimed_expiry(value)).min();
        let expires_at = ends.unwrap_or(now + ASSUMED_LIFETIME);
        if expires_at <= now {
            return Err(format!("the newest token expired at {expires_at}; check the clocks"));
        }
        let life = now.duration_until(expires_at);
        // Sooner than the four fifths at which sessions and librdkafka ask for another.
        let renew_at = now + life / 3 * 2;
        let usable_until = expires_at - LAST_MOMENTS.min(life / 10);
        Ok(Self { value: value.into(), expires_at, renew_at, usable_until })
    }

    fn is_due(&self) -> bool {
        self.renew_at <= Timestamp::now()
    }
}

/// Only to know when to renew. It is the broker that verifies the token.
fn claimed_expiry(jwt: &str) -> Option<Timestamp> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(jwt.split('.').nth(1)?).ok()?;
    let claims: serde_json::Value = serde_json::from_slice(&claims).ok()?;
    Timestamp::from_second(claims["exp"].as_f64()? as i64).ok()
}

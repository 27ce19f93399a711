//! One supply of bearer tokens for all of a cluster's connections, librdkafka's included.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::{SignedDuration, Timestamp};
use secrecy::SecretString;
use tokio::{sync::Mutex, time::timeout};

use super::oauth::Endpoint;
use crate::kafka::properties::read_text;

/// Below the wait for a broker, so that a slow issuer is named as the cause.
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// An issuer that has failed is left alone for this long.
const PAUSE: Duration = Duration::from_secs(2);
/// For a token that does not say when it expires.
const ASSUMED_LIFETIME: SignedDuration = SignedDuration::from_mins(5);

pub struct Tokens {
    issuer: Issuer,
    /// Held while a token is fetched, so that many new connections cost one request.
    state: Mutex<State>,
}

pub enum Issuer {
    Endpoint(Box<Endpoint>),
    File(PathBuf),
    #[cfg(feature = "msk-iam")]
    Msk(Box<super::msk::Msk>),
}

#[derive(Clone)]
pub struct Token {
    pub value: SecretString,
    pub expires_at: Timestamp,
    renew_at: Timestamp,
}

#[derive(Default)]
struct State {
    token: Option<Token>,
    failure: Option<(String, Instant)>,
}

impl Tokens {
    pub fn new(issuer: Issuer) -> Self {
        Self { issuer, state: Mutex::default() }
    }

    /// Renews a token well before it expires, and keeps using it while its issuer is down.
    pub async fn get(&self) -> Result<Token, String> {
        let mut state = self.state.lock().await;
        if let Some(token) = state.token.clone().filter(|one| Timestamp::now() < one.renew_at) {
            return Ok(token);
        }
        let cause = match state.failure.clone().filter(|(_, at)| at.elapsed() < PAUSE) {
            Some((cause, _)) => cause,
            None => match self.issue().await {
                Ok(token) => return Ok(state.token.insert(token).clone()),
                Err(cause) => state.failure.insert((cause, Instant::now())).0.clone(),
            },
        };
        state.token.clone().filter(|token| Timestamp::now() < token.expires_at).ok_or(cause)
    }

    /// After a broker has rejected the token: its issuer may have changed keys.
    pub async fn discard(&self) -> Option<Token> {
        self.state.lock().await.token.take()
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

    async fn issue(&self) -> Result<Token, String> {
        let issued = async {
            match &self.issuer {
                Issuer::Endpoint(endpoint) => endpoint.token().await,
                Issuer::File(path) => Token::new(read_text(path)?.trim(), None),
                #[cfg(feature = "msk-iam")]
                Issuer::Msk(msk) => msk.token().await,
            }
        };
        let late = |_| format!("the issuer of tokens gave none within {} s", TIME_LIMIT.as_secs());
        timeout(TIME_LIMIT, issued).await.map_err(late)?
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
        // Sooner than the four fifths at which sessions and librdkafka ask for another.
        let renew_at = now + now.duration_until(expires_at) / 3 * 2;
        Ok(Self { value: value.into(), expires_at, renew_at })
    }
}

/// Only to know when to renew. It is the broker that verifies the token.
fn claimed_expiry(jwt: &str) -> Option<Timestamp> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(jwt.split('.').nth(1)?).ok()?;
    let claims: serde_json::Value = serde_json::from_slice(&claims).ok()?;
    Timestamp::from_second(claims["exp"].as_f64()? as i64).ok()
}

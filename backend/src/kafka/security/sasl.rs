//! Signing in to a broker. The same exchange renews a session on a connection that is in use.

use std::{
    ops::RangeInclusive,
    time::{Duration, Instant},
};

use kafka_protocol::{
    ResponseError,
    messages::{SaslAuthenticateRequest, SaslHandshakeRequest, SaslHandshakeResponse},
};
use openssl::{hash::MessageDigest, pkcs5::pbkdf2_hmac};
use rsasl::{
    callback::{Context, Request, SessionCallback, SessionData},
    mechanisms::scram::properties::{Iterations, Salt, SaltedPassword},
    prelude::{Mechname, SASLClient, SASLConfig, Session, SessionError},
    property::{AuthId, OAuthBearerKV, OAuthBearerToken, Password},
};
use secrecy::{ExposeSecret, SecretString};

use super::{Credentials, Protocol, Sasl};
use crate::kafka::{
    connection::Connection,
    failure::{Failure, Outcome, Stage},
    properties::shown,
    wire,
};

/// What Kafka stores. With fewer, a false broker would get a proof that is cheap to crack; with
/// more, it could hold a thread.
const ITERATIONS: RangeInclusive<u32> = 4096..=16384;

impl Sasl {
    /// Gives the time from which to sign in again, if the broker limits the session.
    pub async fn sign_in(
        &self,
        connection: &mut Connection,
        protocol: Protocol,
    ) -> Outcome<Option<Instant>> {
        let address = connection.address.clone();
        let denied = |what: String| Failure::new(Stage::Denied, format!("{address} {what}"));
        let broke = |_| denied(format!("does not answer as {} requires", self.mechanism));
        let (mut session, secret) =
            self.session().await.map_err(|cause| Failure::new(Stage::Denied, cause))?;

        let offer = handshake(connection, self.mechanism).await?;
        match ResponseError::try_from_code(offer.error_code) {
            None => {}
            Some(ResponseError::UnsupportedSaslMechanism) => {
                let (ours, theirs) = (self.mechanism, names(&offer));
                return Err(denied(format!(
                    "does not offer {ours}; set sasl.mechanism to {theirs}"
                )));
            }
            Some(_) => {
                let other = protocol.with_sasl(false).name();
                return Err(denied(format!(
                    "does not expect SASL; use its SASL port, or security.protocol={other}"
                )));
            }
        }

        let version = connection.version::<SaslAuthenticateRequest>(1..=2)?;
        let mut message = Vec::new();
        let mut state = session.step(None, &mut message).map_err(broke)?;
        loop {
            let sent_at = Instant::now();
            let request = SaslAuthenticateRequest::default()
                .with_auth_bytes(std::mem::take(&mut message).into());
            let reply = connection.send(request, version).await.map_err(Failure::unreached)?;
            // OAUTHBEARER says no with a challenge, whose answer would only bring the error code.
            let is_bearer = matches!(self.credentials, Credentials::Bearer { .. });
            if reply.error_code != 0 || is_bearer && !reply.auth_bytes.is_empty() {
                let challenge = String::from_utf8_lossy(&reply.auth_bytes);
                let said = reply.error_message.as_deref().filter(|text| !text.is_empty());
                return Err(denied(self.rejection(&secret, said.unwrap_or(&challenge))));
            }
            if state.is_running() {
                state = session.step(Some(&reply.auth_bytes), &mut message).map_err(broke)?;
            }
            if state.is_finished() && message.is_empty() {
                let lifetime = u64::try_from(reply.session_lifetime_ms).ok().filter(|ms| *ms > 0);
                let trusted = lifetime.map(|ms| Duration::from_millis(ms / 5 * 4));
                return Ok(trusted.and_then(|trusted| sent_at.checked_add(trusted)));
            }
        }
    }

    /// A new exchange, and the password or token that it uses.
    pub(super) async fn session(&self) -> Result<(Session, SecretString), String> {
        let mechanism = self.mechanism;
        let (user, secret, extensions) = match &self.credentials {
            Credentials::Password { user, password } => (user.clone(), password.clone(), vec![]),
            Credentials::Bearer { tokens, extensions } => {
                (String::new(), tokens.get().await?.value, extensions.clone())
            }
        };
        let answers = Answers { mechanism, user, secret: secret.clone(), extensions };
        let name = Mechname::parse(mechanism.as_bytes()).map_err(|error| error.to_string())?;
        let config = SASLConfig::builder().with_defaults().with_callback(answers);
        let session = config.and_then(|config| SASLClient::new(config).start_suggested(&[name]));
        Ok((session.map_err(|error| error.to_string())?, secret))
    }

    pub(super) fn rejection(&self, sent: &SecretString, said: &str) -> String {
        match &self.credentials {
            Credentials::Password { user, .. } => format!(
                "rejects the {} password of \"{}\"; check the user name and the password",
                self.mechanism,
                user.escape_debug()
            ),
            Credentials::Bearer { tokens, .. } => {
                tokens.discard(sent);
                let said = said.replace(sent.expose_secret(), "(not shown)");
                let said: String = said.chars().filter(|c| !c.is_control()).take(200).collect();
                format!("rejects the token ({said}); {}", tokens.remedy())
            }
        }
    }
}

/// The mechanisms that a broker offers, if it insists on SASL.
pub async fn mechanisms_of(connection: &mut Connection) -> Option<String> {
    let offer = handshake(connection, "").await.ok()?;
    (offer.error_code == ResponseError::UnsupportedSaslMechanism.code()).then(|| names(&offer))
}

async fn handshake(connection: &mut Connection, mechanism: &str) -> Outcome<SaslHandshakeResponse> {
    let version = connection.version::<SaslHandshakeRequest>(1..=1)?;
    let request = SaslHandshakeRequest::default().with_mechanism(wire::text(mechanism));
    connection.send(request, version).await.map_err(Failure::unreached)
}

fn names(offer: &SaslHandshakeResponse) -> String {
    itertools::join(offer.mechanisms.iter().map(|name| shown(name)), " or ")
}

/// What the mechanisms ask for.
struct Answers {
    mechanism: &'static str,
    user: String,
    /// The password or the token.
    secret: SecretString,
    extensions: Vec<(String, String)>,
}

impl SessionCallback for Answers {
    fn callback(
        &self,
        _: &SessionData,
        context: &Context,
        request: &mut Request,
    ) -> Result<(), SessionError> {
        let secret = self.secret.expose_secret();
        if request.is::<SaltedPassword>()
            && let Some(salt) = context.get_ref::<Salt>()
            && let Some(&iterations) = context.get_ref::<Iterations>()
        {
            // OpenSSL does this several times faster than rsasl, and every connection pays for it.
            let is_256 = self.mechanism.ends_with("256");
            let digest = if is_256 { MessageDigest::sha256() } else { MessageDigest::sha512() };
            let mut salted = vec![0; digest.size()];
            if !ITERATIONS.contains(&iterations)
                || pbkdf2_hmac(secret.as_bytes(), salt, iterations as usize, digest, &mut salted)
                    .is_err()
            {
                return Err(SessionError::MutualAuthenticationFailed);
            }
            request.satisfy::<SaltedPassword>(&salted)?;
        }
        let extensions: Vec<_> = self.extensions.iter().map(|(k, v)| (&**k, &**v)).collect();
        request
            .satisfy::<AuthId>(&self.user)?
            .satisfy::<Password>(secret.as_bytes())?
            .satisfy::<OAuthBearerToken>(secret)?
            .satisfy::<OAuthBearerKV>(&extensions)?;
        Ok(())
    }
}

//! The secured listeners, and the nodes' settings for them.

use std::path::Path;
use std::time::Duration;

use super::tokens::{AUDIENCE, ISSUER};
use super::{PASSWORD, SUPER_USER};
use crate::port::Port;

/// How long a session lasts on [`Listener::SaslTls`].
pub const REAUTHENTICATE_AFTER: Duration = Duration::from_secs(3);

/// Those with TLS are advertised as `localhost`, the only name in the brokers' certificate, so
/// reaching them as `127.0.0.1` is a mismatch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listener {
    /// Only the broker shows a certificate.
    Tls,
    /// The client must show one too.
    MutualTls,
    /// PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 and OAUTHBEARER, without TLS.
    Sasl,
    /// The same with TLS, and with sessions that end after [`REAUTHENTICATE_AFTER`].
    SaslTls,
}

impl Listener {
    pub const ALL: [Self; 4] = [Self::Tls, Self::MutualTls, Self::Sasl, Self::SaslTls];

    /// Its `security.protocol`.
    pub fn protocol(self) -> &'static str {
        match self {
            Self::Tls | Self::MutualTls => "SSL",
            Self::Sasl => "SASL_PLAINTEXT",
            Self::SaslTls => "SASL_SSL",
        }
    }

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_uppercase()
    }

    pub(crate) fn address(self, port: &Port) -> String {
        if self == Self::Sasl { port.to_string() } else { format!("localhost:{}", port.number()) }
    }

    fn prefix(self) -> String {
        format!("listener.name.{}", self.name().to_lowercase())
    }
}

/// `identity` holds the brokers' key and certificate, and `keys_url` serves the tokens' key.
pub fn settings(
    authority: &Path,
    identity: &Path,
    keys_url: &str,
    users: impl Iterator<Item = String>,
) -> String {
    const SECURITY: &str = "org.apache.kafka.common.security";
    let users: String = users.map(|user| format!(r#" user_{user}="{PASSWORD}""#)).collect();
    let mechanisms = [Listener::Sasl, Listener::SaslTls].map(Listener::prefix).map(|prefix| {
        format!(
            "{prefix}.plain.sasl.jaas.config={SECURITY}.plain.PlainLoginModule required{users};
{prefix}.scram-sha-256.sasl.jaas.config={SECURITY}.scram.ScramLoginModule required;
{prefix}.scram-sha-512.sasl.jaas.config={SECURITY}.scram.ScramLoginModule required;
{prefix}.oauthbearer.sasl.jaas.config={SECURITY}.oauthbearer.OAuthBearerLoginModule required;
{prefix}.oauthbearer.sasl.server.callback.handler.class=\
{SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler
"
        )
    });
    format!(
        "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:{SUPER_USER}
# Each listener has this many threads.
num.network.threads=2

ssl.truststore.type=PEM
ssl.truststore.location={authority}
ssl.keystore.type=PEM
ssl.keystore.location={identity}
ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/
{mutual}.ssl.client.auth=required

sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
sasl.oauthbearer.jwks.endpoint.url={keys_url}
sasl.oauthbearer.expected.audience={AUDIENCE}
sasl.oauthbearer.expected.issuer={ISSUER}
sasl.oauthbearer.clock.skew.seconds=0
{short}.connections.max.reauth.ms={session}
{mechanisms}",
        authority = authority.display(),
        identity = identity.display(),
        mutual = Listener::MutualTls.prefix(),
        short = Listener::SaslTls.prefix(),
        session = REAUTHENTICATE_AFTER.as_millis(),
        mechanisms = mechanisms.concat(),
    )
}

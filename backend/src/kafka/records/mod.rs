//! The client for records, which is librdkafka, on the admin client's settings.
//!
//! `scan` is the one way to read records. It borrows from `consumers`, and `gears` bounds how
//! much they fetch at once.

mod consumers;
mod gears;
mod produce;
mod raw;
mod reading;
mod scan;
mod spans;

use std::{
    error::Error,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rdkafka::{
    ClientConfig, ClientContext,
    client::OAuthToken,
    config::FromClientConfigAndContext,
    consumer::{BaseConsumer, Consumer, ConsumerContext},
    error::{KafkaError, RDKafkaErrorCode},
};
use secrecy::ExposeSecret;
use tokio::runtime::Handle;

pub(super) use self::consumers::Consumers;
pub use weir_shared::backup::Span;

pub use self::{
    produce::{Outgoing, Packing, Producer, Stalled},
    raw::{BadHeader, Raw},
    scan::{Flow, Isolation, Pace, Scan, ScanError, Scanner, Seen},
};
use super::{
    ConnectionSettings,
    connection::CLIENT_ID,
    round::TIME_LIMIT,
    security::{Certificates, Credentials, Sasl, Security, Tls},
};

/// Makes a client with the certificates as they are now. Make, poll and drop it on a blocking
/// thread of the runtime. It gets its tokens only while it is polled.
pub fn client<T: FromClientConfigAndContext<Context>>(
    settings: &ConnectionSettings,
    own: &[(&str, &str)],
) -> Result<T, String> {
    let security = &settings.security;
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", settings.bootstrap())
        .set("security.protocol", security.protocol.name())
        .set("client.id", CLIENT_ID)
        .set("allow.auto.create.topics", "false")
        .set("enable.metrics.push", "false")
        .set("socket.nagle.disable", "true");
    for (key, value) in own {
        config.set(*key, *value);
    }
    if let Some(tls) = &security.tls {
        set_tls(&mut config, tls).map_err(|error| error.to_string())?;
    }
    if let Some(sasl) = &security.sasl {
        set_sasl(&mut config, sasl)?;
    }
    let context = Context {
        security: security.clone(),
        runtime: Handle::current(),
        trouble: Mutex::default(),
        last_words: Mutex::default(),
    };
    config.create_with_context(context).map_err(|error| match error {
        // Its own words would include the value.
        KafkaError::ClientConfig(_, _, key, _) => format!("librdkafka refuses the setting {key}"),
        error => error.to_string(),
    })
}

/// Connects and fetches metadata. It names no topic and no group, so it creates and joins nothing.
pub fn check(settings: &ConnectionSettings) -> Result<(), String> {
    let consumer: BaseConsumer<Context> = client(settings, &[])?;
    let (began, mut patience) = (Instant::now(), Duration::from_millis(250));
    loop {
        // Errors and the need for a token arrive only by polling, which a fetch does not do.
        while consumer.poll(Duration::from_millis(10)).is_some() {}
        let trouble = consumer.context().trouble.lock().clone();
        if trouble.is_final || began.elapsed() > TIME_LIMIT {
            return Err(trouble.reason.unwrap_or_else(|| "no broker answers".into()));
        }
        if consumer.fetch_metadata(None, patience).is_ok() {
            return Ok(());
        }
        patience *= 2;
    }
}

fn set_tls(config: &mut ClientConfig, tls: &Tls) -> anyhow::Result<()> {
    let loaded = tls.current();
    let Certificates { trusted, identity } = &loaded.certificates;
    let host_check = if tls.checks_host { "https" } else { "none" };
    config
        .set("enable.ssl.certificate.verification", tls.verifies.to_string())
        .set("ssl.endpoint.identification.algorithm", host_check)
        .extend(tls.ciphers.for_librdkafka()?.map(|(key, value)| (key.into(), value.into())));
    if !trusted.is_empty() {
        config.set("ssl.ca.pem", String::from_utf8(Certificates::pem(trusted)?)?);
    }
    if let Some(identity) = identity {
        config
            .set("ssl.certificate.pem", String::from_utf8(Certificates::pem(identity.chain())?)?)
            .set("ssl.key.pem", String::from_utf8(identity.key.private_key_to_pem_pkcs8()?)?);
    }
    Ok(())
}

fn set_sasl(config: &mut ClientConfig, sasl: &Sasl) -> Result<(), String> {
    config.set("sasl.mechanism", sasl.mechanism);
    match &sasl.credentials {
        Credentials::Password { user, password } => {
            config.set("sasl.username", user).set("sasl.password", password.expose_secret());
        }
        // Without them, a broker might take the token for someone else's.
        Credentials::Bearer { extensions, .. } if !extensions.is_empty() => {
            return Err("OAUTHBEARER extensions are not supported for reading records".into());
        }
        Credentials::Bearer { .. } => {}
    }
    Ok(())
}

pub struct Context {
    security: Arc<Security>,
    runtime: Handle,
    trouble: Mutex<Trouble>,
    /// What librdkafka said of the error that a poll has just returned as a bare code.
    last_words: Mutex<String>,
}

#[derive(Clone, Default)]
struct Trouble {
    reason: Option<String>,
    /// Whether waiting longer is of no use.
    is_final: bool,
}

impl ClientContext for Context {
    const ENABLE_REFRESH_OAUTH_TOKEN: bool = true;

    fn generate_oauth_token(&self, _: Option<&str>) -> Result<OAuthToken, Box<dyn Error>> {
        let credentials = self.security.sasl.as_ref().map(|sasl| &sasl.credentials);
        let Some(Credentials::Bearer { tokens, .. }) = credentials else {
            return Err("the settings name no issuer of tokens".into());
        };
        let token = self.runtime.block_on(tokens.get())?;
        Ok(OAuthToken {
            token: token.value.expose_secret().into(),
            // Only for librdkafka's own log. The broker takes the name from the token.
            principal_name: CLIENT_ID.into(),
            lifetime_ms: token.expires_at.as_millisecond(),
        })
    }

    fn error(&self, error: KafkaError, reason: &str) {
        use RDKafkaErrorCode::{AllBrokersDown, Authentication, SSL};
        reason.clone_into(&mut self.last_words.lock());
        let code = error.rdkafka_error_code();
        let mut trouble = self.trouble.lock();
        if !trouble.is_final && (code != Some(AllBrokersDown) || trouble.reason.is_none()) {
            trouble.reason = Some(reason.into());
        }
        trouble.is_final |= matches!(code, Some(AllBrokersDown | Authentication | SSL));
    }
}

impl ConsumerContext for Context {}

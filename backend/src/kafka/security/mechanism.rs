//! Which SASL mechanism the settings ask for, and with what credentials.

use std::sync::Arc;

use secrecy::SecretString;
use weir_shared::input::Invalid;

use super::{
    Protocol,
    jaas::{self, Jaas},
    oauth,
    tokens::{Issuer, Tokens},
};
use crate::kafka::properties::{Properties, shown, unsupported};

const KEY: &str = "sasl.mechanism";
const OAUTHBEARER: &str = "OAUTHBEARER";
const MSK: &str = "AWS_MSK_IAM";
const MECHANISMS: [&str; 5] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", OAUTHBEARER, MSK];

const MSK_MODULE: &str = "software.amazon.msk.auth.iam.IAMLoginModule";
const MODULES: [&str; 4] = [
    "org.apache.kafka.common.security.plain.PlainLoginModule",
    "org.apache.kafka.common.security.scram.ScramLoginModule",
    "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule",
    MSK_MODULE,
];
const HANDLER_KEYS: [&str; 2] =
    ["sasl.login.callback.handler.class", "sasl.client.callback.handler.class"];
const OAUTH_HANDLERS: [&str; 2] = [
    "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler",
    "org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler",
];
const MSK_HANDLERS: [&str; 2] = [
    "software.amazon.msk.auth.iam.IAMClientCallbackHandler",
    "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler",
];

pub struct Sasl {
    /// As the broker is told it.
    pub mechanism: &'static str,
    pub credentials: Credentials,
}

pub enum Credentials {
    Password { user: String, password: SecretString },
    Bearer { tokens: Arc<Tokens>, extensions: Vec<(String, String)> },
}

impl Sasl {
    pub fn new(properties: &Properties, protocol: Protocol, host: &str) -> Result<Self, Invalid> {
        let mechanism = mechanism(properties)?;
        let Jaas { module, options } = Jaas::of(properties)?;
        // Some platforms move Kafka's classes under a package of their own.
        if let Some(module) = module.filter(|module| !MODULES.iter().any(|m| module.ends_with(m))) {
            let cause = format!("the login module \"{}\" is not supported", shown(&module));
            return Err(Invalid::new(jaas::KEY, cause));
        }
        let is_msk = |key| properties.get(key).is_some_and(|class| MSK_HANDLERS.contains(&class));
        let is_msk =
            mechanism == MSK || mechanism == OAUTHBEARER && HANDLER_KEYS.into_iter().any(is_msk);
        let handlers: &[_] = match mechanism {
            _ if is_msk => &MSK_HANDLERS,
            OAUTHBEARER => &OAUTH_HANDLERS,
            _ => &[],
        };
        HANDLER_KEYS.iter().try_for_each(|key| properties.allow_only(key, handlers))?;
        properties.allow_only("sasl.login.class", &[])?;

        let (issuer, extensions) = match mechanism {
            _ if is_msk && !protocol.tls => {
                return Err(Invalid::new("security.protocol", "must be SASL_SSL for AWS MSK IAM"));
            }
            _ if is_msk => (msk(&options, host)?, Vec::new()),
            OAUTHBEARER => {
                (oauth::issuer(properties, &options)?, oauth::extensions(properties, &options)?)
            }
            _ => return Ok(Self { mechanism, credentials: password(properties, &options)? }),
        };
        let credentials = Credentials::Bearer { tokens: Arc::new(Tokens::new(issuer)), extensions };
        Ok(Self { mechanism: OAUTHBEARER, credentials })
    }
}

fn mechanism(properties: &Properties) -> Result<&'static str, Invalid> {
    let Some(name) = properties.first(&[KEY, "sasl.mechanisms"]) else {
        let cause = unsupported(KEY, "GSSAPI", &MECHANISMS).cause;
        return Err(Invalid::new(KEY, format!("is not set, and its default {cause}")));
    };
    if properties.get("sasl.mechanisms").is_some_and(|other| !other.eq_ignore_ascii_case(name)) {
        return Err(Invalid::new(KEY, "differs from sasl.mechanisms; remove one of them"));
    }
    let known = MECHANISMS.into_iter().find(|known| known.eq_ignore_ascii_case(name));
    known.ok_or_else(|| unsupported(KEY, name, &MECHANISMS))
}

fn password(properties: &Properties, options: &Properties) -> Result<Credentials, Invalid> {
    if options.flag("tokenauth", false)? {
        return Err(Invalid::new(jaas::KEY, "delegation tokens (tokenauth) are not supported"));
    }
    let find = |name: &str| {
        properties.get(&format!("sasl.{name}")).or(options.get(name)).ok_or_else(|| {
            Invalid::new(jaas::KEY, format!("needs a {name}, unless sasl.{name} gives it"))
        })
    };
    Ok(Credentials::Password { user: find("username")?.into(), password: find("password")?.into() })
}

#[cfg(feature = "msk-iam")]
fn msk(options: &Properties, host: &str) -> Result<Issuer, Invalid> {
    super::msk::Msk::new(options, host).map(Box::new).map(Issuer::Msk)
}

#[cfg(not(feature = "msk-iam"))]
fn msk(_: &Properties, _: &str) -> Result<Issuer, Invalid> {
    let cause = "AWS_MSK_IAM is not in this build of Weir; build it with the feature msk-iam";
    Err(Invalid::new(KEY, cause))
}

//! TLS and SASL, as a `client.properties` asks for them in Java's or librdkafka's spelling.
//!
//! A setting that neither client knows is ignored, as Kafka ignores it. One that would change how
//! they secure a connection is either honoured or refused by name.

mod certificates;
mod ciphers;
mod https;
mod jaas;
mod mechanism;
#[cfg(feature = "msk-iam")]
mod msk;
mod oauth;
mod sasl;
mod stores;
#[cfg(test)]
mod tests;
mod tls;
mod tls_failure;
mod tokens;

use weir_shared::input::Invalid;

pub use self::{
    certificates::{Certificates, Expiry},
    https::Https,
    jaas::Jaas,
    mechanism::{Credentials, Sasl},
    sasl::mechanisms_of,
    tls::Tls,
};
use super::properties::{Properties, unsupported};

pub struct Security {
    pub protocol: Protocol,
    pub tls: Option<Tls>,
    pub sasl: Option<Sasl>,
}

impl Security {
    /// `host` is a broker's, which may name an AWS region.
    pub fn new(protocol: Protocol, properties: &Properties, host: &str) -> Result<Self, Invalid> {
        let sasl = protocol.sasl.then(|| Sasl::new(properties, protocol, host)).transpose()?;
        let tls = protocol.tls.then(|| Tls::new(properties)).transpose()?;
        Ok(Self { protocol, tls, sasl })
    }
}

#[derive(Clone, Copy)]
pub struct Protocol {
    tls: bool,
    sasl: bool,
}

impl Protocol {
    const NAMES: [&str; 4] = ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"];

    pub fn of(properties: &Properties) -> Result<Self, Invalid> {
        const KEY: &str = "security.protocol";
        match properties.get_even_if_empty(KEY) {
            Some(name) if !Self::NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)) => {
                Err(unsupported(KEY, name, &Self::NAMES))
            }
            name => Ok(Self::implied_by(name.unwrap_or_default())),
        }
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[usize::from(self.tls) + 2 * usize::from(self.sasl)]
    }

    /// Whether a broker can tell one client from another.
    pub fn can_identify(self) -> bool {
        self.tls || self.sasl
    }

    pub fn with_tls(self, tls: bool) -> Self {
        Self { tls, ..self }
    }

    pub fn with_sasl(self, sasl: bool) -> Self {
        Self { sasl, ..self }
    }

    /// Whether this gives all that the name of a listener suggests.
    pub fn satisfies(self, listener: &str) -> bool {
        let wanted = Self::implied_by(listener);
        self.tls >= wanted.tls && self.sasl >= wanted.sasl
    }

    fn implied_by(name: &str) -> Self {
        let name = name.to_uppercase();
        let tls = ["SSL", "TLS", "HTTPS"].iter().any(|word| name.contains(word));
        Self { tls, sasl: name.contains("SASL") }
    }
}

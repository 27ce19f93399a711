//! Where a cluster is, and how to connect to it.

use std::{fmt, net::Ipv6Addr, sync::Arc};

use itertools::Itertools;
use weir_shared::input::Invalid;

use super::{
    properties::{Properties, shown},
    security::{Protocol, Security},
};

/// `host:port`, with an IPv6 host in brackets.
pub type Address = Arc<str>;

/// Clones share their certificates and tokens.
#[derive(Clone)]
pub struct ConnectionSettings {
    /// Never empty.
    pub(super) addresses: Vec<Address>,
    pub(super) security: Arc<Security>,
    /// For the settings of a Schema Registry, which share the file.
    pub(crate) properties: Arc<Properties>,
}

impl ConnectionSettings {
    /// Takes `host:port,host:port` and the text of a `client.properties`. Without the former, the
    /// file's `bootstrap.servers` is used. Reads the certificates that the file names.
    pub fn new(bootstrap: Option<&str>, properties: Option<&str>) -> Result<Self, Invalid> {
        Self::with_overrides(bootstrap, properties, [])
    }

    /// Like [`Self::new`], with properties that replace the file's.
    pub fn with_overrides(
        bootstrap: Option<&str>,
        properties: Option<&str>,
        overrides: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, Invalid> {
        let mut properties = properties.map(Properties::parse).transpose()?.unwrap_or_default();
        properties.extend(overrides);
        let properties = properties.resolve()?;
        let protocol = Protocol::of(&properties)?;
        let listed = properties.first(&["bootstrap.servers", "metadata.broker.list"]);
        let (place, list) = match (bootstrap, listed) {
            (None, Some(list)) => ("bootstrap.servers", list),
            (list, _) => ("bootstrap server", list.unwrap_or_default()),
        };
        let entries = list.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        let addresses = entries.map(|entry| parse_address(entry, protocol));
        let addresses: Vec<_> =
            addresses.try_collect().map_err(|cause| Invalid::new(place, cause))?;
        let Some(first) = addresses.first() else {
            return Err(Invalid::new(place, "name at least one broker, as host:port"));
        };
        let security = Arc::new(Security::new(protocol, &properties, host(first))?);
        let addresses = addresses.into_iter().unique().collect();
        Ok(Self { addresses, security, properties: Arc::new(properties) })
    }

    /// The addresses, as Kafka's tools take them.
    pub fn bootstrap(&self) -> String {
        self.addresses.join(",")
    }
}

impl fmt::Debug for ConnectionSettings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}://{}", self.security.protocol.name(), self.bootstrap())
    }
}

pub fn address(host: &str, port: i32) -> Address {
    let is_bare_ipv6 = host.contains(':') && !host.starts_with('[');
    if is_bare_ipv6 { format!("[{host}]:{port}") } else { format!("{host}:{port}") }.into()
}

/// Without the port, or an IPv6 address's brackets.
pub fn host(address: &str) -> &str {
    address.rsplit_once(':').map_or(address, |(host, _)| host).trim_matches(['[', ']'])
}

fn parse_address(entry: &str, protocol: Protocol) -> Result<Address, String> {
    let (listener, rest) = entry.split_once("://").unwrap_or(("", entry));
    if !protocol.satisfies(listener) {
        return Err(format!(
            "\"{}\" asks for more than security.protocol gives, which is {}",
            shown(listener),
            protocol.name()
        ));
    }
    let (host, port) = rest.rsplit_once(':').unwrap_or((rest, ""));
    let host = host.trim();
    let is_host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(ip) => ip.parse::<Ipv6Addr>().is_ok(),
        None => {
            !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
        }
    };
    match port.trim().parse::<u16>() {
        Ok(port @ 1..) if is_host => Ok(address(host, port.into())),
        _ => Err(format!("\"{}\" is not host:port, such as localhost:9092", shown(entry))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(bootstrap: Option<&str>, properties: Option<&str>) -> Result<String, String> {
        let settings = ConnectionSettings::new(bootstrap, properties);
        settings.map(|settings| settings.bootstrap()).map_err(|invalid| invalid.to_string())
    }

    #[test]
    fn addresses_are_tidied() {
        let list = " a:1 , PLAINTEXT://b.example:9092,[::1]:9093, a:1,";
        assert_eq!(parse(Some(list), None).unwrap(), "a:1,b.example:9092,[::1]:9093");
    }

    #[test]
    fn what_is_no_address_is_refused() {
        for list in ["", " , ", "a", "a:", ":1", "a:0", "a:65536", "::1:1", "[a]:1", "a:1 b:2"] {
            assert!(parse(Some(list), None).is_err(), "{list}");
        }
        assert!(parse(None, Some("client.id=x")).is_err());
    }

    #[test]
    fn the_file_gives_addresses_only_when_none_are_named() {
        let file = "# é\r\nbootstrap.servers = a:1,\\\r\n  b\\:2\r\nsecurity.protocol: plaintext ";
        assert_eq!(parse(None, Some(file)).unwrap(), "a:1,b:2");
        assert_eq!(parse(Some("c:3"), Some(file)).unwrap(), "c:3");
    }

    #[test]
    fn an_address_may_not_promise_more_than_the_protocol_gives() {
        assert!(parse(Some("SSL://a:1"), None).unwrap_err().contains("\"SSL\" asks for more"));
        assert!(parse(Some("SASL_SSL://a:1"), Some("security.protocol=SSL")).is_err());
        assert_eq!(parse(Some("INTERNAL://a:1"), None).unwrap(), "a:1");
    }
}

//! Where a cluster is, and how to connect to it.

use std::{collections::HashMap, net::Ipv6Addr, sync::Arc};

use itertools::Itertools;
use java_properties::PropertiesIter;
use weir_shared::input::Invalid;

/// `host:port`, with an IPv6 host in brackets.
pub type Address = Arc<str>;

#[derive(Clone, Debug)]
pub struct ConnectionSettings {
    /// Never empty.
    pub(super) addresses: Vec<Address>,
}

impl ConnectionSettings {
    /// Takes `host:port,host:port` and the text of a `client.properties`. Without the former, the
    /// file's `bootstrap.servers` is used.
    pub fn new(bootstrap: Option<&str>, properties: Option<&str>) -> Result<Self, Invalid> {
        Self::with_overrides(bootstrap, properties, [])
    }

    /// Like [`Self::new`], with properties that replace the file's.
    pub fn with_overrides(
        bootstrap: Option<&str>,
        properties: Option<&str>,
        overrides: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, Invalid> {
        let mut properties = parse_properties(properties)?;
        properties.extend(overrides);
        if let Some(protocol) = properties.get("security.protocol") {
            check_protocol(protocol.trim())
                .map_err(|cause| Invalid::new("security.protocol", cause))?;
        }
        let (place, list) = match (bootstrap, properties.get("bootstrap.servers")) {
            (None, Some(list)) => ("bootstrap.servers", list.as_str()),
            (list, _) => ("bootstrap server", list.unwrap_or_default()),
        };
        let entries = list.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        let addresses: Vec<_> =
            entries.map(parse_address).try_collect().map_err(|cause| Invalid::new(place, cause))?;
        if addresses.is_empty() {
            return Err(Invalid::new(place, "name at least one broker, as host:port"));
        }
        Ok(Self { addresses: addresses.into_iter().unique().collect() })
    }

    /// The addresses, as Kafka's tools take them.
    pub fn bootstrap(&self) -> String {
        self.addresses.join(",")
    }
}

pub fn address(host: &str, port: i32) -> Address {
    let is_bare_ipv6 = host.contains(':') && !host.starts_with('[');
    if is_bare_ipv6 { format!("[{host}]:{port}") } else { format!("{host}:{port}") }.into()
}

fn parse_properties(text: Option<&str>) -> Result<HashMap<String, String>, Invalid> {
    let mut properties = HashMap::new();
    if let Some(text) = text {
        PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8)
            .read_into(|key, value| drop(properties.insert(key, value)))
            .map_err(|error| Invalid::new("client properties", error))?;
    }
    Ok(properties)
}

fn check_protocol(protocol: &str) -> Result<(), String> {
    if protocol.eq_ignore_ascii_case("PLAINTEXT") {
        return Ok(());
    }
    Err(format!("\"{protocol}\" is not supported; Weir connects with PLAINTEXT only"))
}

fn parse_address(entry: &str) -> Result<Address, String> {
    let (protocol, rest) = entry.split_once("://").unwrap_or(("PLAINTEXT", entry));
    check_protocol(protocol)?;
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
        _ => Err(format!("\"{entry}\" is not host:port, such as localhost:9092")),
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
    fn other_protocols_are_refused_by_name() {
        let refusal = parse(Some("a:1"), Some("security.protocol=SASL_SSL")).unwrap_err();
        assert!(refusal.starts_with("security.protocol: \"SASL_SSL\""), "{refusal}");
        assert!(parse(Some("SSL://a:1"), None).unwrap_err().contains("\"SSL\""));
    }
}

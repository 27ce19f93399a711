//! Which versions of TLS, and which cipher suites, the settings allow. Never less than TLS 1.2.

use openssl::{
    error::ErrorStack,
    ssl::{SslContextBuilder, SslVersion, cipher_name},
};
use weir_shared::input::Invalid;

use crate::kafka::properties::{Properties, unsupported};

const SUITES: &str = "ssl.cipher.suites";
const VERSIONS: &str = "ssl.enabled.protocols";
/// The least of the TLS 1.3 suites that librdkafka offers, whatever it is told.
const LEAST_SUITE: &str = "TLS_AES_128_GCM_SHA256";
const DEFAULT_LIST: &str = "DEFAULT:!aNULL:!eNULL:!MD5:!3DES:!DES:!RC4";

pub struct Ciphers {
    /// OpenSSL's list for TLS 1.2, or none if that version is not allowed.
    tls12: Option<String>,
    allows_tls13: bool,
    /// Empty means OpenSSL's own choice.
    tls13: String,
    groups: Option<String>,
}

impl Ciphers {
    pub fn new(properties: &Properties) -> Result<Self, Invalid> {
        properties.allow_only("ssl.protocol", &["TLS", "SSL", "TLSv1.2", "TLSv1.3"])?;
        let versions = properties.get(VERSIONS).unwrap_or("TLSv1.2,TLSv1.3");
        let allows = |version: &str| list(versions).any(|one| one.eq_ignore_ascii_case(version));
        if !allows("TLSv1.2") && !allows("TLSv1.3") {
            return Err(unsupported(VERSIONS, versions, &["TLSv1.2", "TLSv1.3"]));
        }
        let mut ciphers = Self {
            tls12: Some(DEFAULT_LIST.into()),
            allows_tls13: allows("TLSv1.3"),
            tls13: String::new(),
            groups: properties.get("ssl.curves.list").map(Into::into),
        };
        match properties.get(SUITES) {
            Some(suites)
                if list(suites).all(|one| one.starts_with("TLS_") && !one.contains(':')) =>
            {
                ciphers.take_java_suites(suites);
            }
            Some(suites) => ciphers.tls12 = Some(suites.into()),
            None => {}
        }
        ciphers.tls12.take_if(|_| !allows("TLSv1.2"));
        if ciphers.tls12.is_none() && !ciphers.allows_tls13 {
            return Err(Invalid::new(SUITES, "names no known suite of an enabled TLS version"));
        }
        Ok(ciphers)
    }

    /// Java lists the standard names, for both versions at once.
    fn take_java_suites(&mut self, suites: &str) {
        let known = list(suites).map(|name| (name, cipher_name(name)));
        let known = known.filter(|(_, ours)| *ours != "(NONE)");
        let (old, new): (Vec<_>, Vec<_>) = known.partition(|(name, _)| name.contains("_WITH_"));
        let join = |all: &[(&str, &str)]| itertools::join(all.iter().map(|(_, ours)| ours), ":");
        self.tls12 = (!old.is_empty()).then(|| join(&old));
        self.allows_tls13 &= !new.is_empty();
        self.tls13 = join(&new);
    }

    pub fn apply(&self, context: &mut SslContextBuilder) -> Result<(), ErrorStack> {
        let version = |is_new| Some(if is_new { SslVersion::TLS1_3 } else { SslVersion::TLS1_2 });
        context.set_min_proto_version(version(self.tls12.is_none()))?;
        context.set_max_proto_version(version(self.allows_tls13))?;
        self.tls12.iter().try_for_each(|list| context.set_cipher_list(list))?;
        if !self.tls13.is_empty() {
            context.set_ciphersuites(&self.tls13)?;
        }
        self.groups.iter().try_for_each(|groups| context.set_groups_list(groups))
    }

    /// The same in librdkafka's settings, unless they would allow something weaker.
    pub fn for_librdkafka(&self) -> anyhow::Result<impl Iterator<Item = (&'static str, &str)>> {
        anyhow::ensure!(
            self.tls13.is_empty() || self.tls13.contains(LEAST_SUITE),
            "{SUITES} without {LEAST_SUITE} is not supported for reading records"
        );
        // It has no setting for versions. Suites that need a pre-shared key, where there is none,
        // leave it nothing to offer below TLS 1.3.
        let suites = self.tls12.as_deref().unwrap_or("PSK");
        let groups = self.groups.as_deref().map(|groups| ("ssl.curves.list", groups));
        Ok([(SUITES, suites)].into_iter().chain(groups))
    }
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|one| !one.is_empty())
}

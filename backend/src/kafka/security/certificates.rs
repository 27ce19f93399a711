//! Whom to trust and who to be: where the settings say that these are kept, and what is there.

use std::{fs, io, path::Path};

use itertools::Itertools;
use jiff::Timestamp;
use openssl::{
    asn1::Asn1Time,
    error::ErrorStack,
    pkey::{PKey, Private},
    sha::Sha256,
    x509::{X509, X509Ref},
};
use secrecy::{ExposeSecret, SecretString};
use weir_shared::input::Invalid;

use super::stores::{self, Use};
use crate::kafka::properties::{Properties, shown};

/// Java's spellings, then librdkafka's. A key that ends in `.location` names a file.
const TRUST: [&str; 4] =
    ["ssl.truststore.location", "ssl.truststore.certificates", "ssl.ca.location", "ssl.ca.pem"];
const IDENTITY: [&str; 7] = [
    "ssl.keystore.location",
    "ssl.keystore.key",
    "ssl.keystore.certificate.chain",
    "ssl.key.location",
    "ssl.key.pem",
    "ssl.certificate.location",
    "ssl.certificate.pem",
];

pub struct Certificates {
    pub trusted: Vec<X509>,
    pub identity: Option<Identity>,
}

pub struct Identity {
    pub key: PKey<Private>,
    pub certificate: X509,
    pub issuers: Vec<X509>,
}

/// When a certificate stops being valid.
#[derive(Clone, Debug)]
pub struct Expiry {
    /// Such as "the client certificate CN=weir".
    pub certificate: String,
    pub at: Timestamp,
}

pub struct Sources {
    trust: Vec<Source>,
    identity: Vec<Source>,
    key_password: SecretString,
}

struct Source {
    key: &'static str,
    /// A path, or the PEM itself.
    value: SecretString,
    password: Option<SecretString>,
}

impl Sources {
    pub fn new(properties: &Properties) -> Result<Self, Invalid> {
        for key in ["ssl.truststore.type", "ssl.keystore.type"] {
            properties.allow_only(key, &["JKS", "PKCS12", "PEM"])?;
        }
        let source = |key: &'static str| {
            let value = properties.get(key).filter(|value| *value != "probe")?.into();
            let store = key.strip_suffix("store.location");
            let password = store.and_then(|kind| properties.get(&format!("{kind}store.password")));
            Some(Source { key, value, password: password.map(Into::into) })
        };
        let key_password = properties.first(&["ssl.key.password", "ssl.keystore.password"]);
        Ok(Self {
            trust: TRUST.into_iter().filter_map(source).collect(),
            identity: IDENTITY.into_iter().filter_map(source).collect(),
            key_password: key_password.unwrap_or_default().into(),
        })
    }

    /// Trusts the system's authorities if the settings name none.
    pub fn or_system_roots(mut self) -> Result<Self, Invalid> {
        if self.trust.is_empty() {
            let found = openssl_probe::probe();
            let path =
                found.cert_file.into_iter().chain(found.cert_dir).next().ok_or_else(|| {
                    Invalid::new(TRUST[0], "is needed, since this system has no CA certificates")
                })?;
            let value = path.to_string_lossy().as_ref().into();
            self.trust.push(Source { key: "the system's CA location", value, password: None });
        }
        Ok(self)
    }

    /// Changes when the content of any file does. Times and sizes need not: tools preserve them.
    pub fn fingerprint(&self) -> [u8; 32] {
        let mut digest = Sha256::new();
        for source in self.trust.iter().chain(&self.identity) {
            digest.update(&source.bytes().unwrap_or_default());
        }
        digest.finish()
    }

    pub fn load(&self) -> Result<Certificates, Invalid> {
        let mut trusted = Vec::new();
        for source in &self.trust {
            let store = source.read(Use::Trust)?;
            if store.certificates.is_empty() {
                return Err(source.fault("holds no certificate"));
            }
            trusted.extend(store.certificates);
        }
        Ok(Certificates { trusted, identity: self.load_identity()? })
    }

    fn load_identity(&self) -> Result<Option<Identity>, Invalid> {
        let purpose = Use::Identity { key_password: self.key_password.expose_secret() };
        let stores: Vec<_> = self.identity.iter().map(|one| one.read(purpose)).try_collect()?;
        let mut keys = self.identity.iter().zip(&stores);
        let Some((source, key)) = keys.find_map(|(one, store)| Some((one, store.key.clone()?)))
        else {
            // Java takes a key store without a key to mean that there is no client certificate.
            return match self.identity.iter().zip(&stores).find(|(_, store)| !store.is_whole) {
                Some((source, _)) => Err(source.fault("comes without its private key")),
                None => Ok(None),
            };
        };
        let all = stores.into_iter().flat_map(|store| store.certificates);
        let (own, issuers): (Vec<_>, Vec<_>) = all
            .unique_by(|one| one.signature().as_slice().to_vec())
            .partition(|one| one.public_key().is_ok_and(|public| public.public_eq(&key)));
        let certificate = own.into_iter().next();
        let certificate =
            certificate.ok_or_else(|| source.fault("has a key, but no certificate matches it"))?;
        Ok(Some(Identity { key, certificate, issuers }))
    }
}

impl Source {
    fn read(&self, purpose: Use) -> Result<stores::Store, Invalid> {
        let bytes = self.bytes().map_err(|e| self.fault(&format!("cannot be read: {e}")))?;
        let password = self.password.as_ref().map(ExposeSecret::expose_secret);
        stores::read(&bytes, password, purpose).map_err(|cause| self.fault(cause))
    }

    fn path(&self) -> Option<&str> {
        self.key.ends_with("location").then(|| self.value.expose_secret())
    }

    fn bytes(&self) -> io::Result<Vec<u8>> {
        match self.path().map(Path::new) {
            None => Ok(self.value.expose_secret().into()),
            Some(path) if path.is_dir() => read_hashed_directory(path),
            Some(path) => fs::read(path),
        }
    }

    fn fault(&self, cause: &str) -> Invalid {
        Invalid::new(self.key, format!("{} {cause}", self.path().map_or("it", shown)))
    }
}

/// The files that OpenSSL trusts in a directory: those that `openssl rehash` names `<hash>.<n>`.
fn read_hashed_directory(directory: &Path) -> io::Result<Vec<u8>> {
    let is_hashed = |path: &Path| {
        let (hash, number) = path.file_name()?.to_str()?.split_once('.')?;
        u32::from_str_radix(hash, 16).and(number.parse::<u32>()).ok()
    };
    let paths: Vec<_> = fs::read_dir(directory)?.map_ok(|entry| entry.path()).try_collect()?;
    let hashed = paths.into_iter().filter(|path| is_hashed(path).is_some()).sorted();
    Ok(hashed.filter_map(|path| fs::read(path).ok()).concat())
}

impl Identity {
    pub fn chain(&self) -> impl Iterator<Item = &X509> {
        [&self.certificate].into_iter().chain(&self.issuers)
    }
}

impl Certificates {
    pub fn pem<'a>(all: impl IntoIterator<Item = &'a X509>) -> Result<Vec<u8>, ErrorStack> {
        all.into_iter().map(|one| one.to_pem()).flatten_ok().collect()
    }
}

impl Expiry {
    pub fn of(certificate: &X509Ref, role: &str) -> Option<Self> {
        let since = Asn1Time::from_unix(0).ok()?.diff(certificate.not_after()).ok()?;
        let seconds = i64::from(since.days) * 86_400 + i64::from(since.secs);
        let parts = certificate.subject_name().entries().filter_map(|entry| {
            let name = entry.object().nid().short_name().ok()?;
            let value = String::from_utf8_lossy(entry.data().as_slice());
            Some(format!("{name}={}", value.replace(char::is_control, "")))
        });
        Some(Self {
            certificate: format!("{role} {}", parts.format(",")),
            // "Never" is written as the end of the year 9999, just past what a timestamp holds.
            at: Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX),
        })
    }
}

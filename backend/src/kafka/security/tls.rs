//! TLS to a broker, with certificates that follow their files.

use std::{
    net::IpAddr,
    pin::Pin,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use openssl::{
    error::ErrorStack,
    ssl::{Ssl, SslContext, SslContextBuilder, SslMethod, SslMode, SslRef, SslVerifyMode},
    x509::verify::{X509CheckFlags, X509VerifyFlags},
};
use tokio::net::TcpStream;
use tokio_openssl::SslStream;
use weir_shared::input::Invalid;

use super::{
    Protocol,
    certificates::{Certificates, Expiry, Sources},
    ciphers::Ciphers,
    tls_failure::{denied, reasons},
};
use crate::kafka::{failure::Outcome, lock, properties::Properties, settings::host};

const HOST_CHECK: &str = "ssl.endpoint.identification.algorithm";
/// How often, at most, the files are read again.
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Settings that Weir cannot honour, with the values that ask for nothing.
const LACKING: [(&str, &[&str]); 9] = [
    ("ssl.engine.factory.class", &["org.apache.kafka.common.security.ssl.DefaultSslEngineFactory"]),
    ("ssl.provider", &["SunJSSE"]),
    ("security.providers", &[]),
    ("ssl.keymanager.algorithm", &["SunX509", "NewSunX509", "PKIX"]),
    ("ssl.trustmanager.algorithm", &["PKIX", "SunPKIX", "SunX509", "X509"]),
    ("ssl.crl.location", &[]),
    ("ssl.sigalgs.list", &[]),
    ("ssl.engine.location", &[]),
    ("ssl.providers", &["default", "default,legacy", "legacy,default"]),
];

pub struct Tls {
    pub verifies: bool,
    pub checks_host: bool,
    pub ciphers: Ciphers,
    sources: Sources,
    watch: Mutex<Watch>,
}

struct Watch {
    loaded: Arc<Loaded>,
    fingerprint: [u8; 32],
    looked_at: Instant,
}

/// One state of the files.
pub struct Loaded {
    pub certificates: Certificates,
    /// Rises with each change that is taken up.
    pub generation: u64,
    context: SslContext,
}

impl Tls {
    pub fn new(properties: &Properties) -> Result<Self, Invalid> {
        LACKING.iter().try_for_each(|(key, known)| properties.allow_only(key, known))?;
        properties.allow_only(HOST_CHECK, &["https", "none"])?;
        let host_check = properties.get_even_if_empty(HOST_CHECK).unwrap_or("https");
        let verifies = properties.flag("enable.ssl.certificate.verification", true)?;
        let ciphers = Ciphers::new(properties)?;
        let sources = Sources::new(properties)?;
        let sources = if verifies { sources.or_system_roots()? } else { sources };
        let fingerprint = sources.fingerprint();
        let loaded = Loaded::new(&sources, &ciphers, 0)?;
        let watch = Mutex::new(Watch { loaded, fingerprint, looked_at: Instant::now() });
        let checks_host = verifies && host_check.eq_ignore_ascii_case("https");
        Ok(Self { verifies, checks_host, ciphers, sources, watch })
    }

    /// The last state of the files that could be used. One that is half written is passed over.
    pub fn current(&self) -> Arc<Loaded> {
        let mut watch = lock(&self.watch);
        if watch.looked_at.elapsed() >= LOOK_EVERY {
            let fingerprint = self.sources.fingerprint();
            if fingerprint != watch.fingerprint {
                match Loaded::new(&self.sources, &self.ciphers, watch.loaded.generation + 1) {
                    Ok(loaded) => {
                        tracing::info!("Kafka's certificates have changed, and are now in use");
                        watch.loaded = loaded;
                    }
                    Err(cause) => tracing::warn!("Keeping the old certificates for Kafka: {cause}"),
                }
            }
            (watch.fingerprint, watch.looked_at) = (fingerprint, Instant::now());
        }
        watch.loaded.clone()
    }

    /// Shakes hands, and gives the generation of the certificates that it used.
    pub async fn wrap(
        &self,
        stream: TcpStream,
        address: &str,
        protocol: Protocol,
    ) -> Outcome<(SslStream<TcpStream>, u64)> {
        let loaded = self.current();
        let stream = self.session(&loaded, host(address)).and_then(|s| SslStream::new(s, stream));
        let mut stream = stream.map_err(|error| denied(address, reasons(&error)))?;
        match Pin::new(&mut stream).connect().await {
            Ok(()) => Ok((stream, loaded.generation)),
            Err(error) => Err(self.explain_handshake(stream.ssl(), &error, address, protocol)),
        }
    }

    fn session(&self, loaded: &Loaded, host: &str) -> Result<Ssl, ErrorStack> {
        let mut ssl = Ssl::new(&loaded.context)?;
        ssl.set_verify(if self.verifies { SslVerifyMode::PEER } else { SslVerifyMode::NONE });
        ssl.param_mut().set_hostflags(X509CheckFlags::NO_PARTIAL_WILDCARDS);
        let (name, ip) = (host.trim_end_matches('.'), host.parse::<IpAddr>().ok());
        if ip.is_none() {
            ssl.set_hostname(name)?;
        }
        match ip {
            _ if !self.checks_host => {}
            Some(ip) => ssl.param_mut().set_ip(ip)?,
            // To OpenSSL an empty name means no check, and one that begins with a dot a wildcard.
            None if name.is_empty() || name.starts_with('.') => return Err(ErrorStack::get()),
            None => ssl.param_mut().set_host(name)?,
        }
        Ok(ssl)
    }

    /// The certificates on both sides of a connection, with the authorities behind them.
    pub fn expiries(&self, ssl: &SslRef) -> Vec<Expiry> {
        let loaded = self.current();
        let ours = loaded.certificates.identity.iter().flat_map(|identity| identity.chain());
        let theirs = ssl.verified_chain().or(ssl.peer_cert_chain()).into_iter().flatten();
        let role = |leaf, place| if place == 0 { leaf } else { "the CA certificate" };
        let ours = ours.zip(0..).map(|(one, i)| Expiry::of(one, role("the client certificate", i)));
        let theirs =
            theirs.zip(0..).map(|(one, i)| Expiry::of(one, role("the broker's certificate", i)));
        ours.chain(theirs).flatten().collect()
    }
}

impl Loaded {
    fn new(sources: &Sources, ciphers: &Ciphers, generation: u64) -> Result<Arc<Self>, Invalid> {
        let certificates = sources.load()?;
        let context = context(&certificates, ciphers).map_err(|error| {
            let cause =
                format!("OpenSSL refuses a certificate, cipher or curve: {}", reasons(&error));
            Invalid::new("the ssl settings", cause)
        })?;
        Ok(Arc::new(Self { certificates, generation, context }))
    }
}

/// Not an `SslConnector`, which would load and trust the system's authorities as well.
fn context(certificates: &Certificates, ciphers: &Ciphers) -> Result<SslContext, ErrorStack> {
    let mut context = SslContextBuilder::new(SslMethod::tls_client())?;
    context.set_mode(SslMode::ACCEPT_MOVING_WRITE_BUFFER | SslMode::ENABLE_PARTIAL_WRITE);
    ciphers.apply(&mut context)?;
    // As in Java, whatever the trust store holds is trusted, root or not.
    context.verify_param_mut().set_flags(X509VerifyFlags::PARTIAL_CHAIN)?;
    for certificate in &certificates.trusted {
        context.cert_store_mut().add_cert(certificate.clone())?;
    }
    if let Some(identity) = &certificates.identity {
        context.set_certificate(&identity.certificate)?;
        context.set_private_key(&identity.key)?;
        identity.issuers.iter().try_for_each(|one| context.add_extra_chain_cert(one.clone()))?;
    }
    Ok(context.build())
}

//! TLS to a broker, with certificates that follow their files.

use std::{
    net::IpAddr,
    pin::Pin,
    sync::{Arc, Weak},
    thread,
    time::Duration,
};

use openssl::{
    error::ErrorStack,
    ssl::{Ssl, SslContext, SslContextBuilder, SslMethod, SslMode, SslRef, SslVerifyMode},
    x509::verify::{X509CheckFlags, X509VerifyFlags},
};
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio_openssl::SslStream;
use weir_shared::input::Invalid;

use super::{
    Protocol,
    certificates::{Certificates, Expiry, Sources},
    ciphers::Ciphers,
    tls_failure::{denied, reasons},
};
use crate::kafka::{failure::Outcome, properties::Properties, settings::host};

const HOST_CHECK: &str = "ssl.endpoint.identification.algorithm";
/// How often the files are read again.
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
    pub ciphers: Arc<Ciphers>,
    loaded: Arc<Mutex<Arc<Loaded>>>,
}

/// Follows the files on a thread of its own, so that a stalled disk holds up nothing else.
struct Watch {
    sources: Sources,
    ciphers: Arc<Ciphers>,
    fingerprint: [u8; 32],
    loaded: Weak<Mutex<Arc<Loaded>>>,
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
        let ciphers = Arc::new(Ciphers::new(properties)?);
        let sources = Sources::new(properties)?;
        let sources = if verifies { sources.or_system_roots()? } else { sources };
        let fingerprint = sources.fingerprint();
        let loaded = Arc::new(Mutex::new(Loaded::new(&sources, &ciphers, 0)?));
        let watch = Watch {
            sources,
            ciphers: ciphers.clone(),
            fingerprint,
            loaded: Arc::downgrade(&loaded),
        };
        let watching = thread::Builder::new().name("certificates".into()).spawn(|| watch.run());
        watching
            .map_err(|e| Invalid::new("the ssl settings", format!("cannot be watched: {e}")))?;
        let checks_host = verifies && host_check.eq_ignore_ascii_case("https");
        Ok(Self { verifies, checks_host, ciphers, loaded })
    }

    /// The last state of the files that could be used. One that is half written is passed over.
    pub fn current(&self) -> Arc<Loaded> {
        self.loaded.lock().clone()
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

impl Watch {
    /// Ends once the settings are dropped.
    fn run(mut self) {
        loop {
            thread::sleep(LOOK_EVERY);
            let Some(in_use) = self.loaded.upgrade() else { return };
            let fingerprint = self.sources.fingerprint();
            if std::mem::replace(&mut self.fingerprint, fingerprint) == fingerprint {
                continue;
            }
            let generation = in_use.lock().generation + 1;
            match Loaded::new(&self.sources, &self.ciphers, generation) {
                Ok(loaded) => {
                    *in_use.lock() = loaded;
                    tracing::info!("Kafka's certificates have changed, and are now in use");
                }
                Err(cause) => tracing::warn!("Keeping the old certificates for Kafka: {cause}"),
            }
        }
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

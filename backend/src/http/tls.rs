//! The console's own certificate, which follows its files.

use std::{path::Path, sync::Arc, time::Duration};

use axum_server::tls_openssl::OpenSSLConfig;
use openssl::{
    error::ErrorStack,
    pkey::{PKey, Private},
    ssl::{SslAcceptor, SslMethod},
    x509::X509,
};
use weir_shared::input::Invalid;

use crate::{config::Tls, kafka::Expiry, text_file};

const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Loads the files, and again whenever they change. A pair that is half replaced is passed over.
pub fn follow(paths: &Tls) -> Result<OpenSSLConfig, Invalid> {
    let (certificate, key) = (paths.certificate.to_path_buf(), paths.key.to_path_buf());
    let read = move || Pair::read(&certificate, &key);
    let first = read()?;
    let config = OpenSSLConfig::from_acceptor(first.acceptor()?);
    let (live, mut seen) = (config.clone(), Ok(first));
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            // Tools that renew certificates may keep the files' times and sizes.
            let now = read();
            if now == seen {
                continue;
            }
            match now.as_ref().map_err(Invalid::clone).and_then(Pair::acceptor) {
                Ok(acceptor) => {
                    live.reload_from_acceptor(acceptor);
                    tracing::info!("The console's certificate has changed, and is now in use");
                }
                Err(cause) => tracing::warn!("Keeping the console's old certificate: {cause}"),
            }
            seen = now;
        }
    });
    Ok(config)
}

/// Tries the files as [`follow`] does, and says when the certificate ends.
pub fn check(paths: &Tls) -> Result<Option<Expiry>, Invalid> {
    let acceptor = Pair::read(&paths.certificate, &paths.key)?.acceptor()?;
    let own = acceptor.context().certificate();
    Ok(own.and_then(|own| Expiry::of(own, "the console's certificate")))
}

/// The two files' text.
#[derive(PartialEq)]
struct Pair {
    certificate: String,
    key: String,
}

const CERTIFICATE: &str = "server.tls.certificate";
const KEY: &str = "server.tls.key";

impl Pair {
    fn read(certificate: &Path, key: &Path) -> Result<Self, Invalid> {
        let text = |place, path| {
            text_file::read(path, |text| Ok(text.into()))
                .map_err(|fault| Invalid::new(place, fault))
        };
        Ok(Self { certificate: text(CERTIFICATE, certificate)?, key: text(KEY, key)? })
    }

    fn acceptor(&self) -> Result<Arc<SslAcceptor>, Invalid> {
        let chain = X509::stack_from_pem(self.certificate.as_bytes()).unwrap_or_default();
        let (own, issuers) = chain
            .split_first()
            .ok_or_else(|| Invalid::new(CERTIFICATE, "holds no whole certificate in PEM"))?;
        // Given no password at all, OpenSSL would ask for one on the terminal.
        let key = PKey::private_key_from_pem_passphrase(self.key.as_bytes(), b"")
            .map_err(|_| Invalid::new(KEY, "holds no unencrypted private key in PEM"))?;
        if !own.public_key().is_ok_and(|public| public.public_eq(&key)) {
            return Err(Invalid::new(KEY, format!("does not match the first in {CERTIFICATE}")));
        }
        acceptor(own, issuers, &key).map(Arc::new).map_err(|error| {
            let reason = error.errors().first().and_then(|first| first.reason());
            Invalid::new(CERTIFICATE, format!("cannot be used: {}", reason.unwrap_or("no reason")))
        })
    }
}

/// TLS 1.2 and 1.3, with the ciphers that Mozilla recommends.
fn acceptor(own: &X509, issuers: &[X509], key: &PKey<Private>) -> Result<SslAcceptor, ErrorStack> {
    let mut acceptor = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls_server())?;
    acceptor.set_certificate(own)?;
    issuers.iter().try_for_each(|issuer| acceptor.add_extra_chain_cert(issuer.clone()))?;
    acceptor.set_private_key(key)?;
    Ok(acceptor.build())
}

//! Why TLS failed, in words that name the remedy.

use itertools::Itertools;
use jiff::Timestamp;
use openssl::{
    error::ErrorStack,
    ssl::{self, SslRef},
};

use super::{Expiry, Protocol, Tls};
use crate::kafka::{
    failure::{Failure, Stage},
    properties::shown,
    settings::host,
};

impl Tls {
    pub(super) fn explain_handshake(
        &self,
        ssl: &SslRef,
        error: &ssl::Error,
        address: &str,
        protocol: Protocol,
    ) -> Failure {
        let reasons = error.ssl_error().map(reasons).unwrap_or_default();
        if reasons.contains("certificate verify failed") {
            return denied(address, distrust(ssl, host(address)));
        }
        if ssl.peer_cert_chain().is_some() {
            return self.explain_rejection(address, !reasons.contains("alert"));
        }
        if reasons.contains("alert") {
            let remedy = "compare ssl.enabled.protocols and ssl.cipher.suites with the broker's";
            return denied(
                address,
                format!("agrees on no TLS version or cipher ({reasons}); {remedy}"),
            );
        }
        let plain = protocol.with_tls(false).name();
        let text = format!(
            "{address} does not answer in TLS; if it is not stopping, use its TLS port, \
             or security.protocol={plain}"
        );
        Failure::new(Stage::Unreached, text)
    }

    /// The broker showed its certificate and then hung up. Its alert may be lost as it does so.
    pub fn explain_rejection(&self, address: &str, is_guess: bool) -> Failure {
        let cause = match &self.current().certificates.identity {
            None => "wants a client certificate; set ssl.keystore.location".into(),
            Some(identity) => match Expiry::of(&identity.certificate, "the client certificate") {
                Some(Expiry { certificate, at }) if at < Timestamp::now() => {
                    format!("rejects {certificate}, which expired at {at}; renew it")
                }
                own => format!(
                    "rejects {}; it must come from a CA in the broker's trust store",
                    own.as_ref().map_or("the client certificate", |own| &own.certificate)
                ),
            },
        };
        if is_guess {
            let text =
                format!("{address} closed the connection; unless it is stopping, it {cause}");
            return Failure::new(Stage::Unreached, text);
        }
        denied(address, cause)
    }
}

/// Why the broker's certificate failed its check.
fn distrust(ssl: &SslRef, host: &str) -> String {
    const NOT_YET_VALID: i32 = 9;
    const EXPIRED: i32 = 10;
    const HOST_MISMATCH: i32 = 62;
    const IP_MISMATCH: i32 = 64;
    let verdict = ssl.verify_result();
    match verdict.as_raw() {
        EXPIRED => "has a certificate that has expired, or whose CA's has; renew it".into(),
        NOT_YET_VALID => {
            "has a certificate that is not valid yet; check this machine's clock".into()
        }
        HOST_MISMATCH | IP_MISMATCH => {
            let leaf = ssl.peer_cert_chain().and_then(|chain| chain.get(0));
            let names = leaf.and_then(|leaf| leaf.subject_alt_names()).into_iter().flatten();
            let names =
                names.filter_map(|name| Some(shown(name.dnsname()?).escape_debug().to_string()));
            let names = names.take(5).join(", ");
            let names = if names.is_empty() { "another host" } else { &names };
            format!(
                "has a certificate for {names}, not for the host name {host}; \
                 connect by a name that it has, or reissue it"
            )
        }
        _ => format!(
            "has a certificate that is not trusted ({}); add its CA to ssl.truststore.location",
            verdict.error_string()
        ),
    }
}

pub fn reasons(stack: &ErrorStack) -> String {
    stack.errors().iter().filter_map(|error| error.reason()).unique().join(", ")
}

pub fn denied(address: &str, what: String) -> Failure {
    Failure::new(Stage::Denied, format!("{address} {what}"))
}

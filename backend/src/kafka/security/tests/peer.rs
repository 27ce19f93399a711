//! Certificates, and a TLS server that is not Kafka.

use std::{
    io::{Read, Write},
    net::TcpListener,
    thread,
};

use jiff::Timestamp;
use openssl::{
    asn1::Asn1Time,
    ec::{EcGroup, EcKey},
    hash::MessageDigest,
    nid::Nid,
    pkey::{PKey, Private},
    ssl::{SslAcceptor, SslAcceptorBuilder, SslMethod},
    x509::{
        X509, X509Name,
        extension::{BasicConstraints, SubjectAlternativeName},
    },
};

pub struct Party {
    pub key: PKey<Private>,
    pub certificate: X509,
}

impl Party {
    /// Valid until `days` from now. Without an issuer it signs itself.
    pub fn new(name: &str, days: i64, issuer: Option<&Party>) -> Self {
        let curve = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1).unwrap();
        let key = PKey::from_ec_key(EcKey::generate(&curve).unwrap()).unwrap();
        let mut subject = X509Name::builder().unwrap();
        subject.append_entry_by_nid(Nid::COMMONNAME, name).unwrap();
        let subject = subject.build();
        let day = |n: i64| Asn1Time::from_unix(Timestamp::now().as_second() + n * 86_400).unwrap();
        let mut draft = X509::builder().unwrap();
        draft.set_version(2).unwrap();
        draft.set_subject_name(&subject).unwrap();
        draft
            .set_issuer_name(issuer.map_or(&*subject, |by| by.certificate.subject_name()))
            .unwrap();
        draft.set_not_before(&day(-9)).unwrap();
        draft.set_not_after(&day(days)).unwrap();
        draft.set_pubkey(&key).unwrap();
        let names =
            SubjectAlternativeName::new().dns(name).build(&draft.x509v3_context(None, None));
        draft.append_extension(names.unwrap()).unwrap();
        draft.append_extension(BasicConstraints::new().ca().build().unwrap()).unwrap();
        draft.sign(issuer.map_or(&key, |by| &by.key), MessageDigest::sha256()).unwrap();
        Self { key, certificate: draft.build() }
    }

    /// The certificate on one line, as a properties file leaves it.
    pub fn inline(&self) -> String {
        String::from_utf8(self.certificate.to_pem().unwrap()).unwrap().replace('\n', " ")
    }

    pub fn key_and_certificate(&self) -> Vec<u8> {
        [self.key.private_key_to_pem_pkcs8().unwrap(), self.certificate.to_pem().unwrap()].concat()
    }

    pub fn acceptor(&self) -> SslAcceptorBuilder {
        let mut acceptor = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls()).unwrap();
        acceptor.set_certificate(&self.certificate).unwrap();
        acceptor.set_private_key(&self.key).unwrap();
        acceptor
    }
}

/// Answers the first thing that each client says with `reply` of it, and gives its address.
pub fn serve(
    acceptor: SslAcceptorBuilder,
    reply: impl Fn(&str) -> String + Send + 'static,
) -> String {
    let (acceptor, listener) = (acceptor.build(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = format!("localhost:{}", listener.local_addr().unwrap().port());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten().flat_map(|one| acceptor.accept(one)) {
            let mut request = [0; 4096];
            if let Ok(length @ 1..) = stream.read(&mut request) {
                let reply = reply(&String::from_utf8_lossy(&request[..length]));
                let _ = stream.write_all(reply.as_bytes());
            }
        }
    });
    address
}

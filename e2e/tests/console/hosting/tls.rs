use std::fs;
use std::net::TcpStream;

use openssl::ssl::{SslConnector, SslMethod, SslStream, SslVersion};
use openssl::x509::X509;
use weir_e2e::secured::{Authority, Secured};

use super::{Host, connect, get};
use crate::support::*;

const TLS: &str = "tls = { certificate = 'weir.crt', key = 'weir.key' }";

#[test]
fn a_new_certificate_is_used_without_a_restart_once_its_key_is_there_too() -> Result<()> {
    let secured = Secured::shared()?;
    let (old, new) = (&secured.authority, &secured.other_authority()?);
    let host = Host::new()?;
    let first = fs::read(old.server()?)?;
    host.weir.file("weir.crt", &first)?;
    host.weir.file("weir.key", &first)?;
    let console = host.start(TLS)?;

    for version in [SslVersion::TLS1_2, SslVersion::TLS1_3] {
        assert_mentions(&get(trusting(old, version, &host)?, "/")?, &["200 OK", "<title>Weir"]);
    }
    assert_mentions(&console.log(), &[&format!("Weir is at https://{}/", host.port)]);
    assert!(!get(connect(&host.port)?, "/").unwrap_or_default().contains("HTTP/"));

    // As Windows saves a chain.
    let second = fs::read_to_string(new.server()?)?;
    let chain = second.clone() + &fs::read_to_string(&new.certificate)?;
    host.weir.file("weir.crt", format!("\u{feff}{}", chain.replace('\n', "\r\n")))?;
    eventually("the warning", || Ok(console.log().contains("server.tls.key: does not match")))?;
    trusting(old, SslVersion::TLS1_3, &host)?;

    host.weir.file("weir.key", second)?;
    eventually("the new certificate", || Ok(trusting(new, SslVersion::TLS1_3, &host).is_ok()))?;
    let stream = trusting(new, SslVersion::TLS1_3, &host)?;
    assert_eq!(stream.ssl().peer_cert_chain().map(|chain| chain.len()), Some(2));
    assert!(trusting(old, SslVersion::TLS1_3, &host).is_err());
    Ok(())
}

#[test]
fn files_that_cannot_serve_stop_the_start() -> Result<()> {
    let secured = Secured::shared()?;
    let (client, other) = (&secured.client, secured.authority.server()?);
    let host = Host::new()?;
    assert_exit(&host.weir.run(host.args(TLS)?)?, 2, &["server.tls.certificate", "weir.crt"]);

    for (certificate, key, cause) in [
        (&client.key, &client.key, "server.tls.certificate: holds no whole certificate"),
        (&client.pkcs12, &client.key, "server.tls.certificate"),
        (&client.certificate, &client.encrypted_key, "server.tls.key: holds no unencrypted"),
        (&client.certificate, &other, "server.tls.key: does not match"),
    ] {
        host.weir.file("weir.crt", fs::read(certificate)?)?;
        host.weir.file("weir.key", fs::read(key)?)?;
        assert_exit(&host.weir.run(host.args(TLS)?)?, 2, &[cause]);
    }
    Ok(())
}

/// A connection that accepts only a certificate for `localhost` from this authority.
fn trusting(
    authority: &Authority,
    version: SslVersion,
    host: &Host,
) -> Result<SslStream<TcpStream>> {
    let mut client = SslConnector::builder(SslMethod::tls_client())?;
    client.cert_store_mut().add_cert(X509::from_pem(&fs::read(&authority.certificate)?)?)?;
    client.set_max_proto_version(Some(version))?;
    Ok(client.build().connect("localhost", connect(&host.port)?)?)
}

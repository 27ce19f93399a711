use std::{
    fs,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread::sleep,
    time::Duration,
};

use jiff::Timestamp;
use openssl::{
    ssl::{SslAcceptorBuilder, SslVerifyMode, SslVersion},
    symm::Cipher,
};

use super::{
    SECRET, assert_says,
    peer::{Party, serve},
    settings,
};
use crate::kafka::{ConnectionSettings, Kafka, security::stores};

/// Whether the admin client, and librdkafka, went on to speak. Also what the former reported.
async fn trial(server: SslAcceptorBuilder, properties: &str) -> ([bool; 2], String) {
    let heard = Arc::new(AtomicUsize::new(0));
    let count = heard.clone();
    let address = serve(server, move |_| {
        count.fetch_add(1, Ordering::SeqCst);
        String::new()
    });
    let kafka = Kafka::new(settings(&address, &format!("security.protocol=SSL\n{properties}")));
    let failure = kafka.pool.open(&address.into()).await.err().unwrap();
    let admin = heard.swap(0, Ordering::SeqCst) > 0;
    kafka.check_records().await.unwrap_err();
    ([admin, heard.load(Ordering::SeqCst) > 0], failure.text.to_string())
}

#[tokio::test]
async fn both_clients_check_the_broker_as_strictly_as_the_file_asks() {
    let (ca, other) = (Party::new("ca", 9, None), Party::new("other", 9, None));
    let server = |name, days| Party::new(name, days, Some(&ca)).acceptor();
    let old = || {
        let mut server = server("localhost", 1);
        server.set_max_proto_version(Some(SslVersion::TLS1_2)).unwrap();
        server.set_cipher_list("ECDHE-ECDSA-AES128-GCM-SHA256").unwrap();
        server
    };
    let trust = |more: &str| format!("ssl.ca.pem={}\n{more}", ca.inline());
    let no_host_check = "ssl.endpoint.identification.algorithm=";
    let suite = |name| trust(&format!("ssl.cipher.suites=TLS_ECDHE_ECDSA_WITH_{name}"));
    let rows = [
        (server("localhost", 1), trust(""), None),
        (server("elsewhere", 1), trust(""), Some("for elsewhere, not for the host name localhost")),
        (server("elsewhere", 1), trust(no_host_check), None),
        (server("localhost", -1), trust(no_host_check), Some("has expired")),
        (server("localhost", 1), format!("ssl.ca.pem={}", other.inline()), Some("not trusted")),
        (server("localhost", 1), no_host_check.into(), Some("not trusted")),
        (server("elsewhere", -1), "enable.ssl.certificate.verification=false".into(), None),
        (server("localhost", 1), trust("ssl.enabled.protocols=TLSv1.3"), None),
        (old(), trust("ssl.enabled.protocols=TLSv1.2,TLSv1.1,TLSv1"), None),
        (old(), trust("ssl.enabled.protocols=TLSv1.3"), Some("no TLS version or cipher")),
        (old(), suite("AES_128_GCM_SHA256"), None),
        (old(), suite("AES_256_GCM_SHA384"), Some("no TLS version or cipher")),
    ];
    let trials = rows.into_iter().map(|(server, properties, refusal)| async move {
        let (spoke, said) = trial(server, &properties).await;
        assert_eq!(spoke, [refusal.is_none(); 2], "{properties}\n{said}");
        assert_says(&said, refusal.unwrap_or_default());
    });
    futures::future::join_all(trials).await;

    let only_256 = trust("ssl.cipher.suites=TLS_AES_256_GCM_SHA384");
    assert_eq!(trial(server("localhost", 1), &only_256).await.0, [true, false]);
}

#[tokio::test]
async fn the_soonest_expiry_is_among_the_certificates_in_use() {
    let (ca, unused) = (Party::new("ca", 5, None), Party::new("unused", -1, None));
    let dir = tempfile::tempdir().unwrap();
    for (broker, client, name, days) in [
        (3, 9, "the broker's certificate CN=localhost", 3),
        (9, 2, "the client certificate CN=weir", 2),
        (9, 9, "the CA certificate CN=ca", 5),
    ] {
        let address = serve(Party::new("localhost", broker, Some(&ca)).acceptor(), |_| "".into());
        let path = dir.path().join("client.pem");
        fs::write(&path, Party::new("weir", client, Some(&ca)).key_and_certificate()).unwrap();
        let (trusted, path) = (unused.inline() + &ca.inline(), path.display());
        let file =
            format!("security.protocol=SSL\nssl.ca.pem={trusted}\nssl.keystore.location={path}");
        let expiry = Kafka::new(settings(&address, &file)).soonest_expiry().await.unwrap();
        let hours = (expiry.at.as_second() - Timestamp::now().as_second() + 1800) / 3600;
        assert_eq!((&*expiry.certificate, hours), (name, days * 24));
    }
}

#[test]
fn a_key_and_its_certificate_are_taken_up_only_together() {
    let dir = tempfile::tempdir().unwrap();
    let (key, certificate) = (dir.path().join("key"), dir.path().join("certificate"));
    let [old, new] = ["old", "new"].map(|name| Party::new(name, 1, None));
    // As `openssl ec -aes128` writes it, with headers.
    let locked = |party: &Party| {
        let key = party.key.ec_key().unwrap();
        key.private_key_to_pem_passphrase(Cipher::aes_128_cbc(), SECRET.as_bytes()).unwrap()
    };
    fs::write(&key, locked(&old)).unwrap();
    fs::write(&certificate, old.inline()).unwrap();
    let file = format!(
        "security.protocol=SSL\nssl.ca.pem={}\nssl.key.location={}\nssl.certificate.location={}\n",
        old.inline(),
        key.display(),
        certificate.display()
    );
    let refusal = ConnectionSettings::new(Some("a:1"), Some(&file)).unwrap_err();
    assert_says(&refusal.to_string(), "ssl.key.password is wrong or missing");

    let settings = settings("a:1", &format!("{file}ssl.key.password={SECRET}"));
    let in_use = || {
        let loaded = settings.security.tls.as_ref().unwrap().current();
        loaded.certificates.identity.as_ref().unwrap().certificate.clone()
    };
    fs::write(&certificate, new.inline()).unwrap();
    sleep(Duration::from_millis(1200));
    assert_eq!(in_use(), old.certificate);
    fs::write(&key, locked(&new)).unwrap();
    let mut waits = (0..500).map(|_| sleep(Duration::from_millis(20)));
    assert!(waits.any(|()| in_use() == new.certificate));
}

#[test]
fn a_file_that_stalls_holds_up_no_connection() {
    let (dir, ca) = (tempfile::tempdir().unwrap(), Party::new("ca", 1, None));
    let (path, pipe) = (dir.path().join("ca"), dir.path().join("pipe"));
    fs::write(&path, ca.inline()).unwrap();
    let file = format!("security.protocol=SSL\nssl.ca.location={}", path.display());
    let settings = settings("a:1", &file);
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    fs::rename(&pipe, &path).unwrap();
    // It opens once the file is being read again, and that read lasts until it is closed.
    let _stall = fs::File::create(&path).unwrap();
    let loaded = settings.security.tls.as_ref().unwrap().current();
    assert_eq!(loaded.certificates.trusted, [ca.certificate]);
}

#[test]
fn a_jks_store_that_claims_billions_of_certificates_is_damaged() {
    let head = [0xfeed_feed_u32, 2, 1, 1].map(u32::to_be_bytes).concat();
    // No alias, date or key; then the count, and the seal.
    let store = [&head[..], &[0; 2 + 8 + 4], &[0xff; 4], &[0; 20]].concat();
    let refusal = stores::read(&store, None, stores::Use::Trust).err();
    assert_says(refusal.unwrap(), "damaged");
}

#[tokio::test]
async fn a_client_certificate_that_has_expired_is_named() {
    let ca = Party::new("ca", 9, None);
    let mut server = Party::new("localhost", 1, Some(&ca)).acceptor();
    server.set_verify(SslVerifyMode::PEER | SslVerifyMode::FAIL_IF_NO_PEER_CERT);
    server.cert_store_mut().add_cert(ca.certificate.clone()).unwrap();
    let client = String::from_utf8(Party::new("weir", -1, Some(&ca)).key_and_certificate());
    let client = client.unwrap().replace('\n', " ");
    let file = format!("ssl.ca.pem={}\nssl.keystore.key={client}", ca.inline());
    let (spoke, said) = trial(server, &file).await;
    assert_eq!(spoke, [false; 2]);
    assert_says(&said, "rejects the client certificate CN=weir, which expired at");
}

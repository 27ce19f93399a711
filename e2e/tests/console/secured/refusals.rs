//! Files that cannot work say why, at once.

use std::time::{Duration, Instant};

use weir_e2e::secured::{Listener, PASSWORD, STORE_PASSWORD, SUPER_USER, Secured};

use super::{WRONG, list_groups, store};
use crate::support::*;

#[test]
fn each_mistake_is_named_with_its_remedy() -> Result<()> {
    use Listener::*;
    let secured = Secured::shared()?;
    let other = secured.other_authority()?;
    let stranger = other.client("stranger", secured.cluster.witness())?;
    let on = |listener| secured.properties(listener);
    let login = |listener, mechanism| on(listener) + &secured.login(mechanism, SUPER_USER);
    let wrong = |mechanism| login(SaslTls, mechanism).replace(PASSWORD, WRONG);
    let speaking = |file: String, protocol| format!("{file}security.protocol={protocol}");
    let (plain, tls12) = (secured.cluster.bootstrap(), "ssl.enabled.protocols=TLSv1.2");
    let foreign = on(MutualTls) + &store("key", "PEM", &stranger.pem);
    let weir = Weir::new()?;
    let forged = weir.file("token", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhZG1pbiJ9.")?;

    for (file, said) in [
        (wrong("PLAIN"), &["rejects the PLAIN password of \"admin\""][..]),
        (wrong("SCRAM-SHA-256"), &["rejects the SCRAM-SHA-256 password"]),
        (on(Sasl) + &secured.login("SCRAM-SHA-512", "nobody"), &["check the user name"]),
        (wrong("OAUTHBEARER"), &["the token endpoint", "invalid_client", "check its id, secret"]),
        (
            login(Sasl, "OAUTHBEARER").replace(&secured.tokens.url(), &format!("file://{forged}")),
            &["rejects the token", "invalid_token"],
        ),
        (
            on(Tls).replace("localhost", "127.0.0.1"),
            &["for localhost, not for the host name 127.0.0.1"],
        ),
        (on(Tls) + &store("trust", "PEM", &other.certificate), &["not trusted", "add its CA"]),
        (on(MutualTls), &["wants a client certificate", "ssl.keystore.location"]),
        (on(MutualTls) + tls12, &["wants a client certificate"]),
        (foreign.clone(), &["rejects the client certificate CN=stranger"]),
        (foreign + tls12, &["rejects the client certificate CN=stranger"]),
        (speaking(on(Tls), "PLAINTEXT"), &["expects TLS; set security.protocol=SSL"]),
        (speaking(login(SaslTls, "PLAIN"), "SASL_PLAINTEXT"), &["security.protocol=SASL_SSL"]),
        (
            on(Tls) + "bootstrap.servers=" + &plain,
            &["not answer in TLS", "security.protocol=PLAINTEXT"],
        ),
        (speaking(on(Sasl), "PLAINTEXT"), &["security.protocol=SASL_PLAINTEXT", "SCRAM-SHA-512"]),
        (speaking(on(SaslTls), "SSL"), &["expects SASL; set security.protocol=SASL_SSL"]),
        (
            speaking(login(Tls, "PLAIN"), "SASL_SSL"),
            &["does not expect SASL", "security.protocol=SSL"],
        ),
    ] {
        let began = Instant::now();
        assert_exit(&list_groups(&file)?, 1, said);
        // A wait for a broker that is silent takes five.
        assert!(began.elapsed() < Duration::from_secs(5), "{said:?} took {:?}", began.elapsed());
    }
    Ok(())
}

#[test]
fn a_store_that_does_not_open_is_bad_input() -> Result<()> {
    let (secured, weir) = (Secured::shared()?, Weir::new()?);
    let (start, client) = (secured.properties(Listener::MutualTls), &secured.client);
    let key = |kind, path| store("key", kind, path);
    let cut = weir.file("cut.p12", &std::fs::read(&client.pkcs12)?[..500])?;
    for (rest, said) in [
        (key("JKS", &client.jks).replace(STORE_PASSWORD, WRONG), "its password is wrong"),
        (key("PKCS12", &client.pkcs12).replace(STORE_PASSWORD, WRONG), "its password is wrong"),
        (key("PEM", &client.pkcs12), "needs its password"),
        (key("JKS", &client.jks) + "ssl.key.password=" + WRONG, "ssl.key.password is wrong"),
        (key("PKCS12", cut.as_ref()), "cut short"),
        (key("PEM", &client.key), "no certificate matches it"),
    ] {
        assert_exit(&list_groups(&(start.clone() + &rest))?, 2, &["ssl.keystore.location", said]);
    }
    Ok(())
}

#[test]
fn one_address_that_is_refused_does_not_bar_the_others() -> Result<()> {
    let secured = Secured::shared()?;
    let good = secured.bootstrap(Listener::Tls);
    let list = format!("bootstrap.servers={},{good}", good.replace("localhost", "127.0.0.1"));
    list_groups(&(secured.properties(Listener::Tls) + &list))?.success().map(drop)
}

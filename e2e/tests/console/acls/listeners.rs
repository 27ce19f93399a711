//! The secured cluster is what other tests take it for, by the word of Kafka's own client.

use weir_e2e::secured::{Listener, PASSWORD, STORE_PASSWORD, SUPER_USER, Secured};

use crate::support::*;

#[test]
fn kafkas_client_gets_in_by_every_listener_and_only_with_credentials() -> Result<()> {
    let secured = Secured::shared()?;
    let kafka = secured.cluster.witness();
    let (tls, mutual) =
        (secured.properties(Listener::Tls), secured.properties(Listener::MutualTls));
    let store = |side: &str, kind: &str, path: &std::path::Path| {
        let (key, path) = (format!("ssl.{side}store"), path.display());
        format!("{key}.type={kind}\n{key}.location={path}\n{key}.password={STORE_PASSWORD}\n")
    };
    let both = |kind, trust, key| {
        [mutual.clone(), store("trust", kind, trust), store("key", kind, key)].concat()
    };
    let mut good = vec![
        tls.clone(),
        both("JKS", &secured.trust_jks, &secured.client.jks),
        both("PKCS12", &secured.trust_pkcs12, &secured.client.pkcs12),
    ];
    for listener in [Listener::Sasl, Listener::SaslTls] {
        for mechanism in ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] {
            good.push(secured.properties(listener) + &secured.login(mechanism, SUPER_USER));
        }
    }
    for properties in good {
        assert_eq!(kafka.try_client(&properties)?, secured.cluster.id(), "{properties}");
    }

    let stranger = secured.other_authority()?.client(SUPER_USER, kafka)?;
    let plain = secured.properties(Listener::Sasl) + &secured.login("PLAIN", SUPER_USER);
    for (properties, error) in [
        (tls.replace("localhost", "127.0.0.1"), "SslAuthenticationException"),
        (both("JKS", &secured.trust_jks, &stranger.jks), "SslAuthenticationException"),
        (plain.replace(PASSWORD, "wrong"), "SaslAuthenticationException"),
    ] {
        assert_mentions(&format!("{:?}", kafka.try_client(&properties)), &[error]);
    }
    Ok(())
}

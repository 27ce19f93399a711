//! Files that must work as they are.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use weir_e2e::secured::{Listener, PASSWORD, STORE_PASSWORD, SUPER_USER, Secured};

use super::{list_groups, store, weir_with};
use crate::support::*;

const MECHANISMS: [&str; 4] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"];

#[test]
fn every_mechanism_works_in_both_spellings() -> Result<()> {
    let secured = Secured::shared()?;
    let authority = secured.authority.certificate.display();
    for listener in [Listener::Sasl, Listener::SaslTls] {
        for mechanism in MECHANISMS {
            works(&(secured.properties(listener) + &secured.login(mechanism, SUPER_USER)))?;
            works(&format!(
                "metadata.broker.list={}\nsecurity.protocol={}\nssl.ca.location={authority}
sasl.mechanisms={mechanism}\nsasl.username={SUPER_USER}\nsasl.password={PASSWORD}
sasl.oauthbearer.method=oidc\nsasl.oauthbearer.token.endpoint.url={}
sasl.oauthbearer.client.id={SUPER_USER}\nsasl.oauthbearer.client.secret={PASSWORD}",
                secured.bootstrap(listener),
                listener.protocol().to_lowercase(),
                secured.tokens.url(),
            ))?;
        }
    }
    Ok(())
}

#[test]
fn records_are_read_with_a_password_or_a_token_over_tls() -> Result<()> {
    let (secured, topic) = (Secured::shared()?, unique("topic"));
    let kafka = secured.cluster.witness();
    kafka.create_topic(NewTopic::on(&topic, &[&[1]]))?;
    kafka.produce(&topic, 0, 2)?;
    for mechanism in ["SCRAM-SHA-512", "OAUTHBEARER"] {
        let properties =
            secured.properties(Listener::SaslTls) + &secured.login(mechanism, SUPER_USER);
        assert_exit(&weir_with(&properties, &["records", "--topic", &topic])?, 0, &["0@0", "0@1"]);
    }
    Ok(())
}

#[test]
fn every_kind_of_store_works_as_it_does_for_kafkas_client() -> Result<()> {
    let (secured, dir) = (Secured::shared()?, tempfile::tempdir()?);
    let (client, authority) = (&secured.client, &secured.authority.certificate);
    let bootstrap = secured.bootstrap(Listener::MutualTls);
    let start = format!("bootstrap.servers={bootstrap}\nsecurity.protocol=SSL\n");
    let both =
        |kind, trust: &Path, key: &Path| store("trust", kind, trust) + &store("key", kind, key);
    let convert = |from, name, flags| convert(from, dir.path().join(name), flags);
    const JAVA_8: &[&str] = &["-deststoretype", "PKCS12", "-J-Dkeystore.pkcs12.legacy"];
    let old_trust = convert(&secured.trust_jks, "trust.p12", JAVA_8)?;
    let old_key = convert(&client.jks, "key.p12", JAVA_8)?;
    let flags = ["-deststoretype", "JKS", "-srcalias", "client", "-destkeypass", PASSWORD];
    let two_passwords = convert(&client.jks, "key.jks", &flags)?;
    let inline =
        |path: &Path| fs::read_to_string(path).map(|pem| pem.trim().replace('\n', " \\\n  "));
    let (trusted, chain) = (inline(authority)?, inline(&client.certificate)?);

    for java in [
        both("PEM", authority, &client.pem),
        both("PKCS12", &secured.trust_pkcs12, &client.pkcs12),
        both("PKCS12", &old_trust, &old_key),
        both("JKS", &secured.trust_jks, &client.jks),
        both("JKS", &secured.trust_pkcs12, &client.pkcs12).replace("store.type=JKS", "unknown=1"),
        both("JKS", &secured.trust_jks, &two_passwords) + &format!("ssl.key.password={PASSWORD}"),
        both("JKS", &secured.trust_jks, &client.jks).replace("ssl.truststore.password", "#"),
        format!(
            "ssl.truststore.type=PEM\nssl.truststore.certificates={trusted}\nssl.keystore.type=PEM
ssl.keystore.certificate.chain={chain}\nssl.keystore.key={}",
            inline(&client.key)?
        ),
        both("PEM", authority, &client.pem)
            + "ssl.protocol=TLSv1.2\nssl.enabled.protocols=TLSv1.2
ssl.cipher.suites=TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
    ] {
        works_for_java_too(&(start.clone() + &java))?;
    }

    let [ca, certificate, key, pkcs12] =
        [authority, &client.certificate, &client.encrypted_key, &client.pkcs12]
            .map(|p| p.display());
    fs::copy(authority, dir.path().join("0123abcd.0"))?;
    let (locked, directory) = (inline(&client.encrypted_key)?, dir.path().display());
    for rest in [
        format!(
            "ssl.ca.location={ca}\nssl.certificate.location={certificate}\nssl.key.location={key}"
        ),
        format!("ssl.ca.pem={trusted}\nssl.certificate.pem={chain}\nssl.key.pem={locked}"),
        format!(
            "ssl.ca.pem={trusted}\nssl.keystore.certificate.chain={chain}\nssl.keystore.key={locked}"
        ),
        format!(
            "ssl.ca.location={directory}\nssl.keystore.location={pkcs12}
ssl.keystore.password={STORE_PASSWORD}"
        ),
    ] {
        works(&format!("{start}{rest}\nssl.key.password={STORE_PASSWORD}"))?;
    }
    Ok(())
}

#[test]
fn the_host_check_can_be_turned_off_and_the_system_can_vouch() -> Result<()> {
    let secured = Secured::shared()?;
    let by_address = secured.properties(Listener::Tls).replace("localhost", "127.0.0.1");
    works_for_java_too(&format!("{by_address}ssl.endpoint.identification.algorithm="))?;
    works(&format!("{by_address}ssl.endpoint.identification.algorithm=none"))?;

    let weir = Weir::new()?;
    let with_system_roots = |properties: &str| {
        let file = weir.file("client.properties", properties)?;
        let mut command = weir.command();
        command.env("SSL_CERT_FILE", &secured.authority.certificate);
        weir_e2e::run(command.args(["check", "--command-config", &file]))
    };
    let bare =
        format!("bootstrap.servers={}\nsecurity.protocol=SSL\n", secured.bootstrap(Listener::Tls));
    with_system_roots(&bare)?.success()?;
    // A trust store replaces the system's, and does not add to it.
    let other = store("trust", "PEM", &secured.other_authority()?.certificate);
    assert_exit(&with_system_roots(&(bare + &other))?, 1, &["not trusted"]);
    Ok(())
}

#[test]
fn awkward_names_and_passwords_mean_the_same_to_kafkas_client() -> Result<()> {
    let secured = Secured::shared()?;
    secured.cluster.witness().set_scram_users(&[("a=b,c", r#"q"\ ;'é #!"#)])?;
    let login =
        secured.login("SCRAM-SHA-512", "a=b,c").replace(PASSWORD, r#"q\\"\\\\ ;'\u00e9 #!"#);
    let file = secured.properties(Listener::Sasl) + &login;
    assert_eq!(secured.cluster.witness().try_client(&file)?, secured.cluster.id());
    works(&file)
}

#[test]
fn both_clients_share_one_token_which_has_the_scope() -> Result<()> {
    let (secured, client) = (Secured::shared()?, "admin.scope");
    let file = secured.properties(Listener::Sasl) + &secured.login("OAUTHBEARER", client);
    works(&file.replace("clientId", r#"scope="read write" clientId"#))?;
    assert_eq!(secured.tokens.scopes(client), [Some("read write".to_owned())]);

    let extended = file.replace("clientId", r#"extension_pool="a" clientId"#);
    list_groups(&(extended.clone() + "sasl.oauthbearer.scope=new"))?.success()?;
    assert_eq!(secured.tokens.scopes(client)[1..], [Some("new".to_owned())]);
    assert_exit(&check(&extended)?, 1, &["extensions are not supported for reading records"]);
    Ok(())
}

#[test]
fn a_change_is_made_with_the_file_that_kafkas_tool_takes() -> Result<()> {
    let (secured, topic) = (Secured::shared()?, unique("secured"));
    let kafka = secured.cluster.witness();
    kafka.create_topic(NewTopic::new(&topic, 2))?;
    kafka.produce_each(&topic, 5)?;
    let file = secured.properties(Listener::SaslTls)
        + &store("trust", "JKS", &secured.trust_jks)
        + &secured.login("SCRAM-SHA-512", SUPER_USER);
    let reset = ["consumer-groups", "--reset-offsets", "--group", &topic, "--topic", &topic];
    kafka.commit(&topic, &topic, &[1, 1])?;
    weir_with(&file, &[&reset[..], &["--to-latest", "--execute", "--yes"]].concat())?.success()?;
    assert_eq!(kafka.committed(&topic, &topic)?, [Some(5), Some(5)]);

    let weir = Weir::new()?;
    weir.file("client.properties", file)?;
    let bootstrap = secured.bootstrap(Listener::SaslTls);
    let line = format!(
        "kafka-get-offsets.sh --bootstrap-server {bootstrap} --command-config client.properties \
         --topic {topic}"
    );
    assert_exit(&weir.shell(&line, &secured.cluster.tools_dir())?, 0, &[&format!("{topic}:1:5")]);
    Ok(())
}

/// `weir check`, which connects with both clients.
fn check(properties: &str) -> Result<Output> {
    weir_with(properties, &["check"])
}

fn works(properties: &str) -> Result<()> {
    let output = check(properties)?;
    assert_eq!(output.status, 0, "{properties}\n{}{}", output.stdout, output.stderr);
    Ok(())
}

fn works_for_java_too(properties: &str) -> Result<()> {
    let cluster = &Secured::shared()?.cluster;
    assert_eq!(cluster.witness().try_client(properties)?, cluster.id());
    works(properties)
}

/// Copies a store with Java's `keytool`.
fn convert(from: &Path, to: PathBuf, flags: &[&str]) -> Result<PathBuf> {
    let mut keytool = Command::new("keytool");
    keytool.args(["-importkeystore", "-noprompt", "-J-XX:TieredStopAtLevel=1"]).args(flags);
    keytool.args(["-srcstorepass", STORE_PASSWORD, "-deststorepass", STORE_PASSWORD]);
    weir_e2e::run(keytool.arg("-srckeystore").arg(from).arg("-destkeystore").arg(&to))?
        .success()?;
    Ok(to)
}

use std::fs;

use secrecy::ExposeSecret;

use super::{SECRET, assert_says, peer::Party, settings};
use crate::kafka::{ConnectionSettings, security::Credentials};

const PLAIN: &str = "security.protocol=sasl_plaintext\nsasl.mechanism=PLAIN\n";
const JAAS: &str = "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule";

fn account(properties: &str) -> [String; 2] {
    let settings = settings("a:1", &format!("{PLAIN}{properties}"));
    assert_eq!(format!("{settings:?}"), "SASL_PLAINTEXT://a:1");
    match &settings.security.sasl.as_ref().unwrap().credentials {
        Credentials::Password { user, password } => [user.clone(), password.expose_secret().into()],
        Credentials::Bearer { .. } => panic!("no password"),
    }
}

#[test]
fn jaas_is_read_as_java_reads_it() {
    for (options, password) in [
        (r#"required username="me" password="a b;c=//d";"#, "a b;c=//d"),
        (r#"REQUIRED username = me password='say "x"' ;"#, r#"say "x""#),
        ("required \\\r\n   username=\"me\" \\\r\n\tpassword=\"x\"; \r\n", "x"),
        (r#"required /* a="b"; **/ username="me" password="x"; // the end"#, "x"),
        (r#"required username="me" password="\\"\\\\ \\101\\t\\q";"#, "\"\\ A\tq"),
        (r#"required username="me" password="\u00e9é${no:provider}";"#, "éé${no:provider}"),
        ("required username=\"me\" password=\"x\";\\", "x"),
    ] {
        assert_eq!(account(&format!("{JAAS} {options}")), ["me", password], "{options}");
    }
}

#[test]
fn no_way_of_writing_a_line_loses_the_protocol() {
    for file in [
        "# a comment \\\nKEY=SASL_PLAINTEXT",
        "a=b\\\n\nKEY=SASL_PLAINTEXT",
        "a=b\\\\\rKEY : SASL_PLAINTEXT\t",
        " \tKEY SASL_\\\r\n  PLAINTEXT\\",
    ] {
        let file = file.replace("KEY", "security.protocol");
        let file = format!("sasl.mechanism=PLAIN\nsasl.username=me\nsasl.password=x\n{file}");
        assert!(settings("a:1", &file).security.sasl.is_some(), "{file}");
    }
}

#[test]
fn kafkas_own_config_providers_fill_in_values() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("user"), "me").unwrap();
    fs::write(dir.path().join("secrets"), "\u{feff}kafka = x\r\n").unwrap();
    let (dir, class) = (dir.path().display(), "class=org.apache.kafka.common.config.provider");
    let file = format!(
        r#"config.providers=d, f,e
config.providers.d.{class}.DirectoryConfigProvider
config.providers.f.{class}.FileConfigProvider
config.providers.e.{class}.EnvVarConfigProvider
{JAAS} required username="${{d:{dir}:user}}" password="${{f:{dir}/secrets:kafka}}${{e:PATH}}";"#
    );
    assert_eq!(account(&file), ["me".into(), format!("x{}", std::env::var("PATH").unwrap())]);
}

#[test]
fn what_the_protocol_does_not_use_is_ignored() {
    let unused = "ssl.truststore.location=/absent\nsasl.kerberos.service.name=kafka\nacks=all\n";
    assert_eq!(account(&format!("{unused}sasl.username=me\nsasl.password=x ")), ["me", "x"]);
    let plain = settings("a:1", &format!("{unused}sasl.mechanism=GSSAPI"));
    assert!(plain.security.tls.is_none() && plain.security.sasl.is_none());
}

#[test]
fn what_weir_lacks_is_refused_by_name_and_no_secret_is_quoted() {
    let ca = Party::new("ca", 1, None).inline();
    let tls = |more: &str| format!("security.protocol=SSL\nssl.ca.pem={ca}\n{more}");
    let sasl = |more: &str| format!("{PLAIN}sasl.username=me\nsasl.password={SECRET}\n{more}");
    let jaas = |rest: &str| format!("{PLAIN}{JAAS} {rest}");
    let oauth = |more: &str| sasl(&format!("sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.{more}"));
    let vault = "config.providers=v\nconfig.providers.v.class=a.Vault\nsasl.password=${v:x}";
    for (file, said) in [
        ("security.protocol=TLS".into(), "security.protocol: \"TLS\" is not supported"),
        ("security.protocol=\"SSL\"".into(), "has quotes"),
        ("security.protocol=".into(), "security.protocol: \"\" is not supported"),
        ("security.protocol=SSL\\\nssl.key.password=$".into(), "(not shown)"),
        ("x=1\nsasl.password=\\u$".into(), "line 2"),
        ("security.protocol=SASL_SSL".into(), "its default \"GSSAPI\" is not supported"),
        (sasl("sasl.mechanism=GSSAPI"), "\"GSSAPI\" is not supported; Weir has PLAIN"),
        (sasl("sasl.mechanisms=SCRAM-SHA-512"), "differs from sasl.mechanisms"),
        (sasl("sasl.mechanism=AWS_MSK_IAM"), "must be SASL_SSL"),
        (sasl("sasl.login.callback.handler.class=a.Handler"), "\"a.Handler\" is not supported"),
        (sasl("sasl.client.callback.handler.class=a.Handler"), "\"a.Handler\" is not supported"),
        (sasl("sasl.login.class=a.Login"), "\"a.Login\" is not supported"),
        (sasl("sasl.jaas.config=a.Krb5LoginModule required;"), "\"a.Krb5LoginModule\""),
        (sasl("sasl.password=$\\u0000x"), "NUL"),
        (sasl(vault), "the config provider \"a.Vault\" is not supported"),
        (jaas("required username=me password=$ tokenauth=true;"), "tokenauth"),
        (jaas("required username=me password=\"$\""), "must end with a semicolon"),
        (jaas("required username=me password=\"$;"), "never closed"),
        (jaas("required username=me password=$!;"), "put each value in double quotes"),
        (jaas("required username=me $;"), "not name=\"value\""),
        (jaas("required; $ required;"), "one login module"),
        (jaas("$ username=me;"), "the word \"required\""),
        (jaas("required password=$;"), "needs a username"),
        (oauth("scope=x"), "token.endpoint.url: is needed"),
        (oauth("token.endpoint.url=ftp://me:$@a"), "must be an https:"),
        (oauth("token.endpoint.url=https://a"), "needs a clientId"),
        (oauth("grant.type=urn:ietf:params:oauth:grant-type:jwt-bearer"), "jwt-bearer\" is not"),
        (oauth("assertion.private.key.pem=-----BEGIN $"), "assertion.private.key.pem"),
        (oauth("token.endpoint.url=file:///a\nsasl.oauthbearer.extensions=auth=$"), "extension"),
        (tls("ssl.keystore.type=PKCS11"), "\"PKCS11\" is not supported"),
        (tls("ssl.engine.factory.class=a.Factory"), "\"a.Factory\" is not supported"),
        (tls("ssl.crl.location=/revoked"), "ssl.crl.location"),
        (tls("ssl.enabled.protocols=TLSv1.1"), "\"TLSv1.1\" is not supported"),
        (tls("ssl.endpoint.identification.algorithm=false"), "Weir has https and none"),
        (tls("ssl.cipher.suites=TLS_UNHEARD_OF"), "no known suite"),
        (tls("ssl.cipher.suites=UNHEARD-OF"), "no cipher match"),
        (tls("ssl.truststore.location=/absent"), "/absent cannot be read"),
        (tls("ssl.key.location=-----BEGIN PRIVATE KEY-----$"), "(not shown) cannot be read"),
        (tls("ssl.keystore.key=$"), "ssl.keystore.key: it holds no certificate"),
        (tls(&format!("ssl.certificate.pem={ca}")), "without its private key"),
        (tls(&format!("ssl.ca.pem={ca}{}", &ca[..99])), "cut short"),
    ] {
        let file: String = file.replace("${", "\0").replace('$', SECRET).replace('\0', "${");
        let refusal = ConnectionSettings::new(Some("a:1"), Some(&file)).expect_err(&file);
        assert_says(&format!("{refusal}"), said);
    }
}

/// Only the settings are read here. A token would be sought from AWS.
#[test]
fn msk_iam_takes_the_path_of_tokens_in_a_build_that_has_it() {
    let ca = Party::new("ca", 1, None).inline();
    for java in [
        "sasl.mechanism=AWS_MSK_IAM
sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required awsProfileName=\"a\";
sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler",
        "sasl.mechanism=OAUTHBEARER
sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;
sasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler",
    ] {
        let file = format!("security.protocol=SASL_SSL\nssl.ca.pem={ca}\n{java}");
        let broker = "b-1.a.b.c2.kafka.eu-west-1.amazonaws.com:9098";
        let settings = ConnectionSettings::new(Some(broker), Some(&file));
        if cfg!(feature = "msk-iam") {
            assert_eq!(settings.unwrap().security.sasl.as_ref().unwrap().mechanism, "OAUTHBEARER");
        } else {
            assert_says(&settings.unwrap_err().to_string(), "AWS_MSK_IAM is not in this build");
        }
    }
}

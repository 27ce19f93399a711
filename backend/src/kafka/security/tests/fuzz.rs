//! Mutations of a `client.properties`, of its JAAS line and of a JKS store. Nothing connects.

use super::{SECRET, peer::Party};
use crate::{
    kafka::{
        ConnectionSettings, Properties,
        security::{
            Jaas,
            stores::{self, Use},
        },
    },
    mutation::fuzz,
};

#[test]
fn no_fault_in_a_jaas_line_quotes_it() {
    let seed = format!(r#"a.Module required /* c */ username=me password="{SECRET}\101\"" k='v';"#);
    fuzz(&[seed], |bytes| {
        let mut properties = Properties::default();
        properties.extend([("sasl.jaas.config".into(), String::from_utf8_lossy(bytes).into())]);
        let parsed = Jaas::of(&properties);
        assert!(parsed.as_ref().err().is_none_or(|fault| !fault.to_string().contains(SECRET)));
        let Ok(jaas) = parsed else { return false };
        assert!(jaas.options.under("").all(|(_, value)| !value.contains('\0')));
        true
    });
}

#[test]
fn properties_give_a_connection_or_a_short_fault() {
    let seed = "# \\u00e9\nbootstrap.servers = a:1,\\\n  [::1]:2\nsecurity.protocol: SASL_PLAINTEXT\n\
                sasl.mechanism PLAIN\nsasl.username=${me:x}\nsasl.password=\\u0041\\\\\n";
    fuzz(&[seed], |bytes| {
        match ConnectionSettings::new(None, Some(&String::from_utf8_lossy(bytes))) {
            Ok(settings) => {
                assert!(ConnectionSettings::new(Some(&settings.bootstrap()), None).is_ok())
            }
            Err(fault) => {
                assert!(fault.to_string().len() < 1000);
                return false;
            }
        }
        true
    });
}

#[test]
fn a_jks_store_without_its_password() {
    let der = Party::new("authority", 1, None).certificate.to_der().unwrap();
    let head = b"\xfe\xed\xfe\xed\0\0\0\x02\0\0\0\x01\0\0\0\x02\0\x01a\0\0\0\0\0\0\0\0\0\x05X.509";
    let store = [&head[..], &(der.len() as u32).to_be_bytes(), &der, &[0; 20]].concat();
    fuzz(&[store], |bytes| stores::read(bytes, None, Use::Trust).is_ok());
}

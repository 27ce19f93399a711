//! Keys and certificates out of JKS, PKCS12 and PEM. The content says which it is, since Java, too,
//! reads PKCS12 under its default type of JKS.

use std::sync::OnceLock;

use bytes::Buf;
use itertools::Itertools;
use openssl::{
    error::ErrorStack,
    pkcs12::Pkcs12,
    pkey::{PKey, Private},
    provider::Provider,
    sha::Sha1,
    x509::X509,
};

const WRONG_PASSWORD: &str = "does not open: its password is wrong, or it is damaged";
const WRONG_KEY_PASSWORD: &str =
    "has a key that does not open: ssl.key.password is wrong or missing, or the key is damaged";
const DAMAGED: &str = "is damaged or cut short";

type Result<T> = std::result::Result<T, &'static str>;

#[derive(Default)]
pub struct Store {
    pub key: Option<PKey<Private>>,
    /// For a key, its own certificate and those that vouch for it.
    pub certificates: Vec<X509>,
    /// Whether the format proves that nothing is missing, which PEM cannot.
    pub is_whole: bool,
}

/// Why a store is read.
#[derive(Clone, Copy)]
pub enum Use<'a> {
    Trust,
    Identity { key_password: &'a str },
}

pub fn read(bytes: &[u8], password: Option<&str>, purpose: Use) -> Result<Store> {
    match bytes {
        [] => Err("is empty"),
        [0xfe, 0xed, 0xfe, 0xed, ..] => jks(bytes, password, purpose),
        [0xce, 0xce, 0xce, 0xce, ..] => {
            Err("is JCEKS, which is not supported; convert it to PKCS12")
        }
        // A DER sequence of more than 127 bytes, which no text begins like.
        [0x30, 0x80..=0x84, ..] => pkcs12(bytes, password),
        _ => pem(&encoding_rs::UTF_8.decode(bytes).0, purpose),
    }
}

fn jks(bytes: &[u8], password: Option<&str>, purpose: Use) -> Result<Store> {
    // The library believes the lengths that it reads, and checks the seal only afterwards.
    let (body, seal) = bytes.split_last_chunk::<20>().ok_or(DAMAGED)?;
    if password.is_some_and(|password| jks_seal(body, password) != *seal) {
        return Err(WRONG_PASSWORD);
    }
    jks_lengths_fit(body).ok_or(DAMAGED)?;
    let options = jks::KeyStoreOptions {
        ordered_aliases: true,
        case_exact_aliases: true,
        password_bytes: <[u8]>::to_vec,
        ..Default::default()
    };
    let mut file = jks::KeyStore::with_options(options);
    match file.load(bytes, &[]) {
        Ok(()) | Err(jks::KeyStoreError::InvalidDigest) => {}
        Err(_) => return Err(DAMAGED),
    }
    let (mut key, mut certificates) = (None, Vec::new());
    for alias in file.aliases() {
        let chain = file.get_private_key_entry_certificate_chain(&alias);
        match (purpose, chain) {
            (Use::Trust, Ok(chain)) => certificates.extend(chain.into_iter().next()),
            (Use::Trust, Err(_)) => {
                let entry = file.get_trusted_certificate_entry(&alias).map_err(|_| DAMAGED)?;
                certificates.push(entry.certificate);
            }
            (Use::Identity { .. }, Ok(_)) if password.is_none() => {
                return Err("needs ssl.keystore.password");
            }
            (Use::Identity { key_password }, Ok(chain)) => {
                let entry = file.get_private_key_entry(&alias, &utf16(key_password));
                let der = entry.map_err(|_| WRONG_KEY_PASSWORD)?.private_key;
                key = Some(PKey::private_key_from_pkcs8(&der).map_err(|_| DAMAGED)?);
                certificates = chain;
                break;
            }
            (Use::Identity { .. }, Err(_)) => {}
        }
    }
    let certificates = certificates.iter().map(|one| X509::from_der(&one.content));
    let certificates = certificates.try_collect().map_err(|_| DAMAGED)?;
    Ok(Store { key, certificates, is_whole: true })
}

/// Walks the entries. A store that is read without its password has no other guard against a
/// length for which the library would allocate more than there is, and abort.
fn jks_lengths_fit(mut body: &[u8]) -> Option<()> {
    let number = |rest: &mut &[u8], width| rest.try_get_uint(width).ok();
    let field = |rest: &mut &[u8], width| {
        let length = usize::try_from(number(rest, width)?).ok()?;
        rest.split_off(..length).map(drop)
    };
    let rest = &mut body;
    let (_magic, version) = (number(rest, 4)?, number(rest, 4)?);
    for _ in 0..number(rest, 4)? {
        let (tag, _alias, _date) = (number(rest, 4)?, field(rest, 2)?, number(rest, 8)?);
        let has_key = tag == u64::from(jks::common::PRIVATE_KEY_TAG);
        let certificates = if has_key { field(rest, 4).and(number(rest, 4))? } else { 1 };
        for _ in 0..certificates {
            if version > 1 {
                field(rest, 2)?;
            }
            field(rest, 4)?;
        }
    }
    Some(())
}

fn jks_seal(body: &[u8], password: &str) -> [u8; 20] {
    let mut digest = Sha1::new();
    [&utf16(password), jks::common::WHITENER_MESSAGE, body].iter().for_each(|x| digest.update(x));
    digest.finish()
}

fn utf16(password: &str) -> Vec<u8> {
    password.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

fn pkcs12(bytes: &[u8], password: Option<&str>) -> Result<Store> {
    let file = Pkcs12::from_der(bytes).map_err(|_| "is cut short, or is not JKS, PKCS12 or PEM")?;
    // Java ignores a password where the store has none, as its own `cacerts` has.
    let open = || file.parse2(password.unwrap_or_default()).or_else(|_| file.parse2(""));
    let parsed = with_old_ciphers(open).map_err(|_| match password {
        Some(_) => WRONG_PASSWORD,
        None => "needs its password",
    })?;
    let certificates = parsed.cert.into_iter().chain(parsed.ca.into_iter().flatten()).collect();
    Ok(Store { key: parsed.pkey, certificates, is_whole: true })
}

fn pem(text: &str, purpose: Use) -> Result<Store> {
    let mut store = Store::default();
    for block in text.split("-----BEGIN ").skip(1) {
        let (label, rest) = block.split_once("-----").ok_or(DAMAGED)?;
        let (body, _) = rest.split_once(&format!("-----END {label}-----")).ok_or(DAMAGED)?;
        let block = format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines(body));
        match purpose {
            _ if label == "CERTIFICATE" => {
                store.certificates.push(X509::from_pem(block.as_bytes()).map_err(|_| DAMAGED)?);
            }
            Use::Identity { key_password } if label.ends_with("PRIVATE KEY") => {
                let (block, password) = (block.as_bytes(), key_password.as_bytes());
                let key =
                    with_old_ciphers(|| PKey::private_key_from_pem_passphrase(block, password));
                store.key.get_or_insert(key.map_err(|_| WRONG_KEY_PASSWORD)?);
            }
            _ => {}
        }
    }
    if store.key.is_none() && store.certificates.is_empty() {
        return Err("holds no certificate in JKS, PKCS12 or PEM");
    }
    Ok(store)
}

/// Restores the lines that a properties file joins. An old encrypted key has headers, and is left.
fn lines(body: &str) -> String {
    if body.contains(':') {
        return body.trim().lines().map(str::trim).join("\n");
    }
    let chunks = body.chars().filter(|c| !c.is_whitespace()).chunks(64);
    chunks.into_iter().map(String::from_iter).join("\n")
}

/// Java 8 encrypted with RC2 and DES, which OpenSSL has only in a provider that is loaded on demand.
fn with_old_ciphers<T>(
    open: impl Fn() -> std::result::Result<T, ErrorStack>,
) -> std::result::Result<T, ErrorStack> {
    static LEGACY: OnceLock<Option<Provider>> = OnceLock::new();
    open().or_else(|_| {
        LEGACY.get_or_init(|| Provider::try_load(None, "legacy", true).ok());
        open()
    })
}

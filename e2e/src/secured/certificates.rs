//! Certificate authorities, and what they issue. No key outlives the tests.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use openssl::asn1::Asn1Time;
use openssl::bn::BigNum;
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkey::{PKey, Private};
use openssl::rsa::Rsa;
use openssl::symm::Cipher;
use openssl::x509::extension::{BasicConstraints, SubjectAlternativeName};
use openssl::x509::{X509, X509Builder, X509Name};

use crate::witness::Witness;

/// Opens every store, and every encrypted key.
pub const STORE_PASSWORD: &str = "battery-staple-91c4";

pub struct Authority {
    /// Its own certificate, in PEM.
    pub certificate: PathBuf,
    own: X509,
    key: PKey<Private>,
    dir: PathBuf,
}

/// One client certificate and its key, in every form.
pub struct Identity {
    /// PEM.
    pub certificate: PathBuf,
    /// PEM, PKCS8.
    pub key: PathBuf,
    /// PEM, PKCS8 with AES.
    pub encrypted_key: PathBuf,
    /// The plain key and the certificate in one file, which is Java's `PEM` key store.
    pub pem: PathBuf,
    pub pkcs12: PathBuf,
    pub jks: PathBuf,
}

impl Authority {
    pub fn new(parent: &Path) -> Result<Self> {
        let dir = tempfile::tempdir_in(parent)?.keep();
        let name = format!("Test authority {}", fastrand::u32(..));
        let (mut draft, key) = draft(&name)?;
        draft.set_issuer_name(common_name(&name)?.as_ref())?;
        draft.append_extension(BasicConstraints::new().critical().ca().build()?)?;
        draft.sign(&key, MessageDigest::sha256())?;
        let own = draft.build();
        Ok(Self { certificate: write(&dir, "authority.pem", &own.to_pem()?)?, own, key, dir })
    }

    /// A client certificate with this common name. The witness writes the Java stores.
    pub fn client(&self, name: &str, witness: &Witness) -> Result<Identity> {
        let dir = tempfile::tempdir_in(&self.dir)?.keep();
        let (draft, key) = draft(name)?;
        let (signed, plain) = (self.sign(draft)?, key.private_key_to_pem_pkcs8()?);
        let (cipher, password) = (Cipher::aes_256_cbc(), STORE_PASSWORD.as_bytes());
        let encrypted = key.private_key_to_pem_pkcs8_passphrase(cipher, password)?;
        let certificate = write(&dir, "client.crt", &signed)?;
        let [pkcs12, jks] = stores(witness, &certificate, Some(&key.private_key_to_pkcs8()?))?;
        Ok(Identity {
            key: write(&dir, "client.key", &plain)?,
            encrypted_key: write(&dir, "encrypted.key", &encrypted)?,
            pem: write(&dir, "client.pem", &[plain, signed].concat())?,
            certificate,
            pkcs12,
            jks,
        })
    }

    /// A PEM file with a key and a certificate for `localhost`.
    pub fn server(&self) -> Result<PathBuf> {
        let (mut draft, key) = draft("server")?;
        let context = draft.x509v3_context(Some(&self.own), None);
        let names = SubjectAlternativeName::new().dns("localhost").build(&context)?;
        draft.append_extension(names)?;
        let both = [key.private_key_to_pem_pkcs8()?, self.sign(draft)?].concat();
        write(&tempfile::tempdir_in(&self.dir)?.keep(), "server.pem", &both)
    }

    /// Its certificate in a PKCS12 and in a JKS store.
    pub(super) fn trust_stores(&self, witness: &Witness) -> Result<[PathBuf; 2]> {
        stores(witness, &self.certificate, None)
    }

    fn sign(&self, mut draft: X509Builder) -> Result<Vec<u8>> {
        draft.set_issuer_name(self.own.subject_name())?;
        draft.sign(&self.key, MessageDigest::sha256())?;
        Ok(draft.build().to_pem()?)
    }
}

/// A new key, and its certificate with no issuer yet.
fn draft(name: &str) -> Result<(X509Builder, PKey<Private>)> {
    let key = PKey::from_rsa(Rsa::generate(2048)?)?;
    let mut draft = X509::builder()?;
    // Versions are counted from zero.
    draft.set_version(2)?;
    draft.set_serial_number(BigNum::from_u32(fastrand::u32(1..))?.to_asn1_integer()?.as_ref())?;
    draft.set_subject_name(common_name(name)?.as_ref())?;
    draft.set_not_before(Asn1Time::days_from_now(0)?.as_ref())?;
    draft.set_not_after(Asn1Time::days_from_now(2)?.as_ref())?;
    draft.set_pubkey(&key)?;
    Ok((draft, key))
}

fn common_name(name: &str) -> Result<X509Name> {
    let mut subject = X509Name::builder()?;
    subject.append_entry_by_nid(Nid::COMMONNAME, name)?;
    Ok(subject.build())
}

fn stores(witness: &Witness, certificate: &Path, key: Option<&[u8]>) -> Result<[PathBuf; 2]> {
    let paths = ["p12", "jks"].map(|extension| certificate.with_extension(extension));
    for (path, kind) in paths.iter().zip(["PKCS12", "JKS"]) {
        witness.write_store(path, kind, STORE_PASSWORD, certificate, key)?;
    }
    Ok(paths)
}

fn write(dir: &Path, name: &str, contents: &[u8]) -> Result<PathBuf> {
    let path = dir.join(name);
    fs::write(&path, contents)?;
    Ok(path)
}

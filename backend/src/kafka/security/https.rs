//! HTTP clients for the services beside Kafka, with certificates that are not the brokers'.

use std::{error::Error, sync::Arc};

use reqwest::{Certificate, Client, Identity, redirect::Policy};
use weir_shared::input::Invalid;

use super::certificates::{Certificates, Sources};
use crate::kafka::properties::Properties;

pub struct Https(Arc<Sources>);

impl Https {
    /// Takes Kafka's `ssl.` settings without that prefix, and tries the files that they name.
    pub fn new<'a>(settings: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Self, Invalid> {
        let mut own = Properties::default();
        own.extend(settings.map(|(key, value)| (format!("ssl.{key}"), value.into())));
        let sources = Sources::new(&own)?;
        sources.load()?;
        Ok(Self(Arc::new(sources)))
    }

    /// Made anew, which takes up rotated certificates. Loading the system's is slow.
    pub async fn client(&self) -> Result<Client, String> {
        let sources = self.0.clone();
        let client = tokio::task::spawn_blocking(move || client(&sources)).await;
        client.map_err(|error| error.to_string())?.map_err(|error| error.to_string())
    }

    /// Words to follow the service's name. `ca_settings` is where its CA would be named.
    pub fn unreached(error: reqwest::Error, ca_settings: &str) -> String {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        let causes: Vec<_> = causes.map(ToString::to_string).collect();
        if causes.iter().any(|cause| cause.contains("certificate verify failed")) {
            return format!(
                "has a certificate that is not trusted, has expired or is for another host; name \
                 its CA in {ca_settings}"
            );
        }
        format!("cannot be reached: {}", causes.last().map_or("", String::as_str))
    }
}

fn client(sources: &Sources) -> anyhow::Result<Client> {
    let Certificates { trusted, identity } = sources.load()?;
    // A redirect would carry the secret to a place that the settings do not name.
    let mut client = Client::builder().redirect(Policy::none());
    if !trusted.is_empty() {
        client =
            client.tls_certs_only(Certificate::from_pem_bundle(&Certificates::pem(&trusted)?)?);
    }
    if let Some(identity) = identity {
        let (chain, key) = (Certificates::pem(identity.chain())?, identity.key);
        client =
            client.identity(Identity::from_pkcs8_pem(&chain, &key.private_key_to_pem_pkcs8()?)?);
    }
    Ok(client.build()?)
}

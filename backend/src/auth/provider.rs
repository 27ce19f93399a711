//! Talking to the OIDC provider.

use std::{io, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use openidconnect::{
    AsyncHttpClient, AuthType, ClientId, ClientSecret, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse,
    core::{CoreClient, CoreClientAuthMethod, CoreProviderMetadata},
};
use reqwest::{Certificate, redirect::Policy};
use secrecy::ExposeSecret;
use tokio::{sync::Mutex, time::Instant};
use weir_shared::input::Invalid;

use crate::{config::Oidc, text_file};

const TIME_LIMIT: Duration = Duration::from_secs(10);
const LARGEST_ANSWER: usize = 1 << 20;

/// A provider's endpoints and keys, as discovery gave them.
pub struct Provider {
    pub(super) http: Http,
    metadata: CoreProviderMetadata,
}

pub(super) type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

impl Provider {
    /// Print a failure with `{:#}`, to get its causes.
    pub async fn discover(oidc: &Oidc) -> Result<Self> {
        let http = Http::new(oidc)?;
        let metadata = CoreProviderMetadata::discover_async(oidc.issuer.clone(), &http).await;
        let metadata = metadata.with_context(|| format!("cannot discover {}", *oidc.issuer))?;
        ensure!(metadata.token_endpoint().is_some(), "the provider has no token endpoint");
        Ok(Self { http, metadata })
    }

    pub(super) fn client(&self, oidc: &Oidc) -> Client {
        let id = ClientId::new(oidc.client_id.clone());
        let secret = oidc.client_secret.as_ref();
        let secret = secret.map(|secret| ClientSecret::new(secret.expose_secret().into()));
        let methods = self.metadata.token_endpoint_auth_methods_supported();
        let is_basic =
            methods.is_none_or(|all| all.contains(&CoreClientAuthMethod::ClientSecretBasic));
        CoreClient::from_provider_metadata(self.metadata.clone(), id, secret)
            .set_auth_type(if is_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
    }
}

/// Keeps visitors from making Weir flood the provider. Nothing is fetched until someone signs in.
#[derive(Default)]
pub(super) struct Cache(Mutex<Option<Discovery>>);

struct Discovery {
    at: Instant,
    outcome: Result<Arc<Provider>, String>,
}

impl Cache {
    pub async fn get(&self, oidc: &Oidc) -> Result<Arc<Provider>> {
        let is_fresh = |Discovery { at, outcome }: &Discovery| match outcome {
            Ok(known) => at.elapsed().as_secs() < 60 && *known.metadata.issuer() == oidc.issuer,
            Err(_) => at.elapsed().as_secs() < 1,
        };
        let mut cached = self.0.lock().await;
        let discovery = match cached.take().filter(is_fresh) {
            Some(discovery) => discovery,
            None => {
                let outcome = Provider::discover(oidc).await;
                let outcome = outcome.map(Arc::new).map_err(|error| format!("{error:#}"));
                Discovery { at: Instant::now(), outcome }
            }
        };
        cached.insert(discovery).outcome.clone().map_err(|why| anyhow!(why))
    }

    pub async fn renew(&self, oidc: &Oidc) -> Result<Arc<Provider>> {
        self.0.lock().await.take();
        self.get(oidc).await
    }
}

pub(super) struct Http(reqwest::Client);

impl Http {
    /// It follows no redirect, which could lead the client's secret elsewhere.
    fn new(oidc: &Oidc) -> Result<Self> {
        let mut builder = reqwest::Client::builder()
            .redirect(Policy::none())
            .timeout(TIME_LIMIT)
            .https_only(oidc.issuer.url().scheme() == "https");
        if let Some(path) = &oidc.ca_file {
            builder = builder.tls_certs_only(text_file::read(path, |pem| {
                let all = Certificate::from_pem_bundle(pem.as_bytes()).ok();
                let all = all.filter(|all| !all.is_empty());
                all.ok_or_else(|| Invalid::new("ca_file", "holds no PEM certificate"))
            })?);
        }
        Ok(Self(builder.build()?))
    }

    async fn send(&self, request: HttpRequest) -> Result<HttpResponse> {
        let mut answer = self.0.execute(request.try_into()?).await?;
        let mut response = HttpResponse::default();
        *response.status_mut() = answer.status();
        *response.headers_mut() = answer.headers().clone();
        while let Some(chunk) = answer.chunk().await? {
            response.body_mut().extend(chunk);
            ensure!(response.body().len() <= LARGEST_ANSWER, "the answer is too large");
        }
        Ok(response)
    }
}

impl<'a> AsyncHttpClient<'a> for Http {
    type Error = io::Error;
    type Future = futures::future::BoxFuture<'a, io::Result<HttpResponse>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        Box::pin(async {
            self.send(request).await.map_err(|error| io::Error::other(format!("{error:#}")))
        })
    }
}

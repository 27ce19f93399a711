//! `[sign_in]`: the ways in which people prove who they are.

use std::net::IpAddr;

use argon2::{Algorithm, Params, PasswordHash, Version};
use axum::http::HeaderName;
use ipnet::IpNet;
use itertools::Itertools;
use openidconnect::IssuerUrl;
use secrecy::ExposeSecret;
use serde::Deserialize;
use weir_shared::{ids::Actor, input::Invalid};

use super::{FilePath, Secret, Server};
use crate::auth::check_name;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SignIn {
    pub session_hours: u32,
    pub token_days: u32,
    pub oidc: Option<Oidc>,
    pub proxy: Option<Proxy>,
    #[serde(rename = "user")]
    pub users: Vec<User>,
}

impl Default for SignIn {
    fn default() -> Self {
        Self { session_hours: 12, token_days: 90, oidc: None, proxy: None, users: Vec::new() }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Oidc {
    pub issuer: IssuerUrl,
    pub client_id: String,
    /// A public client has none.
    pub client_secret: Option<Secret>,
    /// PEM certificates that take the place of the system's, for the provider.
    pub ca_file: Option<FilePath>,
    pub label: Option<String>,
    #[serde(default = "scopes")]
    pub scopes: Vec<String>,
    #[serde(default = "email")]
    pub name_claim: String,
    /// The operator's word that people cannot choose that claim's value.
    #[serde(default)]
    pub trust_name_claim: bool,
    #[serde(default = "groups")]
    pub groups_claim: String,
}

fn scopes() -> Vec<String> {
    vec![email(), "profile".into()]
}

fn email() -> String {
    "email".into()
}

fn groups() -> String {
    "groups".into()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proxy {
    pub from: Networks,
    pub user_header: String,
    pub groups_header: Option<String>,
}

#[derive(PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct User {
    pub name: Actor,
    pub password_hash: Hash,
    #[serde(default)]
    pub groups: Vec<String>,
}

impl SignIn {
    pub fn user(&self, name: &str) -> Option<&User> {
        self.users.iter().find(|user| user.name.is(name))
    }

    pub fn session_seconds(&self) -> i64 {
        i64::from(self.session_hours) * 3600
    }

    pub(super) fn check(&self, server: &Server) -> Result<(), Invalid> {
        if self.oidc.is_none() && self.proxy.is_none() && self.users.is_empty() {
            return Err(Invalid::new("sign_in", "names no way to sign in"));
        }
        for (key, value, most) in
            [("session_hours", self.session_hours, 8760), ("token_days", self.token_days, 3650)]
        {
            if !(1..=most).contains(&value) {
                return Err(Invalid::new(key, format!("must be between 1 and {most}")));
            }
        }
        let fault = |user: &User, why| Invalid::new(format!("user {:?}", &*user.name), why);
        if let Some(twice) =
            self.users.iter().duplicates_by(|user| user.name.to_ascii_lowercase()).next()
        {
            return Err(fault(twice, "is there twice"));
        }
        for user in &self.users {
            check_name(&user.name).map_err(|why| fault(user, why))?;
        }
        let oidc = self.oidc.as_ref().map_or(Ok(()), |oidc| oidc.check(server));
        oidc.map_err(|why| Invalid::new("sign_in.oidc", why))?;
        let proxy = self.proxy.as_ref().map_or(Ok(()), Proxy::check);
        proxy.map_err(|why| Invalid::new("sign_in.proxy", why))
    }
}

impl Oidc {
    fn check(&self, server: &Server) -> Result<(), String> {
        let url = self.issuer.url();
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_here = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        if url.scheme() != "https" && !(url.scheme() == "http" && is_here) {
            return Err("issuer must begin with https://, unless it is on this machine".into());
        }
        if url.authority().contains('@') || url.query().is_some() {
            return Err("issuer takes no user, password or query".into());
        }
        if server.public_url.is_none() {
            return Err("needs public_url in [server], to which the provider sends people".into());
        }
        if !self.trust_name_claim && !["email", "sub"].contains(&&*self.name_claim) {
            return Err(format!(
                "whoever can choose their {} at the provider can take another's name and roles; \
                 if nobody can, say so with trust_name_claim = true",
                self.name_claim
            ));
        }
        Ok(())
    }
}

impl Proxy {
    fn check(&self) -> Result<(), String> {
        if self.from.0.is_empty() {
            return Err("from needs the proxy's address".into());
        }
        let mut headers = self.groups_header.iter().chain([&self.user_header]);
        match headers.find(|name| HeaderName::try_from(*name).is_err()) {
            Some(name) => Err(format!("{name:?} is not the name of a header")),
            None => Ok(()),
        }
    }
}

/// Addresses such as `10.0.0.5`, and ranges such as `10.0.0.0/24`.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Networks(Vec<IpNet>);

impl Networks {
    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address))
    }
}

impl TryFrom<Vec<String>> for Networks {
    type Error = String;

    fn try_from(texts: Vec<String>) -> Result<Self, String> {
        let network = |text: &String| {
            let one = text.parse().map(|address: IpAddr| address.to_canonical().into());
            match one.or_else(|_| text.parse::<IpNet>()) {
                Ok(network) if network.prefix_len() > 0 => Ok(network),
                Ok(_) => Err(format!("{text} is everyone; list the proxy's own addresses")),
                Err(_) => Err(format!("{text} is not an IP address or a range like 10.0.0.0/24")),
            }
        };
        texts.iter().map(network).try_collect().map(Self)
    }
}

/// An Argon2 hash that can be checked in bounded time and memory. No fault quotes it, since it
/// could be the password itself.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "Secret")]
pub struct Hash(pub PasswordHash);

impl TryFrom<Secret> for Hash {
    type Error = &'static str;

    fn try_from(text: Secret) -> Result<Self, Self::Error> {
        const NO_HASH: &str = "password_hash is not an Argon2 hash; `weir hash-password` makes one";
        let is_whole = |hash: &PasswordHash| {
            hash.salt.is_some()
                && hash.hash.is_some()
                && Algorithm::try_from(hash.algorithm.as_str()).is_ok()
                && hash.version.is_none_or(|version| Version::try_from(version).is_ok())
        };
        let hash = PasswordHash::new(text.expose_secret().trim()).ok().filter(is_whole);
        let hash = hash.ok_or(NO_HASH)?;
        let cost = Params::try_from(&hash).map_err(|_| NO_HASH)?;
        if cost.m_cost() > 128 * 1024 || cost.t_cost() > 32 {
            return Err("password_hash may ask for at most 128 MiB (m=131072) and 32 passes (t)");
        }
        Ok(Self(hash))
    }
}

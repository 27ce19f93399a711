//! A registry's settings in a `client.properties`, as Confluent's clients spell them.

use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use reqwest::{
    Url,
    header::{AUTHORIZATION, HeaderMap, HeaderValue},
};
use weir_shared::input::Invalid;

use super::URL_KEY;
use crate::kafka::{Https, Jaas, Properties};

const PREFIX: &str = "schema.registry.";
const BASIC_SOURCE: &str = "basic.auth.credentials.source";
const USER_INFO: &str = "basic.auth.user.info";
const BEARER_SOURCE: &str = "bearer.auth.credentials.source";
const TOKEN: &str = "bearer.auth.token";
/// What Confluent Cloud wants beside a token.
const HEADERS: [(&str, &str); 2] = [
    ("bearer.auth.logical.cluster", "target-sr-cluster"),
    ("bearer.auth.identity.pool.id", "confluent-identity-pool-id"),
];

pub struct Settings {
    /// Never empty. Each may hold a user and a password.
    pub urls: Vec<Url>,
    pub headers: HeaderMap,
    pub https: Https,
}

impl Settings {
    /// Reads the files that the settings name.
    pub fn new(all: &Properties) -> Result<Self, Invalid> {
        let own = own(all)?;
        own.allow_only(BASIC_SOURCE, &["USER_INFO", "URL", "SASL_INHERIT"])?;
        own.allow_only(BEARER_SOURCE, &["STATIC_TOKEN"])?;
        if own.get("proxy.host").is_some() {
            return Err(Invalid::new("proxy.host", "is not supported; set HTTPS_PROXY instead"));
        }
        let listed = own.get("url").unwrap_or_default().split(',').map(str::trim);
        let mut urls: Vec<_> = listed.filter(|url| !url.is_empty()).map(url).try_collect()?;
        if urls.is_empty() {
            return Err(Invalid::new(URL_KEY, "holds no address"));
        }
        let mut headers = HeaderMap::new();
        if let Some((key, value)) = authorization(&own, all)? {
            headers.insert(AUTHORIZATION, header(key, &value)?);
            for url in &mut urls {
                let _ = (url.set_username(""), url.set_password(None));
            }
        }
        for (key, name) in HEADERS {
            if let Some(value) = own.get(key) {
                headers.insert(name, header(key, value)?);
            }
        }
        let https = Https::new(own.under("ssl."));
        let https = https.map_err(|why| Invalid::new("the schema.registry.ssl settings", why))?;
        Ok(Self { urls, headers, https })
    }
}

/// Without their prefix, which is optional for all but the address and the certificates.
fn own(all: &Properties) -> Result<Properties, Invalid> {
    let mut own = Properties::default();
    for (prefix, start) in [("", "basic.auth."), ("", "bearer.auth."), ("", "proxy."), (PREFIX, "")]
    {
        for (rest, _) in all.under(&format!("{prefix}{start}")) {
            let value = all.filled_in(&format!("{prefix}{start}{rest}"))?;
            own.extend([(format!("{start}{rest}"), value)]);
        }
    }
    Ok(own)
}

fn url(text: &str) -> Result<Url, Invalid> {
    // After a slash in a password, the rest of it would be taken for the path, and shown.
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && !url.path().contains('@')
            && url.query().or(url.fragment()).is_none()
    };
    let fault = "write addresses such as https://registry.example.com:8081, with commas between";
    Url::parse(text).ok().filter(is_plain).ok_or_else(|| Invalid::new(URL_KEY, fault))
}

/// The header's value, and the setting that gave it.
fn authorization(
    own: &Properties,
    all: &Properties,
) -> Result<Option<(&'static str, String)>, Invalid> {
    let needed = |key| own.get(key).ok_or_else(|| Invalid::new(key, "is needed for its source"));
    let user_info = match own.get(BASIC_SOURCE).map(str::to_uppercase).as_deref() {
        Some("URL") => None,
        Some("SASL_INHERIT") => Some(inherited(all)?),
        Some(_) => Some(needed(USER_INFO)?.to_owned()),
        None => own.get(USER_INFO).map(str::to_owned),
    };
    let token =
        if own.get(BEARER_SOURCE).is_some() { Some(needed(TOKEN)?) } else { own.get(TOKEN) };
    match (user_info, token) {
        (Some(_), Some(_)) => Err(Invalid::new(TOKEN, "does not go with a user and password")),
        (Some(pair), None) if !pair.contains(':') => {
            Err(Invalid::new(USER_INFO, "must be USER:PASSWORD"))
        }
        (Some(pair), None) => {
            Ok(Some((USER_INFO, format!("Basic {}", BASE64_STANDARD.encode(pair)))))
        }
        (None, token) => Ok(token.map(|token| (TOKEN, format!("Bearer {token}")))),
    }
}

fn inherited(all: &Properties) -> Result<String, Invalid> {
    let options = Jaas::of(all)?.options;
    let find = |name| options.get(name).or_else(|| all.get(&format!("sasl.{name}")));
    let pair = find("username").zip(find("password"));
    pair.map(|(user, password)| format!("{user}:{password}")).ok_or_else(|| {
        Invalid::new(BASIC_SOURCE, "SASL_INHERIT needs a SASL username and password")
    })
}

fn header(key: &str, value: &str) -> Result<HeaderValue, Invalid> {
    let value = HeaderValue::from_str(value);
    let mut value = value.map_err(|_| Invalid::new(key, "holds a control character"))?;
    value.set_sensitive(true);
    Ok(value)
}

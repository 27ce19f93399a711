//! OAuth's client credentials grant: its settings, and its one request.

use jiff::SignedDuration;
use reqwest::{Url, header::ACCEPT};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use weir_shared::input::Invalid;

use super::{
    https::Https,
    jaas,
    tokens::{Issuer, Token},
};
use crate::kafka::properties::{Properties, shown};

const URL: &str = "sasl.oauthbearer.token.endpoint.url";
const MAX_REPLY_BYTES: usize = 1 << 20;
/// Other ways to get a token, with the values that ask for this one.
const LACKING: [(&str, &[&str]); 8] = [
    ("sasl.oauthbearer.grant.type", &["client_credentials"]),
    ("sasl.oauthbearer.metadata.authentication.type", &["none"]),
    ("enable.sasl.oauthbearer.unsecure.jwt", &["false"]),
    ("sasl.oauthbearer.assertion.file", &[]),
    ("sasl.oauthbearer.assertion.private.key.file", &[]),
    ("sasl.oauthbearer.assertion.private.key.pem", &[]),
    (
        "sasl.oauthbearer.jwt.retriever.class",
        &[
            "org.apache.kafka.common.security.oauthbearer.DefaultJwtRetriever",
            "org.apache.kafka.common.security.oauthbearer.ClientCredentialsJwtRetriever",
            "org.apache.kafka.common.security.oauthbearer.FileJwtRetriever",
        ],
    ),
    (
        "sasl.oauthbearer.jwt.validator.class",
        &[
            "org.apache.kafka.common.security.oauthbearer.DefaultJwtValidator",
            "org.apache.kafka.common.security.oauthbearer.ClientJwtValidator",
        ],
    ),
];

pub struct Endpoint {
    url: Url,
    client_id: String,
    secret: SecretString,
    scope: Option<String>,
    /// For the endpoint. As in Kafka's clients, they are not the brokers'.
    https: Https,
}

/// `options` are those of `sasl.jaas.config`.
pub fn issuer(properties: &Properties, options: &Properties) -> Result<Issuer, Invalid> {
    LACKING.iter().try_for_each(|(key, known)| properties.allow_only(key, known))?;
    let url = properties.get(URL);
    let url = url.ok_or_else(|| Invalid::new(URL, "is needed; Weir makes no unsecured tokens"))?;
    let bad_url = || Invalid::new(URL, "must be an https:, http: or file: URL");
    let url = Url::parse(url).map_err(|_| bad_url())?;
    match url.scheme() {
        "file" => return url.to_file_path().map(Issuer::file).map_err(|()| bad_url()),
        "https" | "http" => {}
        _ => return Err(bad_url()),
    }
    let is_encoded = properties.flag("sasl.oauthbearer.header.urlencode", false)?;
    let find = |name: &str, option: &str| {
        let short = format!("sasl.oauthbearer.client.{name}");
        let long = format!("sasl.oauthbearer.client.credentials.client.{name}");
        let value = properties.first(&[&long, &short]).or(options.get(option));
        let missing =
            || Invalid::new(jaas::KEY, format!("needs a {option}, unless {long} gives it"));
        value
            .map(|value| if is_encoded { form_encoded(value) } else { value.into() })
            .ok_or_else(missing)
    };
    Ok(Issuer::Endpoint(Box::new(Endpoint {
        url,
        client_id: find("id", "clientId")?,
        secret: find("secret", "clientSecret")?.into(),
        scope: properties.get("sasl.oauthbearer.scope").or(options.get("scope")).map(Into::into),
        https: https(properties, options)?,
    })))
}

/// What the broker is told beside the token.
pub fn extensions(
    properties: &Properties,
    options: &Properties,
) -> Result<Vec<(String, String)>, Invalid> {
    const KEY: &str = "sasl.oauthbearer.extensions";
    let listed = properties.get(KEY).into_iter().flat_map(|list| list.split(','));
    let listed = listed.map(|pair| (KEY, pair.trim().split_once('=').unwrap_or_default()));
    let check = |(place, (name, value)): (&str, (&str, &str))| {
        let is_name = !matches!(name, "" | "auth") && name.bytes().all(|b| b.is_ascii_alphabetic());
        if !is_name || value.is_empty() || !value.bytes().all(|b| matches!(b, b' '..=b'~')) {
            let cause = "an extension needs a name of letters, not \"auth\", and an ASCII value";
            return Err(Invalid::new(place, cause));
        }
        Ok((name.into(), value.into()))
    };
    let all = options.under("extension_").map(|pair| (jaas::KEY, pair)).chain(listed);
    // Both spellings of one extension give it once.
    let all: Result<std::collections::BTreeMap<_, _>, _> = all.map(check).collect();
    Ok(all?.into_iter().collect())
}

/// Java has them as `ssl.…` options of the login module, and librdkafka as `https.ca.…`.
fn https(properties: &Properties, options: &Properties) -> Result<Https, Invalid> {
    let https = Https::new(options.under("ssl.").chain(properties.under("https.")));
    https.map_err(|invalid| Invalid::new("the token endpoint's certificates", invalid))
}

fn form_encoded(value: &str) -> String {
    let pair = serde_urlencoded::to_string([("", value)]).unwrap_or_default();
    pair.trim_start_matches('=').into()
}

impl Endpoint {
    pub async fn token(&self) -> Result<Token, String> {
        let name = format!("{}{}", self.url.origin().ascii_serialization(), self.url.path());
        self.request().await.map_err(|cause| format!("the token endpoint {name} {cause}"))
    }

    async fn request(&self) -> Result<Token, String> {
        let client = self.https.client().await;
        let client = client.map_err(|error| format!("cannot be asked: {error}"))?;
        let scope = self.scope.as_deref().map(|scope| ("scope", scope));
        let form: Vec<_> =
            [("grant_type", "client_credentials")].into_iter().chain(scope).collect();
        let request = client.post(self.url.clone()).header(ACCEPT, "application/json").form(&form);
        let request = request.basic_auth(&self.client_id, Some(self.secret.expose_secret()));
        let mut response = request.send().await.map_err(unreached)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreached)?
            && body.len() < MAX_REPLY_BYTES
        {
            body.extend(chunk);
        }
        let (status, reply) = (response.status(), serde_json::from_slice::<Value>(&body));
        let reply = reply.unwrap_or_default();
        if let Some(token) = reply["access_token"].as_str().filter(|_| status.is_success()) {
            let seconds = &reply["expires_in"];
            let seconds = seconds.as_i64().or_else(|| seconds.as_str()?.parse().ok());
            let token = Token::new(token, seconds.map(SignedDuration::from_secs));
            return token.map_err(|cause| format!("gave a token of no use: {cause}"));
        }
        // Only the code: an error's description may repeat what was sent.
        let is_code = |code: &&str| code.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
        let code = reply["error"].as_str().filter(is_code);
        let said = code.map_or(status.to_string(), |code| format!("{status}, {}", shown(code)));
        Err(match status.as_u16() {
            400 | 401 | 403 => format!(
                "rejects the client \"{}\" ({said}); check its id, secret and scope",
                self.client_id.escape_debug()
            ),
            _ => format!("gave no token ({said}); check {URL}"),
        })
    }
}

fn unreached(error: reqwest::Error) -> String {
    Https::unreached(
        error,
        "https.ca.location, or in ssl.truststore.location within sasl.jaas.config",
    )
}

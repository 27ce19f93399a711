//! `[backups]`.

use jiff::{Span, SpanRelativeTo};
use object_store::path::Path;
use reqwest::Url;
use serde::Deserialize;
use weir_shared::input::Invalid;

use super::{FilePath, Secret};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Backups {
    pub directory: Option<FilePath>,
    pub s3: Option<S3>,
    pub keep: Keep,
}

/// Whatever is left out comes from the usual `AWS_*` variables.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct S3 {
    pub url: Bucket,
    pub endpoint: Option<Endpoint>,
    pub region: Option<String>,
    pub access_key_id: Option<Secret>,
    pub secret_access_key: Option<Secret>,
}

impl Backups {
    pub(super) fn check(&self) -> Result<(), Invalid> {
        match &self.s3 {
            Some(_) if self.directory.is_some() => {
                Err(Invalid::new("backups", "takes either directory or s3, not both"))
            }
            Some(s3) if s3.access_key_id.is_some() != s3.secret_access_key.is_some() => Err(
                Invalid::new("backups.s3", "takes access_key_id and secret_access_key together"),
            ),
            _ => Ok(()),
        }
    }
}

/// For how many seconds a backup is kept.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Keep(pub u32);

const DAY: u32 = 24 * 3600;

impl Default for Keep {
    fn default() -> Self {
        Self(7 * DAY)
    }
}

impl TryFrom<String> for Keep {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let span = text.trim().parse::<Span>();
        let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        let seconds = duration.ok().and_then(|duration| duration.as_secs().try_into().ok());
        let seconds = seconds.filter(|seconds| (1..=3650 * DAY).contains(seconds));
        seconds.map(Self).ok_or("write a duration such as \"7d\" or \"36h\", of at most 3650 days")
    }
}

/// `s3://bucket` or `s3://bucket/prefix`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Bucket {
    pub name: String,
    pub prefix: Path,
}

impl TryFrom<String> for Bucket {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = plain_url(&text, &["s3"]).filter(|url| url.port().is_none());
        let bucket = url.and_then(|url| {
            let prefix = Path::from_url_path(url.path()).ok()?;
            Some(Self { name: url.host_str()?.into(), prefix })
        });
        bucket.ok_or("write s3://BUCKET or s3://BUCKET/PREFIX")
    }
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Endpoint(pub Url);

impl TryFrom<String> for Endpoint {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = plain_url(&text, &["http", "https"]);
        url.map(Self).ok_or("write an address such as https://s3.example.com, with no password")
    }
}

/// One that is safe to show in an error.
fn plain_url(text: &str, schemes: &[&str]) -> Option<Url> {
    Url::parse(text.trim()).ok().filter(|url| {
        schemes.contains(&url.scheme())
            && url.username().is_empty()
            && url.password().or(url.query()).or(url.fragment()).is_none()
    })
}

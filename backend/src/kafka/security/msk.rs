//! AWS MSK IAM. Its token is a signed URL for the action `kafka-cluster:Connect`, in Base64.

use std::{env, time::Duration};

use axum::http::Request;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::SignedDuration;
use reqsign_aws_v4::{
    AssumeRoleCredentialProvider, Credential, DefaultCredentialProvider, EMPTY_STRING_SHA256,
    PayloadHash, RequestSigner, StaticCredentialProvider,
};
use reqsign_core::{Context, OsEnv, Signer};
use tokio::sync::OnceCell;
use weir_shared::input::Invalid;

use super::{jaas, tokens::Token};
use crate::kafka::properties::{Properties, shown};

/// A token cannot outlast its credentials, which AWS may replace only five minutes before they end.
const LIFETIME: Duration = Duration::from_secs(240);
const OPTIONS: [&str; 12] = [
    "ProfileName",
    "RoleArn",
    "RoleSessionName",
    "RoleExternalId",
    "RoleAccessKeyId",
    "RoleSecretAccessKey",
    "RoleSessionToken",
    "StsRegion",
    "AddDefaultProviders",
    "DebugCreds",
    "MaxRetries",
    "MaxBackOffTimeMs",
];

pub struct Msk {
    region: String,
    /// The login module's, without the `aws` that they begin with.
    options: Properties,
    /// Keeps credentials until they expire.
    signer: OnceCell<Signer<Credential>>,
}

impl Msk {
    pub fn new(all: &Properties, host: &str) -> Result<Self, Invalid> {
        if let Some((name, _)) = all.under("aws").find(|(name, _)| !OPTIONS.contains(name)) {
            return Err(Invalid::new(jaas::KEY, format!("aws{} is not supported", shown(name))));
        }
        let mut options = Properties::default();
        options.extend(all.under("aws").map(|(name, value)| (name.into(), value.into())));
        if options.get("RoleAccessKeyId").is_some() != options.get("RoleSecretAccessKey").is_some()
        {
            let cause = "needs both awsRoleAccessKeyId and awsRoleSecretAccessKey, or neither";
            return Err(Invalid::new(jaas::KEY, cause));
        }
        let from_env = || env::var("AWS_REGION").or_else(|_| env::var("AWS_DEFAULT_REGION")).ok();
        let is_region = |name: &String| {
            !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
        };
        let region = region_in(host).or_else(from_env).filter(is_region).ok_or_else(|| {
            Invalid::new("AWS_REGION", "is needed, since the broker's host name has no region")
        })?;
        Ok(Self { region, options, signer: OnceCell::new() })
    }

    pub async fn token(&self) -> Result<Token, String> {
        let signed = async {
            let signer = self.signer.get_or_try_init(|| async { self.signer() }).await?;
            sign(signer, &self.region).await
        };
        let token = signed.await.map_err(|error| {
            format!("AWS gave no credentials for MSK ({error}); check the profile, role or keys")
        })?;
        Token::new(&token, SignedDuration::try_from(LIFETIME).ok())
    }

    fn signer(&self) -> anyhow::Result<Signer<Credential>> {
        let http = reqwest::Client::builder().connect_timeout(Duration::from_secs(2)).build()?;
        let context = Context::new()
            .with_env(OsEnv)
            .with_crypto(reqsign_crypto_rustcrypto::RustCryptoProvider::new())
            .with_file_read(reqsign_file_read_tokio::TokioFileRead)
            .with_command_execute(reqsign_command_execute_tokio::TokioCommandExecute)
            .with_http_send(reqsign_http_send_reqwest::ReqwestHttpSend::new(http));
        let option = |name| self.options.get(name).map(String::from);
        let kafka = RequestSigner::new("kafka-cluster", &self.region);
        let Some(arn) = option("RoleArn") else {
            return Ok(Signer::new(context, self.chain(), kafka));
        };
        let region = option("StsRegion").unwrap_or_else(|| self.region.clone());
        let sts = RequestSigner::new("sts", &region);
        let sts = match option("RoleAccessKeyId").zip(option("RoleSecretAccessKey")) {
            Some((id, secret)) => {
                let keys = StaticCredentialProvider::new(&id, &secret);
                let keys =
                    option("RoleSessionToken").iter().fold(keys, |k, t| k.with_session_token(t));
                Signer::new(context.clone(), keys, sts)
            }
            None => Signer::new(context.clone(), self.chain(), sts),
        };
        let role = AssumeRoleCredentialProvider::new(arn, sts)
            .with_region(region)
            .with_regional_sts_endpoint()
            .with_role_session_name(option("RoleSessionName").unwrap_or_else(|| "weir".into()));
        let role = option("RoleExternalId").into_iter().fold(role, |r, id| r.with_external_id(id));
        Ok(Signer::new(context, role, kafka))
    }

    /// A profile that is named never falls back on the environment's or the machine's identity.
    fn chain(&self) -> DefaultCredentialProvider {
        let chain = DefaultCredentialProvider::builder();
        match self.options.get("ProfileName") {
            Some(name) => {
                chain.with_profile(name).no_env().no_web_identity().no_ecs().no_imds().build()
            }
            None => chain.build(),
        }
    }
}

async fn sign(signer: &Signer<Credential>, region: &str) -> anyhow::Result<String> {
    let url = format!("https://kafka.{region}.amazonaws.com/?Action=kafka-cluster%3AConnect");
    let request = Request::get(url).extension(PayloadHash::new(EMPTY_STRING_SHA256)?);
    let (mut request, ()) = request.body(())?.into_parts();
    signer.sign(&mut request, Some(LIFETIME)).await?;
    let url = format!("{}&User-Agent=weir%2F{}", request.uri, env!("CARGO_PKG_VERSION"));
    Ok(BASE64_URL_SAFE_NO_PAD.encode(url))
}

/// From `b-1.name.id.c2.kafka.eu-west-1.amazonaws.com`, and its serverless and Chinese forms.
fn region_in(host: &str) -> Option<String> {
    let (rest, _) = host.split_once(".amazonaws.com")?;
    let mut labels = rest.rsplit('.');
    let (region, service) = (labels.next()?, labels.next()?);
    service.starts_with("kafka").then(|| region.into())
}

#[cfg(test)]
mod tests {
    use reqsign_crypto_rustcrypto::RustCryptoProvider;

    use super::*;

    #[tokio::test]
    async fn the_token_is_the_url_that_aws_would_sign() {
        // This context can read no file or variable, and send no request.
        let context = Context::new().with_crypto(RustCryptoProvider::new());
        let keys = StaticCredentialProvider::new("ID", "secret").with_session_token("a/b+c=");
        let time = "2026-01-02T03:04:05Z".parse().unwrap();
        let kafka = RequestSigner::new("kafka-cluster", "eu-west-1").with_time(time);
        let token = sign(&Signer::new(context, keys, kafka), "eu-west-1").await.unwrap();

        let url = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).unwrap()).unwrap();
        let query = url.strip_prefix("https://kafka.eu-west-1.amazonaws.com/?").unwrap();
        let mut query: Vec<_> = query.split('&').collect();
        query.sort_unstable();
        let expected = [
            "Action=kafka-cluster%3AConnect",
            concat!("User-Agent=weir%2F", env!("CARGO_PKG_VERSION")),
            "X-Amz-Algorithm=AWS4-HMAC-SHA256",
            "X-Amz-Credential=ID%2F20260102%2Feu-west-1%2Fkafka-cluster%2Faws4_request",
            "X-Amz-Date=20260102T030405Z",
            "X-Amz-Expires=240",
            "X-Amz-Security-Token=a%2Fb%2Bc%3D",
            // As botocore's `SigV4QueryAuth` signs the same request.
            "X-Amz-Signature=31ce2d8c48a488f37d1198199d6af7271d99dae1280cdbd7e86d479e9d017040",
            "X-Amz-SignedHeaders=host",
        ];
        assert_eq!(query, expected);
    }

    #[test]
    fn the_region_is_read_from_the_host() {
        for (host, region) in [
            ("b-1.a.b.c2.kafka.eu-west-1.amazonaws.com", Some("eu-west-1")),
            ("boot-a.c1.kafka-serverless.us-east-2.amazonaws.com", Some("us-east-2")),
            ("b-1.a.b.c2.kafka.cn-north-1.amazonaws.com.cn", Some("cn-north-1")),
            ("kafka.example", None),
        ] {
            assert_eq!(region_in(host).as_deref(), region);
        }
    }
}

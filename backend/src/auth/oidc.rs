//! OpenID Connect's code flow, with PKCE.

use anyhow::{Context, anyhow, ensure};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use openidconnect::{
    AuthorizationCode, ClaimsVerificationError, CsrfToken, IdToken, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse, UserInfoClaims,
    core::{
        CoreAuthenticationFlow, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm,
    },
};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use weir_shared::{ids::Timestamp, people::Via};

use super::{
    Gate, Visitor, anonymous,
    claims::{self, Claims, Others},
    names::check_outside_name,
    provider::{Client, Provider},
    secret,
};
use crate::{
    clock,
    config::{Config, Oidc, SignIn},
    store::Account,
};

const SECONDS_TO_SIGN_IN: i64 = 600;

/// A sign-in that has begun. It is kept in a cookie: that binds it to the browser, lets any replica
/// finish it, and gives visitors no way to fill the store.
#[derive(Serialize, Deserialize)]
struct Flow {
    nonce: Nonce,
    verifier: PkceCodeVerifier,
    next: String,
    expires_at: Timestamp,
}

/// What the provider sends the browser back with.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Callback {
    state: Option<String>,
    code: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

/// The page is told the kind. The cause goes to the log and the audit trail.
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Failure {
    Denied(String),
    Expired(String),
    Provider(String),
    Account(String),
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Provider(format!("{error:#}"))
    }
}

/// Cookies to set, and where the browser goes next.
pub type Step = (CookieJar, String);

impl Gate {
    pub async fn begin_oidc(&self, next: &str, visitor: &Visitor) -> Step {
        match self.authorize(next).await {
            Ok(step) => step,
            Err(error) => (CookieJar::new(), self.give_up(error.into(), visitor).await),
        }
    }

    pub async fn finish_oidc(&self, callback: Callback, visitor: &Visitor) -> Step {
        let name = flow_cookie(callback.state.as_deref().unwrap_or_default());
        let flow = self.cookie_of(visitor, &name).and_then(|text| {
            serde_json::from_slice::<Flow>(&BASE64_URL_SAFE_NO_PAD.decode(text).ok()?).ok()
        });
        let jar = CookieJar::new().add(self.cookie(&name, String::new(), 0));
        let Some(flow) = flow.filter(|flow| flow.expires_at > clock::now()) else {
            let why = "this browser began no such sign-in at public_url in the last ten minutes";
            return (jar, self.give_up(Failure::Expired(why.into()), visitor).await);
        };
        let next = format!("{}{}", self.site.base_path, local_path(&flow.next));
        match self.redeem(flow, callback, visitor).await {
            Ok(session) => (jar.add(session), next),
            Err(failure) => (jar, self.give_up(failure, visitor).await),
        }
    }

    async fn authorize(&self, next: &str) -> anyhow::Result<Step> {
        let config = self.config();
        let (_, oidc) = settings(&config)?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state, nonce) = client(&*self.provider.get(oidc).await?, &config)?
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(oidc.scopes.iter().filter(|one| *one != "openid").cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .url();
        let expires_at = clock::now().plus_seconds(SECONDS_TO_SIGN_IN);
        let flow = Flow { nonce, verifier, next: local_path(next), expires_at };
        let flow = BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(&flow)?);
        let mut cookie = self.cookie(&flow_cookie(state.secret()), flow, SECONDS_TO_SIGN_IN);
        // The way back begins at the provider's site.
        cookie.set_same_site(SameSite::Lax);
        Ok((CookieJar::new().add(cookie), url.into()))
    }

    async fn redeem(
        &self,
        flow: Flow,
        callback: Callback,
        visitor: &Visitor,
    ) -> Result<Cookie<'static>, Failure> {
        if let Some(error) = callback.error {
            let description = callback.error_description.unwrap_or_default();
            let why = format!("the provider answered {error:?} {description:?}");
            let is_denial = error == "access_denied";
            return Err(if is_denial { Failure::Denied(why) } else { Failure::Provider(why) });
        }
        let config = self.config();
        let (sign_in, oidc) = settings(&config)?;
        let code = AuthorizationCode::new(callback.code.context("the provider sent no code")?);
        let (id, claims) = self.exchange(&config, code, flow).await?;
        let name = claims.name(oidc).map_err(Failure::Account)?;
        check_outside_name(sign_in, name).map_err(Failure::Account)?;
        let account = Account {
            name: name.into(),
            via: Via::Oidc,
            subject: claims::subject(oidc, &id),
            groups: claims.groups(oidc).unwrap_or_default(),
            address: visitor.address(),
            signed_in_at: clock::now(),
            was_missing: false,
        };
        self.drop_former_name(&account).await?;
        Ok(self.begin_session(sign_in, &account, visitor).await.map_err(|error| anyhow!(error))?)
    }

    /// The provider's id for the person, and its claims about them.
    async fn exchange(
        &self,
        config: &Config,
        code: AuthorizationCode,
        flow: Flow,
    ) -> anyhow::Result<(String, Claims)> {
        let (_, oidc) = settings(config)?;
        let provider = self.provider.get(oidc).await?;
        let known = client(&provider, config)?;
        let request = known.exchange_code(code)?.set_pkce_verifier(flow.verifier);
        let tokens = request.request_async(&provider.http).await.context("redeeming the code")?;
        let id_token = tokens.id_token().context("the provider sent no ID token")?;
        let id_token: IdToken<
            Others,
            CoreGenderClaim,
            CoreJweContentEncryptionAlgorithm,
            CoreJwsSigningAlgorithm,
        > = id_token.to_string().parse()?;
        let verify = |client: &Client| {
            let verifier = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
            id_token.claims(&verifier, &flow.nonce)
        };
        let verified = match verify(&known) {
            // The provider may have changed its keys.
            Err(ClaimsVerificationError::SignatureVerification(_)) => {
                verify(&self.provider.renew(oidc).await?.client(oidc))
            }
            outcome => outcome,
        };
        let verified = verified.context("checking the ID token")?;
        // A token for several audiences must say that it was Weir who asked for it.
        let party = verified.authorized_party();
        let is_ours = party.map_or(verified.audiences().len() == 1, |id| **id == oidc.client_id);
        ensure!(is_ours, "the ID token was issued to another client");

        let mut claims = Claims(vec![serde_json::to_value(verified)?]);
        if (claims.name(oidc).is_err() || claims.groups(oidc).is_none())
            && let Ok(request) =
                known.user_info(tokens.access_token().clone(), Some(verified.subject().clone()))
        {
            let more: UserInfoClaims<Others, CoreGenderClaim> =
                request.request_async(&provider.http).await.context("reading userinfo")?;
            claims.0.push(serde_json::to_value(more)?);
        }
        Ok((verified.subject().to_string(), claims))
    }

    /// One person has one name at a time, or they could approve their own plan.
    async fn drop_former_name(&self, account: &Account) -> Result<(), Failure> {
        let store = &self.engine.store;
        let Some(former) = store.former_account(account).await? else { return Ok(()) };
        let (was, is) = (&former.name, &account.name);
        let has_plan = async || -> anyhow::Result<bool> {
            Ok(store.open_approvals(clock::now()).await?.iter().any(|one| one.author.is(was)))
        };
        if has_plan().await? {
            return Err(Failure::Account(format!("{is} was {was}, whose plan awaits approval")));
        }
        Ok(store.close_account(&former, &format!("its owner is now {is}")).await?)
    }

    async fn give_up(&self, failure: Failure, visitor: &Visitor) -> String {
        let (Failure::Denied(why)
        | Failure::Expired(why)
        | Failure::Provider(why)
        | Failure::Account(why)) = &failure;
        if settings(&self.config()).is_ok()
            && let Err(error) = self.note_failure(&anonymous(), Via::Oidc, visitor, why).await
        {
            tracing::error!(why, "a sign-in failed, and so did its audit: {error}");
        }
        format!("{}/?sign-in-error={}", self.site.base_path, <&str>::from(&failure))
    }
}

fn settings(config: &Config) -> anyhow::Result<(&SignIn, &Oidc)> {
    let both = config.sign_in.as_ref().and_then(|all| Some((all, all.oidc.as_ref()?)));
    both.context("no provider is configured")
}

fn client(provider: &Provider, config: &Config) -> anyhow::Result<Client> {
    let public = config.server.public_url.as_ref().context("public_url is not set")?;
    let back = RedirectUrl::new(public.link("/api/v1/sign-in/oidc/callback"))?;
    Ok(provider.client(settings(config)?.1).set_redirect_uri(back))
}

/// Named after the state, which is thereby checked, and lets several tabs sign in at once.
fn flow_cookie(state: &str) -> String {
    format!("weir-oidc-{}", secret::digest(state))
}

/// `next` if it is one of the page's addresses, and otherwise the page's root.
fn local_path(next: &str) -> String {
    // Browsers drop tabs and line breaks from an address, and read a backslash as a slash.
    const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'\\');
    let next = utf8_percent_encode(next, UNSAFE).to_string();
    let path = next.split(['?', '#']).next().unwrap_or_default().to_ascii_lowercase();
    let climbs = path.replace("%2e", ".").split('/').any(|part| matches!(part, "." | ".."));
    let is_page = path.starts_with('/') && !path.starts_with("//") && !path.starts_with("/api/");
    if is_page && !climbs && next.len() <= 2000 { next } else { "/".into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn next_never_leaves_the_console() {
        for kept in ["/", "/clusters/a/groups/x%2Fy?tab=..#top", "/plans/1?back=//x"] {
            assert_eq!(local_path(kept), kept);
        }
        for away in ["", "x", "//x", "https://x", "/..", "/a/%2E%2e/../x", "/.//x", "/api/v1/runs"]
        {
            assert_eq!(local_path(away), "/", "{away}");
        }
        assert_eq!(local_path("/\\x"), "/%5Cx");
        assert_eq!(local_path("/\t/é\r\n"), "/%09/%C3%A9%0D%0A");
    }
}

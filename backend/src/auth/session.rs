//! Browsers' sessions, and the cookies that carry them.

use axum_extra::extract::cookie::{Cookie, SameSite};
use weir_shared::api::{Problem, ProblemCode};

use super::{Gate, Pass, Proof, Visitor, secret};
use crate::{
    config::SignIn,
    error::Result,
    store::{Account, NewSession},
};

const NAME: &str = "weir-session";
/// Every session's id begins with it.
pub const PREFIX: &str = "weir-session_";

impl Gate {
    /// Always a new one, so that an id planted in the browser earlier gains nothing.
    pub(super) async fn begin_session(
        &self,
        sign_in: &SignIn,
        account: &Account,
        visitor: &Visitor,
    ) -> Result<Cookie<'static>> {
        let id = format!("{PREFIX}{}", secret::random());
        let (earlier, seconds) = (self.session_of(visitor), sign_in.session_seconds());
        let session = NewSession {
            digest: &secret::digest(&id),
            expires_at: account.signed_in_at.plus_seconds(seconds),
            replaces: earlier.as_deref(),
        };
        self.engine.store.sign_in(account, Some(session), &describe(account)).await?;
        Ok(self.cookie(NAME, id, seconds))
    }

    /// The digest of the id that was sent: by a browser in the cookie, or by the command line as a
    /// bearer.
    pub(super) fn session_of(&self, visitor: &Visitor) -> Option<String> {
        let bearer = secret::bearer(&visitor.headers).filter(|id| id.starts_with(PREFIX));
        bearer.or(self.cookie_of(visitor, NAME).as_deref()).map(secret::digest)
    }

    /// With no `seconds` to live, it removes the cookie.
    pub(super) fn cookie(&self, name: &str, value: String, seconds: i64) -> Cookie<'static> {
        Cookie::build((self.cookie_name(name), value))
            .path(format!("{}/", self.site.base_path))
            .http_only(true)
            .secure(self.is_https())
            // A link from elsewhere loads only the page, whose own requests are same-site.
            .same_site(SameSite::Strict)
            .max_age(time::Duration::seconds(seconds))
            .build()
    }

    pub(super) fn cookie_of(&self, visitor: &Visitor, name: &str) -> Option<String> {
        secret::cookie(&visitor.headers, &self.cookie_name(name))
    }

    /// Browsers take a `__Secure-` cookie only over https, and a `__Host-` one, which must be for
    /// the whole host, not from a neighbouring host either.
    fn cookie_name(&self, name: &str) -> String {
        match (self.is_https(), &*self.site.base_path) {
            (false, _) => name.into(),
            (true, "") => format!("__Host-{name}"),
            (true, _) => format!("__Secure-{name}"),
        }
    }

    fn is_https(&self) -> bool {
        let server = &self.config().server;
        let public = server.public_url.as_ref();
        public.map_or(server.tls.is_some(), |url| url.origin.starts_with("https:"))
    }
}

/// Ends the session, and gives the cookie that makes the browser forget it.
pub async fn sign_out(pass: Option<&Pass>) -> Result<Cookie<'static>> {
    let Some(Pass { gate, proof: Proof::Session(digest), account, .. }) = pass else {
        let message = "There is no session to end. Revoke a token, or sign out at the proxy.";
        return Err(Problem::new(ProblemCode::Invalid, message).into());
    };
    gate.engine.store.sign_out(digest, &account.name).await?;
    Ok(gate.cookie(NAME, String::new(), 0))
}

/// A sign-in, for the audit trail.
pub(super) fn describe(Account { via, address, .. }: &Account) -> String {
    format!("By {via}, from {address}")
}

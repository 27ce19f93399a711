//! The token that admits people and scripts when no sign-in is configured.

use std::{collections::HashMap, sync::Arc};

use axum::{
    extract::{Query, Request, State},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::cookie::CookieJar;
use subtle::ConstantTimeEq;
use weir_shared::{api::Problem, ids::Actor};

use super::{
    Admission, Gate, Visitor,
    secret::{self, digest},
    unauthenticated,
};

pub struct Token {
    /// The token's hash, which is also the cookie's value.
    digest: String,
    /// Browsers share cookies between the ports of a host, so each console names its own.
    cookie: String,
    holder: Actor,
}

impl Token {
    pub fn new(secret: &str, port: u16, holder: Actor) -> Self {
        Self { digest: digest(secret), cookie: format!("weir-{port}"), holder }
    }

    fn is(&self, digest: &str) -> bool {
        digest.as_bytes().ct_eq(self.digest.as_bytes()).into()
    }

    pub(super) fn holder(&self, gate: &Gate, visitor: &Visitor) -> Result<Actor, Problem> {
        let shown = secret::bearer(&visitor.headers).map(digest);
        match shown.or_else(|| gate.cookie_of(visitor, &self.cookie)) {
            Some(shown) if self.is(&shown) => Ok(self.holder.clone()),
            _ => Err(unauthenticated(
                "Open the link that `weir serve` printed, or send its token as \
                 `Authorization: Bearer TOKEN` (WEIR_TOKEN for the command line).",
            )),
        }
    }
}

/// Trades the token in the printed link for a cookie, and takes it out of the address bar.
pub async fn redeem_link(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let query = Query::<HashMap<String, String>>::try_from_uri(request.uri()).unwrap_or_default();
    let (Admission::Link(token), Some(secret), "/") =
        (&gate.site.admission, query.get("token"), request.uri().path())
    else {
        return next.run(request).await;
    };
    let home = format!("{}/", gate.site.base_path);
    let mut jar = CookieJar::new();
    if token.is(&digest(secret)) {
        let mut until_the_browser_closes = gate.cookie(&token.cookie, token.digest.clone(), 0);
        until_the_browser_closes.set_max_age(None);
        jar = jar.add(until_the_browser_closes);
    }
    (jar, Redirect::to(&home)).into_response()
}

//! The token that admits people and scripts when no sign-in is configured.

use std::{collections::HashMap, sync::Arc};

use axum::{
    extract::{Query, Request, State},
    http::{HeaderMap, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use weir_shared::{
    api::{Problem, ProblemCode},
    ids::Actor,
};

use crate::{caller::Caller, error::Result, http::Site};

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

    fn admits(&self, headers: &HeaderMap) -> bool {
        let authorization =
            headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let bearer = authorization.and_then(|value| value.split_once(' '));
        match bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            Some((_, secret)) => self.is(&digest(secret.trim())),
            None => CookieJar::from_headers(headers)
                .get(&self.cookie)
                .is_some_and(|one| self.is(one.value())),
        }
    }
}

fn digest(secret: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(secret))
}

/// Lets an API request through with its `Caller`, or refuses it.
pub async fn authenticate(
    State(site): State<Arc<Site>>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let actor = match &site.token {
        None => Actor::from("anonymous"),
        Some(token) if token.admits(request.headers()) => token.holder.clone(),
        Some(_) => {
            let message = "Open the link that `weir serve` printed, or send its token as \
                           `Authorization: Bearer TOKEN` (WEIR_TOKEN for the command line).";
            return Err(Problem::new(ProblemCode::Unauthenticated, message).into());
        }
    };
    request.extensions_mut().insert(Arc::new(Caller::unchecked(actor)));
    Ok(next.run(request).await)
}

/// Trades the token in the printed link for a cookie, and takes it out of the address bar.
pub async fn redeem_link(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let query = Query::<HashMap<String, String>>::try_from_uri(request.uri()).unwrap_or_default();
    let (Some(token), Some(secret), "/") = (&site.token, query.get("token"), request.uri().path())
    else {
        return next.run(request).await;
    };
    let home = format!("{}/", site.base_path);
    let mut jar = CookieJar::new();
    if token.is(&digest(secret)) {
        let cookie = Cookie::build((token.cookie.clone(), token.digest.clone()));
        let path = format!("{home}api/v1");
        jar = jar.add(cookie.path(path).http_only(true).same_site(SameSite::Strict));
    }
    (jar, Redirect::to(&home)).into_response()
}

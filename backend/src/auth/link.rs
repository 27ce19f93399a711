//! The token that admits people and scripts when no sign-in is configured.

use std::{collections::HashMap, sync::Arc};

use axum::{
    extract::{Query, Request, State},
    http::{Uri, header::COOKIE},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::cookie::CookieJar;
use subtle::ConstantTimeEq;
use weir_shared::{
    api::{PAGE_KEY, Problem},
    ids::Actor,
};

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
    /// They also send it to every other port, where on a jump host someone else may listen. So it
    /// counts only beside this key, which the page keeps in the storage of its own port.
    key: String,
    holder: Actor,
}

impl Token {
    pub fn new(secret: &str, port: u16, holder: Actor) -> Self {
        let key = digest(&format!("{PAGE_KEY} {secret}"));
        Self { digest: digest(secret), cookie: format!("weir-{port}"), key, holder }
    }

    pub(super) fn holder(&self, gate: &Gate, visitor: &Visitor) -> Result<Actor, Problem> {
        let shown = secret::bearer(&visitor.headers).map(digest);
        match shown.or_else(|| gate.cookie_of(visitor, &self.cookie)) {
            Some(shown) if is_same(&shown, &self.digest) => Ok(self.holder.clone()),
            _ => Err(unauthenticated(
                "Open the link that `weir serve` printed, or send its token as \
                 `Authorization: Bearer TOKEN` (WEIR_TOKEN for the command line).",
            )),
        }
    }
}

/// Trades the token in the printed link for a cookie and a key, and takes it out of the address
/// bar. Any other request loses its cookies unless it has the key.
pub async fn redeem_link(
    State(gate): State<Arc<Gate>>,
    mut request: Request,
    next: Next,
) -> Response {
    // A browser may also have one from an earlier console at this address.
    let key = take_key(request.uri_mut());
    let Admission::Link(token) = &gate.site.admission else { return next.run(request).await };
    let query = Query::<HashMap<String, String>>::try_from_uri(request.uri()).unwrap_or_default();
    let (Some(secret), "/") = (query.get("token"), request.uri().path()) else {
        if !key.is_some_and(|key| is_same(&key, &token.key)) {
            request.headers_mut().remove(COOKIE);
        }
        return next.run(request).await;
    };
    let mut home = format!("{}/", gate.site.base_path);
    let mut jar = CookieJar::new();
    if is_same(&digest(secret), &token.digest) {
        let mut until_the_browser_closes = gate.cookie(&token.cookie, token.digest.clone(), 0);
        until_the_browser_closes.set_max_age(None);
        jar = jar.add(until_the_browser_closes);
        home += &format!("#{PAGE_KEY}={}", token.key);
    }
    (jar, Redirect::to(&home)).into_response()
}

/// The page puts it last, and no route knows it.
fn take_key(uri: &mut Uri) -> Option<String> {
    let address = uri.to_string();
    let (rest, last) = address.rsplit_once(['?', '&'])?;
    let key = last.strip_prefix(PAGE_KEY)?.strip_prefix('=')?;
    *uri = rest.parse().ok()?;
    Some(key.into())
}

fn is_same(shown: &str, secret: &str) -> bool {
    shown.as_bytes().ct_eq(secret.as_bytes()).into()
}

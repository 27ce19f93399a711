//! Keeps other sites away from the console: checks of Host and Origin, and protective headers.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderValue, Uri, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use weir_shared::api::{Problem, ProblemCode};

use super::page::CONTENT_SECURITY_POLICY;
use crate::{auth::Gate, error::Error};

pub async fn check(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let mut response = match refusal(&gate, &request) {
        Some(message) => Error(Problem::new(ProblemCode::Forbidden, message)).into_response(),
        None => next.run(request).await,
    };
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY.clone());
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    for (name, value) in [
        ("x-content-type-options", "nosniff"),
        // A page's address can hold text from records, and proxies log the referrer.
        ("referrer-policy", "strict-origin"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}

fn refusal(gate: &Gate, request: &Request) -> Option<String> {
    let headers = request.headers();
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    // HTTP/2 has it in the address instead.
    let host = host.or_else(|| request.uri().authority().cloned());
    let Some(host) = host else { return Some("The request has no valid Host header.".into()) };
    let (site, config) = (&gate.site, gate.config());
    let public = config.server.public_url.as_ref();
    let is_listed =
        |name: &str| site.allowed_hosts.iter().any(|one| one.eq_ignore_ascii_case(name));

    // Another site can point a name of its own at this address, but it cannot be the address.
    let name = host.host();
    let is_address = name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    let is_public = public.is_some_and(|url| url.host.eq_ignore_ascii_case(name));
    if !is_address && !is_public && !name.eq_ignore_ascii_case("localhost") && !is_listed(name) {
        return Some(format!(
            "This console does not answer to {name}. Set public_url, or --allow-host {name}."
        ));
    }

    // Browsers send Origin with everything that can change something. Scripts send none.
    let origin = headers.get(header::ORIGIN)?;
    if public.is_some_and(|url| *origin == url.origin) {
        return None;
    }
    let origin = Uri::try_from(origin.as_bytes()).ok();
    let origin =
        origin.as_ref().filter(|origin| origin.scheme().is_some()).and_then(Uri::authority);
    // A proxy may have replaced Host, so a listed name counts too, on its default port.
    let is_ours = origin.is_some_and(|origin| *origin == host || is_listed(origin.as_str()));
    (!is_ours).then(|| "The request comes from another site's page.".into())
}

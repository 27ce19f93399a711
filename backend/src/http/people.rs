//! Signing in and out, and API tokens.

use std::sync::Arc;

use aide::{
    OperationInput, OperationOutput,
    axum::ApiRouter,
    generate::GenContext,
    openapi::{self, Operation},
};
use axum::{
    Extension, Json,
    extract::{DefaultBodyLimit, State},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::cookie::{Cookie, CookieJar};
use schemars::JsonSchema;
use serde::Deserialize;
use weir_shared::{
    api::Page,
    input::Invalid,
    people::{ApiToken, Credentials, IssuedToken, NewToken, SignInOptions},
};

use super::{
    extract::{Body, Named, Query, Who},
    routes::{Audience, routes},
    whole,
};
use crate::{
    auth::{
        Gate, Pass, Visitor,
        oidc::{Callback, Step},
        session,
    },
    error::Result,
};

/// Open to anyone, who therefore cannot send much.
pub fn public(gate: Arc<Gate>) -> ApiRouter {
    let table = routes! {
        Audience::Public;
        get "/sign-in" => options, "The ways to sign in";
        post "/sign-in" => sign_in, "Sign in as a local user, and get a session's cookie";
        get "/sign-in/oidc" => begin_oidc, "Send the browser to the OIDC provider";
        get "/sign-in/oidc/callback" => finish_oidc, "Where the provider sends the browser back";
    };
    table.layer(DefaultBodyLimit::max(16 << 10)).with_state(gate)
}

pub fn guarded(gate: Arc<Gate>) -> ApiRouter {
    let table = routes! {
        Audience::Public;
        post "/sign-out" => sign_out, "End your session";
        get "/tokens" => tokens, "List your API tokens or, with manage-tokens, everyone's";
        post "/tokens" => issue_token, "Make an API token that acts as you";
        post "/tokens/{id}/revoke" => revoke_token, "Revoke an API token";
    };
    table.with_state(gate)
}

type AtGate = State<Arc<Gate>>;

async fn options(gate: AtGate) -> Json<SignInOptions> {
    let config = gate.config();
    let options = config.sign_in.as_ref().map(|sign_in| SignInOptions {
        password: !sign_in.users.is_empty(),
        provider: sign_in.oidc.as_ref().map(|oidc| {
            let host = oidc.issuer.url().host_str().unwrap_or_default();
            oidc.label.as_deref().unwrap_or(host).into()
        }),
    });
    Json(options.unwrap_or_default())
}

async fn sign_in(
    State(gate): AtGate,
    visitor: Visitor,
    body: Result<Body<Credentials>>,
) -> Result<SetCookie> {
    // The parser's own report could quote the password.
    let form = |_| {
        Invalid::new(
            "body",
            r#"must be {"name": "…", "password": "…"}, within 16 KiB and a minute"#,
        )
    };
    Ok(SetCookie(gate.sign_in_by_password(body.map_err(form)?.0, visitor).await?))
}

#[derive(Deserialize, JsonSchema)]
struct Begin {
    /// The page to come back to, without the base path.
    #[serde(default)]
    next: String,
}

async fn begin_oidc(gate: AtGate, visitor: Visitor, Query(begin): Query<Begin>) -> GoTo {
    GoTo(gate.begin_oidc(&begin.next, &visitor).await)
}

async fn finish_oidc(gate: AtGate, visitor: Visitor, Query(callback): Query<Callback>) -> GoTo {
    GoTo(gate.finish_oidc(callback, &visitor).await)
}

async fn sign_out(_: Who, pass: Option<Extension<Pass>>) -> Result<SetCookie> {
    Ok(SetCookie(session::sign_out(pass.as_deref()).await?))
}

async fn tokens(gate: AtGate, Who(caller): Who) -> Result<Json<Page<ApiToken>>> {
    Ok(Json(whole(gate.tokens(&caller).await?)))
}

async fn issue_token(
    gate: AtGate,
    _: Who,
    pass: Option<Extension<Pass>>,
    Body(new): Body<NewToken>,
) -> Result<Json<IssuedToken>> {
    Ok(Json(gate.issue_token(pass.as_deref(), new).await?))
}

async fn revoke_token(gate: AtGate, Who(caller): Who, id: Named<String>) -> Result<Json<ApiToken>> {
    Ok(Json(gate.revoke_token(&caller, &id.0).await?))
}

/// A cookie, and `null` for a body.
struct SetCookie(Cookie<'static>);

impl IntoResponse for SetCookie {
    fn into_response(self) -> Response {
        (CookieJar::new().add(self.0), Json(())).into_response()
    }
}

impl OperationOutput for SetCookie {
    type Inner = ();

    fn inferred_responses(
        context: &mut GenContext,
        operation: &mut Operation,
    ) -> Vec<(Option<u16>, openapi::Response)> {
        vec![(Some(200), Json::<()>::operation_response(context, operation).unwrap_or_default())]
    }
}

struct GoTo(Step);

impl IntoResponse for GoTo {
    fn into_response(self) -> Response {
        let (cookies, address) = self.0;
        (cookies, Redirect::to(&address)).into_response()
    }
}

impl OperationOutput for GoTo {
    type Inner = ();

    fn inferred_responses(
        _: &mut GenContext,
        _: &mut Operation,
    ) -> Vec<(Option<u16>, openapi::Response)> {
        let description = "The next address; after a failure, `/?sign-in-error=CODE`.".into();
        vec![(Some(303), openapi::Response { description, ..Default::default() })]
    }
}

impl OperationInput for Visitor {}

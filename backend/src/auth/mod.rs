//! Finds out who is calling. All that must last is in the store, so any replica can answer.
//!
//! A request carries a [`Proof`]. The [`Gate`] finds the account behind it, and works out from the
//! configuration, as it is at that moment, whether the account still counts and what it may do.

mod attempts;
mod claims;
pub mod link;
mod names;
pub mod oidc;
pub mod password;
pub mod provider;
mod proxy;
mod secret;
pub mod session;
mod streams;
mod tokens;
mod upkeep;

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tokio::sync::Semaphore;
use tracing::{Instrument, Span, field};
use weir_shared::{
    access::Access,
    api::{Problem, ProblemCode},
    ids::Actor,
    people::Via,
};

pub use self::{names::check_name, proxy::Visitor};
use crate::{
    caller::Caller,
    config::Config,
    engine::Engine,
    error::Result,
    http::Site,
    store::{Account, Store},
};

/// Whom a console lets in. It is fixed at the start.
pub enum Admission {
    /// Those whom `[sign_in]` knows, and nobody else.
    SignIn,
    /// Whoever holds the printed link.
    Link(link::Token),
    /// Everyone, with `--no-auth`.
    Open,
}

pub struct Gate {
    pub site: Site,
    engine: Arc<Engine>,
    /// Each password that is being checked takes a core and tens of megabytes.
    hashing: Arc<Semaphore>,
    provider: provider::Cache,
    streams: streams::Streams,
}

/// What a request shows to say who is calling.
#[derive(Clone)]
enum Proof {
    /// By the digest of its secret, as is a token.
    Session(String),
    Token(String),
    Proxy(Account),
}

/// How someone who has signed in got through the gate. It is among the request's extensions.
#[derive(Clone)]
pub struct Pass {
    gate: Arc<Gate>,
    proof: Proof,
    account: Account,
    caller: Arc<Caller>,
}

/// Lets a request through with its `Caller`, or refuses it. Any route can be put behind it.
pub async fn authenticate(
    State(gate): State<Arc<Gate>>,
    visitor: Visitor,
    request: Request,
    next: Next,
) -> Response {
    // Whatever is logged about the request says whose it is.
    let span = tracing::info_span!("request", address = visitor.address(), actor = field::Empty);
    async { gate.let_through(&visitor, request, next).await.into_response() }.instrument(span).await
}

impl Gate {
    pub fn open(engine: Arc<Engine>, site: Site) -> Arc<Self> {
        let hashing = Arc::new(Semaphore::new(password::AT_ONCE));
        let gate = Arc::new(Self {
            site,
            engine,
            hashing,
            provider: Default::default(),
            streams: Default::default(),
        });
        if matches!(gate.site.admission, Admission::SignIn) {
            tokio::spawn(gate.clone().keep_tidy());
        }
        gate
    }

    pub fn config(&self) -> Arc<Config> {
        self.engine.config.borrow().clone()
    }

    async fn let_through(
        self: Arc<Self>,
        visitor: &Visitor,
        mut request: Request,
        next: Next,
    ) -> Result<Response> {
        let caller = match &self.site.admission {
            Admission::Open => Arc::new(Caller::unchecked(anonymous())),
            Admission::Link(token) => Arc::new(Caller::unchecked(token.holder(&self, visitor)?)),
            Admission::SignIn => {
                let pass = self.admit(self.proof(visitor).await?).await?;
                request.extensions_mut().insert(pass.clone());
                pass.caller
            }
        };
        Span::current().record("actor", &*caller.actor);
        request.extensions_mut().insert(caller);
        Ok(next.run(request).await)
    }

    /// Only the first kind that is present counts, so a bad token never falls back on a cookie.
    /// A bearer token of another form is passed over, since proxies add their own.
    async fn proof(&self, visitor: &Visitor) -> Result<Proof> {
        let bearer = secret::bearer(&visitor.headers);
        if let Some(token) = bearer.filter(|token| token.starts_with(tokens::PREFIX)) {
            return Ok(Proof::Token(secret::digest(token)));
        }
        if let Some(account) = self.named_by_proxy(visitor).await? {
            return Ok(Proof::Proxy(account));
        }
        let message = "Sign in, or send an API token as `Authorization: Bearer TOKEN` \
                       (WEIR_TOKEN for the command line).";
        Ok(Proof::Session(self.session_of(visitor).ok_or_else(|| unauthenticated(message))?))
    }

    async fn admit(self: &Arc<Self>, proof: Proof) -> Result<Pass> {
        let (account, lapsed) = match &proof {
            Proof::Session(digest) => {
                (self.engine.store.session(digest).await?, "Your session has ended. Sign in again.")
            }
            Proof::Token(digest) => {
                (self.token_owner(digest).await?, "The API token is unknown, expired or revoked.")
            }
            Proof::Proxy(account) => (Some(account.clone()), "The proxy is no longer believed."),
        };
        let is_token = matches!(proof, Proof::Token(_));
        let caller = account.as_ref().and_then(|account| caller(&self.config(), account, is_token));
        let (account, caller) = account.zip(caller).ok_or_else(|| unauthenticated(lapsed))?;
        Ok(Pass { gate: self.clone(), proof, account, caller: Arc::new(caller) })
    }
}

/// What a person may do now, without a request: by today's roles and their latest sign-in.
pub async fn current_access(store: &Store, config: &Config, name: &Actor) -> Result<Access> {
    let mut accounts = Vec::new();
    for via in [Via::Password, Via::Oidc, Via::Proxy] {
        accounts.extend(store.account(via, name).await?);
    }
    accounts.sort_by_key(|account| account.signed_in_at);
    let latest = accounts.iter().rev().find_map(|account| caller(config, account, true));
    Ok(latest.map(|caller| caller.access).unwrap_or_default())
}

/// `None` if the configuration no longer knows the account. A token outlasts a new password.
fn caller(config: &Config, account: &Account, is_token: bool) -> Option<Caller> {
    let sign_in = config.sign_in.as_ref()?;
    let groups = match (account.via, sign_in.user(&account.name)) {
        (Via::Password, Some(user))
            if (is_token && !account.was_missing) || account.subject == password::subject(user) =>
        {
            &user.groups
        }
        (Via::Oidc, None) if claims::is_from(sign_in.oidc.as_ref()?, account) => &account.groups,
        (Via::Proxy, None) if sign_in.proxy.is_some() => &account.groups,
        _ => return None,
    };
    Some(Caller {
        actor: account.name.clone(),
        via: if is_token { Via::Token } else { account.via },
        access: config.roles.access(&account.name, groups),
    })
}

/// Stands for someone whose name is not known.
fn anonymous() -> Actor {
    "anonymous".into()
}

fn unauthenticated(message: impl ToString) -> Problem {
    Problem::new(ProblemCode::Unauthenticated, message)
}

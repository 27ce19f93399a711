//! What a listed proxy says: where a request comes from, and who sent it.

use std::{
    convert::Infallible,
    net::{IpAddr, SocketAddr},
    str,
    sync::Arc,
};

use axum::{
    extract::{ConnectInfo, FromRequestParts},
    http::{HeaderMap, request::Parts},
};
use itertools::Itertools;
use weir_shared::{
    api::{Problem, ProblemCode},
    people::Via,
};

use super::{Gate, anonymous, names::check_outside_name, session};
use crate::{
    clock,
    config::{Config, Proxy, SignIn},
    error::Result,
    store::Account,
};

const FORWARDED_FOR: &str = "x-forwarded-for";

/// The sender of a request, before it is known who they are.
pub struct Visitor {
    pub(super) headers: HeaderMap,
    /// The other end of the connection.
    peer: Option<IpAddr>,
    /// The peer or, behind listed proxies, whoever connected to them.
    pub(super) client: Option<IpAddr>,
}

impl FromRequestParts<Arc<Gate>> for Visitor {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, gate: &Arc<Gate>) -> Result<Self, Infallible> {
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
        let peer = peer.map(|peer| peer.ip().to_canonical());
        let client = peer.map(|peer| client(&gate.config(), peer, &parts.headers));
        Ok(Self { headers: parts.headers.clone(), peer, client })
    }
}

impl Visitor {
    pub(super) fn address(&self) -> String {
        self.client.map_or_else(|| "an unknown address".into(), |client| client.to_string())
    }

    pub(super) fn may_be_unlisted_proxy(&self) -> bool {
        self.client == self.peer && self.headers.contains_key(FORWARDED_FOR)
    }
}

/// Each proxy adds its own peer at the end of the header. What stands before the last address that
/// is not a listed proxy's may be made up.
fn client(config: &Config, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let signing = config.sign_in.as_ref().and_then(|sign_in| sign_in.proxy.as_ref());
    let is_listed = |address| {
        config.server.trusted_proxies.contains(address)
            || signing.is_some_and(|proxy| proxy.from.contains(address))
    };
    let lines = headers.get_all(FORWARDED_FOR).iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b',')).map(|hop| {
        let hop = str::from_utf8(hop).ok()?.trim();
        hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok()
    });
    let mut client = peer;
    while is_listed(client)
        && let Some(Some(hop)) = hops.next()
    {
        client = hop.to_canonical();
    }
    client
}

impl Gate {
    /// The person in the proxy's header, if the request comes from the proxy and has one.
    pub(super) async fn named_by_proxy(&self, visitor: &Visitor) -> Result<Option<Account>> {
        let config = self.config();
        let Some(sign_in @ SignIn { proxy: Some(proxy), .. }) = &config.sign_in else {
            return Ok(None);
        };
        if !visitor.peer.is_some_and(|peer| proxy.from.contains(peer)) {
            return Ok(None);
        }
        match account(sign_in, proxy, visitor) {
            Ok(None) => Ok(None),
            Ok(Some(account)) => self.note_visit(sign_in, &account).await.map(|()| Some(account)),
            Err(why) => {
                self.note_failure(&anonymous(), Via::Proxy, visitor, &why).await?;
                let message = format!("The proxy's word cannot be taken: {why}.");
                Err(Problem::new(ProblemCode::Unauthenticated, message).into())
            }
        }
    }

    /// Audits a sign-in once in the length of a session, and keeps the groups for tokens.
    async fn note_visit(&self, sign_in: &SignIn, account: &Account) -> Result<()> {
        let store = &self.engine.store;
        let is_recent = |known: &Account| {
            known.signed_in_at.plus_seconds(sign_in.session_seconds()) > account.signed_in_at
        };
        match store.account(Via::Proxy, &account.name).await?.filter(is_recent) {
            Some(known) if known.groups == account.groups => {}
            Some(known) => {
                store.update_account(&Account { groups: account.groups.clone(), ..known }).await?;
            }
            None => store.sign_in(account, None, &session::describe(account)).await?,
        }
        Ok(())
    }
}

fn account(sign_in: &SignIn, proxy: &Proxy, visitor: &Visitor) -> Result<Option<Account>, String> {
    let name = only(&visitor.headers, &proxy.user_header)?;
    if name.is_empty() {
        return Ok(None);
    }
    // A proxy on the way may have joined two headers into one.
    if name.contains(',') {
        return Err(format!("{} holds more than one name", proxy.user_header));
    }
    check_outside_name(sign_in, name)?;
    let groups = proxy.groups_header.as_ref().map(|header| only(&visitor.headers, header));
    let groups = groups.transpose()?.unwrap_or_default().split(',').map(str::trim);
    Ok(Some(Account {
        name: name.into(),
        via: Via::Proxy,
        subject: String::new(),
        groups: groups.filter(|group| !group.is_empty()).sorted().map(Into::into).collect(),
        address: visitor.address(),
        signed_in_at: clock::now(),
        was_missing: false,
    }))
}

/// Of two such headers, one is the visitor's own, and nothing says which.
fn only<'a>(headers: &'a HeaderMap, name: &str) -> Result<&'a str, String> {
    let value = headers.get_all(name).iter().at_most_one();
    let value = value.map_err(|_| format!("{name} was sent more than once"))?;
    let value = str::from_utf8(value.map_or(b"", |value| value.as_bytes()));
    value.map_err(|_| format!("{name} is not UTF-8"))
}

//! Limits on guessing passwords, and on how much of the audit trail failures can take.

use std::net::IpAddr;

use ipnet::Ipv6Net;
use weir_shared::{
    api::{Problem, ProblemCode},
    audit::AuditEvent,
    ids::Actor,
    people::Via,
    text,
};

use super::{Gate, Visitor, secret};
use crate::{
    clock,
    error::Result,
    store::{About, Counter},
};

/// The counters that one guess at a password adds to.
pub struct Guess {
    pair: Counter,
    address: Counter,
    name: Counter,
}

impl Guess {
    pub fn new(name: &str, visitor: &Visitor) -> Self {
        // Names that do not exist count alike. One could be a password typed in the wrong field,
        // so only 18 bits of its digest are kept, which also bounds the number of rows.
        let name: String = secret::digest(&name.to_ascii_lowercase()).chars().take(3).collect();
        let address = match visitor.client {
            // One machine has a whole /64 to choose from.
            Some(IpAddr::V6(address)) => Ipv6Net::new_assert(address, 64).trunc().to_string(),
            _ => visitor.address(),
        };
        Self {
            pair: Counter { name: format!("name {name} from {address}"), limit: 5, seconds: 60 },
            address: Counter { name: format!("from {address}"), limit: 30, seconds: 60 },
            // More than one address can use up in that time.
            name: Counter { name: format!("name {name}"), limit: 40, seconds: 300 },
        }
    }
}

impl Gate {
    /// A refused guess is not counted, so it neither writes to the store nor lengthens the wait.
    /// Where a user signed in last, guesses made from elsewhere do not keep them out.
    pub(super) async fn allow(&self, guess: &Guess, is_usual_address: bool) -> Result<()> {
        let store = &self.engine.store;
        let by_address =
            store.full_until(&guess.pair).await?.max(store.full_until(&guess.address).await?);
        let by_name = store.full_until(&guess.name).await?.filter(|_| !is_usual_address);
        let Some(until) = by_address.max(by_name) else { return Ok(()) };
        let wait = text::duration((until.0 - clock::now().0).unsigned_abs().div_ceil(1000));
        let message = format!("Too many failed attempts. Try again in {wait}.");
        Err(Problem::new(ProblemCode::TooManyAttempts, message).into())
    }

    /// Gives whether that was the last guess allowed for now.
    pub(super) async fn count(&self, guess: &Guess) -> Result<bool> {
        let mut is_last = false;
        for counter in [&guess.pair, &guess.address, &guess.name] {
            is_last |= self.engine.store.count_failure(counter).await? >= counter.limit;
        }
        Ok(is_last)
    }

    /// `who` is a local user or `anonymous`, never a name that a visitor chose: each has an
    /// allowance of entries, so that noise about one does not hide an attack on another.
    pub(super) async fn note_failure(
        &self,
        who: &Actor,
        via: Via,
        visitor: &Visitor,
        why: &str,
    ) -> Result<()> {
        let store = &self.engine.store;
        let allowance = Counter { name: format!("audit {via} {who}"), limit: 20, seconds: 3600 };
        let why: String = why.chars().take(500).collect();
        let mut detail = format!("By {via}, from {}: {why}", visitor.address());
        if store.full_until(&allowance).await?.is_some() {
            tracing::warn!(actor = &**who, detail, "a sign-in failed");
            return Ok(());
        }
        if store.count_failure(&allowance).await? >= allowance.limit {
            detail += ". For up to an hour, further failures like it are only in the log";
        }
        Ok(store.audit(who, AuditEvent::SignInFailed, About::Console, &detail).await?)
    }
}

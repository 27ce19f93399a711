//! Local users' passwords.

use std::{sync::Arc, time::Duration};

use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use axum_extra::extract::cookie::Cookie;
use sha2::{Digest, Sha256};
use tokio::{
    task::spawn_blocking,
    time::{Instant, sleep_until, timeout},
};
use weir_shared::{
    api::{Problem, ProblemCode},
    people::{Credentials, Via},
};

use super::{Gate, Visitor, anonymous, attempts::Guess, secret, unauthenticated};
use crate::{clock, config::User, error::Result, store::Account};

/// How many passwords are checked at a time.
pub(super) const AT_ONCE: usize = 2;
const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// A failure's answer waits this long, since recording it is not the same work for every name.
const TIME_TO_RECORD: Duration = Duration::from_millis(50);

enum Outcome {
    Right(Cookie<'static>),
    Wrong { known_at: Instant },
}

/// Argon2id with a random salt, 19 MiB and two passes.
pub fn hash(password: &str) -> Result<String, Problem> {
    Ok(Argon2::default().hash_password(password.as_bytes()).map_err(internal)?.to_string())
}

/// Changes with the user's hash, and tells nothing about it.
pub(super) fn subject(user: &User) -> String {
    secret::digest(&user.password_hash.0.to_string())
}

impl Gate {
    pub async fn sign_in_by_password(
        self: Arc<Self>,
        given: Credentials,
        visitor: Visitor,
    ) -> Result<Cookie<'static>> {
        let busy = |_| {
            Problem::new(ProblemCode::TooManyAttempts, "Too many are signing in. Try again soon.")
        };
        let turn = timeout(LONGEST_WAIT, self.hashing.clone().acquire_owned()).await;
        let turn = turn.map_err(busy)?.map_err(internal)?;
        // The limits are read and added to within one turn, so a burst cannot outrun them; and in
        // a task of its own, so hanging up neither frees the turn nor leaves the guess uncounted.
        let attempt = tokio::spawn(async move {
            let _turn = turn;
            self.try_password(given, &visitor).await
        });
        match attempt.await.map_err(internal)?? {
            Outcome::Right(cookie) => Ok(cookie),
            Outcome::Wrong { known_at } => {
                sleep_until(known_at + TIME_TO_RECORD).await;
                Err(unauthenticated("The name or the password is wrong.").into())
            }
        }
    }

    async fn try_password(&self, given: Credentials, visitor: &Visitor) -> Result<Outcome> {
        let config = self.config();
        let sign_in = config.sign_in.as_ref().filter(|sign_in| !sign_in.users.is_empty());
        let sign_in = sign_in.ok_or_else(|| unauthenticated("This console has no local users."))?;
        let (name, address) = (given.name.trim(), visitor.address());
        let last = self.engine.store.account(Via::Password, name).await?;
        let guess = Guess::new(name, visitor);
        self.allow(&guess, last.as_ref().is_some_and(|last| last.address == address)).await?;

        let user = sign_in.user(name);
        let hash = user.unwrap_or_else(|| stand_in(&sign_in.users, name)).password_hash.clone();
        let verify = move || Argon2::default().verify_password(given.password.as_bytes(), &hash.0);
        let is_right = spawn_blocking(verify).await.map_err(internal)?.is_ok();
        if let Some(user) = user.filter(|_| is_right) {
            if let Some(last) = last {
                self.reconcile(last, user).await?;
            }
            let account = Account {
                name: user.name.clone(),
                via: Via::Password,
                subject: subject(user),
                groups: Vec::new(),
                address,
                signed_in_at: clock::now(),
                was_missing: false,
            };
            return self.begin_session(sign_in, &account, visitor).await.map(Outcome::Right);
        }
        let known_at = Instant::now();
        // An unknown name is never recorded: it could be a password in the wrong field.
        let (who, why) = match user {
            Some(user) => (user.name.clone(), "wrong password"),
            None => (anonymous(), "unknown name"),
        };
        let is_last = self.count(&guess).await?;
        if is_last && visitor.may_be_unlisted_proxy() {
            tracing::warn!(
                "If {address} is your proxy, list it in server.trusted_proxies: until then, \
                 everyone behind it shares one limit on guessing"
            );
        }
        let pause = if is_last { "; further attempts must wait" } else { "" };
        self.note_failure(&who, Via::Password, visitor, &format!("{why}{pause}")).await?;
        Ok(Outcome::Wrong { known_at })
    }
}

/// The user whose hash is checked for an unknown name, so that it takes as long as a known one.
/// Hashes can differ in cost, so the choice is fixed for each name, and cannot be foreseen.
fn stand_in<'a>(users: &'a [User], name: &str) -> &'a User {
    let digest = Sha256::digest(subject(&users[0]) + &name.to_ascii_lowercase());
    &users[usize::from(digest[0]) % users.len()]
}

fn internal(error: impl ToString) -> Problem {
    Problem::new(ProblemCode::Internal, error)
}

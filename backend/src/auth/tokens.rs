//! API tokens, which act as their owner.

use weir_shared::{
    access::Right,
    api::{Problem, ProblemCode},
    input::Invalid,
    people::{ApiToken, IssuedToken, NewToken, Via},
};

use super::{Gate, Pass, secret};
use crate::{
    caller::Caller,
    clock,
    engine::not_found,
    error::Result,
    store::{About, Account, new_id},
};

/// Lets people and secret scanners recognise one.
pub const PREFIX: &str = "weir_";
const MOST_EACH: usize = 100;

impl Gate {
    pub async fn issue_token(&self, pass: Option<&Pass>, new: NewToken) -> Result<IssuedToken> {
        let forbidden = |message: &str| Problem::new(ProblemCode::Forbidden, message);
        let config = self.config();
        let (Some(Pass { account, caller, .. }), Some(sign_in)) = (pass, &config.sign_in) else {
            return Err(forbidden("API tokens need [sign_in] in the configuration.").into());
        };
        // Or a stolen token could outlive its expiry and its revocation.
        if caller.via == Via::Token {
            let refusal = forbidden("A token cannot make tokens. Sign in to make one.");
            self.note_refusal(caller, &refusal.message).await?;
            return Err(refusal.into());
        }
        let name = new.name.trim();
        if !(1..=100).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(Invalid::new("name", "must be one line of 1 to 100 characters").into());
        }
        if !(1..=sign_in.token_days).contains(&new.days) {
            let cause = format!("must be between 1 and {}", sign_in.token_days);
            return Err(Invalid::new("days", cause).into());
        }
        let all = self.engine.store.tokens().await?;
        if all.iter().filter(|token| token.owner.is(&caller.actor)).count() >= MOST_EACH {
            let refusal = forbidden(&format!("You have {MOST_EACH} tokens. Revoke one first."));
            self.note_refusal(caller, &refusal.message).await?;
            return Err(refusal.into());
        }
        let (now, secret) = (clock::now(), format!("{PREFIX}{}", secret::random()));
        let token = ApiToken {
            id: new_id(),
            name: name.into(),
            owner: caller.actor.clone(),
            created_at: now,
            expires_at: now.plus_seconds(i64::from(new.days) * 86_400),
            last_used_at: None,
        };
        self.engine.store.add_token(&token, &secret::digest(&secret), account).await?;
        Ok(IssuedToken { token, secret })
    }

    /// Those that the caller may see and revoke.
    pub async fn tokens(&self, caller: &Caller) -> Result<Vec<ApiToken>> {
        let mut tokens = self.engine.store.tokens().await?;
        tokens.retain(|token| may_manage(caller, token));
        Ok(tokens)
    }

    pub async fn revoke_token(&self, caller: &Caller, id: &str) -> Result<ApiToken> {
        let token = self.engine.store.tokens().await?.into_iter().find(|token| token.id == id);
        // The secret may have been pasted in place of the id, and a refusal is logged.
        let shown =
            if id.contains(PREFIX) { "with that id; give its id, not its secret" } else { id };
        let token = token.ok_or_else(|| not_found("token", shown))?;
        if !may_manage(caller, &token) {
            let why = format!("Revoking token {id} of {} needs manage-tokens.", token.owner);
            self.note_refusal(caller, &why).await?;
            return Err(not_found("token", id).into());
        }
        self.engine.store.revoke_token(&token, &caller.actor).await?;
        Ok(token)
    }

    /// Notes the use at most once a minute, so that a busy script only reads.
    pub(super) async fn token_owner(&self, digest: &str) -> Result<Option<Account>> {
        let store = &self.engine.store;
        let Some((token, owner)) = store.token(digest).await? else { return Ok(None) };
        if token.last_used_at.is_none_or(|last| last.plus_seconds(60) < clock::now())
            && let Err(error) = store.note_token_use(&token.id).await
        {
            tracing::error!("the store failed: {error}");
        }
        Ok(Some(owner))
    }

    async fn note_refusal(&self, caller: &Caller, why: &str) -> Result<()> {
        self.engine.record_refusal(caller, About::Console, why).await
    }
}

fn may_manage(caller: &Caller, token: &ApiToken) -> bool {
    token.owner.is(&caller.actor) || caller.access.allows_everywhere(Right::ManageTokens)
}

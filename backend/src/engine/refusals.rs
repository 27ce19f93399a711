//! Recording refusals, within an allowance, so that nobody can fill the store or the webhook.

use weir_shared::{
    api::{Problem, ProblemCode},
    audit::AuditEvent,
};

use super::Engine;
use crate::{
    caller::Caller,
    error::Result,
    store::{About, Counter},
};

const ALLOWANCE: i64 = 300;
const MINUTES: i64 = 10;

impl Engine {
    pub async fn record_refusal(&self, of: &Caller, about: About<'_>, detail: &str) -> Result<()> {
        self.count_refusal(of).await?;
        Ok(self.store.audit(&of.actor, AuditEvent::Refused, about, detail).await?)
    }

    /// Fails beyond the allowance. What the caller may do is never held up by it.
    pub(super) async fn count_refusal(&self, of: &Caller) -> Result<()> {
        if !of.is_checked() {
            return Ok(());
        }
        let name = format!("refusals {}", of.actor.to_ascii_lowercase());
        // One more than the allowance: the entry that says that it is used up.
        let counter = Counter { name, limit: ALLOWANCE + 1, seconds: MINUTES * 60 };
        let message = format!(
            "Refused more than {ALLOWANCE} times in {MINUTES} minutes. Until those are over, \
             refusals are only in the log."
        );
        if self.store.full_until(&counter).await?.is_none() {
            let count = self.store.count_failure(&counter).await?;
            if count <= ALLOWANCE {
                return Ok(());
            } else if count == counter.limit {
                self.store.audit(&of.actor, AuditEvent::Refused, About::Console, &message).await?;
            }
        }
        Err(Problem::new(ProblemCode::TooManyAttempts, message).into())
    }
}

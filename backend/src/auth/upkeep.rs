//! Clears away what no longer counts, so that it cannot come back or pile up.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use tokio::time::{Instant, sleep};
use weir_shared::people::Via;

use super::{Gate, password};
use crate::{
    config::{Config, User},
    store::Account,
};

impl Gate {
    pub(super) async fn keep_tidy(self: Arc<Self>) {
        let mut swept: Option<Arc<Config>> = None;
        let mut forgot_at = Instant::now();
        loop {
            let (config, before) = (self.config(), swept.as_deref().map(users));
            if before != Some(users(&config)) {
                match self.sweep(before.unwrap_or_default(), users(&config)).await {
                    Ok(()) => swept = Some(config),
                    Err(error) => log(&error),
                }
            }
            if forgot_at.elapsed() > Duration::from_secs(60) {
                self.engine.store.forget_old_failures().await.unwrap_or_else(|error| log(&error));
                forgot_at = Instant::now();
            }
            sleep(Duration::from_millis(500)).await;
        }
    }

    /// The gate refuses a user who is not in the file. This decides what an entry that is put back
    /// later revives: nothing, if it was seen to be taken out. One that is merely absent is only
    /// marked, since this replica may have started on an older file.
    async fn sweep(&self, before: &[User], now: &[User]) -> Result<()> {
        let store = &self.engine.store;
        for account in store.accounts(Via::Password).await? {
            let is_theirs = |user: &&User| user.name.is(&account.name);
            match (before.iter().find(is_theirs), now.iter().find(is_theirs)) {
                (_, Some(user)) => self.reconcile(account, user).await?,
                (Some(_), None) => store.close_account(&account, "the user was removed").await?,
                (None, None) if account.was_missing => {}
                (None, None) => {
                    store.update_account(&Account { was_missing: true, ..account }).await?;
                }
            }
        }
        Ok(())
    }

    /// A name that comes back with another password may be another person's.
    pub(super) async fn reconcile(&self, account: Account, user: &User) -> Result<()> {
        let (store, subject) = (&self.engine.store, password::subject(user));
        match (account.was_missing, subject == account.subject) {
            (false, true) => Ok(()),
            (true, false) => store.close_account(&account, "the name passed to a new user").await,
            _ => store.update_account(&Account { subject, was_missing: false, ..account }).await,
        }
    }
}

fn users(config: &Config) -> &[User] {
    config.sign_in.as_ref().map_or(&[], |sign_in| &sign_in.users)
}

fn log(error: &anyhow::Error) {
    tracing::error!("the store failed: {error}");
}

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
            let config = self.config();
            // Only on a change: a replica that lags must not remove a user whom another has added.
            if swept.as_ref().is_none_or(|swept| users(swept) != users(&config)) {
                swept = self.sweep(&config).await.inspect_err(log).ok().map(|()| config);
            }
            if forgot_at.elapsed() > Duration::from_secs(60) {
                self.engine.store.forget_old_failures().await.unwrap_or_else(|error| log(&error));
                forgot_at = Instant::now();
            }
            sleep(Duration::from_millis(500)).await;
        }
    }

    /// The gate refuses these already. Deleting them keeps an entry that is put back later, perhaps
    /// for another person, from reviving them.
    async fn sweep(&self, config: &Config) -> Result<()> {
        let store = &self.engine.store;
        for account in store.accounts(Via::Password).await? {
            let user = users(config).iter().find(|user| user.name.is(&account.name));
            match user.map(password::subject) {
                None => store.close_account(&account, "the user was removed").await?,
                Some(subject) if subject == account.subject => {}
                Some(subject) => store.update_account(&Account { subject, ..account }).await?,
            }
        }
        Ok(())
    }
}

fn users(config: &Config) -> &[User] {
    config.sign_in.as_ref().map_or(&[], |sign_in| &sign_in.users)
}

fn log(error: &anyhow::Error) {
    tracing::error!("the store failed: {error}");
}

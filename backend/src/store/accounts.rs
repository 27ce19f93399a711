//! The people who have signed in, and their sessions.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::AnyConnection;
use weir_shared::{
    audit::AuditEvent,
    ids::{Actor, Timestamp},
    people::Via,
};

use super::{About, Store, audit, text, tokens};
use crate::clock;

/// A person as of their latest sign-in.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub name: Actor,
    pub via: Via,
    /// What stands behind the name. When it changes, the name's sessions end.
    pub subject: String,
    /// As the provider or the proxy gave them. A local user's are in the configuration.
    pub groups: Vec<String>,
    /// Where they came from.
    pub address: String,
    pub signed_in_at: Timestamp,
    /// A local user whom some replica has since started without.
    pub was_missing: bool,
}

pub struct NewSession<'a> {
    pub digest: &'a str,
    pub expires_at: Timestamp,
    /// The session that the same browser had before.
    pub replaces: Option<&'a str>,
}

impl Account {
    pub(super) fn id(&self) -> String {
        id(self.via, &self.name)
    }
}

impl Store {
    /// Records a sign-in. A proxy's has no session.
    pub async fn sign_in(
        &self,
        account: &Account,
        session: Option<NewSession<'_>>,
        detail: &str,
    ) -> Result<()> {
        let mut tx = self.durable().await?;
        save(&mut tx, account).await?;
        if let Some(NewSession { digest, expires_at, replaces }) = session {
            let stale = sqlx::query("DELETE FROM sessions WHERE expires_at <= $1 OR digest = $2");
            stale.bind(clock::now().0).bind(replaces).execute(&mut *tx).await?;
            sqlx::query(
                "INSERT INTO sessions (digest, account_id, expires_at) VALUES ($1, $2, $3)",
            )
            .bind(digest)
            .bind(account.id())
            .bind(expires_at.0)
            .execute(&mut *tx)
            .await?;
        }
        audit::record(&mut tx, &account.name, AuditEvent::SignedIn, About::Console, detail).await?;
        Ok(tx.commit().await?)
    }

    pub async fn sign_out(&self, digest: &str, who: &Actor) -> Result<()> {
        let mut tx = self.durable().await?;
        let delete = sqlx::query("DELETE FROM sessions WHERE digest = $1").bind(digest);
        if delete.execute(&mut *tx).await?.rows_affected() == 1 {
            audit::record(&mut tx, who, AuditEvent::SignedOut, About::Console, "").await?;
        }
        Ok(tx.commit().await?)
    }

    /// The holder of a session that has not expired.
    pub async fn session(&self, digest: &str) -> Result<Option<Account>> {
        let query = sqlx::query_scalar(
            "SELECT document FROM sessions JOIN accounts ON accounts.id = account_id
             WHERE digest = $1 AND expires_at > $2",
        );
        parse(query.bind(digest).bind(clock::now().0).fetch_optional(&self.pool).await?)
    }

    pub async fn account(&self, via: Via, name: &str) -> Result<Option<Account>> {
        let query = sqlx::query_scalar("SELECT document FROM accounts WHERE id = $1");
        parse(query.bind(id(via, name)).fetch_optional(&self.pool).await?)
    }

    /// The account of the same subject under another name.
    pub async fn former_account(&self, account: &Account) -> Result<Option<Account>> {
        let query =
            sqlx::query_scalar("SELECT document FROM accounts WHERE subject = $1 AND id <> $2");
        let query = query.bind(text(&account.subject)).bind(account.id());
        parse(query.fetch_optional(&self.pool).await?)
    }

    pub async fn accounts(&self, via: Via) -> Result<Vec<Account>> {
        let query = sqlx::query_scalar("SELECT document FROM accounts WHERE id LIKE $1");
        let documents: Vec<String> = query.bind(id(via, "%")).fetch_all(&self.pool).await?;
        Ok(documents.iter().map(|one| serde_json::from_str(one)).collect::<Result<_, _>>()?)
    }

    pub async fn update_account(&self, account: &Account) -> Result<()> {
        let mut tx = self.durable().await?;
        save(&mut tx, account).await?;
        Ok(tx.commit().await?)
    }

    /// Ends its sessions and tokens, so that a later holder of the name inherits nothing.
    pub async fn close_account(&self, account: &Account, why: &str) -> Result<()> {
        let (mut tx, id) = (self.durable().await?, account.id());
        lock(&mut tx, account).await?;
        end_sessions(&mut tx, &id).await?;
        tokens::revoke_all(&mut tx, &id, why).await?;
        sqlx::query("DELETE FROM accounts WHERE id = $1").bind(id).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }
}

async fn save(connection: &mut AnyConnection, account: &Account) -> Result<()> {
    let (id, subject) = (account.id(), text(&account.subject));
    if lock(connection, account).await? != subject {
        end_sessions(connection, &id).await?;
        // A local user with a new password is still the same person.
        if account.via != Via::Password {
            tokens::revoke_all(connection, &id, "the name passed to another account").await?;
        }
    }
    sqlx::query("UPDATE accounts SET subject = $1, document = $2 WHERE id = $3")
        .bind(subject)
        .bind(serde_json::to_string(account)?)
        .bind(id)
        .execute(connection)
        .await?;
    Ok(())
}

/// Makes rivals wait for this transaction, and gives the subject that the account had until now.
async fn lock(connection: &mut AnyConnection, account: &Account) -> Result<String> {
    let upsert = sqlx::query_scalar(
        "INSERT INTO accounts (id, subject, document) VALUES ($1, $2, '')
         ON CONFLICT (id) DO UPDATE SET subject = accounts.subject RETURNING subject",
    );
    Ok(upsert.bind(account.id()).bind(text(&account.subject)).fetch_one(connection).await?)
}

async fn end_sessions(connection: &mut AnyConnection, id: &str) -> Result<()> {
    sqlx::query("DELETE FROM sessions WHERE account_id = $1").bind(id).execute(connection).await?;
    Ok(())
}

fn id(via: Via, name: &str) -> String {
    text(&format!("{via}:{}", name.to_ascii_lowercase()))
}

fn parse(document: Option<String>) -> Result<Option<Account>> {
    Ok(document.map(|document| serde_json::from_str(&document)).transpose()?)
}

//! API tokens. One that is revoked is deleted; the audit trail remembers it.

use anyhow::Result;
use sqlx::{AnyConnection, Row, any::AnyRow};
use weir_shared::{
    audit::AuditEvent,
    ids::{Actor, Timestamp},
    people::ApiToken,
};

use super::{About, Account, Store, audit, text};
use crate::{caller::Caller, clock};

impl Store {
    pub async fn add_token(&self, token: &ApiToken, digest: &str, owner: &Account) -> Result<()> {
        let mut tx = self.durable().await?;
        let expired = sqlx::query("DELETE FROM tokens WHERE expires_at <= $1");
        expired.bind(clock::now().0).execute(&mut *tx).await?;
        sqlx::query(
            "INSERT INTO tokens (id, digest, account_id, owner, name, created_at, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        )
        .bind(&*token.id)
        .bind(digest)
        .bind(owner.id())
        .bind(text(&token.owner))
        .bind(text(&token.name))
        .bind(token.created_at.0)
        .bind(token.expires_at.0)
        .execute(&mut *tx)
        .await?;
        let until = jiff::Timestamp::from_millisecond(token.expires_at.0)?;
        let detail = format!("{}, until {until:.0}", describe(token));
        audit::record(&mut tx, &token.owner, AuditEvent::TokenCreated, About::Console, &detail)
            .await?;
        Ok(tx.commit().await?)
    }

    /// A token that has not expired, and its owner.
    pub async fn token(&self, digest: &str) -> Result<Option<(ApiToken, Account)>> {
        let query = sqlx::query(
            "SELECT tokens.*, document FROM tokens JOIN accounts ON accounts.id = account_id
             WHERE digest = $1 AND expires_at > $2",
        );
        let row = query.bind(digest).bind(clock::now().0).fetch_optional(&self.pool).await?;
        let both = |row| Ok((read(&row)?, serde_json::from_str(row.try_get("document")?)?));
        row.map(both).transpose()
    }

    /// Everyone's that have not expired, newest first.
    pub async fn tokens(&self) -> Result<Vec<ApiToken>> {
        let query =
            sqlx::query("SELECT * FROM tokens WHERE expires_at > $1 ORDER BY created_at DESC, id");
        query.bind(clock::now().0).fetch_all(&self.pool).await?.iter().map(read).collect()
    }

    pub async fn note_token_use(&self, id: &str) -> Result<()> {
        let mut tx = self.preparatory().await?;
        let update = sqlx::query("UPDATE tokens SET last_used_at = $1 WHERE id = $2");
        update.bind(clock::now().0).bind(id).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn revoke_token(&self, token: &ApiToken, by: &Actor) -> Result<()> {
        let mut tx = self.durable().await?;
        let delete = sqlx::query("DELETE FROM tokens WHERE id = $1").bind(&*token.id);
        if delete.execute(&mut *tx).await?.rows_affected() == 1 {
            let detail = describe(token);
            audit::record(&mut tx, by, AuditEvent::TokenRevoked, About::Console, &detail).await?;
        }
        Ok(tx.commit().await?)
    }
}

pub(super) async fn revoke_all(
    connection: &mut AnyConnection,
    account_id: &str,
    why: &str,
) -> Result<()> {
    let delete = sqlx::query("DELETE FROM tokens WHERE account_id = $1 RETURNING *");
    for row in delete.bind(account_id).fetch_all(&mut *connection).await? {
        let (weir, detail) = (Caller::weir().actor, format!("{}: {why}", describe(&read(&row)?)));
        audit::record(connection, &weir, AuditEvent::TokenRevoked, About::Console, &detail).await?;
    }
    Ok(())
}

fn describe(ApiToken { id, name, owner, .. }: &ApiToken) -> String {
    format!("Token {id} ({name}) of {owner}")
}

fn read(row: &AnyRow) -> Result<ApiToken> {
    Ok(ApiToken {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        owner: row.try_get::<String, _>("owner")?.into(),
        created_at: Timestamp(row.try_get("created_at")?),
        expires_at: Timestamp(row.try_get("expires_at")?),
        last_used_at: row.try_get::<Option<i64>, _>("last_used_at")?.map(Timestamp),
    })
}

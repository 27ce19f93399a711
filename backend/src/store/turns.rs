//! Turns at a standing duty, so that of several servers only one does it at a time.

use anyhow::Result;

use super::Store;
use crate::clock;

impl Store {
    /// Keeps `duty` from every server for so long. False if it is being kept already.
    pub async fn take_turn(&self, duty: &str, seconds: i64) -> Result<bool> {
        let take = "INSERT INTO turns (duty, taken_until) VALUES ($1, $2)
                    ON CONFLICT (duty) DO UPDATE SET taken_until = $2 WHERE turns.taken_until <= $3";
        let now = clock::now();
        let take = sqlx::query(take).bind(duty).bind(now.plus_seconds(seconds).0).bind(now.0);
        Ok(take.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Lets the next turn begin after so long.
    pub async fn end_turn(&self, duty: &str, pause_seconds: i64) -> Result<()> {
        let end = sqlx::query("UPDATE turns SET taken_until = $2 WHERE duty = $1").bind(duty);
        end.bind(clock::now().plus_seconds(pause_seconds).0).execute(&self.pool).await?;
        Ok(())
    }
}

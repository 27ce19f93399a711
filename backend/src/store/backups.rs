//! Which backups the unfinished runs depend on.

use anyhow::Result;
use weir_shared::ids::{BackupId, ClusterId, RunId};

use super::{Store, text};

impl Store {
    /// An unfinished run, alive or awaiting recovery, with a step that saves or restores it.
    pub async fn run_using(&self, cluster: &ClusterId, id: &BackupId) -> Result<Option<RunId>> {
        let query = "SELECT runs.id FROM runs JOIN plans ON plans.id = runs.plan_id
                     WHERE finished_at IS NULL AND cluster_id = $1 AND steps LIKE $2 LIMIT 1";
        let query = sqlx::query_scalar(query).bind(&**cluster).bind(text(&format!("%\"{id}\"%")));
        Ok(query.fetch_optional(&self.pool).await?.map(|run: String| run.into()))
    }
}

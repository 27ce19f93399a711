//! Reading the audit trail.

use anyhow::Result;
use sqlx::{AssertSqlSafe, Row, any::AnyRow};
use weir_shared::{
    api::ListQuery,
    audit::{AuditEntry, AuditQuery},
    ids::Timestamp,
    input::Invalid,
};

use super::{Store, activity::like, text};

/// What [`entry`] reads. A query goes on with its conditions.
pub(super) const ENTRIES: &str = "
    SELECT audit.id, happened_at, audit.actor, event, cluster_name, audit.title, detail,
           audit.plan_id, runs.id
    FROM audit LEFT JOIN runs ON runs.plan_id = audit.plan_id";

const MATCHING: &str = r"
    WHERE happened_at >= $1 AND happened_at < $2
    AND ($3 = '' OR event = $3) AND ($4 = '' OR cluster_name = $4)
    AND ($5 = '' OR words LIKE $6 ESCAPE '\' OR audit.id = $5 OR audit.plan_id IN (
        SELECT plan_id FROM audit_names WHERE plan_id = $5 OR names LIKE $6 ESCAPE '\'
        UNION ALL SELECT plan_id FROM runs WHERE id = $5))";

/// The conditions of an [`AuditQuery`], checked.
pub struct AuditFilter {
    times: [i64; 2],
    /// Event, cluster, search and its pattern. An empty one lets everything through.
    texts: [String; 4],
}

impl AuditFilter {
    pub fn new(query: &AuditQuery) -> Result<Self, Invalid> {
        let search = text(query.search.trim()).to_lowercase();
        let pattern = ListQuery { search: search.clone(), ..ListQuery::default() }.pattern()?;
        let event = query.event.map(|event| event.to_string()).unwrap_or_default();
        let cluster = query.cluster.as_deref().map(text).unwrap_or_default();
        let times =
            [query.since.map_or(i64::MIN, |at| at.0), query.until.map_or(i64::MAX, |at| at.0)];
        if times[0] > times[1] {
            return Err(Invalid::new("since", "is later than until"));
        }
        let pattern = like(&format!("*{}*", pattern.trim_matches('*')));
        Ok(Self { times, texts: [event, cluster, search, pattern] })
    }

    fn bound(&self, sql: String) -> sqlx::query::Query<'_, sqlx::Any, sqlx::any::AnyArguments> {
        let query = self.times.iter().fold(sqlx::query(AssertSqlSafe(sql)), |q, at| q.bind(*at));
        self.texts.iter().fold(query, |query, text| query.bind(text.clone()))
    }
}

impl Store {
    /// Newest first. `before` is the id of the last entry read, from which new entries cannot shift
    /// a reader as they would from an `offset`.
    pub async fn audit_entries(
        &self,
        filter: &AuditFilter,
        before: Option<&str>,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<AuditEntry>> {
        let older = if before.is_some() { "AND audit.id < $9" } else { "" };
        let sql = format!("{ENTRIES} {MATCHING} {older} ORDER BY audit.id DESC LIMIT $7 OFFSET $8");
        let [limit, offset] = [limit, offset].map(|n| i64::try_from(n).unwrap_or(i64::MAX));
        let query = filter.bound(sql).bind(limit).bind(offset);
        let query = before.into_iter().fold(query, |query, id| query.bind(id.to_owned()));
        query.fetch_all(&self.pool).await?.iter().map(entry).collect()
    }

    pub async fn audit_total(&self, filter: &AuditFilter) -> Result<usize> {
        let count = filter.bound(format!("SELECT COUNT(*) FROM audit {MATCHING}"));
        Ok(count.fetch_one(&self.pool).await?.try_get::<i64, _>(0)?.try_into()?)
    }
}

pub(super) fn entry(row: &AnyRow) -> Result<AuditEntry> {
    let text = |column| row.try_get::<String, usize>(column);
    let optional = |column| row.try_get::<Option<String>, usize>(column);
    Ok(AuditEntry {
        id: text(0)?,
        at: Timestamp(row.try_get(1)?),
        actor: text(2)?.into(),
        event: text(3)?.parse()?,
        cluster: optional(4)?.map(Into::into),
        title: text(5)?,
        detail: text(6)?,
        plan_id: optional(7)?.map(Into::into),
        run_id: optional(8)?.map(Into::into),
    })
}

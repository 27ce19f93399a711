//! The only SQL: plans, runs, the journal, locks and the audit trail, in SQLite or PostgreSQL.
//!
//! Each query and migration is written once for both, by these rules:
//!
//! - Columns are `TEXT` or `BIGINT`. Bind and read `&str`, `String`, `i64` and `Option`s of them.
//!   There are no booleans: store 0 or 1, or a time that may be null, and select `COUNT(*)`, not
//!   `EXISTS`. Cast a `SUM` to `BIGINT`. Ids come from [`new_id`], not from the database.
//! - Bytes go in a `BYTEA` column, bound and read as `Vec<u8>`. SQLite takes any name for a type,
//!   and leaves a blob as it is.
//! - Parameters are `$1`, `$2`…, and each one that is bound is used. `QueryBuilder::push_bind`
//!   writes `?`, which PostgreSQL refuses. A parameter keeps one type, even when it is `None`.
//! - Text from outside goes through [`text`], unless it is inside JSON.
//! - `LIKE` minds case in PostgreSQL only, so `lower` both sides. The two sort nulls differently,
//!   unless told `NULLS FIRST` or `NULLS LAST`.
//! - SQLite's transactions run one at a time; PostgreSQL's overlap and see each other's commits.
//!   So decide in the statement that writes (`UPDATE … WHERE`, `ON CONFLICT`) and look at
//!   `rows_affected`, or first write a row that rivals write too.
//! - In PostgreSQL a failed statement spoils its transaction, and so does a pause of seconds.

mod accounts;
mod activity;
mod approvals;
mod attempts;
mod audit;
mod audit_queue;
mod audit_search;
mod backups;
mod census;
mod frames;
mod hold;
mod inspect;
mod lease;
mod locks;
mod memos;
mod notices;
mod owner;
mod plans;
mod postgres;
mod recovery;
mod runs;
mod sqlite;
mod tapes;
mod tokens;
mod turns;

use std::collections::HashSet;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use sqlx::{
    Any, AnyConnection, AnyPool, SqlSafeStr, Transaction,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};
use weir_shared::ids::RunId;

use self::owner::Owner;
pub use self::{
    accounts::{Account, NewSession},
    activity::RunFilter,
    attempts::Counter,
    audit::{About, AuditEvent},
    audit_queue::Outlet,
    audit_search::AuditFilter,
    frames::{Head, Strip},
    locks::Conflict,
    runs::{Begun, StepProgress, StoredRun},
    tapes::{Cue, ReelKey, TapeRow},
};

/// In order. Add new ones at the end.
#[rustfmt::skip]
const MIGRATIONS: &[(&str, &str)] = &[
    ("runs", include_str!("migrations/0001_runs.sql")),
    ("approvals", include_str!("migrations/0002_approvals.sql")),
    ("people", include_str!("migrations/0003_people.sql")),
    ("history", include_str!("migrations/0004_history.sql")),
];

pub struct Store {
    pool: AnyPool,
    dialect: &'static Dialect,
    owner: Owner,
    /// Tells this process's notices from those of other replicas.
    name: String,
    /// Runs that this process may have taken, under that name, by a commit whose answer was lost.
    strays: Mutex<HashSet<(RunId, String)>>,
}

/// How each kind of transaction begins.
struct Dialect {
    durable: &'static str,
    preparatory: &'static str,
}

impl Store {
    fn new(pool: AnyPool, dialect: &'static Dialect, owner: Owner) -> Self {
        Self { pool, dialect, owner, name: new_id(), strays: Mutex::default() }
    }

    /// A transaction that is on disk once it has committed, and with it every earlier one.
    async fn durable(&self) -> sqlx::Result<Transaction<'static, Any>> {
        self.pool.begin_with(self.dialect.durable).await
    }

    /// For what precedes the journal. It survives a crash of the process; if the machine loses it,
    /// nothing had been sent because of it.
    async fn preparatory(&self) -> sqlx::Result<Transaction<'static, Any>> {
        self.pool.begin_with(self.dialect.preparatory).await
    }
}

async fn migrate(connection: &mut AnyConnection) -> Result<()> {
    let migration = |(version, (name, sql)): (i64, &(&'static str, &'static str))| {
        Migration::new(version, (*name).into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    let migrations = (1..).zip(MIGRATIONS).map(migration).collect();
    match Migrator::with_migrations(migrations).run(connection).await {
        Err(MigrateError::VersionMissing(_)) => bail!("a newer Weir wrote it; upgrade this one"),
        result => Ok(result?),
    }
}

/// A new random id, short enough to read out and to paste.
pub fn new_id() -> String {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    format!("{:016x}", high ^ low)
}

/// `value` as a column can hold it: PostgreSQL refuses a NUL, which a group's name may contain.
fn text(value: &str) -> String {
    value.replace('\0', "\u{fffd}")
}

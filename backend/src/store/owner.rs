//! Which processes are alive: by a lock on a file beside SQLite, and by a lease in PostgreSQL.

use std::{
    collections::HashSet,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use sqlx::AnyConnection;
use weir_shared::ids::RunId;

use super::{
    Store,
    lease::{self, Keeper, Lease},
    new_id,
    sqlite::{private_dir, private_file},
};

pub enum Owner {
    Files(LockFile),
    Leases(Keeper),
}

impl Owner {
    /// The name under which this process takes runs now, and the lease on which that depends.
    pub async fn identity(&self) -> Result<(String, Option<Arc<Lease>>)> {
        match self {
            Self::Files(file) => Ok((file.name.clone(), None)),
            Self::Leases(keeper) => {
                keeper.lease().await.map(|lease| (lease.owner.clone(), Some(lease)))
            }
        }
    }

    /// Those of `owners` who can no longer change anything.
    pub async fn dead(
        &self,
        connection: &mut AnyConnection,
        owners: HashSet<String>,
    ) -> Result<HashSet<String>> {
        match self {
            _ if owners.is_empty() => Ok(owners),
            Self::Files(file) => Ok(file.dead(owners)?),
            Self::Leases(_) => Ok(&owners - &lease::living(connection).await?),
        }
    }
}

impl Store {
    /// Lets others take this process's unfinished runs at once. Call it when none is at work.
    pub async fn retire(&self) {
        if let Owner::Leases(keeper) = &self.owner
            && let Err(error) = keeper.release(&self.pool).await
        {
            tracing::warn!("the lease is left to lapse, since it cannot be released: {error}");
        }
    }

    /// For a result that is shown although it cannot be stored: keeps a successor from doing what
    /// it calls skipped. The mark is an empty file, which a full disk usually still takes. Under a
    /// lease no such result is shown.
    pub fn mark_given_up(&self, run: &RunId) -> io::Result<()> {
        self.mark(run).map_or(Ok(()), |mark| private_file(&mark).map(drop))
    }

    pub fn is_given_up(&self, run: &RunId) -> bool {
        self.mark(run).is_some_and(|mark| mark.exists())
    }

    pub fn unmark_given_up(&self, run: &RunId) {
        let _ = self.mark(run).map(fs::remove_file);
    }

    fn mark(&self, run: &RunId) -> Option<PathBuf> {
        let Owner::Files(file) = &self.owner else { return None };
        Some(file.dir.with_file_name(format!("given-up-{run}")))
    }
}

/// A file of this process's own, whose lock the system releases however the process ends.
pub struct LockFile {
    name: String,
    dir: PathBuf,
    _lock: File,
}

impl LockFile {
    /// Call it while holding the store's opening lock: until its new file is locked, a process
    /// looks dead to one that tidies up.
    pub fn register(dir: &Path) -> io::Result<Self> {
        private_dir(dir)?;
        for entry in fs::read_dir(dir)? {
            let path = entry?.path();
            if !is_held(&path)? {
                let _ = fs::remove_file(path);
            }
        }
        let name = new_id();
        let lock = private_file(&dir.join(&name))?;
        lock.lock()?;
        Ok(Self { name, dir: dir.into(), _lock: lock })
    }

    fn dead(&self, owners: HashSet<String>) -> io::Result<HashSet<String>> {
        let mut dead = HashSet::new();
        for owner in owners {
            if !is_held(&self.dir.join(&owner))? {
                dead.insert(owner);
            }
        }
        Ok(dead)
    }
}

fn is_held(path: &Path) -> io::Result<bool> {
    // A shared lock, so that two who ask at once do not take each other for the owner.
    match File::open(path).map(|file| file.try_lock_shared()) {
        Ok(Ok(())) => Ok(false),
        Ok(Err(TryLockError::WouldBlock)) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Ok(Err(TryLockError::Error(error))) | Err(error) => Err(error),
    }
}
